//! Exponentials, logarithms and powers.
//!
//! Each looks up the first five bits of its argument in a table, and sums a short Taylor series for
//! the rest. Longer runs of the same series fill the tables at compile time. All of it carries 64
//! bits after the point, and rounds once at the end.

use super::wide::{self, fraction, scale, series, table};
use super::{FRACTION_BITS, Fx};

/// ln 2 in Q0.64.
const LN_2: u64 = 0xb172_17f7_d1cf_79ac;
/// 1 in Q1.63.
const ONE: u64 = 1 << 63;

/// e^(i/32) in Q1.63, up to ln 2.
const EXP_OF_STEP: [u64; 23] = table!(23, |step| grow::<19>(ONE, fraction(step, 32)) as u64);
/// 1 / (1 + (i + 1)/32) in Q0.64: the reciprocal of the upper end of each 32nd of [1, 2).
const RECIPROCAL_OF_END: [u64; 32] = table!(32, |step| fraction(32, 33 + step));
/// The logarithm of those ends in Q0.64.
const LN_OF_END: [u64; 32] = table!(32, |step| ln_of_shrinking::<64>(fraction(1 + step, 33 + step)));

impl Fx {
    /// e to this power, within half a [`DELTA`](Fx::DELTA) plus one part in 10¹⁷.
    ///
    /// It saturates above about 21.49, and is zero below about -22.87.
    #[must_use]
    pub const fn exp(self) -> Self {
        Self::saturate(exp_bits((self.0 as i128) << FRACTION_BITS))
    }

    /// The natural logarithm, within 0.501 [`DELTA`](Fx::DELTA). It is [`Fx::MIN`] for zero and below.
    #[must_use]
    pub const fn ln(self) -> Self {
        if self.0 <= 0 {
            return Self::MIN;
        }
        Self(((wide_ln(self.0 as u64) + (1 << 31)) >> FRACTION_BITS) as i64)
    }

    /// This number to the power of `exponent`, saturating. It is within half a [`DELTA`](Fx::DELTA)
    /// plus 1 + |`exponent`| parts in 10¹⁷, and exact if `exponent` is whole and an `Fx` can hold the result.
    ///
    /// Anything to the power of zero is one, and zero to a negative power is [`Fx::MAX`]. A negative
    /// number to a power that is not whole gives zero.
    #[must_use]
    pub const fn pow(self, exponent: Self) -> Self {
        if exponent.0 == 0 || self.0 == Self::ONE.0 {
            Self::ONE
        } else if self.0 == 0 {
            if exponent.0 > 0 { Self::ZERO } else { Self::MAX }
        } else if exponent.frac().0 == 0 {
            let magnitude = Scaled::new(self.0.unsigned_abs()).power(exponent.to_int()).bits();
            Self::saturate(if self.0 < 0 && exponent.to_int() % 2 != 0 { -magnitude } else { magnitude })
        } else if self.0 < 0 {
            Self::ZERO
        } else {
            // In two parts, since the whole product can take 133 bits.
            let ln = wide_ln(self.0 as u64);
            let power = ln * exponent.to_int() as i128 + ((ln * exponent.frac().0 as i128) >> FRACTION_BITS);
            Self::saturate(exp_bits(power))
        }
    }
}

/// e^`power` × 2³² for a Q64.64 `power`, not yet saturated.
const fn exp_bits(power: i128) -> i128 {
    match (power >> 64) as i64 {
        22.. => return i128::MAX,
        ..-23 => return 0,
        _ => {}
    }
    let mut doublings = (power >> 32) as i64 / (LN_2 >> 32) as i64;
    let mut rest = power - doublings as i128 * LN_2 as i128;
    while rest < 0 {
        doublings -= 1;
        rest += LN_2 as i128;
    }
    let rest = rest as u64;
    let significand = grow::<7>(EXP_OF_STEP[(rest >> 59) as usize], rest & (u64::MAX >> 5));
    shift_to_nearest(significand, (31 - doublings) as u32)
}

/// `value` × e^`x` for a Q0.64 `x` up to ln 2, by e^x = 1 + x + x²(1/2! + x/3! + …).
#[inline]
const fn grow<const TERMS: usize>(value: u64, x: u64) -> u128 {
    let coefficients = const {
        let mut coefficient = u64::MAX;
        table!(TERMS, |term| {
            coefficient /= term as u64 + 2;
            coefficient
        })
    };
    value as u128 + scale(value, x + scale(scale(series(&coefficients, x), x), x)) as u128
}

/// ln(`bits` / 2³²) in Q64.64, for `bits` above zero.
const fn wide_ln(bits: u64) -> i128 {
    let zeros = bits.leading_zeros();
    let significand = bits << zeros;
    let step = (significand >> 58) as usize % 32;
    let shortfall = (ONE - scale(significand, RECIPROCAL_OF_END[step])) << 1;
    (31 - zeros as i128) * LN_2 as i128 + LN_OF_END[step] as i128 - ln_of_shrinking::<10>(shortfall) as i128
}

/// -ln(1 - `x`) = x + x²(1/2 + x/3 + …) in Q0.64, for `x` up to a half.
#[inline]
const fn ln_of_shrinking<const TERMS: usize>(x: u64) -> u64 {
    let coefficients = const { table!(TERMS, |term| fraction(1, term + 2)) };
    x + scale(scale(series(&coefficients, x), x), x)
}

const fn shift_to_nearest(value: u128, shift: u32) -> i128 {
    (((value << 1 >> shift) + 1) >> 1) as i128
}

/// `significand` / 2⁶³ × 2^`doublings`, with the top bit of `significand` set.
///
/// Whole powers are multiplied out in this form, since a logarithm would leave 10⁹ just short of a billion.
#[derive(Clone, Copy)]
struct Scaled {
    significand: u64,
    doublings: i64,
}

impl Scaled {
    /// From the bits of a positive [`Fx`].
    const fn new(bits: u64) -> Self {
        let zeros = bits.leading_zeros();
        Self { significand: bits << zeros, doublings: 31 - zeros as i64 }
    }

    const fn power(mut self, exponent: i64) -> Self {
        let mut result = Self { significand: ONE, doublings: 0 };
        let mut pending = exponent.unsigned_abs();
        while pending > 0 {
            if pending % 2 == 1 {
                result = result.times(self);
            }
            self = self.times(self);
            pending /= 2;
        }
        if exponent < 0 { result.reciprocal() } else { result }
    }

    const fn times(self, other: Self) -> Self {
        let product = self.significand as u128 * other.significand as u128;
        let carry = (product >> 127) as i64;
        let significand = if carry == 1 { product >> 64 } else { product >> 63 } as u64;
        Self { significand, doublings: self.doublings + other.doublings + carry }
    }

    const fn reciprocal(self) -> Self {
        match wide::divide(1 << 127, self.significand) {
            Some(significand) => Self { significand, doublings: -self.doublings - 1 },
            // Only a power of two gets here.
            None => Self { significand: ONE, doublings: -self.doublings },
        }
    }

    /// The value × 2³², not yet saturated.
    const fn bits(self) -> i128 {
        match self.doublings {
            32.. => i128::MAX,
            ..-33 => 0,
            doublings => shift_to_nearest(self.significand as u128, (31 - doublings) as u32),
        }
    }
}
