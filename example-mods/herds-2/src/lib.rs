//! The next version of `herds-1`. A new breed, a new mood and a new column need no code to be migrated;
//! weighing herds instead of counting them does.

use modstep_sdk::prelude::*;

#[prototype]
pub struct Breed {
    weight: Fx,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Mood {
    Sleepy,
    Calm,
    Restless,
}

#[table]
pub struct Herd {
    breed: Ref<Breed>,
    #[total]
    mass: Fx,
    mood: Mood,
    #[default(fx!(1))]
    health: Fx,
    /// Version 1 had this. It exists only while a save is migrated.
    #[old]
    heads: i64,
}

#[system(setup)]
fn stock(cx: &mut Cx) {
    for breed in ["alpaca", "goat", "sheep"].map(|name| cx.named::<Breed>(name)).into_iter().flatten() {
        cx.spawn(Herd { breed, mass: fx!(500), ..Herd::default() });
    }
}

#[system(Herd, migration = "2.0.0")]
fn weigh(heads: i64, #[via(breed)] weight: Fx, mass: &mut Fx) {
    *mass = weight * heads;
}

#[system(Herd, every = week)]
fn grow(mass: &mut Fx, mood: &mut Mood, health: Fx, #[via(breed)] weight: Fx, #[setting] growth: i64) {
    *mass += weight * health * growth;
    *mood = if *mass > weight * 40 { Mood::Restless } else { Mood::Calm };
}

export!(stock, weigh, grow);
