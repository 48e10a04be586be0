//! The memory of a table of short `Vec`s, as they grow and shrink. It fails past twice their bytes plus 32 a row.
//!
//! `MODSTEP_HEAP_ROWS` and `MODSTEP_HEAP_STEPS` give a smaller run.

#![allow(unsafe_code)]

mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use modstep::{Game, NativeMod};

/// The bytes that the whole process has allocated, and not yet freed.
static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: each call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        ALLOCATED.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

mod bags {
    use modstep_sdk::prelude::*;

    #[table]
    pub struct Bag {
        pub items: Vec<i64>,
    }

    #[system(setup)]
    fn fill(#[setting] rows: i64, cx: &mut Cx) {
        let mut dice = cx.dice("fill");
        for row in 0..rows {
            cx.spawn(Bag { items: vec![row; dice.below(7) as usize] });
        }
    }

    /// Each step changes a thousandth of the rows, all over the table. They grow for 2,500 steps and then shrink for as
    /// many, so that the table has to give memory back.
    #[system]
    fn churn(#[setting] rows: i64, cx: &mut Cx) {
        let mut dice = cx.dice("churn");
        let lengths = if cx.step() / 2_500 % 2 == 0 { 16 } else { 3 };
        for _ in 0..rows / 1_000 {
            let bag = Ref::from_bits(1 << 32 | dice.between(0, rows - 1));
            cx.set(bag, Bag::items, vec![cx.step(); dice.below(lengths) as usize]);
        }
    }

    export!(Bag, fill, churn);
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

/// The resident memory of the process, on Linux.
fn resident_bytes() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(kilobytes.trim_end_matches("kB").trim().parse::<usize>().ok()? * 1024)
}

fn content_bytes(game: &Game) -> usize {
    game.table::<bags::Bag>().unwrap().column(bags::Bag::items).iter().map(|items| 8 * items.len()).sum()
}

fn main() {
    let rows = setting("MODSTEP_HEAP_ROWS", 1_000_000);
    let steps = setting("MODSTEP_HEAP_STEPS", 10_000);
    let manifest = format!(
        "[mod]\nname = 'bags'\nversion = '1.0.0'\n[settings]\nrows = {{ type = 'int', default = {rows} }}"
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("pack.toml"), "[pack]\nname = 'bags'").unwrap();
    let loader = support::loader(1).native(NativeMod::from_manifest(manifest, bags::MOD));
    let pack = loader.load(folder.path()).unwrap();

    let allocated_before = ALLOCATED.load(Relaxed);
    let resident_before = resident_bytes();
    let mut game = pack.start(0).unwrap();
    println!("bytes a row, of {rows} rows\n    step  content  allocated  bound  resident");
    for step in 0..=steps {
        if step % 1_250 == 0 || step == steps {
            // The cached hashes count too.
            game.fingerprint();
            let content = content_bytes(&game);
            let allocated = ALLOCATED.load(Relaxed) - allocated_before;
            let bound = 2 * content + 32 * rows;
            let resident = resident_bytes().zip(resident_before).map_or(0, |(now, before)| now - before);
            let [a, b, c, d] = [content, allocated, bound, resident].map(|bytes| bytes as f64 / rows as f64);
            println!("  {step:>6}  {a:>7.1}  {b:>9.1}  {c:>5.1}  {d:>8.1}");
            assert!(allocated <= bound, "the table takes too much memory");
        }
        support::step(&mut game);
    }
}
