//! A game's own mod manager, and the game's built-in mods, through the public library alone.

mod built_in;
mod cancellation;
mod operations;
mod web_server;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use modstep::manager::Manager;
use modstep::{Loader, NativeMod};

use crate::support::Scratch;

const MANIFEST: &str = "[mod]
name = 'mill'
version = '1.0.0'

[settings.wheels]
type = 'int'
default = 2
max = 9
";
const GRAINS: &str = "[mill.grain.rye]\nsacks = 10\n";

/// The game's built-in mod. Each step adds the sacks of rye to the stock, once for each wheel.
mod mill {
    use modstep::sdk::prelude::*;

    #[prototype]
    pub struct Grain {
        sacks: i64,
    }

    #[table]
    pub struct Store {
        grain: Ref<Grain>,
        stock: i64,
    }

    #[system(setup)]
    fn build(cx: &mut Cx) {
        let grain = cx.named::<Grain>("rye").unwrap();
        cx.spawn(Store { grain, stock: 0 });
    }

    #[system(Store)]
    fn grind(stock: &mut i64, #[via(grain)] sacks: i64, #[setting] wheels: i64) {
        *stock += sacks * wheels;
    }

    export!(build, grind);
}

fn base() -> NativeMod {
    NativeMod::from_manifest(MANIFEST, mill::MOD).file("data/grains.toml", GRAINS)
}

/// A loader without any built-in mod, whose cache is the test's own.
fn bare_loader(scratch: &Scratch) -> Loader {
    Loader::new().threads(1).cache_folder(scratch.path("cache"))
}

fn loader(scratch: &Scratch) -> Loader {
    bare_loader(scratch).native(base())
}

/// Builds a `.mod` file into the folder `repo`, and writes the index. `rest` ends its manifest.
fn publish(scratch: &Scratch, name: &str, version: &str, rest: &str, files: &[(&str, &[u8])]) {
    let folder = format!("{name}-{version}");
    scratch.write(
        &format!("{folder}/mod.toml"),
        format!("[mod]\nname = '{name}'\nversion = '{version}'\n{rest}"),
    );
    for (path, contents) in files {
        scratch.write(&format!("{folder}/{path}"), contents);
    }
    let package = modstep_mods::Package::read(&scratch.path(&folder)).unwrap();
    package.write(&scratch.path(&format!("repo/{folder}.mod"))).unwrap();
    Manager::new(bare_loader(scratch)).write_index(scratch.path("repo")).unwrap();
}

/// Publishes the mod `harvest`, which patches the built-in mod's rye to `sacks`.
fn publish_harvest(scratch: &Scratch, version: &str, sacks: i64) {
    let patch = format!("[[patch]]\ntarget = 'mill.grain.rye'\nset = {{ sacks = {sacks} }}");
    let rest = "description = 'More rye'\n[dependencies]\nmill = '*'";
    publish(scratch, "harvest", version, rest, &[("data/rye.toml", patch.as_bytes())]);
}

fn stock(game: &modstep::Game) -> i64 {
    game.world().table("mill.store").unwrap().rows().next().unwrap().int("stock").unwrap()
}

/// The stock after one step of a new game.
fn first_harvest(pack: &modstep::Pack) -> i64 {
    let mut game = pack.start(1).unwrap();
    assert!(game.step(&[]).unwrap().faults.is_empty());
    stock(&game)
}

fn append(file: &Path, text: &str) {
    fs::write(file, fs::read_to_string(file).unwrap() + text).unwrap();
}

/// Every file beneath `folder`, with its content.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(contents(&path));
        } else {
            files.insert(path.clone(), fs::read(path).unwrap());
        }
    }
    files
}
