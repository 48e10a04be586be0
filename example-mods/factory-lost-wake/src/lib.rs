//! What a lost wake looks like. With this mod, an inserter that has once found its chest full can sleep
//! for ever. Nothing faults and no peer desyncs; only a run without sleep shows that something is wrong.

use modstep_sdk::prelude::*;

#[table(from = "factory")]
struct Inserter {}

#[table(from = "factory")]
struct Roboport {}

#[table(from = "factory", sleeps)]
struct Chest {
    network: Ref<Roboport>,
    drainer: Ref<Inserter>,
}

#[system(Chest, replaces = "factory.relay")]
fn relay(network: Ref<Roboport>, drainer: Ref<Inserter>, cx: &mut Cx) {
    // The mistake: the chest's `filler` is not woken.
    cx.wake(drainer);
    cx.wake(network);
    cx.sleep();
}

export!(relay);
