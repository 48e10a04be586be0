//! A small grand-strategy game, in which a step is a day.
//!
//! The economy turns once a month. On the 1st people are counted, on the 2nd locations produce, on the
//! 3rd each country's markets clear, on the 4th that sets its cost of living, on the 5th wages and taxes
//! are paid, and on the 6th the treasury is spent. Pops are too many for one day, so each has its turn on
//! some day of the month: it earns, eats, and grows or shrinks by how well it ate. Land gives less for
//! each further worker, so the population settles at what the land can feed.

mod ai;
mod army;
mod economy;
mod effects;
mod government;
mod incidents;
mod map;
mod path;
mod people;
mod screen;
mod setup;
mod tables;
mod war;

modstep_sdk::export!(
    setup::found_countries,
    setup::lay_out_map,
    setup::settle,
    people::census,
    economy::weather,
    economy::produce,
    economy::clear_market,
    economy::price_basket,
    economy::pay,
    government::spend,
    government::grumble,
    government::set_tax,
    government::report,
    people::consume,
    people::grow,
    people::look_around,
    people::migrate,
    people::record_end,
    army::raise,
    army::announce,
    army::march,
    army::advance,
    war::declare_war,
    war::besiege,
    war::make_peace,
    war::watch_wars,
    incidents::befall,
    incidents::choose,
    effects::report_measure,
    ai::govern,
    ai::wage_war,
    map::draw_location,
    map::draw_army,
    screen::country,
    screen::location,
    screen::selected_army,
    screen::march_to,
    screen::label_location,
    // Tables that only `cx` reaches.
    tables::Chronicle,
    army::ArmyReady,
    effects::EffectChosen,
    effects::Measured,
    government::Report,
    incidents::IncidentBegan,
    war::LocationLost,
    war::PeaceMade,
    war::WarDeclared,
);
