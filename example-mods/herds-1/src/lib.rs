//! Herds that grow. `herds-2` is the next version of this mod, and migrates its saves.

use modstep_sdk::prelude::*;

#[prototype]
pub struct Breed {
    weight: Fx,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Mood {
    Calm,
    Restless,
}

#[table]
pub struct Herd {
    breed: Ref<Breed>,
    #[total]
    heads: i64,
    mood: Mood,
}

#[system(setup)]
fn stock(cx: &mut Cx) {
    for (number, name) in (1..=6).zip(["goat", "sheep"].into_iter().cycle()) {
        if let Some(breed) = cx.named::<Breed>(name) {
            cx.spawn(Herd { breed, heads: 10 * number, mood: Mood::Calm });
        }
    }
}

#[system(Herd, every = week)]
fn grow(heads: &mut i64, mood: &mut Mood, #[setting] growth: i64) {
    *heads += growth;
    *mood = if *heads > 40 { Mood::Restless } else { Mood::Calm };
}

export!(stock, grow);
