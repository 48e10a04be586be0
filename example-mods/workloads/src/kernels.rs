//! The arithmetic of each workload. The benchmarks' native engine compiles this same file.

use modstep_sdk::{Dice, Fx, fx};

pub const PLACES: i64 = 30_000;
pub const CHURN: Fx = fx!(0.01);
/// In `transfer`, a row that holds this much takes no more.
pub const CAPACITY: Fx = fx!(900);

/// A number from `low` up to `high` that follows from a row and a column, and looks random.
pub fn initial(row: i64, column: u64, low: Fx, high: Fx) -> Fx {
    low + (high - low) * Fx::from_bits((scramble(row, column) >> 32) as i64)
}

/// A row below `count`, in the same way.
pub fn scattered(row: i64, count: i64) -> usize {
    (scramble(row, 0) % count as u64) as usize
}

/// In `look-up`, a row's own key and the key that it searches for. One search in nine finds nothing.
pub fn keys(row: i64, count: i64) -> [i64; 2] {
    [row * 7_919, scattered(row, count + count / 8) as i64 * 7_919]
}

fn scramble(row: i64, column: u64) -> u64 {
    let bits = ((row as u64) << 8 | column).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (bits ^ bits >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

/// A row's size, rate, wage and need.
pub fn columns(row: i64) -> [Fx; 4] {
    [
        initial(row, 1, fx!(100), fx!(1000)),
        initial(row, 2, fx!(0.0001), fx!(0.001)),
        initial(row, 3, fx!(1), fx!(2)),
        initial(row, 4, fx!(0.5), fx!(1)),
    ]
}

#[inline(always)]
pub fn light(size: &mut Fx, rate: Fx) {
    *size += *size * rate;
}

/// Reads five columns and writes two, with six products, a division, a roll and a branch on it.
#[inline(always)]
pub fn heavy(size: &mut Fx, wealth: &mut Fx, rate: Fx, wage: Fx, need: Fx, mut dice: Dice) {
    let income = *size * wage;
    let saved = *wealth + income - *size * need;
    let change = rate * (saved / *size) * *size;
    if dice.chance(Fx::HALF) {
        *size += change;
        *wealth = saved * fx!(0.75) - income * fx!(0.1);
    } else {
        *size -= change;
        *wealth = saved * fx!(0.5) + change * need;
    }
}

/// A pop grows by its place's fertility, and adds its size to the place.
#[inline(always)]
pub fn join(size: &mut Fx, fertility: Fx) -> Fx {
    light(size, fertility);
    *size
}
