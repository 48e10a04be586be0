//! Exact operations against the `fixed` crate, or against 128-bit integers where it has no equivalent.

use fixed::types::{I32F32, I64F64, I96F32};
use modstep_core::{Fx, fx};
use proptest::prelude::*;

use crate::inputs::{for_all, for_all_numbers, for_all_pairs, numbers, oracle, ours};

fn wide(number: Fx) -> i128 {
    number.to_bits().into()
}

fn saturated(bits: i128) -> Fx {
    Fx::from_bits(bits.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
}

fn over_zero(numerator: i128) -> Fx {
    saturated(numerator.signum() * i128::MAX)
}

#[test]
fn constants_are_the_nearest_values() {
    let nearest = |exact: I64F64| ours(I32F32::from_num(exact + I64F64::from_bits(1 << 31)));
    assert_eq!([Fx::PI, Fx::TAU, Fx::E], [I64F64::PI, I64F64::TAU, I64F64::E].map(nearest));
    assert_eq!(
        [Fx::ZERO, Fx::HALF, Fx::ONE, Fx::DELTA, Fx::MIN, Fx::MAX].map(oracle),
        [I32F32::ZERO, I32F32::ONE / 2, I32F32::ONE, I32F32::DELTA, I32F32::MIN, I32F32::MAX]
    );
}

#[test]
fn sums_differences_and_products_match_fixed() {
    for_all_pairs(|a, b| {
        let (x, y) = (oracle(a), oracle(b));
        assert_eq!(
            [a + b, a - b, a * b],
            [x.saturating_add(y), x.saturating_sub(y), x.saturating_mul(y)].map(ours),
            "{a}, {b}"
        );
        assert_eq!(
            [a.checked_add(b), a.checked_sub(b), a.checked_mul(b)],
            [x.checked_add(y), x.checked_sub(y), x.checked_mul(y)].map(|result| result.map(ours)),
            "{a}, {b}"
        );
        assert_eq!(
            [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b)],
            [x.wrapping_add(y), x.wrapping_sub(y), x.wrapping_mul(y)].map(ours),
            "{a}, {b}"
        );
        assert_eq!(a.cmp(&b), x.cmp(&y), "{a}, {b}");
    });
}

fn check_division(a: Fx, b: Fx) {
    let (x, y) = (oracle(a), oracle(b));
    let expected = match b {
        Fx::ZERO => [over_zero(wide(a)), over_zero(wide(a)), Fx::ZERO],
        _ => [x.saturating_div(y), x.wrapping_div(y), x % y].map(ours),
    };
    assert_eq!([a / b, a.wrapping_div(b), a % b], expected, "{a}, {b}");
    assert_eq!(a.checked_div(b), x.checked_div(y).map(ours), "{a} / {b}");
    assert_eq!(a.checked_rem(b), x.checked_rem(y).map(ours), "{a} % {b}");
    assert_eq!(Fx::ratio(a.to_bits(), b.to_bits()), expected[0], "{a} / {b}");
}

#[test]
fn quotients_and_remainders_match_fixed() {
    for_all_pairs(check_division);
}

/// A positive divisor and operands below 2²⁷ take the short path; a negative divisor takes the long one.
#[test]
fn both_division_paths_match_fixed() {
    let operands =
        || (-(1_i64 << 59)..1 << 59, 0..59_u32).prop_map(|(bits, shift)| Fx::from_bits(bits >> shift));
    for_all((operands(), operands()), |(a, b)| {
        check_division(a, b);
        check_division(a, -b);
    });
}

/// The short path's estimate is furthest off when the divisor is a power of two or just above one.
#[test]
fn division_holds_where_the_short_path_ends() {
    for_all((any::<i64>(), 0..7_u32, 24..63_u32, 0..1_i64 << 24), |(bits, shift, power, excess)| {
        check_division(Fx::from_bits(bits >> shift), Fx::from_bits((1_i64 << power) + excess));
    });
}

#[test]
fn division_holds_at_exact_quotients_and_where_it_overflows() {
    for_all((numbers(), numbers(), -1..=1_i64), |(quotient, divisor, offset)| {
        for quotient in [quotient, Fx::MIN, Fx::MAX] {
            check_division(quotient * divisor + Fx::from_bits(offset), divisor);
        }
    });
}

#[test]
fn whole_factors_and_divisors_match_fixed() {
    for_all_pairs(|a, b| {
        let whole = b.to_bits();
        assert_eq!([a * whole, whole * a], [ours(oracle(a).saturating_mul_int(whole)); 2], "{a} * {whole}");
        let quotient = if whole == 0 { over_zero(wide(a)) } else { saturated(wide(a) / wide(b)) };
        assert_eq!(a / whole, quotient, "{a} / {whole}");
    });
}

