//! The error bounds that the documentation states.
//!
//! Roots are checked exactly. Doubles resolve a small result to 10⁻⁴ of a `DELTA`, which serves `ln` and
//! the angles; `exp` and `pow` fill all 64 bits, and are compared with series summed to 96 places.

use fixed::types::{I32F96, I96F32};
use modstep_core::{Fx, fx};
use proptest::prelude::*;

use crate::inputs::{between, for_all, for_all_numbers, for_all_pairs, numbers, oracle};

fn double(number: Fx) -> f64 {
    oracle(number).to_num()
}

#[track_caller]
fn assert_near(found: Fx, exact: f64, operands: &[Fx]) {
    let deltas = (double(found) - exact).abs() / double(Fx::DELTA);
    assert!(deltas <= 0.501, "{operands:?} gives {found}, {deltas} DELTA from {exact}");
}

/// Whether `root` is the nearest to √`square`: (root - ½)² < square < (root + ½)², unless it saturates.
fn is_nearest_root(root: Fx, square: u128) -> bool {
    let bits = u128::try_from(root.to_bits()).unwrap();
    (bits == 0 || bits * bits - bits < square) && (root == Fx::MAX || square <= bits * bits + bits)
}

#[test]
fn sqrt_is_the_nearest_value() {
    let check = |x: Fx| assert!(is_nearest_root(x.sqrt(), (x.to_bits().max(0) as u128) << 32), "{x}");
    for_all_numbers(check);
    // Either side of the squares of values, and of the halfway points between them.
    for_all((0..1_i128 << 48, 0..48_u32), |(halves, shift)| {
        let square = Fx::from_bits(((halves >> shift).pow(2) >> 34) as i64);
        [square, square + Fx::DELTA].into_iter().for_each(check);
    });
}

#[test]
fn hypot_is_the_nearest_value() {
    let check = |x: Fx, y: Fx| {
        let squares = [x, y].map(|side| u128::from(side.to_bits().unsigned_abs()).pow(2));
        assert!(is_nearest_root(x.hypot(y), squares[0] + squares[1]), "{x}, {y}");
    };
    for_all_pairs(check);
    // With sides of n² and n, the hypotenuse is as close below a halfway point as can be.
    for_all(1..3_000_000_000_i64, |n| {
        check(Fx::from_bits(n * n), Fx::from_bits(n));
        check(Fx::from_bits(n * n - 1), Fx::from_bits(n));
    });
}

#[test]
fn ln_is_within_its_bound() {
    let check = |x: Fx| match x > Fx::ZERO {
        true => assert_near(x.ln(), double(x).ln(), &[x]),
        false => assert_eq!(x.ln(), Fx::MIN),
    };
    for_all_numbers(check);
    for_all(between(0, 4), check);
    // Each end of each stretch that one table entry serves.
    for shift in 0..58 {
        (32..64)
            .for_each(|step| [-1, 0].into_iter().for_each(|end| check(Fx::from_bits((step << shift) + end))));
    }
}

#[test]
fn sin_and_cos_are_within_their_bound_at_any_angle() {
    let check = |angle: Fx| {
        // A double cannot hold every angle, but it holds both parts.
        let (whole, fraction) = (double(angle.floor()).sin_cos(), double(angle.frac()).sin_cos());
        assert_near(angle.sin(), whole.0 * fraction.1 + whole.1 * fraction.0, &[angle]);
        assert_near(angle.cos(), whole.1 * fraction.1 - whole.0 * fraction.0, &[angle]);
    };
    for_all_numbers(check);
    for_all(between(-7, 7), check);
    for_all((-64..64_i64, -9..9_i64), |(quarters, offset)| {
        check(Fx::PI * quarters / 2 + Fx::from_bits(offset))
    });
}

#[test]
fn atan2_is_within_its_bound() {
    let check = |y: Fx, x: Fx| assert_near(y.atan2(x), double(y).atan2(double(x)), &[y, x]);
    for_all_pairs(check);
    for_all((between(-9, 9), between(-9, 9)), |(y, x)| check(y, x));
    for_all((numbers(), 0..=16_i64, -1..=1_i64), |(x, step, offset)| {
        check(x / 16 * step + Fx::from_bits(offset), x);
    });
}

/// e^`power` in units of `DELTA`. Far outside the range of `Fx`, it is only sure to be outside too.
fn exact_exp(power: I32F96) -> I96F32 {
    let power = power.clamp(I32F96::from_num(-40), I32F96::from_num(23));
    let doublings: i32 = (power / I32F96::LN_2).to_num();
    let rest = power - I32F96::LN_2 * i128::from(doublings);
    let sum = (1..28).rev().fold(I32F96::ONE, |sum, term| I32F96::ONE + sum * rest / term);
    I96F32::from_bits(sum.to_bits() << 2 >> (34 - doublings))
}

