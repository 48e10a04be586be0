//! What the benchmarks share: starting a workload, and timing.

#![allow(dead_code, reason = "each benchmark uses some of it")]

use std::path::{Path, PathBuf};
use std::time::Instant;

use modstep::{Game, Loader};
use modstep_game::internal::LoaderInternals;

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
    let loader = settings
        .iter()
        .fold(loader(threads), |loader, (key, value)| loader.setting(&format!("workloads.{key}"), value));
    let game = loader.load(repository("example-mods/packs/workloads")).unwrap().start(0).unwrap();
    assert_eq!(game.setup_report().faults, []);
    game
}

/// One step, in which nothing may go wrong.
pub fn step(game: &mut Game) {
    assert_eq!(game.step(&[]).unwrap().faults, []);
}

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The median time of each piece of work. They take turns in blocks, so that a busy moment of the machine
/// falls on all alike, while each block still finds its own data in the cache.
pub fn race(rounds: usize, block: usize, entrants: &mut [&mut dyn FnMut()]) -> Vec<f64> {
    let mut times = vec![Vec::new(); entrants.len()];
    for _ in 0..rounds {
        for (work, times) in entrants.iter_mut().zip(&mut times) {
            work();
            times.extend((0..block).map(|_| milliseconds(&mut **work)));
        }
    }
    times.into_iter().map(median).collect()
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
