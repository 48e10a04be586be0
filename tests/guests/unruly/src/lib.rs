//! A mod that misbehaves in the way and the place that its settings say. It keeps to the pattern of
//! tests/misbehaving/guest.rs, and one crate serves every case so that there is only one build.

mod vices;

use modstep_sdk::prelude::*;
use vices::Vice;

const THINGS: usize = 300;
const BAD_STEP: i64 = 2;
const BAD_SLOT: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Place {
    Setup,
    Parallel,
    Serial,
    Command,
}

#[table]
struct Thing {
    #[total]
    count: i64,
    friend: Ref<Thing>,
}

#[event]
struct Ping {
    count: i64,
}

#[notice]
struct Shout {
    count: i64,
}

#[command]
struct Poke {
    count: i64,
}

#[system(setup)]
fn setup(#[setting] vice: Vice, #[setting] place: Place, cx: &mut Cx) {
    (0..THINGS).for_each(|_| _ = cx.spawn(Thing::default()));
    if place == Place::Setup {
        vice.indulge(&mut 0, cx);
    }
}

#[system(Thing, unit = 32)]
fn parallel(id: Ref<Thing>, count: &mut i64, #[setting] vice: Vice, #[setting] place: Place, cx: &mut Cx) {
    if place == Place::Parallel {
        act(id, count, vice, cx);
    }
}

#[system(Thing, serial)]
fn serial(id: Ref<Thing>, count: &mut i64, #[setting] vice: Vice, #[setting] place: Place, cx: &mut Cx) {
    if place == Place::Serial {
        act(id, count, vice, cx);
    }
}

#[system(Poke)]
fn command(count: i64, #[setting] vice: Vice, #[setting] place: Place, cx: &mut Cx) {
    if place == Place::Command {
        cx.spawn(Thing { count, ..Thing::default() });
        vice.indulge(&mut 0, cx);
    }
}

fn act(id: Ref<Thing>, count: &mut i64, vice: Vice, cx: &mut Cx) {
    *count += 1;
    if vice.is_quiet() || (cx.step() == BAD_STEP && id.slot() == BAD_SLOT) {
        vice.indulge(count, cx);
    }
}

export!(Thing, Ping, Shout, Poke, setup, parallel, serial, command);
