//! Joins the realm's markets into a world market, and sends caravans between its countries.

mod caravans;
mod exchange;
mod realm;

modstep_sdk::export!(
    exchange::open_exchanges,
    exchange::quote,
    exchange::clear_market,
    exchange::set_tariff,
    caravans::dispatch,
    caravans::travel,
    // Tables that only `cx` reaches.
    caravans::Arrival,
    realm::Player,
);
