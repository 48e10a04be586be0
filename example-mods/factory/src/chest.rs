//! Chests, each for one item.

use modstep_sdk::prelude::*;

use crate::data::Item;
use crate::inserter::Inserter;
use crate::logistics::LogisticRobot;
use crate::roboport::Roboport;

/// Inserters stop filling a chest at this many items.
pub const CAPACITY: i64 = 24;

/// What robots do with a chest.
#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Mode {
    Plain,
    Provider,
    Requester,
}

#[table(sleeps)]
pub struct Chest {
    #[position(8)]
    pub position: Point,
    /// None once the chest has been removed, for the rest of that step.
    pub item: Ref<Item>,
    #[watch]
    #[total]
    pub count: i64,
    #[watch]
    pub mode: Mode,
    /// None for a plain chest.
    #[index]
    pub network: Ref<Roboport>,
    /// The robot that is bringing it more.
    #[watch]
    pub courier: Ref<LogisticRobot>,
    pub filler: Ref<Inserter>,
    pub drainer: Ref<Inserter>,
}

/// Passes a change on to those who may be waiting for it. So whatever changes a chest, in any mod, need
/// not know who they are.
#[system(Chest, unit = 1024)]
pub fn relay(count: i64, network: Ref<Roboport>, filler: Ref<Inserter>, drainer: Ref<Inserter>, cx: &mut Cx) {
    if count < CAPACITY {
        cx.wake(filler);
    }
    if count > 0 {
        cx.wake(drainer);
    }
    if network.is_some() {
        cx.wake(network);
    }
    cx.sleep();
}
