//! The columns of the realm that this mod uses or adds. They are bound at load, by name and type.

use modstep_sdk::prelude::*;

use crate::caravans::Caravan;
use crate::exchange::Exchange;

#[prototype(from = "realm")]
pub struct Good {
    pub price: Fx,
}

#[table(from = "realm")]
pub struct Country {
    pub capital: Ref<Location>,
    pub people: Fx,
    pub enemy: Ref<Country>,
    #[write]
    pub treasury: Fx,
    #[added]
    #[default(fx!(0.1))]
    pub tariff: Fx,
    #[added]
    pub caravan: Ref<Caravan>,
}

#[table(from = "realm")]
pub struct Market {
    pub country: Ref<Country>,
    pub good: Ref<Good>,
    pub share: Fx,
    #[write]
    pub supply: Fx,
    #[write]
    pub price: Fx,
    #[added]
    pub exchange: Ref<Exchange>,
    /// What it bought from abroad last month, at world prices.
    #[added]
    #[total]
    pub imports: Fx,
}

#[table(from = "realm")]
pub struct Location {
    pub position: Point,
    pub owner: Ref<Country>,
}

#[table(from = "modstep", name = "seat")]
pub struct Player {
    #[from("realm")]
    pub country: Ref<Country>,
}
