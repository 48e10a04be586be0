//! Square roots and distances, correctly rounded.

use super::{FRACTION_BITS, Fx};

impl Fx {
    /// The value nearest to the square root. That of a negative number is zero.
    #[must_use]
    pub const fn sqrt(self) -> Self {
        if self.0 <= 0 { Self::ZERO } else { Self(nearest_root((self.0 as u128) << FRACTION_BITS) as i64) }
    }

    /// The value nearest to √(self² + other²). The squares cannot overflow; only the result saturates.
    #[must_use]
    pub const fn hypot(self, other: Self) -> Self {
        let squares = square(self.0.unsigned_abs()) + square(other.0.unsigned_abs());
        Self::saturate(nearest_root(squares) as i128)
    }
}

/// The whole number nearest to the square root of `number`, which is at most 2¹²⁷.
const fn nearest_root(number: u128) -> u64 {
    // The root of the leading 64 bits gives the first 32 bits, and one step of Newton's method the rest.
    let shift = (64 - ((number >> 64) as u64).leading_zeros()).div_ceil(2);
    let leading = ((number >> (2 * shift)) as u64).isqrt();
    let left_over = ((number - square(leading << shift)) >> (shift + 1)) as u64;
    let Some(step) = left_over.checked_div(leading) else { return 0 };
    let mut root = (leading << shift) + step;
    // That step never falls short, and overshoots by two at most.
    while square(root) > number {
        root -= 1;
    }
    root + (number - square(root) > root as u128) as u64
}

const fn square(number: u64) -> u128 {
    number as u128 * number as u128
}
