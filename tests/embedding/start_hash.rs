//! The one value that a game with its own netcode compares.

use std::collections::BTreeSet;

use modstep::{Fx, Game, Loader, NativeMod, Service};

use crate::support::{Scratch, loader};

mod plain {
    use modstep_sdk::prelude::*;

    #[singleton]
    struct Clock {
        ticks: i64,
    }

    #[system(Clock)]
    fn tick(ticks: &mut i64) {
        *ticks += 1;
    }

    export!(tick);
}

/// The same table, whose system runs less often.
mod slow {
    use modstep_sdk::prelude::*;

    #[singleton]
    struct Clock {
        ticks: i64,
    }

    #[system(Clock, every = 2)]
    fn tick(ticks: &mut i64) {
        *ticks += 1;
    }

    export!(tick);
}

const MANIFEST: &str = r#"
[mod]
name = "dials"
version = "1.0.0"

[settings.wind]
type = "int"
default = 1
scope = "runtime"

[settings.zeal]
type = "int"
default = 1
scope = "seat"
"#;

fn usual() -> Loader {
    loader().native(NativeMod::new("clock", "1.0.0", plain::MOD))
}

fn start(loader: Loader, seed: u64) -> Game {
    let scratch = Scratch::new();
    scratch.write("dials/mod.toml", MANIFEST);
    let pack = scratch.write("pack.toml", "[pack]\nname = \"test\"\n[mods]\ndials.path = \"dials\"\n");
    loader.load(pack).unwrap().start(seed).unwrap()
}

#[test]
fn it_differs_for_each_input_that_the_mod_set_hash_leaves_out() {
    let depth = Service::new("depth", |(): (), _| Ok(Fx::ONE));
    let mut games = [
        start(usual(), 1),
        start(usual(), 2),
        start(usual().setting("dials.wind", 2), 1),
        start(usual().setting("dials.zeal", 2), 1),
        start(usual().stages(["update", "early", "late"]), 1),
        start(usual().service(depth), 1),
        start(usual().sleep(false), 1),
        start(loader().native(NativeMod::new("clock", "1.0.0", slow::MOD)), 1),
    ];
    let mod_sets = BTreeSet::from_iter(games.iter().map(|game| game.pack().mod_set_hash()));
    let starts = BTreeSet::from_iter(games.iter_mut().map(Game::start_hash));
    assert_eq!((mod_sets.len(), starts.len()), (1, games.len()));
}

#[test]
fn it_is_the_same_whatever_the_threads_and_after_a_load_under_other_runtime_settings() {
    let mut game = start(usual().threads(1), 1);
    let first = game.start_hash();
    assert_eq!(start(usual().threads(3), 1).start_hash(), first);

    game.step(&[]).unwrap();
    let other = start(usual().setting("dials.wind", 2).setting("dials.zeal", 2), 9);
    let mut loaded = other.pack().resume(&game.snapshot()).unwrap();
    assert_eq!(loaded.start_hash(), game.start_hash());
    assert_ne!(game.start_hash(), first);
}
