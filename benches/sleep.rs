//! What sleepers cost, and two ways of keeping the set of those that are awake.

mod support;

use std::hint::black_box;

use modstep::Game;
use modstep_core::DiceKey;
use modstep_world::Bitset;
use support::{race, step, workload};

const ROWS: u32 = 2_000_000;

fn main() {
    println!("ms a step on one thread, with a fingerprint every 30 steps");
    for kernel in ["heavy", "light"] {
        let [all, some] = months(kernel, [(ROWS, "1"), (ROWS, "0.01")]);
        println!(
            "  {kernel}, 2,000,000 rows: all awake {all:.3}, 1% awake {some:.3} ({:.1}%)",
            some / all * 100.0
        );
    }
    let [large, small] = months("light", [(ROWS, "0"), (2_000, "0")]);
    println!("  none awake: 2,000,000 rows {large:.4}, 2,000 rows {small:.4} ({:.2} x)", large / small);
    println!("ms to wake scattered rows of 2,000,000, visit them in order of slot, and put them to sleep");
    for count in [200, 20_000, 200_000] {
        let [bitset, list] = awake_sets(count);
        println!("  {count:>7} rows: bitset {bitset:.4}, intrusive list {list:.4}");
    }
}

/// The mean step of two games, each given by its rows and the share of them that is awake.
fn months(kernel: &str, games: [(u32, &str); 2]) -> [f64; 2] {
    let [mut first, mut second] = games.map(|(rows, awake)| {
        workload(1, &[("workload", kernel), ("rows", &rows.to_string()), ("awake", awake)])
    });
    let month = |game: &mut Game| {
        (0..30).for_each(|_| step(game));
        black_box(game.fingerprint());
    };
    let times = race(3, 3, &mut [&mut || month(&mut first), &mut || month(&mut second)]);
    [times[0] / 30.0, times[1] / 30.0]
}

fn awake_sets(count: u64) -> [f64; 2] {
    let slots: Vec<u32> =
        (0..count).map(|row| DiceKey::new(0, 0, "").dice("", row).below(ROWS.into()) as u32).collect();
    let (mut bitset, mut list) = (Bitset::default(), List::new());
    let (mut from_bitset, mut from_list) = (Vec::new(), Vec::new());
    bitset.reserve(ROWS as usize);
    let mut with_bitset = || {
        slots.iter().for_each(|slot| bitset.insert(*slot));
        from_bitset.clear();
        bitset.iter().for_each(|slot| from_bitset.push(slot));
        from_bitset.iter().for_each(|slot| bitset.remove(*slot));
    };
    let mut with_list = || {
        slots.iter().for_each(|slot| list.insert(*slot));
        list.in_order(&mut from_list);
        from_list.iter().for_each(|slot| list.remove(*slot));
    };
    let times = race(5, 11, &mut [&mut with_bitset, &mut with_list]);
    assert_eq!(from_bitset, from_list);
    [times[0], times[1]]
}

/// A circular doubly linked list with its links in the rows, and its head as the sentinel after them.
struct List(Vec<[u32; 2]>);

impl List {
    fn new() -> Self {
        Self((0..=ROWS).map(|node| [node, node]).collect())
    }

    fn insert(&mut self, slot: u32) {
        if self.0[slot as usize][0] == slot {
            let last = std::mem::replace(&mut self.0[ROWS as usize][0], slot);
            self.0[last as usize][1] = slot;
            self.0[slot as usize] = [last, ROWS];
        }
    }

    fn remove(&mut self, slot: u32) {
        let [previous, next] = std::mem::replace(&mut self.0[slot as usize], [slot, slot]);
        self.0[previous as usize][1] = next;
        self.0[next as usize][0] = previous;
    }

    /// The list is in the order of waking, which a save does not hold, so a visit has to sort it.
    fn in_order(&self, slots: &mut Vec<u32>) {
        slots.clear();
        let nodes =
            std::iter::successors(Some(self.0[ROWS as usize][1]), |node| Some(self.0[*node as usize][1]));
        slots.extend(nodes.take_while(|node| *node != ROWS));
        slots.sort_unstable();
    }
}
