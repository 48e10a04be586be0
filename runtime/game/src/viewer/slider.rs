//! Between a slider's cells and the floats that toolkits use. No float reaches a mod.

use modstep_core::Fx;

use super::cells::{BadOutput, invalid};
use super::screen::WidgetKind;

/// An `Fx` is shown to nine decimals, so that `0.01` is that, and not the nearest binary fraction.
const DECIMALS: f64 = 1e9;

/// The values that a slider can have.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    is_fx: bool,
    min: i64,
    max: i64,
    step: i64,
}

impl Scale {
    pub fn new(is_fx: bool, min: i64, max: i64, step: i64) -> Result<Self, BadOutput> {
        if step <= 0 {
            return Err(invalid("a slider's step must be above zero"));
        }
        // A range such as `1..=count` is empty whenever the count is zero, which is no mistake of the mod's.
        Ok(Self { is_fx, min, max: max.max(min), step })
    }

    pub fn widget(self, value: i64) -> WidgetKind {
        let [value, min, max, step] = [value, self.min, self.max, self.step].map(|cell| self.to_float(cell));
        WidgetKind::Slider { value, min, max, step }
    }

    /// The cell of the value that is nearest to a number.
    pub fn nearest(self, number: f64) -> i64 {
        let [min, max, step] = [self.min, self.max, self.step].map(|cell| self.to_float(cell));
        if number >= max {
            return self.max;
        }
        let snapped = if step > 0.0 { min + ((number - min) / step).round() * step } else { number };
        let cell = if self.is_fx { fx_bits(snapped) } else { snapped as i64 };
        cell.clamp(self.min, self.max)
    }

    fn to_float(self, cell: i64) -> f64 {
        if self.is_fx { fx_to_float(cell) } else { cell as f64 }
    }
}

pub(super) fn fx_to_float(bits: i64) -> f64 {
    (bits as f64 / Fx::ONE.to_bits() as f64 * DECIMALS).round() / DECIMALS
}

/// The nearest `Fx`.
pub(super) fn fx_bits(number: f64) -> i64 {
    (number * Fx::ONE.to_bits() as f64).round() as i64
}