/// By ln x = 2(z + z³/3 + z⁵/5 + …), where z = (x - 1) / (x + 1).
fn exact_ln(x: Fx) -> I32F96 {
    let doublings = oracle(x).int_log2();
    let x = I32F96::from_bits(i128::from(x.to_bits()) << (64 - doublings));
    let z = (x - I32F96::ONE) / (x + I32F96::ONE);
    let sum = (0..32).rev().fold(I32F96::ZERO, |sum, term| I32F96::ONE / (2 * term + 1) + sum * z * z);
    2 * z * sum + I32F96::LN_2 * i128::from(doublings)
}

/// Asserts that `found` is within half a `DELTA` plus `parts` in 10¹⁷ of `exact`, saturated.
#[track_caller]
fn assert_within_parts(found: Fx, exact: I96F32, parts: f64, operands: &[Fx]) {
    let exact = exact.clamp(i64::MIN.into(), i64::MAX.into());
    let deltas = (I96F32::from(found.to_bits()) - exact).abs().to_num::<f64>();
    // The last term is the reference's own resolution.
    let bound = 0.5 + exact.abs().to_num::<f64>() * parts * 1e-17 + I96F32::DELTA.to_num::<f64>();
    assert!(deltas <= bound, "{operands:?} gives {found}, {deltas} DELTA off where {bound} is allowed");
}

#[test]
fn exp_is_within_its_bound() {
    let check = |x: Fx| assert_within_parts(x.exp(), exact_exp(oracle(x).into()), 1.0, &[x]);
    for_all_numbers(check);
    for_all(between(-24, 22), check);
    assert!(fx!(21.48).exp() < Fx::MAX);
    assert_eq!([fx!(21.49), fx!(-22.87), fx!(-22.88)].map(Fx::exp), [Fx::MAX, Fx::DELTA, Fx::ZERO]);
}

fn check_pow(base: Fx, exponent: Fx) {
    let found = base.pow(exponent);
    if exponent == Fx::ZERO {
        assert_eq!(found, Fx::ONE);
    } else if base == Fx::ZERO {
        assert_eq!(found, if exponent < Fx::ZERO { Fx::MAX } else { Fx::ZERO });
    } else if base < Fx::ZERO && exponent.frac() != Fx::ZERO {
        assert_eq!(found, Fx::ZERO);
    } else {
        let ln = if base == Fx::MIN { I32F96::LN_2 * 31 } else { exact_ln(base.abs()) };
        let magnitude = exact_exp(ln.saturating_mul(oracle(exponent).into()));
        let exact = if base < Fx::ZERO && exponent.to_int() % 2 != 0 { -magnitude } else { magnitude };
        assert_within_parts(found, exact, 1.0 + double(exponent).abs(), &[base, exponent]);
    }
}

#[test]
fn pow_is_within_its_bound() {
    for_all_pairs(check_pow);
    // Exponents that put the result in range, which few random ones do; a base near one takes huge ones.
    for_all((numbers(), between(-23, 22)), |(number, ln_of_result)| {
        for base in [number.abs(), Fx::ONE + number] {
            let exponent = ln_of_result / base.ln();
            check_pow(base, exponent);
            check_pow(base, exponent.floor());
            check_pow(-base, exponent.floor());
        }
    });
}

#[test]
fn whole_powers_are_exact_where_they_fit() {
    let bases = (1..=300).flat_map(|odd| (0..48).map(move |shift| Fx::from_bits((2 * odd - 1) << shift)));
    for base in bases.flat_map(|base| [base, -base]) {
        let mut power = base;
        for exponent in 1..=40 {
            assert_eq!(base.pow(exponent.into()), power, "{base} ^ {exponent}");
            if exact_product(Fx::ONE / power, power) == Some(Fx::ONE) {
                assert_eq!(base.pow((-exponent).into()), Fx::ONE / power, "{base} ^ -{exponent}");
            }
            let Some(next) = exact_product(power, base) else { break };
            power = next;
        }
    }
    for_all(any::<i64>().prop_map(Fx::from_bits), |base| assert_eq!(base.pow(Fx::ONE), base));
}

fn exact_product(a: Fx, b: Fx) -> Option<Fx> {
    a.checked_mul(b).filter(|&product| oracle(product) == oracle(a).wide_mul(oracle(b)))
}
