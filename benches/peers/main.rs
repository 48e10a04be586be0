//! modstep against native Rust and Lua: the median time of a step. All engines take turns under one clock.
//!
//! `cargo bench --bench peers -- [--json] [--chart] [--no-lua] [WORKLOAD...]`; `--chart` redraws the docs' chart.

mod chart;
#[path = "../../example-mods/diffusion/src/kernel.rs"]
mod diffusion;
#[path = "../../example-mods/workloads/src/kernels.rs"]
mod kernels;
mod native;
mod scripts;
#[path = "../support/mod.rs"]
mod support;
mod timing;

use modstep::{Backend, Fx, Game, Loader};
use support::{loader, milliseconds, repository, step, take_turns};
use timing::Timing;

const WORKLOADS: [(&str, i64); 11] = [
    ("light", 2_000_000),
    ("heavy", 2_000_000),
    ("join", 2_000_000),
    ("sparse", 2_000_000),
    ("churn", 2_000_000),
    ("events", 100_000),
    ("chase", 20_000),
    ("transfer", 20_000),
    ("look-up", 20_000),
    ("grid", diffusion::SIDE * diffusion::SIDE),
    ("many-mods", 2_000),
];
const GAMES: [(&str, usize, Backend); 3] = [
    ("modstep", 1, Backend::Cranelift),
    ("modstep", 2, Backend::Cranelift),
    ("modstep-no-signals", 1, Backend::CraneliftWithoutSignals),
];
const ROUNDS: usize = 5;
const STEPS_IN_A_TURN: usize = 7;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let has = |wanted: &str| arguments.iter().any(|argument| argument == wanted);
    let is_filtered = WORKLOADS.iter().any(|(workload, _)| has(workload));
    let engines = if has("--no-lua") { Vec::new() } else { scripts::build() };
    let mut all = Vec::new();
    for (workload, rows) in WORKLOADS.into_iter().filter(|(workload, _)| !is_filtered || has(workload)) {
        let mut timings = measure(workload, rows, &engines);
        if !has("--json") {
            print(&timings);
        }
        all.append(&mut timings);
    }
    if has("--chart") {
        std::fs::write(repository("docs/performance.svg"), chart::draw(&all)).unwrap();
    }
    if has("--json") {
        println!("{}", serde_json::to_string_pretty(&all).unwrap());
    }
}

fn print(timings: &[Timing]) {
    for Timing { workload, engine, threads, ms } in timings {
        print!("{workload:<10} {engine:<18} {threads} thread(s) {ms:>9.3} ms");
        for base in timings.iter().filter(|timing| ["native", "lua54"].contains(&timing.engine)) {
            print!(" {:>8.2} x {}", ms / base.ms, base.engine);
        }
        println!();
    }
}

fn measure(workload: &'static str, rows: i64, engines: &[scripts::Engine]) -> Vec<Timing> {
    let mut native = native::start(workload, rows);
    let mut native_steps = 0..;
    let mut games =
        GAMES.map(|(_, threads, backend)| start_game(workload, rows, loader(threads).backend(backend)));

    let mut labels = vec![("native", 1)];
    labels.extend(GAMES.map(|(engine, threads, _)| (engine, threads)));
    let mut entrants: Vec<Box<dyn FnMut() -> f64>> = Vec::new();
    entrants.push(Box::new(|| milliseconds(|| _ = native(native_steps.next()))));
    for game in &mut games {
        entrants.push(Box::new(|| milliseconds(|| step(game))));
    }
    for engine in engines {
        let mut script = engine.start(workload, rows);
        labels.push((engine.name, 1));
        entrants.push(Box::new(move || script.step()));
    }
    let times = take_turns(ROUNDS, STEPS_IN_A_TURN, entrants);

    let expected = native(None);
    assert!(
        games.iter().all(|game| sizes(game) == expected),
        "{workload}: native and modstep computed other bits"
    );
    labels
        .into_iter()
        .zip(times)
        .map(|((engine, threads), ms)| Timing { workload, engine, threads, ms })
        .collect()
}

fn start_game(workload: &str, rows: i64, loader: Loader) -> Game {
    match workload {
        "many-mods" => {
            let folder = tempfile::tempdir().unwrap();
            support::write_many_mods(folder.path(), rows / 10);
            loader.load(folder.path()).unwrap().start(0).unwrap()
        }
        "grid" => loader.load(repository("example-mods/packs/diffusion")).unwrap().start(0).unwrap(),
        "sparse" => support::workload_with(loader, &[("workload", "light"), ("awake", "0.01")]),
        _ => support::workload_with(
            loader,
            &[("workload", &workload.replace('-', "_")), ("rows", &rows.to_string())],
        ),
    }
}

fn sizes(game: &Game) -> Vec<Fx> {
    if let Some(plate) = game.world().table("diffusion.plate") {
        let mut squares: Vec<_> =
            plate.rows().map(|row| (row.coordinates().unwrap(), row.fx("heat").unwrap())).collect();
        squares.sort_by_key(|((x, y), _)| (*y, *x));
        return squares.into_iter().map(|(_, heat)| heat).collect();
    }
    game.world().tables().flat_map(|table| table.rows().filter_map(|row| row.fx("size"))).collect()
}
