//! Pops eat, grow, divide, die out and move.

use modstep_sdk::prelude::*;

use crate::tables::{Chronicle, Country, Location, Pop};

/// A pop dies out below this size, and divides above the other.
pub const POP_SIZE_MIN: Fx = fx!(40);
pub const POP_SIZE_MAX: Fx = fx!(400);

/// For each person and month. Deaths match births among people who have just enough.
const BIRTH_RATE: Fx = fx!(0.003);

pub fn roll_skill(dice: &mut Dice) -> Fx {
    dice.range(fx!(0.85), fx!(1.15))
}

/// The host does the adding, so no pop crosses into the sandbox.
#[system(every = month, stage = early)]
pub fn census(cx: &mut Cx) {
    let by_home = cx.sum_by(Pop::size, Pop::home);
    for (location, _) in cx.scan_column(Location::people) {
        cx.set(location, Location::people, by_home.get(location));
    }
    let by_owner = cx.sum_by(Location::people, Location::owner);
    for (country, _) in cx.scan_column(Country::people) {
        cx.set(country, Country::people, by_owner.get(country));
    }
}

/// People buy what they need if they can, and spend an eighth of the rest.
#[system(Pop, every = month, spread)]
pub fn consume(skill: Fx, savings: &mut Fx, living: &mut Fx, #[via(home)] wage: Fx) {
    *savings += wage * skill;
    let needs = (*savings).min(Fx::ONE);
    *living = needs + (*savings - needs) * fx!(0.125);
    *savings -= *living;
}

#[system(Pop, every = month, spread, after = consume)]
pub fn grow(home: Ref<Location>, size: &mut Fx, living: Fx, #[setting] fertility: Fx, cx: &mut Cx) {
    let death_rate = BIRTH_RATE + (Fx::ONE - living.min(fx!(1.4))) * fx!(0.005);
    *size += *size * (BIRTH_RATE * fertility - death_rate);
    if *size < POP_SIZE_MIN {
        cx.despawn();
    } else if *size > POP_SIZE_MAX {
        let mut dice = cx.dice("divide");
        let leavers = *size * dice.range(fx!(0.2), fx!(0.5));
        *size -= leavers;
        cx.spawn(Pop { home, size: leavers, skill: roll_skill(&mut dice), ..Pop::default() });
    }
}

/// Comparing wages once for each location spares each pop from doing so.
#[system(Location, every = month, spread, unit = 256)]
pub fn look_around(neighbours: &List<Ref<Location>, 4>, wage: Fx, lure: &mut Ref<Location>, cx: &Cx) {
    let offers = cx.get_many(neighbours, Location::wage).into_iter().flatten().zip(neighbours);
    let best = offers.max().filter(|(offer, _)| *offer > wage * fx!(1.2));
    *lure = best.map_or(Ref::NONE, |(_, neighbour)| *neighbour);
}

#[system(Pop, every = year, spread)]
pub fn migrate(home: &mut Ref<Location>, #[via(home)] lure: Ref<Location>, cx: &Cx) {
    if lure.is_some() && cx.dice("migrate").chance(fx!(0.01)) {
        *home = lure;
    }
}

/// The host sends this whichever mod removed the pop.
#[event(despawned = Pop)]
pub struct PopEnded {}

#[system(PopEnded)]
pub fn record_end(cx: &mut Cx) {
    cx.add(cx.singleton(), Chronicle::pops_ended, 1);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn savings_carry_people_through_a_bad_month() {
        let (mut savings, mut living) = (fx!(0.5), Fx::ZERO);
        consume(Fx::ONE, &mut savings, &mut living, Fx::HALF);
        assert_eq!((savings, living), (Fx::ZERO, Fx::ONE));
        consume(Fx::ONE, &mut savings, &mut living, Fx::HALF);
        assert_eq!(living, Fx::HALF);
    }

    #[test]
    fn a_large_pop_divides_and_loses_nobody() {
        let (mut size, mut cx) = (fx!(500), Cx::detached());
        grow(Ref::NONE, &mut size, Fx::ONE, Fx::ONE, &mut cx);
        assert_eq!(size + cx.spawned::<Pop>()[0].size, fx!(500));
    }

    #[test]
    fn a_small_pop_that_starves_dies_out() {
        let (mut size, mut cx) = (POP_SIZE_MIN, Cx::detached());
        grow(Ref::NONE, &mut size, Fx::HALF, Fx::ONE, &mut cx);
        assert!(cx.despawned());
    }
}
