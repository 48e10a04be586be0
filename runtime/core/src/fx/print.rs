//! From [`Fx`] to decimal text.

use alloc::string::ToString;
use core::fmt;

use super::{FRACTION_BITS, Fx};

const ONE: u64 = 1 << FRACTION_BITS;

/// Prints the shortest decimal that parses back to the same value. With a precision, as in `{:.2}`,
/// it rounds to that many places, ties to even. Width, fill, `+` and `0` work as for integers.
impl fmt::Display for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let magnitude = self.0.unsigned_abs();
        let whole = magnitude / ONE;
        let mut fraction = magnitude % ONE;
        let places = f.precision().unwrap_or_else(|| shortest_places(fraction));

        let mut text = whole.to_string().into_bytes();
        for _ in 0..places {
            fraction *= 10;
            text.push(b'0' + (fraction / ONE) as u8);
            fraction %= ONE;
        }
        let last_is_odd = text.last().is_some_and(|digit| (digit - b'0') % 2 == 1);
        if fraction + u64::from(last_is_odd) > ONE / 2 && increment(&mut text) {
            text.insert(0, b'1');
        }
        if places > 0 {
            text.insert(text.len() - places, b'.');
        }
        f.pad_integral(self.0 >= 0, "", str::from_utf8(&text).map_err(|_| fmt::Error)?)
    }
}

/// Prints as [`Display`](fmt::Display) does.
impl fmt::Debug for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The fewest places at which rounding moves `fraction` by less than half a [`Fx::DELTA`]: ten at most.
fn shortest_places(mut fraction: u64) -> usize {
    let mut places = 0;
    let mut delta = 1;
    while 2 * fraction.min(ONE - fraction) >= delta {
        fraction = fraction * 10 % ONE;
        delta *= 10;
        places += 1;
    }
    places
}

/// Adds one to a string of digits, and tells whether that carried out of the first.
fn increment(digits: &mut [u8]) -> bool {
    for digit in digits.iter_mut().rev() {
        if *digit < b'9' {
            *digit += 1;
            return false;
        }
        *digit = b'0';
    }
    true
}
