//! How long a save and a load take, what an autosave costs the simulation, and how both grow.
//!
//! `cargo bench --bench saves` measures `realm-scale` and ten times that, and fails if a target is missed.

use std::alloc::{GlobalAlloc, Layout, System};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use modstep::{Game, Loader, Pack, Snapshot};
use modstep_game::internal::PackInternals;

const ROUNDS: usize = 5;
/// Enough for every system of the realm to have run, and for an autosave to end.
const STEPS: usize = 31;
const LARGE_QUOTAS: &str = "
rows = 40_000_000
state_bytes = 8_000_000_000
effects = 100_000_000
events = 10_000_000
setup_fuel = 1_000_000_000_000
step_fuel = 1_000_000_000_000
unit_fuel = 100_000_000_000
";

/// Counts the bytes that are allocated, and the most that have been.
struct Counting;

static BYTES: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each call is passed on to the system's allocator as it is.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(BYTES.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller upholds the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the pointer came from `System` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn milliseconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let started = Instant::now();
    let result = work();
    (started.elapsed().as_secs_f64() * 1e3, result)
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median milliseconds, and the most megabytes beyond those in use before.
fn cost<T>(work: impl Fn() -> T) -> [f64; 2] {
    let before = BYTES.load(Relaxed);
    PEAK.store(before, Relaxed);
    let time = median((0..ROUNDS).map(|_| milliseconds(&work).0));
    [time, (PEAK.load(Relaxed) - before) as f64 / 1e6]
}

/// `realm-scale` with so many times its pops, which are nearly all of its state.
fn realm(times: u64, folder: &Path) -> Pack {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("example-mods/packs/realm-scale");
    let pack = Loader::new().build_sources(true).load(example).unwrap();
    if times == 1 {
        return pack;
    }
    let write = |path: &Path, bytes: &[u8]| {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    };
    let (pops, mut text) = (2_000_000 * times, "[pack]\nname = \"large\"\n".to_owned());
    text += &format!("[settings.realm]\ncountries = 250\nlocations = 30000\npops = {pops}\n");
    for one in &pack.mod_set().mods {
        let name = one.name();
        one.package.files().into_iter().for_each(|(path, bytes)| write(&folder.join(name).join(path), bytes));
        text += &format!("[mods.{name}]\npath = {name:?}\n[quotas.{name}]\n{LARGE_QUOTAS}");
    }
    // The realm offers players no world as large as this.
    let manifest = folder.join("realm/mod.toml");
    let raised =
        std::fs::read_to_string(&manifest).unwrap().replace("max = 4000000", &format!("max = {pops}"));
    write(&manifest, raised.as_bytes());
    write(&folder.join("pack.toml"), text.as_bytes());
    Loader::new().load(folder).unwrap()
}

fn step(game: &mut Game) -> f64 {
    let (time, report) = milliseconds(|| game.step(&[]).unwrap());
    assert_eq!(report.faults, []);
    time
}

/// The milliseconds of an ordinary step, of the snapshot, and by which a step is late during an autosave,
/// at worst. The same steps are played with and without one.
fn autosave(pack: &Pack, path: &Path) -> [f64; 3] {
    let play = |autosaves: bool| {
        let mut game = pack.resume(&Snapshot::read(path).unwrap()).unwrap();
        step(&mut game);
        std::thread::scope(|scope| {
            let start = || (game.snapshot(), path.with_extension("auto"));
            let spawn = |(snapshot, path): (Snapshot, _)| scope.spawn(move || snapshot.write(path).unwrap());
            let (stall, _) = milliseconds(|| autosaves.then(start).map(spawn));
            (stall, [(); STEPS].map(|()| step(&mut game)))
        })
    };
    let rounds = [(); ROUNDS].map(|()| [play(false), play(true)]);
    let time = |run: usize, step: usize| median(rounds.iter().map(|round| round[run].1[step]));
    let delay = (0..STEPS).map(|step| time(1, step) - time(0, step)).fold(0.0, f64::max);
    [median((0..STEPS).map(|step| time(0, step))), median(rounds.iter().map(|round| round[1].0)), delay]
}

fn main() -> ExitCode {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("realm.save");
    let mut has_missed = false;
    let mut target = |what: &str, value: f64, limit: f64| {
        has_missed |= value >= limit;
        println!("  {what}: {value:.2}, against {limit:.2}{}", if value < limit { "" } else { "  MISSED" });
    };
    let [small, large] = [1, 10].map(|times| {
        let pack = realm(times, folder.path());
        let mut game = pack.start(1).unwrap();
        assert_eq!(game.setup_report().faults, []);
        (0..STEPS).for_each(|_| _ = step(&mut game));
        let [save_ms, save_mb] = cost(|| game.snapshot().write(&path).unwrap());
        drop(game);
        let [load_ms, load_mb] = cost(|| pack.resume(&Snapshot::read(&path).unwrap()).unwrap());
        let file_mb = path.metadata().unwrap().len() as f64 / 1e6;
        println!("{times} x realm-scale: a file of {file_mb:.1} MB");
        println!("  save {save_ms:.0} ms and {save_mb:.1} MB, load {load_ms:.0} ms and {load_mb:.1} MB");
        if times == 1 {
            target("ms to save", save_ms, 1000.0);
            target("ms to load", load_ms, 1000.0);
            let [ordinary, stall, delay] = autosave(&pack, &path);
            target("ms that an autosave stops the simulation", stall, ordinary);
            println!(
                "  ms by which a step is late, at worst, while it copies pages and shares cores: {delay:.2}"
            );
        }
        [save_ms, save_mb, load_ms, load_mb]
    });
    for (at, what) in ["time to save", "memory to save", "time to load", "memory to load"].iter().enumerate()
    {
        target(&format!("growth of the {what}"), large[at] / small[at], 12.0);
    }
    ExitCode::from(u8::from(has_missed))
}
