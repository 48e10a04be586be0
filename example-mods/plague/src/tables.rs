//! The columns of the realm that this mod uses or adds, and its own tables.

use modstep_sdk::prelude::*;

#[table(from = "realm")]
pub struct Pop {
    pub home: Ref<Location>,
    #[write]
    pub size: Fx,
    /// The part of the pop that is sick now, and the part that cannot fall sick.
    #[added]
    pub sick: Fx,
    #[added]
    pub immune: Fx,
}

#[table(from = "realm")]
pub struct Location {
    pub position: Point,
    pub neighbours: List<Ref<Location>, 4>,
    pub owner: Ref<Country>,
    pub people: Fx,
    /// The part of its people who were sick last month.
    #[added]
    pub contagion: Fx,
    /// Those who have fallen sick since.
    #[added]
    pub cases: Fx,
    #[added]
    #[total]
    pub plague_deaths: Fx,
}

#[table(from = "realm")]
pub struct Country {
    pub seat: Ref<Seat>,
}

#[singleton]
pub struct Toll {
    /// Those that began from nothing.
    #[total]
    pub outbreaks: i64,
    #[total]
    pub infected_caravans: i64,
}

#[notice]
pub struct Outbreak {
    pub location: Ref<Location>,
}
