//! The arithmetic of patches. It is decimal, so that 3 times 0.1 is the same value as a 0.3 in a file.

use std::cmp::Ordering;

use modstep_core::{Fx, Value, whole_number};

/// The most places that it takes to write an `Fx`.
const FX_PLACES: u32 = 10;

/// `digits` divided by ten to the power of `places`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Decimal {
    digits: i128,
    places: u32,
}

impl Decimal {
    /// The number that a column would take this value for: a 64-bit whole number, or an `Fx`.
    pub fn of(value: &Value) -> Option<Self> {
        let (Value::Number(text) | Value::Text(text)) = value else { return None };
        Self::parse(text)
    }

    pub fn parse(text: &str) -> Option<Self> {
        if let Some(whole) = text.parse().ok().or_else(|| whole_number(text)) {
            return Some(Self { digits: i128::from(whole), places: 0 });
        }
        let shortest = Fx::parse(text).ok()?.to_string();
        let (whole, fraction) = shortest.split_once('.').unwrap_or((&shortest, ""));
        Some(Self { digits: format!("{whole}{fraction}").parse().ok()?, places: fraction.len() as u32 })
    }

    pub fn checked_mul(self, other: Self) -> Option<Self> {
        Some(Self { digits: self.digits.checked_mul(other.digits)?, places: self.places + other.places })
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        let digits = self.rounded(FX_PLACES)?.checked_add(other.rounded(FX_PLACES)?)?;
        Some(Self { digits, places: FX_PLACES })
    }

    pub fn compare(self, other: Self) -> Ordering {
        self.rounded(FX_PLACES).cmp(&other.rounded(FX_PLACES))
    }

    /// Its digits with so many places. A half is rounded away from zero.
    fn rounded(self, places: u32) -> Option<i128> {
        let Some(dropped) = self.places.checked_sub(places) else {
            return self.digits.checked_mul(10_i128.pow(places - self.places));
        };
        let unit = 10_i128.pow(dropped);
        Some(self.digits.checked_add(self.digits.signum() * (unit / 2))? / unit)
    }

    /// The nearest whole number, if that fits in 64 bits.
    pub fn to_whole(self) -> Option<Value> {
        i64::try_from(self.rounded(0)?).ok().map(Value::from)
    }

    /// The nearest `Fx`, if it is in range.
    pub fn to_fx(self) -> Option<Value> {
        let unit = 10_u128.pow(self.places);
        let sign = if self.digits < 0 { "-" } else { "" };
        let magnitude = self.digits.unsigned_abs();
        let places = self.places as usize;
        Fx::parse(&format!("{sign}{}.{:0places$}", magnitude / unit, magnitude % unit)).ok().map(Value::from)
    }
}
