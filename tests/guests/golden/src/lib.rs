//! Works out the golden vectors of numbers and fingerprints as wasm32. A mismatch is a fault.

mod fingerprints;

use modstep_sdk::prelude::*;

#[singleton]
struct Passed {
    #[total]
    numbers: i64,
    #[total]
    fingerprints: i64,
}

#[system(Passed, setup)]
fn check(numbers: &mut i64, fingerprints: &mut i64) {
    *numbers = modstep_core::golden::check().unwrap_or_else(|mismatch| panic!("{mismatch}")) as i64;
    *fingerprints = self::fingerprints::check() as i64;
}

export!(Passed, check);
