//! Production, prices, wages and taxes.

use modstep_sdk::prelude::*;

use crate::tables::{Climate, Country, Good, Location, Market};

/// What a worker on empty land makes in a month, at usual prices. On full land it is half as much.
const PRODUCTIVITY: Fx = fx!(2.6);

#[system(Climate, every = year, stage = early)]
pub fn weather(harvest: &mut Fx, cx: &Cx) {
    *harvest = cx.dice("harvest").range(fx!(0.75), fx!(1.25));
}

#[system(Location, every = month, phase = 1)]
pub fn produce(
    people: Fx,
    land: Fx,
    ruin: &mut Fx,
    output: &mut Fx,
    #[via(good)] price: Fx,
    #[via(good)] is_crop: bool,
    #[of(Climate)] harvest: Fx,
    #[add(market)] supply: &mut Fx,
) {
    let season = if is_crop { harvest } else { Fx::ONE };
    *output = people.mul_div(land, land + people) * PRODUCTIVITY * season * (Fx::ONE - *ruin) / price;
    *supply += *output;
    *ruin *= fx!(0.97);
}

/// Finds the price at which people buy all that was made: at twice the price they buy a quarter as much.
#[system(Market, every = month, phase = 2)]
pub fn clear_market(
    share: Fx,
    supply: &mut Fx,
    price: &mut Fx,
    #[via(good.price)] usual_price: Fx,
    #[via(country)] people: Fx,
) {
    let usual_demand = people * share / usual_price;
    *price = usual_price * (usual_demand / *supply).sqrt().clamp(fx!(0.5), fx!(2));
    *supply = Fx::ZERO;
}

#[system(Country, every = month, phase = 3)]
pub fn price_basket(markets: &[Ref<Market>], cost_of_living: &mut Fx, cx: &Cx) {
    let cost = |market: Market| Some(market.share * market.price / cx.get(market.good, Good::price)?);
    *cost_of_living = cx.rows(markets).into_iter().flatten().filter_map(cost).sum();
}

/// The restless evade taxes.
#[system(Location, every = month, phase = 4)]
pub fn pay(
    output: Fx,
    people: Fx,
    wage: &mut Fx,
    #[via(market)] price: Fx,
    #[via(owner)] cost_of_living: Fx,
    #[via(owner)] tax_rate: Fx,
    #[via(owner)] unrest: Fx,
    #[add(owner)] treasury: &mut Fx,
) {
    let revenue = output * price;
    let tax = revenue * tax_rate * (Fx::ONE - unrest / 2);
    *treasury += tax;
    // Empty land promises the best wage there is, which draws settlers.
    *wage = if people > Fx::ZERO { (revenue - tax) / people / cost_of_living } else { PRODUCTIVITY };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_market_clears() {
        let (share, people, usual_price, made) = (fx!(0.25), fx!(800), fx!(2), fx!(64));
        let (mut supply, mut price) = (made, Fx::ZERO);
        clear_market(share, &mut supply, &mut price, usual_price, people);
        assert_eq!(price, fx!(2.5));
        assert_eq!((people * share / usual_price).mul_div(usual_price * usual_price, price * price), made);
    }
}
