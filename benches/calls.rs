//! What a call between sandboxed mods costs, and what stats cost while they do not change.
//!
//! An argument gives another number of rows. It fails if a call takes more than 150 ns, or if a million modifiers make
//! an idle step slower than ten do.

mod support;

use modstep::{Game, NativeMod};
use support::{loader, race, repository, step};

const CALL_NANOSECONDS_MAX: f64 = 150.0;
/// Twice as long would still be under a thousandth of what one look at each modifier takes.
const IDLE_RATIO_MAX: f64 = 2.0;

fn main() {
    let rows: u64 = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(200_000);
    let [add, price] = calls(rows);
    println!("ns a call between sandboxed mods, from a parallel system of {rows} rows on one thread");
    println!("  a function that adds two numbers: {add:.0}");
    println!("  a function that also reads a cell by id: {price:.0}");

    let [plain, few, many] = idle_steps(5 * rows);
    println!("µs a step in which no stat changes, with {} rows", 5 * rows);
    println!("  an ordinary column: {plain:.3}");
    println!("  a stat with 10 timed modifiers: {few:.3}");
    println!("  a stat with one on every row: {many:.3} ({:.2} x)", many / few);
    assert!(add <= CALL_NANOSECONDS_MAX, "a call takes more than {CALL_NANOSECONDS_MAX} ns");
    assert!(many / few <= IDLE_RATIO_MAX, "modifiers that do not change cost time");
}

/// The time that each function adds to a row. It includes starting the callee's instance in each work unit.
fn calls(rows: u64) -> [f64; 2] {
    let mut games = ["nothing", "add", "price"].map(|call| {
        let loader = loader(1).setting("caller.call", call).setting("caller.rows", rows.to_string());
        loader.load(repository("tests/guests/caller")).unwrap().start(0).unwrap()
    });
    let [nothing, add, price] = &mut games;
    let times = race(5, 5, &mut [&mut || step(nothing), &mut || step(add), &mut || step(price)]);
    let totals = games.map(|game| game.world().table("caller.order").unwrap().total("total"));
    assert!(totals[0] > Some(0) && totals == [totals[0]; 3], "{totals:?}");
    [1, 2].map(|call| (times[call] - times[0]) * 1e6 / rows as f64)
}

macro_rules! herd {
    ($name:ident, $($stat:meta)?) => {
        mod $name {
            use modstep_sdk::Modifier;
            use modstep_sdk::prelude::*;

            #[table]
            struct Horse {
                $(#[$stat])?
                speed: Fx,
            }

            #[system(setup)]
            fn fill(#[setting] rows: i64, #[setting] modifiers: i64, cx: &mut Cx) {
                for row in 0..rows {
                    let horse = cx.spawn(Horse { speed: fx!(1) });
                    if row < modifiers {
                        cx.modify(horse, Horse::speed, Modifier::bonus("oats", fx!(0.1)).until((1 << 40) + row));
                    }
                }
            }

            export!(Horse, fill);
        }
    };
}

herd!(plain,);
herd!(modified, stat);

fn idle_steps(rows: u64) -> [f64; 3] {
    const STEPS: usize = 2_000;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("pack.toml"), "[pack]\nname = \"herd\"\n").unwrap();
    let mut games = [(plain::MOD, 0), (modified::MOD, 10), (modified::MOD, rows)].map(|(code, modifiers)| {
        let settings = [("rows", rows), ("modifiers", modifiers)]
            .map(|(name, value)| format!("[settings.{name}]\ntype = \"int\"\ndefault = {value}\n"));
        let manifest = format!("[mod]\nname = \"herd\"\nversion = \"1.0.0\"\n{}", settings.concat());
        let pack = loader(1).native(NativeMod::from_manifest(manifest, code)).load(folder.path()).unwrap();
        let game = pack.start(0).unwrap();
        let table = game.world().table("modstep.modifiers.herd.horse.speed");
        assert_eq!(table.map_or(0, |table| table.len() as u64), modifiers);
        game
    });
    let steps = |game: &mut Game| (0..STEPS).for_each(|_| step(game));
    let [plain, few, many] = &mut games;
    let times = race(5, 5, &mut [&mut || steps(plain), &mut || steps(few), &mut || steps(many)]);
    [0, 1, 2].map(|game| times[game] * 1e3 / STEPS as f64)
}
