//! What the two kinds of robot have in common.

use modstep_sdk::prelude::*;

use crate::chest::Chest;
use crate::data::Item;
use crate::roboport::Roboport;
use crate::statistics;

/// Tiles a step.
const SPEED: Fx = fx!(0.15);
/// Energy is counted in steps of flight. This is enough for the longest job in a network.
pub const BATTERY: i64 = 1100;
const HOP_STEPS: i64 = 15;
const CHARGE_PER_HOP: i64 = 90;

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Task {
    /// At home, where it charges and waits for a job.
    Docked,
    Fetching,
    Delivering,
    /// Taking its cargo back, since the job was cancelled.
    Returning,
    Homing,
}

/// A short stretch of flight, or a pause, through which a robot sleeps. So it thinks only a few times a
/// second, and the picture fills in the rest.
#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub struct Hop {
    pub to: Point,
    pub ends_at: i64,
}

impl Hop {
    /// Pays for the next hop towards `goal`, and puts the robot to sleep until it ends.
    pub fn begin(from: Point, goal: Point, energy: &mut i64, cx: &mut Cx) -> Self {
        let flown = (from.distance(goal) / SPEED).ceil().to_int().min(HOP_STEPS);
        let steps = if flown == 0 { HOP_STEPS } else { flown };
        *energy -= flown;
        cx.sleep_for(steps);
        Self { to: from.towards(goal, SPEED * HOP_STEPS), ends_at: cx.step() + steps }
    }

    /// Where a robot that set out at `from` is by now.
    pub fn progress(self, from: Point, cx: &Cx) -> Point {
        self.to.towards(from, SPEED * (self.ends_at - cx.step()).max(0))
    }
}

pub fn charge(energy: &mut i64) {
    *energy = (*energy + CHARGE_PER_HOP).min(BATTERY);
}

/// The energy for a whole job, at its worst: cancelled on the last step, so that the robot comes back
/// the way it went. It is none if the source is gone.
pub fn energy_for(home: Point, source: Ref<Chest>, target: Point, cx: &Cx) -> Option<i64> {
    let source = cx.get(source, Chest::position)?;
    let leg = |from: Point, to: Point| (from.distance(to) / SPEED).to_int() + 2;
    Some(2 * (leg(home, source) + leg(source, target)))
}

/// Takes up to `wanted` items from a chest of the network. Robots' systems are serial, so the next robot
/// sees that these are gone.
pub fn take(source: Ref<Chest>, network: Ref<Roboport>, wanted: i64, cx: &mut Cx) -> i64 {
    let taken =
        cx.row(source).filter(|chest| chest.network == network).map_or(0, |chest| chest.count.min(wanted));
    cx.add(source, Chest::count, -taken);
    taken
}

/// Puts items in a chest, or writes them off if it is gone.
pub fn unload(chest: Ref<Chest>, item: Ref<Item>, count: i64, cx: &mut Cx) {
    match cx.get(chest, Chest::item) == Some(item) {
        true => cx.add(chest, Chest::count, count),
        false => statistics::spend(item, count, cx),
    }
}
