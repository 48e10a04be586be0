//! Values of any shape: `Vec`, `String`, enums with fields, `Option` and arrays.

mod depot;
mod examples;
mod migrations;
mod quota;
mod refusals;
mod settings;
mod snapshots;
mod systems;
mod tools;

use modstep::sdk::Export;
use modstep::{Command, Game, Loader, NativeMod, Pack, Problems, Snapshot, value_from_json};

use crate::support::{Scratch, loader};

/// A pack of native mods, with `extra` at the end of its `pack.toml`.
fn load(loader: Loader, mods: impl IntoIterator<Item = NativeMod>, extra: &str) -> Result<Pack, Problems> {
    let loader = mods.into_iter().fold(loader, Loader::native);
    loader.load(Scratch::new().write("pack.toml", format!("[pack]\nname = \"test\"\n{extra}")))
}

fn pack_of(name: &str, export: Export, extra: &str) -> Pack {
    load(loader(), [NativeMod::new(name, "1.0.0", export)], extra).unwrap()
}

#[track_caller]
fn start(pack: &Pack) -> Game {
    let game = pack.start(1).unwrap();
    assert_eq!(game.setup_report().faults, []);
    game
}

#[track_caller]
fn run(game: &mut Game, steps: u64) {
    (0..steps).for_each(|_| assert_eq!(game.step(&[]).unwrap().faults, []));
}

/// The game after it has been through a save.
fn reloaded(game: &Game) -> Game {
    game.pack().resume(&Snapshot::from_bytes(&game.snapshot().to_bytes().unwrap()).unwrap()).unwrap()
}

fn command(name: &str, arguments: &str) -> Command {
    let mut command = Command::new(0, name);
    command.arguments = value_from_json(arguments).unwrap();
    command
}

/// One value as people read it. Its column is named `mod.table.column`.
#[track_caller]
fn shown(game: &Game, column: &str, row: &str) -> String {
    let (table, column) = column.rsplit_once('.').unwrap();
    game.world().table(table).unwrap().row(row).unwrap().get(column).unwrap().to_string()
}
