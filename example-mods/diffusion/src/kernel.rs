//! The arithmetic of the workload. The benchmarks' native engine compiles this same file.

use modstep_sdk::{Fx, fx};

pub const SIDE: i64 = 512;

pub fn initial(x: i64, y: i64) -> Fx {
    Fx::from_int((x * 7_919 + y * y * 104_729) % 1_000)
}

/// A square keeps a fifth of its heat, and gets a fifth of each neighbour's.
#[inline(always)]
pub fn diffuse(own: Fx, [north, east, south, west]: [Fx; 4]) -> Fx {
    (own + north + east + south + west) * fx!(0.2)
}
