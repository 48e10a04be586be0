//! What the benchmarks share: starting a workload, and timing.

#![allow(dead_code, unused_imports, reason = "each benchmark uses some of it")]

mod clock;

use std::path::{Path, PathBuf};

use modstep::{Game, Loader};
use modstep_game::internal::LoaderInternals;

pub use self::clock::{median, milliseconds, take_turns};

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn loader(threads: usize) -> Loader {
    Loader::new()
        .build_sources(true)
        .threads(threads)
        .cache_folder(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
}

/// A game of the `workloads` mod, with these of its settings.
pub fn workload(threads: usize, settings: &[(&str, &str)]) -> Game {
    workload_with(loader(threads), settings)
}

pub fn workload_with(loader: Loader, settings: &[(&str, &str)]) -> Game {
    let loader = settings
        .iter()
        .fold(loader, |loader, (key, value)| loader.setting(&format!("workloads.{key}"), value));
    let game = loader.load(repository("example-mods/packs/workloads")).unwrap().start(0).unwrap();
    assert_eq!(game.setup_report().faults, []);
    game
}

/// One step, in which nothing may go wrong.
pub fn step(game: &mut Game) {
    assert_eq!(game.step(&[]).unwrap().faults, []);
}

/// The median time of each piece of work, when they [take turns](take_turns).
pub fn race(rounds: usize, samples: usize, entrants: &mut [&mut dyn FnMut()]) -> Vec<f64> {
    take_turns(rounds, samples, entrants.iter_mut().map(|work| || milliseconds(&mut **work)).collect())
}

/// Writes a pack of the mod `tiny` under `count` names.
pub fn write_many_mods(folder: &Path, count: i64) {
    let tiny = modstep_mods::Package::load(&repository("example-mods/tiny"), &*loader(1).builder()).unwrap();
    let mut pack = "[pack]\nname = \"many\"\n[mods]\n".to_owned();
    for name in (0..count).map(|number| format!("tiny{number}")) {
        std::fs::create_dir(folder.join(&name)).unwrap();
        std::fs::write(
            folder.join(&name).join("mod.toml"),
            format!("[mod]\nname = \"{name}\"\nversion = \"1.0.0\"\n"),
        )
        .unwrap();
        std::fs::write(folder.join(&name).join("mod.wasm"), tiny.component().unwrap()).unwrap();
        pack += &format!("{name} = {{ path = \"{name}\" }}\n");
    }
    std::fs::write(folder.join("pack.toml"), pack).unwrap();
}
