//! What a game pays to read 2,000,000 rows: `cargo bench --bench reading`. It fails if a target is missed.

mod support;

use std::hint::black_box;
use std::process::ExitCode;

use modstep::{Game, NativeMod};
use modstep_sdk::Fx;
use support::{loader, race};

use self::herd::{Animal, Cull};

const ROWS: i64 = 2_000_000;
/// Reading a column may take this many times as long as a loop over one slice.
const RATIO_MAX: f64 = 1.5;

mod herd {
    use modstep_sdk::prelude::*;

    #[table]
    pub struct Animal {
        pub size: Fx,
        pub age: i64,
    }

    #[singleton]
    struct Danger {
        chance: Fx,
    }

    /// Despawns each animal with this chance.
    #[command]
    pub struct Cull {
        pub chance: Fx,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        for row in 0..super::ROWS {
            cx.spawn(Animal { size: Fx::ratio(row % 1000, 7), age: row });
        }
    }

    #[system(Cull)]
    fn cull(chance: Fx, cx: &mut Cx) {
        cx.set(cx.singleton::<Danger>(), Danger::chance, chance);
    }

    #[system(Animal)]
    fn perish(#[of(Danger)] chance: Fx, cx: &mut Cx) {
        if cx.dice("perish").chance(chance) {
            cx.despawn();
        }
    }

    export!(fill, cull, perish);
}

fn main() -> ExitCode {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("pack.toml"), "[pack]\nname = \"herd\"").unwrap();
    let pack = loader(1).native(NativeMod::new("herd", "1.0.0", herd::MOD)).load(folder.path()).unwrap();
    let mut has_missed = false;
    println!(
        "ms to add up a column of 2,000,000 slots, and the ratio to a loop over one slice of the same values"
    );
    for despawned_percent in [0, 1, 50] {
        let mut game = pack.start(0).unwrap();
        assert_eq!(game.setup_report().faults, []);
        let cull = game.command(0, Cull { chance: Fx::ratio(despawned_percent, 100) }).unwrap();
        assert_eq!(game.step(&[cull]).unwrap().faults, []);
        println!("{despawned_percent}% despawned at random, {} rows", game.table::<Animal>().unwrap().len());
        let times = measure(&game);
        let labels = ["one slice", "column.slices()", "column.iter()", "table.iter()", "row.fx(\"size\")"];
        for (label, time) in labels.into_iter().zip(&times) {
            let ratio = time / times[0];
            let has_target = despawned_percent == 0 && label.starts_with("column");
            let target = if has_target { format!(", at most {RATIO_MAX}") } else { String::new() };
            println!("  {label:<16} {time:>7.3} ({ratio:.2} x{target})");
            has_missed |= has_target && ratio > RATIO_MAX;
        }
    }
    ExitCode::from(u8::from(has_missed))
}

/// A sum that the compiler can vectorise, so that the loop over a slice is as fast as it can be.
fn sum(sizes: impl Iterator<Item = Fx>) -> i64 {
    sizes.fold(0, |sum, size| sum.wrapping_add(size.to_bits()))
}

/// Each way of reading includes finding the table and the column, and must give the same sum.
fn measure(game: &Game) -> Vec<f64> {
    let by_name = || game.world().table("herd.animal").unwrap().rows().map(|row| row.fx("size").unwrap());
    let sizes: Vec<Fx> = by_name().collect();
    let expected = sum(sizes.iter().copied());
    let animals = || black_box(game).table::<Animal>().unwrap();
    let mut one_slice = || assert_eq!(sum(black_box(&sizes).iter().copied()), expected);
    let mut slices = || {
        let mut total = 0_i64;
        for (_, slice) in animals().column(Animal::size).slices() {
            total = total.wrapping_add(sum(slice.iter().copied()));
        }
        assert_eq!(total, expected);
    };
    let mut values = || assert_eq!(sum(animals().column(Animal::size).iter()), expected);
    let mut structs = || assert_eq!(sum(animals().iter().map(|(_, animal)| animal.size)), expected);
    let mut names = || assert_eq!(sum(by_name()), expected);
    race(7, 5, &mut [&mut one_slice, &mut slices, &mut values, &mut structs, &mut names])
}
