//! The fixed-point number that stands in for floats.

mod arithmetic;
mod exponential;
mod operators;
mod parse;
mod print;
mod roots;
mod trigonometry;
mod wide;

pub use parse::ParseFxError;

const FRACTION_BITS: u32 = 32;
const FRACTION_MASK: i64 = (1 << FRACTION_BITS) - 1;

/// A number with 32 bits before the point and 32 after it, which gives the same bits on every machine.
///
/// It spans about ±2.1 billion in steps of about 2.3e-10, and its arithmetic never panics:
///
/// - A result out of range saturates at [`Fx::MIN`] or [`Fx::MAX`].
/// - Products round down, and quotients round towards zero.
/// - `x / 0` saturates by the sign of `x`; `0 / 0` and `x % 0` are zero.
///
/// ```
/// # use modstep_core::{Fx, fx};
/// let price = fx!(2.5) * 3 + Fx::ratio(1, 4);
/// assert_eq!(price.to_string(), "7.75");
/// assert_eq!(price / Fx::ZERO, Fx::MAX);
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "bytemuck", derive(bytemuck::Pod, bytemuck::Zeroable))]
#[repr(transparent)]
pub struct Fx(i64);

impl Fx {
    /// 0.
    pub const ZERO: Self = Self(0);
    /// 1.
    pub const ONE: Self = Self(1 << FRACTION_BITS);
    /// 0.5.
    pub const HALF: Self = Self(1 << (FRACTION_BITS - 1));
    /// The least value, -2,147,483,648.
    pub const MIN: Self = Self(i64::MIN);
    /// The greatest value, one [`Fx::DELTA`] short of 2,147,483,648.
    pub const MAX: Self = Self(i64::MAX);
    /// The step between neighbouring values, 2⁻³².
    pub const DELTA: Self = Self(1);
    /// The nearest value to π.
    pub const PI: Self = Self(0x3_243f_6a89);
    /// The nearest value to 2π, a whole turn.
    pub const TAU: Self = Self(0x6_487e_d511);
    /// The nearest value to e.
    pub const E: Self = Self(0x2_b7e1_5163);

    /// The number `bits` × 2⁻³².
    #[inline]
    pub const fn from_bits(bits: i64) -> Self {
        Self(bits)
    }

    /// The number × 2³², as columns and saves hold it.
    #[inline]
    pub const fn to_bits(self) -> i64 {
        self.0
    }

    /// A whole number, saturating.
    #[inline]
    pub const fn from_int(whole: i64) -> Self {
        if whole as i32 as i64 == whole { Self(whole << FRACTION_BITS) } else { Self::limit(whole) }
    }

    /// The greatest whole number that is not above this one: -1.5 gives -2.
    #[inline]
    pub const fn to_int(self) -> i64 {
        self.0 >> FRACTION_BITS
    }

    /// `numerator / denominator`, by the rules of `/`. Either may be beyond the range of `Fx`.
    #[inline]
    pub const fn ratio(numerator: i64, denominator: i64) -> Self {
        Self(numerator).quotient(Self(denominator))
    }

    /// The magnitude. That of [`Fx::MIN`] saturates.
    #[inline]
    #[must_use]
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// -1, 0 or 1, by the sign.
    #[inline]
    #[must_use]
    pub const fn signum(self) -> Self {
        Self(self.0.signum() << FRACTION_BITS)
    }

    /// Rounds down to a whole number.
    #[inline]
    #[must_use]
    pub const fn floor(self) -> Self {
        Self(self.0 & !FRACTION_MASK)
    }

    /// Rounds up to a whole number, saturating.
    #[inline]
    #[must_use]
    pub const fn ceil(self) -> Self {
        self.floor_after_adding(FRACTION_MASK)
    }

    /// Rounds to the nearest whole number, halves away from zero, saturating.
    #[inline]
    #[must_use]
    pub const fn round(self) -> Self {
        self.floor_after_adding(Self::HALF.0 - (self.0 < 0) as i64)
    }

    /// What lies above [`floor`](Fx::floor), so never negative: -1.25 gives 0.75.
    #[inline]
    #[must_use]
    pub const fn frac(self) -> Self {
        Self(self.0 & FRACTION_MASK)
    }

    /// The nearest value from `low` to `high`. Where [`Ord::clamp`] would panic because `high` is
    /// below `low`, this gives `low`.
    #[inline]
    #[must_use]
    pub const fn clamp(self, low: Self, high: Self) -> Self {
        let capped = if self.0 > high.0 { high } else { self };
        if capped.0 < low.0 { low } else { capped }
    }

    #[inline]
    const fn floor_after_adding(self, bits: i64) -> Self {
        match self.0.checked_add(bits) {
            Some(sum) => Self(sum).floor(),
            None => Self::MAX,
        }
    }

    /// The end of the range on the side of `sign`.
    #[inline]
    const fn limit(sign: i64) -> Self {
        Self((sign >> 63) ^ i64::MAX)
    }

    #[inline]
    const fn saturate(bits: i128) -> Self {
        if bits as i64 as i128 == bits { Self(bits as i64) } else { Self::limit((bits >> 64) as i64) }
    }
}

impl From<i32> for Fx {
    #[inline]
    fn from(whole: i32) -> Self {
        Self::from_int(whole.into())
    }
}

#[cfg(feature = "fixed")]
impl From<fixed::types::I32F32> for Fx {
    #[inline]
    fn from(number: fixed::types::I32F32) -> Self {
        Self(number.to_bits())
    }
}

#[cfg(feature = "fixed")]
impl From<Fx> for fixed::types::I32F32 {
    #[inline]
    fn from(number: Fx) -> Self {
        Self::from_bits(number.0)
    }
}
