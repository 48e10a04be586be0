//! How the factory example scales: `cargo bench --bench factory`. It fails if a target is missed.
//!
//! Every figure is for a factory in full swing, with a fingerprint every 30 steps.

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use modstep::{Game, Loader};

const THREADS: usize = 2;
/// By then every line has filled, and the robots and the nests are busy.
const WARM_UP_STEPS: u32 = 900;
const FINGERPRINT_STEPS: u32 = 30;
const ROUNDS: usize = 9;
const DOUBLING_MAX: f64 = 2.2;
const MACHINES: [u32; 9] = [3_906, 7_812, 15_625, 31_250, 62_500, 125_000, 250_000, 500_000, 1_000_000];
/// With their robots, turrets, walls and bugs, these are 200,000 entities.
const REAL_TIME_MACHINES: u32 = 166_000;

/// Means for a step.
#[derive(Clone, Copy)]
struct Sample {
    wall_ms: f64,
    cpu_ms: Option<f64>,
    /// A step visits each row that is awake once.
    awake: f64,
}

fn main() -> ExitCode {
    // Both run, whatever comes of the first.
    if real_time() & scaling() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn real_time() -> bool {
    let mut game = start(REAL_TIME_MACHINES);
    let costs_before = game.costs();
    let seconds: Vec<Sample> = (0..10).map(|_| measure(&mut game, 60)).collect();
    let entities = count(&game, |table| table.kind() == "entity");
    let slowest = seconds.iter().map(|second| second.wall_ms).fold(0.0, f64::max);
    let Sample { wall_ms, cpu_ms, awake } = median(seconds);
    println!("{entities} entities, {:.1}% awake, on {THREADS} threads", 100.0 * awake / entities);
    println!("a step takes {wall_ms:.2} ms ({} ms of CPU)", show(cpu_ms));
    println!("{:.0} steps a second, and {:.0} in the slowest of ten\n", 1000.0 / wall_ms, 1000.0 / slowest);

    println!("{:<20}{:>12}{:>12}{:>10}", "system", "rows a step", "ms a step", "ns a row");
    for (after, before) in
        game.costs().iter().zip(costs_before).filter(|(after, before)| after.rows > before.rows)
    {
        let (rows, ms) = ((after.rows - before.rows) as f64, milliseconds(after.time - before.time));
        println!("{:<20}{:>12.0}{:>12.3}{:>10.0}", after.system, rows / 600.0, ms / 600.0, ms * 1e6 / rows);
    }
    verdict("200,000 entities, a tenth awake, at 60 steps a second", {
        entities >= 200_000.0 && awake >= entities / 10.0 && slowest <= 1000.0 / 60.0
    })
}

fn scaling() -> bool {
    // The sizes take turns, so that other work on the computer falls on all alike.
    let mut games = MACHINES.map(|machines| (start(machines), Vec::new()));
    for _ in 0..ROUNDS {
        for (game, samples) in &mut games {
            samples.push(measure(game, FINGERPRINT_STEPS));
        }
    }
    println!(
        "{:>9}{:>8}{:>10}{:>10}{:>10}{:>10}",
        "machines", "awake", "wall ms", "doubling", "CPU ms", "doubling"
    );
    let (mut previous, mut worst, mut worst_cpu) = (None::<(f64, Sample)>, 0.0_f64, 0.0_f64);
    for (game, samples) in games {
        let is_machine = |name| ["factory.assembler", "factory.inserter", "factory.chest"].contains(&name);
        let (machines, sample) = (count(&game, |table| is_machine(table.name())), median(samples));
        // A world is whole blocks, so one size is not exactly twice the last.
        let doubling = |cost: fn(Sample) -> Option<f64>| {
            let (fewer, before) = previous?;
            Some(2.0 * (cost(sample)? / machines) / (cost(before)? / fewer))
        };
        let (wall, cpu) = (doubling(|sample| Some(sample.wall_ms)), doubling(|sample| sample.cpu_ms));
        let Sample { wall_ms, cpu_ms, awake } = sample;
        println!(
            "{machines:>9}{awake:>8.0}{wall_ms:>10.2}{:>10}{:>10}{:>10}",
            show(wall),
            show(cpu_ms),
            show(cpu)
        );
        previous = Some((machines, sample));
        (worst, worst_cpu) = (worst.max(wall.unwrap_or(0.0)), worst_cpu.max(cpu.or(wall).unwrap_or(0.0)));
    }
    verdict("twice the machines take at most 2.2 times the CPU time", worst_cpu <= DOUBLING_MAX)
        & verdict("twice the machines take at most 2.2 times as long", worst <= DOUBLING_MAX)
}

fn start(machines: u32) -> Game {
    let loader = Loader::new().build_sources(true).threads(THREADS).setting("factory.machines", machines);
    let loader = loader.cache_folder(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    let pack = loader.load(Path::new(env!("CARGO_MANIFEST_DIR")).join("example-mods/packs/factory"));
    let mut game = pack.and_then(|pack| pack.start(1)).unwrap_or_else(|problems| panic!("{problems}"));
    assert_eq!(game.setup_report().faults, []);
    measure(&mut game, WARM_UP_STEPS);
    game
}

fn measure(game: &mut Game, steps: u32) -> Sample {
    let visits = |game: &Game| game.costs().iter().map(|cost| cost.rows).sum::<u64>();
    let (visits_before, cpu_before, started) = (visits(game), cpu_time(), Instant::now());
    for step in 1..=steps {
        assert_eq!(game.step(&[]).unwrap().faults, []);
        if step % FINGERPRINT_STEPS == 0 {
            game.fingerprint();
        }
    }
    let (wall, steps) = (started.elapsed(), f64::from(steps));
    Sample {
        wall_ms: milliseconds(wall) / steps,
        cpu_ms: cpu_time()
            .zip(cpu_before)
            .map(|(after, before)| milliseconds(after.saturating_sub(before)) / steps),
        awake: (visits(game) - visits_before) as f64 / steps,
    }
}

/// The time for which this process's threads have run, where the system tells that as Linux does.
fn cpu_time() -> Option<Duration> {
    let of_thread = |thread: std::io::Result<std::fs::DirEntry>| {
        let figures = std::fs::read_to_string(thread.ok()?.path().join("schedstat")).ok()?;
        figures.split(' ').next()?.parse().ok().map(Duration::from_nanos)
    };
    Some(std::fs::read_dir("/proc/self/task").ok()?.filter_map(of_thread).sum())
}

fn median(samples: Vec<Sample>) -> Sample {
    let middle = |figure: fn(&Sample) -> Option<f64>| {
        let mut figures: Vec<f64> = samples.iter().filter_map(figure).collect();
        figures.sort_by(f64::total_cmp);
        figures.get(figures.len() / 2).copied()
    };
    Sample {
        wall_ms: middle(|sample| Some(sample.wall_ms)).unwrap(),
        cpu_ms: middle(|sample| sample.cpu_ms),
        awake: middle(|sample| Some(sample.awake)).unwrap(),
    }
}

fn count<'a>(game: &'a Game, is_counted: impl Fn(modstep::Table<'a>) -> bool) -> f64 {
    game.world().tables().filter(|table| is_counted(*table)).map(|table| table.len()).sum::<usize>() as f64
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

fn show(figure: Option<f64>) -> String {
    figure.map_or("-".into(), |figure| format!("{figure:.2}"))
}

fn verdict(target: &str, is_met: bool) -> bool {
    println!("\n{}: {target}\n", if is_met { "met" } else { "MISSED" });
    is_met
}
