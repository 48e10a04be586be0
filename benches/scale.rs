//! Whole games: memory, start-up, threads, fingerprints, and ten times the rows.

mod support;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use modstep::Game;
use modstep_game::internal::GameInternals;
use support::{loader, median, milliseconds, race, repository, step, workload};

/// With this and a number of rows, the benchmark runs `heavy` alone and prints its time and memory.
const CHILD: &str = "--heavy-rows";

fn main() {
    let mut arguments = std::env::args().skip_while(|argument| argument != CHILD);
    if let Some(rows) = arguments.nth(1) {
        let mut game = workload(1, &[("workload", "heavy"), ("rows", &rows)]);
        return println!("{} {}", race(1, 11, &mut [&mut || step(&mut game)])[0], peak_megabytes());
    }
    // Compiling happens in the command's child, so it is not in this process's peak.
    println!("Start-up, with mods built and cached");
    println!("  realm: {:.0} ms", start_up(&repository("example-mods/packs/realm")));
    let many = tempfile::tempdir().unwrap();
    support::write_many_mods(many.path(), 200);
    println!("  200 mods: {:.0} ms", start_up(many.path()));
    realm_scale();
    let [small, large] = ["2000000", "20000000"].map(heavy_alone);
    println!(
        "heavy, from 2 to 20 million rows: {:.1} x the time, {:.1} x the memory",
        large[0] / small[0],
        large[1] / small[1]
    );
}

/// From starting the command to the end of its first step.
fn start_up(pack: &Path) -> f64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_modstep"));
    command
        .arg("run")
        .arg(pack)
        .args(["--steps", "1"])
        .env("MODSTEP_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command.stdout(Stdio::null()).stderr(Stdio::null());
    race(1, 5, &mut [&mut || assert!(command.status().unwrap().success())])[0]
}

fn realm_scale() {
    let start = |threads| {
        loader(threads).load(repository("example-mods/packs/realm-scale")).unwrap().start(0).unwrap()
    };
    let mut two = start(2);
    for day in 0..365 {
        step(&mut two);
        (day % 30 == 0).then(|| two.fingerprint());
    }
    let tables = two.simulation().world().tables().iter();
    let cells = tables.map(|table| {
        table.alive().len() * table.schema().columns.iter().map(|column| column.ty.width()).sum::<usize>()
    });
    let raw = cells.sum::<usize>() as f64 * 8e-6;
    println!("realm-scale");
    println!(
        "  peak memory in a year: {:.0} MB; twice its {raw:.0} MB of columns plus 150 is {:.0}",
        peak_megabytes(),
        2.0 * raw + 150.0
    );

    // Steps differ from day to day, so these three play the same months and are compared month by month.
    let (mut one, mut two, mut hashed) = (start(1), start(2), start(2));
    let month = |game: &mut Game, hashes: bool| {
        milliseconds(|| {
            for _ in 0..30 {
                step(game);
                hashes.then(|| game.fingerprint());
            }
        }) / 30.0
    };
    let mut months: Vec<_> = (0..13)
        .map(|_| {
            let before = shared_time(&mut one);
            let alone = month(&mut one, false);
            let shared = (shared_time(&mut one) - before).as_secs_f64() * 1e3 / 30.0;
            [alone, month(&mut two, false), month(&mut hashed, true), alone - shared]
        })
        .collect();
    months.remove(0);
    let of = |figure: &dyn Fn(&[f64; 4]) -> f64| median(months.iter().map(figure).collect());
    println!("  mean step: {:.2} ms on one thread, {:.2} on two", of(&|ms| ms[0]), of(&|ms| ms[1]));
    println!("  two threads against one: {:.2} x", of(&|ms| ms[0] / ms[1]));
    println!("  serial share of a step on one thread: {:.1}%", of(&|ms| ms[3] / ms[0]) * 100.0);
    println!("  a fingerprint on every step adds {:.0}%", (of(&|ms| ms[2] / ms[1]) - 1.0) * 100.0);
}

/// The time so far in which work units were shared out among the threads.
fn shared_time(game: &mut Game) -> Duration {
    game.simulation().costs().iter().map(|cost| cost.shared_time).sum()
}

fn heavy_alone(rows: &str) -> Vec<f64> {
    let output = Command::new(std::env::current_exe().unwrap())
        .args([CHILD, rows])
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    String::from_utf8_lossy(&output.stdout).split_whitespace().map(|number| number.parse().unwrap()).collect()
}

/// Not a number where there is no `/proc`.
fn peak_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    peak.map_or(f64::NAN, |kibibytes| kibibytes * 1024e-6)
}
