//! From decimal text to [`Fx`], at compile time or at run time.

use core::fmt;
use core::str::FromStr;

use super::Fx;

/// An [`Fx`] from a decimal literal, parsed at compile time and never by way of a float.
///
/// ```
/// # use modstep_core::{Fx, fx};
/// const DRAG: Fx = fx!(-0.25);
/// assert_eq!(DRAG * fx!(1e3), fx!(-250));
/// ```
///
/// A number out of range does not compile:
///
/// ```compile_fail,E0080
/// # use modstep_core::fx;
/// let stars = fx!(3_000_000_000);
/// ```
#[macro_export]
macro_rules! fx {
    ($number:literal) => {{
        const NUMBER: $crate::Fx = match $crate::Fx::parse(::core::stringify!($number)) {
            ::core::result::Result::Ok(number) => number,
            ::core::result::Result::Err($crate::ParseFxError::OutOfRange) => {
                ::core::panic!("an Fx lies between -2147483648 and 2147483648")
            }
            ::core::result::Result::Err(_) => {
                ::core::panic!("fx! takes a decimal number, such as 2, -0.5 or 1e-3")
            }
        };
        NUMBER
    }};
}

/// Why some text is not an [`Fx`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParseFxError {
    /// It is not a decimal number.
    Malformed,
    /// It rounds to a number below [`Fx::MIN`] or above [`Fx::MAX`].
    OutOfRange,
}

impl fmt::Display for ParseFxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Malformed => "not a decimal number",
            Self::OutOfRange => "out of range: a number lies between -2147483648 and 2147483648",
        })
    }
}

impl core::error::Error for ParseFxError {}

/// Digits before the point in the largest [`Fx`].
const WHOLE_PLACES: i64 = 10;
/// Every halfway point between two values ends within this many places, so later digits only break ties.
const FRACTION_PLACES: i64 = 33;
/// One [`Fx::DELTA`] in units of the last of those places: 10³³ / 2³².
const DELTA_IN_LAST_PLACES: u128 = 2 * 5u128.pow(FRACTION_PLACES as u32);

impl Fx {
    /// The value nearest to decimal text; a tie goes to the even one.
    ///
    /// It takes what TOML and JSON write: a sign, digits with single `_` between them, a point and an
    /// exponent, as in `-1_000.5` or `1e-3`. It also takes `.5` and `5.`, but no spaces, `inf` or `nan`.
    pub const fn parse(text: &str) -> Result<Self, ParseFxError> {
        let Some(decimal) = Decimal::split(text.as_bytes()) else { return Err(ParseFxError::Malformed) };
        let Some(magnitude) = decimal.magnitude_bits() else { return Err(ParseFxError::OutOfRange) };
        let bits = if decimal.negative { -magnitude } else { magnitude };
        if bits as i64 as i128 == bits { Ok(Self(bits as i64)) } else { Err(ParseFxError::OutOfRange) }
    }
}

impl FromStr for Fx {
    type Err = ParseFxError;

    fn from_str(text: &str) -> Result<Self, ParseFxError> {
        Self::parse(text)
    }
}

/// Well-formed decimal text.
struct Decimal<'a> {
    negative: bool,
    /// The digits, with their separators and point.
    significand: &'a [u8],
    /// How many of the digits come before the point, once the exponent has moved it.
    whole_digits: i64,
}

impl<'a> Decimal<'a> {
    const fn split(text: &'a [u8]) -> Option<Self> {
        let (negative, unsigned) = split_sign(text);
        let whole = Digits::read(unsigned);
        let fraction = match whole.rest {
            [b'.', rest @ ..] => Digits::read(rest),
            rest => Digits { count: 0, value: 0, rest },
        };
        if whole.count + fraction.count == 0 {
            return None;
        }
        let exponent = match fraction.rest {
            [] => 0,
            [b'e' | b'E', rest @ ..] => {
                let (negative, unsigned) = split_sign(rest);
                let Digits { count: 1.., value, rest: [] } = Digits::read(unsigned) else { return None };
                if negative { -value } else { value }
            }
            _ => return None,
        };
        let (significand, _) = unsigned.split_at(unsigned.len() - fraction.rest.len());
        Some(Self { negative, significand, whole_digits: whole.count.saturating_add(exponent) })
    }

    /// The rounded magnitude × 2³², or `None` if it has too many digits before the point.
    const fn magnitude_bits(&self) -> Option<i128> {
        let mut whole = 0;
        let mut fraction = 0;
        let mut beyond = false;
        let mut rest = self.significand;
        let mut place = self.whole_digits;
        while let [byte, after @ ..] = rest {
            rest = after;
            if !byte.is_ascii_digit() {
                continue;
            }
            place = place.saturating_sub(1);
            let digit = (*byte - b'0') as u128;
            if digit == 0 {
                continue;
            } else if place >= WHOLE_PLACES {
                return None;
            } else if place >= 0 {
                whole += digit * 10u128.pow(place as u32);
            } else if place >= -FRACTION_PLACES {
                fraction += digit * 10u128.pow((place + FRACTION_PLACES) as u32);
            } else {
                beyond = true;
            }
        }
        let below = whole << 32 | (fraction / DELTA_IN_LAST_PLACES);
        let twice_excess = 2 * (fraction % DELTA_IN_LAST_PLACES);
        let tie_goes_up = beyond || below % 2 == 1;
        let round_up = twice_excess + tie_goes_up as u128 > DELTA_IN_LAST_PLACES;
        Some(below as i128 + round_up as i128)
    }
}

/// A run of digits at the start of some text.
struct Digits<'a> {
    count: i64,
    /// Saturates, which leaves any exponent far enough out to give zero or an error.
    value: i64,
    rest: &'a [u8],
}

impl<'a> Digits<'a> {
    const fn read(text: &'a [u8]) -> Self {
        let mut run = Self { count: 0, value: 0, rest: text };
        loop {
            let (digit, rest) = match run.rest {
                [digit @ b'0'..=b'9', rest @ ..] => (*digit, rest),
                [b'_', digit @ b'0'..=b'9', rest @ ..] if run.count > 0 => (*digit, rest),
                _ => return run,
            };
            let value = run.value.saturating_mul(10).saturating_add((digit - b'0') as i64);
            run = Self { count: run.count + 1, value, rest };
        }
    }
}

/// Whether the text is negative, and what follows its sign.
const fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}
