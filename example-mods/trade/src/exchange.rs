//! A world price for each good, which pulls each country's towards it.

use modstep_sdk::prelude::*;

use crate::realm::{Country, Good, Market, Player};

#[table]
pub struct Exchange {
    pub good: Ref<Good>,
    /// The good's part of all spending.
    pub share: Fx,
    pub price: Fx,
}

#[system(setup)]
pub fn open_exchanges(cx: &mut Cx) {
    let markets: Vec<_> = cx.scan::<Market>().collect();
    for (good, Good { price }) in cx.scan::<Good>() {
        let exchange = cx.spawn(Exchange { good, price, ..Exchange::default() });
        for (id, market) in markets.iter().filter(|(_, market)| market.good == good) {
            cx.set(*id, Market::exchange, exchange);
            cx.set(exchange, Exchange::share, market.share);
        }
    }
}

/// The realm's demand curve: at twice the price, people buy a quarter as much.
fn clearing_price(usual_price: Fx, usual_demand: Fx, supply: Fx) -> Fx {
    usual_price * (usual_demand / supply).sqrt().clamp(fx!(0.5), fx!(2))
}

#[system(every = month, phase = 2, before = clear_market)]
pub fn quote(cx: &mut Cx) {
    let (people, supplies) = (cx.sum(Country::people), cx.sum_by(Market::supply, Market::exchange));
    for (id, exchange) in cx.scan::<Exchange>() {
        let usual_price = cx.get(exchange.good, Good::price).unwrap_or_default();
        let usual_demand = people * exchange.share / usual_price;
        cx.set(id, Exchange::price, clearing_price(usual_price, usual_demand, supplies.get(id)));
    }
}

/// As in the realm, but what is lacking at the pulled price is imported. War stops all trade.
#[system(Market, replaces = "realm.clear_market", every = month, phase = 2)]
pub fn clear_market(
    share: Fx,
    supply: &mut Fx,
    price: &mut Fx,
    imports: &mut Fx,
    #[via(good.price)] usual_price: Fx,
    #[via(exchange.price)] world_price: Fx,
    #[via(country)] people: Fx,
    #[via(country)] tariff: Fx,
    #[via(country)] enemy: Ref<Country>,
    #[add(country)] treasury: &mut Fx,
    #[setting] openness: Fx,
) {
    let usual_demand = people * share / usual_price;
    let pull = if enemy.is_some() { Fx::ZERO } else { openness * (Fx::ONE - tariff) };
    let own_price = clearing_price(usual_price, usual_demand, *supply);
    *price = own_price.lerp(world_price, pull);
    let demand_at = |price: Fx| usual_demand.mul_div(usual_price * usual_price, price * price);
    *imports = (demand_at(*price) - demand_at(own_price)).max(Fx::ZERO) * world_price;
    *treasury += *imports * tariff;
    *supply = Fx::ZERO;
}

#[command]
pub struct SetTariff {
    pub rate: Fx,
}

#[system(SetTariff)]
pub fn set_tariff(rate: Fx, cx: &mut Cx) -> Result<(), &'static str> {
    if !(Fx::ZERO..=Fx::ONE).contains(&rate) {
        return Err("trade.refusal.tariff_range");
    }
    let country = cx.get(cx.seat(), Player::country).and_then(Ref::some).ok_or("realm.refusal.no_country")?;
    cx.set(country, Country::tariff, rate);
    Ok(())
}
