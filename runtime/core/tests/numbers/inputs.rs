//! Seeded inputs, weighted towards the places where fixed-point code goes wrong.

use fixed::types::I32F32;
use modstep_core::Fx;
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};

/// Runs `check` on the same inputs every time: 20,000 of them, or `PROPTEST_CASES`.
pub fn for_all<S: Strategy>(inputs: S, check: impl Fn(S::Value)) {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = 20_000;
    }
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::XorShift));
    let outcome = runner.run(&inputs, |input| {
        check(input);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
}

pub fn oracle(number: Fx) -> I32F32 {
    I32F32::from_bits(number.to_bits())
}

pub fn ours(number: I32F32) -> Fx {
    Fx::from_bits(number.to_bits())
}

/// Every power of two and its neighbours, of both signs, which takes in zero and both ends of the range.
pub fn edges() -> Vec<Fx> {
    let powers = (0..64).flat_map(|shift| [-1, 0, 1].map(|offset| (1_i64 << shift).wrapping_add(offset)));
    powers.flat_map(|bits| [bits, bits.wrapping_neg()]).map(Fx::from_bits).collect()
}

/// Numbers of every magnitude alike, some with few bits set, and edges.
pub fn numbers() -> impl Strategy<Value = Fx> {
    prop_oneof![
        5 => (any::<i64>(), 0..64_u32).prop_map(|(bits, shift)| Fx::from_bits(bits >> shift)),
        2 => (any::<i8>(), 0..57_u32, -1..=1_i64)
            .prop_map(|(bits, shift, offset)| Fx::from_bits((i64::from(bits) << shift).wrapping_add(offset))),
        1 => prop::sample::select(edges()),
    ]
}

/// Numbers spread evenly from `low` to `high`.
pub fn between(low: i64, high: i64) -> impl Strategy<Value = Fx> {
    (low << 32..=high << 32).prop_map(Fx::from_bits)
}

/// Runs `check` on every edge, then on seeded numbers.
pub fn for_all_numbers(check: impl Fn(Fx)) {
    edges().into_iter().for_each(&check);
    for_all(numbers(), check);
}

/// Runs `check` on every pair of edges, then on seeded pairs.
pub fn for_all_pairs(check: impl Fn(Fx, Fx)) {
    let edges = edges();
    for &a in &edges {
        edges.iter().for_each(|&b| check(a, b));
    }
    for_all((numbers(), numbers()), |(a, b)| check(a, b));
}
