//! The tables that several parts of the game share. Other mods bind to these names and types.

use modstep_sdk::prelude::*;

use crate::army::Army;
use crate::incidents::Incident;

#[prototype]
pub struct Good {
    /// What a unit costs when supply meets the usual demand.
    pub price: Fx,
    /// Its part in what people buy, and in what locations make, against the other goods' weights.
    pub weight: Fx,
    /// Whether its yield follows the weather.
    #[default(false)]
    pub is_crop: bool,
}

#[table(locked)]
pub struct Country {
    pub name: Text<16>,
    /// As 0xRRGGBBAA.
    pub colour: i64,
    pub seat: Ref<Player>,
    /// It cannot be conquered.
    pub capital: Ref<Location>,
    /// One for each good, however many the data files of all mods define.
    pub markets: Vec<Ref<Market>>,
    pub people: Fx,
    /// What one person needs for a month costs this much.
    #[default(Fx::ONE)]
    pub cost_of_living: Fx,
    /// Its ruler sets the base, and any mod can modify it.
    #[stat(fx!(0)..=fx!(0.9))]
    #[default(fx!(0.1))]
    pub tax_rate: Fx,
    #[total]
    pub treasury: Fx,
    /// From zero to one.
    pub unrest: Fx,
    pub army: Ref<Army>,
    /// The soldiers that it can pay.
    pub levy: Fx,
    pub enemy: Ref<Country>,
    /// The step at which the war with `enemy` ends.
    pub peace_step: i64,
    /// What awaits its ruler's decision.
    pub incident: Ref<Incident>,
    pub incident_deadline: i64,
}

/// One good in one country.
#[table(locked)]
pub struct Market {
    pub country: Ref<Country>,
    pub good: Ref<Good>,
    /// The good's part of all spending, from zero to one.
    pub share: Fx,
    /// Units brought to market since it last cleared.
    pub supply: Fx,
    pub price: Fx,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Terrain {
    Plains,
    Hills,
    Mountains,
}

#[table(locked)]
pub struct Location {
    pub name: Text<16>,
    #[position(8)]
    pub position: Point,
    pub terrain: Terrain,
    pub neighbours: List<Ref<Location>, 4>,
    #[index]
    pub owner: Ref<Country>,
    /// What it makes, and where in its owner's country that is sold.
    pub good: Ref<Good>,
    pub market: Ref<Market>,
    /// The people that it feeds comfortably.
    pub land: Fx,
    pub people: Fx,
    /// Units made this month.
    pub output: Fx,
    /// What a month's work buys after tax, where one is enough to live on.
    #[default(Fx::ONE)]
    pub wage: Fx,
    /// The part of its output that war has cost it.
    pub ruin: Fx,
    /// A neighbour where life is clearly better, if there is one.
    pub lure: Ref<Location>,
}

/// A few hundred people who live and move together.
#[table]
pub struct Pop {
    pub home: Ref<Location>,
    #[total]
    pub size: Fx,
    /// Multiplies its wage.
    #[default(Fx::ONE)]
    pub skill: Fx,
    /// For each person, in months of living.
    pub savings: Fx,
    /// What each person consumed last month, where one is enough.
    #[default(Fx::ONE)]
    pub living: Fx,
}

/// A seat rules one country.
#[table(from = "modstep", name = "seat", spawn)]
pub struct Player {
    #[added]
    pub country: Ref<Country>,
}

#[singleton]
pub struct Climate {
    /// Multiplies this year's crops.
    #[default(Fx::ONE)]
    pub harvest: Fx,
}

#[singleton]
pub struct Chronicle {
    #[total]
    pub wars: i64,
    #[total]
    pub conquests: i64,
    #[total]
    pub decisions: i64,
    #[total]
    pub pops_ended: i64,
}
