//! modstep against native Rust and Lua: the median time of a step, all measured in one run.
//!
//! `cargo bench --bench peers -- [--json] [--chart] [--no-lua] [WORKLOAD...]`; `--chart` redraws the docs' chart.

mod chart;
#[path = "../../example-mods/workloads/src/kernels.rs"]
mod kernels;
mod native;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use modstep::{Fx, Game};
use serde::Serialize;
use support::{loader, race, repository, step};

const WORKLOADS: [(&str, i64); 7] = [
    ("light", 2_000_000),
    ("heavy", 2_000_000),
    ("join", 2_000_000),
    ("sparse", 2_000_000),
    ("churn", 2_000_000),
    ("events", 100_000),
    ("many-mods", 2_000),
];
/// Each engine's name, its program, and its mode.
const LUA: [(&str, &str, &str); 3] = [
    ("lua54-metered", "lua5.4", "metered"),
    ("luajit-metered", "luajit", "metered"),
    ("luajit", "luajit", ""),
];

#[derive(Serialize)]
struct Timing {
    workload: &'static str,
    engine: &'static str,
    threads: usize,
    ms: f64,
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let has = |wanted: &str| arguments.iter().any(|argument| argument == wanted);
    let is_filtered = WORKLOADS.iter().any(|(workload, _)| has(workload));
    let mut all = Vec::new();
    for (workload, rows) in WORKLOADS.into_iter().filter(|(workload, _)| !is_filtered || has(workload)) {
        let mut timings = against_native(workload, rows);
        timings.extend(
            LUA.into_iter().filter(|_| !has("--no-lua")).filter_map(|engine| lua(workload, rows, engine)),
        );
        for Timing { engine, threads, ms, .. } in timings.iter().filter(|_| !has("--json")) {
            println!(
                "{workload:<10} {engine:<15} {threads} thread(s) {ms:>9.3} ms {:>8.2} x native",
                ms / timings[0].ms
            );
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

fn against_native(workload: &'static str, rows: i64) -> Vec<Timing> {
    let (mut native, mut steps) = (native::start(workload, rows), 0..);
    let [mut one, mut two] = [1, 2].map(|threads| match workload {
        "many-mods" => many_mods(threads, rows / 10),
        "sparse" => support::workload(threads, &[("workload", "light"), ("awake", "0.01")]),
        _ => support::workload(threads, &[("workload", workload), ("rows", &rows.to_string())]),
    });
    let times =
        race(5, 7, &mut [&mut || _ = native(steps.next()), &mut || step(&mut one), &mut || step(&mut two)]);
    let expected = native(None);
    assert!(
        sizes(&one) == expected && sizes(&two) == expected,
        "{workload}: native and modstep computed other bits"
    );
    let engines = [("native", 1), ("modstep", 1), ("modstep", 2)].into_iter().zip(times);
    engines.map(|((engine, threads), ms)| Timing { workload, engine, threads, ms }).collect()
}

fn sizes(game: &Game) -> Vec<Fx> {
    game.world().tables().flat_map(|table| table.rows().filter_map(|row| row.fx("size"))).collect()
}

/// The mod `tiny`, so many times over.
fn many_mods(threads: usize, count: i64) -> Game {
    let folder = tempfile::tempdir().unwrap();
    support::write_many_mods(folder.path(), count);
    loader(threads).load(folder.path()).unwrap().start(0).unwrap()
}

/// `None` if the program is not on the PATH.
fn lua(
    workload: &'static str,
    rows: i64,
    (engine, program, mode): (&'static str, &str, &str),
) -> Option<Timing> {
    let mut command = Command::new(program);
    let output = command
        .arg(repository("benches/peers/peers.lua"))
        .args([workload, &rows.to_string(), "11", mode])
        .output()
        .ok()?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(Timing {
        workload,
        engine,
        threads: 1,
        ms: String::from_utf8_lossy(&output.stdout).trim().parse().unwrap(),
    })
}
