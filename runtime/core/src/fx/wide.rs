//! Integer steps beyond 64 bits, built from what wasm does quickly.
//!
//! A 64-by-64-bit product is one instruction there, but `u128` division is a long library routine.

/// The upper half of a product: `value` scaled by a Q0.64 `fraction`, rounded down.
#[inline]
pub(super) const fn scale(value: u64, fraction: u64) -> u64 {
    ((value as u128 * fraction as u128) >> 64) as u64
}

/// `numerator / divisor`, or `None` if that does not fit in 64 bits or `divisor` is zero.
pub(super) const fn divide(numerator: u128, divisor: u64) -> Option<u64> {
    if (numerator >> 64) as u64 >= divisor {
        return None;
    }
    let shift = divisor.leading_zeros();
    let (numerator, divisor) = (numerator << shift, divisor << shift);
    let (upper, remainder) = divide_digit((numerator >> 64) as u64, (numerator >> 32) as u32, divisor);
    let (lower, _) = divide_digit(remainder, numerator as u32, divisor);
    Some(upper << 32 | lower)
}

/// One step of long division in base 2³² (Knuth's algorithm D): brings `digit` down to `remainder`,
/// and gives the quotient's digit and the next remainder. The top bit of `divisor` must be set.
#[inline]
const fn divide_digit(remainder: u64, digit: u32, divisor: u64) -> (u64, u64) {
    // Setting the bit again shows the compiler that this is not zero.
    let leading = divisor >> 32 | 1 << 31;
    let mut quotient = remainder / leading;
    let left = (remainder % leading) << 32 | digit as u64;
    let owed = quotient * (divisor as u32 as u64);
    if owed > left {
        quotient -= if owed - left > divisor { 2 } else { 1 };
    }
    (quotient, (remainder << 32 | digit as u64).wrapping_sub(quotient.wrapping_mul(divisor)))
}

/// `c₀ + x(c₁ + x(c₂ + …))` for a Q0.64 `x`, in the format of the coefficients.
#[inline]
pub(super) const fn series<const TERMS: usize>(coefficients: &[u64; TERMS], x: u64) -> u64 {
    let mut sum = 0;
    let mut term = TERMS;
    while term > 0 {
        term -= 1;
        sum = coefficients[term] + scale(sum, x);
    }
    sum
}

/// `c₀ - x(c₁ - x(c₂ - …))` for a Q0.64 `x`. The coefficients must fall, so that no step is negative.
#[inline]
pub(super) const fn alternating_series<const TERMS: usize>(coefficients: &[u64; TERMS], x: u64) -> u64 {
    let mut sum = 0;
    let mut term = TERMS;
    while term > 0 {
        term -= 1;
        sum = coefficients[term] - scale(sum, x);
    }
    sum
}

/// `numerator / denominator` in Q0.64, for building tables at compile time. It must be below one.
pub(super) const fn fraction(numerator: usize, denominator: usize) -> u64 {
    (((numerator as u128) << 64) / denominator as u128) as u64
}

/// An array with one value for each index, as `core::array::from_fn` would make if it were `const`.
macro_rules! table {
    ($length:expr, |$index:ident| $value:expr) => {{
        let mut values = [0; $length];
        let mut $index = 0;
        while $index < $length {
            values[$index] = $value;
            $index += 1;
        }
        values
    }};
}
pub(super) use table;