#[test]
fn assigning_operators_match_the_plain_ones() {
    for_all((numbers(), numbers(), -9..9_i64), |(a, b, whole)| {
        let mut results = [a; 7];
        results[0] += b;
        results[1] -= b;
        results[2] *= b;
        results[3] /= b;
        results[4] %= b;
        results[5] *= whole;
        results[6] /= whole;
        assert_eq!(results, [a + b, a - b, a * b, a / b, a % b, a * whole, a / whole]);
    });
}

#[test]
fn signs_and_rounding_match_fixed() {
    for_all_numbers(|a| {
        let x = oracle(a);
        assert_eq!(
            [-a, a.wrapping_neg(), a.abs(), a.signum()],
            [x.saturating_neg(), x.wrapping_neg(), x.saturating_abs(), x.signum()].map(ours),
            "{a}"
        );
        assert_eq!(a.checked_neg(), x.checked_neg().map(ours), "{a}");
        assert_eq!(
            [a.floor(), a.ceil(), a.round(), a.frac()],
            [x.floor(), x.saturating_ceil(), x.saturating_round(), x.frac()].map(ours),
            "{a}"
        );
    });
}

#[test]
fn conversions_match_fixed() {
    for_all_numbers(|a| {
        let whole = a.to_bits();
        assert_eq!(a.to_int(), oracle(a).to_num::<i64>());
        assert_eq!(Fx::from_int(whole), ours(I32F32::saturating_from_num(whole)));
        assert_eq!(Fx::from(whole as i32), ours(I32F32::from_num(whole as i32)));
        #[cfg(feature = "fixed")]
        assert_eq!((I32F32::from(a), Fx::from(oracle(a))), (oracle(a), a));
    });
}

fn check_mul_div(a: Fx, factor: Fx, divisor: Fx) {
    let product = oracle(a).wide_mul(oracle(factor)).to_bits();
    let expected = product.checked_div(wide(divisor)).map_or(over_zero(product), saturated);
    assert_eq!(a.mul_div(factor, divisor), expected, "{a} * {factor} / {divisor}");
}

#[test]
fn mul_div_rounds_and_saturates_once() {
    for_all((numbers(), numbers(), numbers()), |(a, factor, divisor)| check_mul_div(a, factor, divisor));
    for_all_pairs(|a, b| {
        for divisor in [a, b, -b, b + Fx::DELTA, b - Fx::DELTA, Fx::ZERO, Fx::MIN, Fx::MAX] {
            check_mul_div(a, b, divisor);
        }
    });
}

/// Long division guesses a digit two too high when the divisor's upper half is small and its lower large.
#[test]
fn mul_div_holds_where_long_division_corrects_twice() {
    for_all((any::<i64>(), any::<i64>(), 0..1_i64 << 16), |(a, factor, slack)| {
        let divisor = (1 << 62) + (1 << 31) - 1 - slack;
        check_mul_div(Fx::from_bits(a), Fx::from_bits(factor), Fx::from_bits(divisor));
    });
}

#[test]
fn lerp_saturates_only_its_result() {
    let check = |start: Fx, end: Fx, progress: Fx| {
        let [x, y, share] = [start, end, progress].map(|number| I96F32::from(oracle(number)));
        let expected = ours((x + (y - x) * share).saturating_to_num());
        assert_eq!(start.lerp(end, progress), expected, "{start} to {end} by {progress}");
    };
    for_all((numbers(), numbers(), numbers()), |(start, end, progress)| check(start, end, progress));
    for_all_pairs(|start, end| {
        assert_eq!([start.lerp(end, Fx::ZERO), start.lerp(end, Fx::ONE)], [start, end]);
        [Fx::MIN, Fx::HALF, Fx::MAX].into_iter().for_each(|progress| check(start, end, progress));
    });
}

#[test]
fn clamp_prefers_the_lower_bound() {
    for_all((numbers(), numbers(), numbers()), |(a, low, high)| {
        let expected = if low <= high { ours(oracle(a).clamp(oracle(low), oracle(high))) } else { low };
        assert_eq!(a.clamp(low, high), expected);
    });
}

#[test]
fn a_sum_saturates_once() {
    assert_eq!([Fx::MAX, Fx::MAX, -Fx::MAX, -Fx::MAX, fx!(1.5)].into_iter().sum::<Fx>(), fx!(1.5));
    for_all(prop::collection::vec(numbers(), 0..12), |terms| {
        let exact: I96F32 = terms.iter().map(|&term| I96F32::from(oracle(term))).sum();
        assert_eq!(terms.iter().sum::<Fx>(), ours(exact.saturating_to_num()));
    });
}
