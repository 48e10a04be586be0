//! One column of a grid in the world of a unit test.

use std::collections::BTreeMap;
use std::ops::Range;

use modstep_core::effect;

use crate::Fx;

pub struct GridColumn {
    default: Vec<i64>,
    /// The grid's range of `x`, and that of `y`.
    bounds: [Range<i64>; 2],
    changed: BTreeMap<[i64; 2], Vec<i64>>,
}

fn ranges(corner: [i64; 2], size: [u32; 2]) -> [Range<i64>; 2] {
    [0, 1].map(|axis| corner[axis]..corner[axis].saturating_add(size[axis].into()))
}

fn squares([xs, ys]: [Range<i64>; 2]) -> impl Iterator<Item = [i64; 2]> {
    ys.flat_map(move |y| xs.clone().map(move |x| [x, y]))
}

impl GridColumn {
    pub fn new(default: &[i64], size: Option<(i64, i64)>) -> Self {
        let everywhere = -(1 << 30)..1 << 30;
        let bounds = size.map_or([everywhere.clone(), everywhere], |(width, height)| [0..width, 0..height]);
        Self { default: default.into(), bounds, changed: BTreeMap::new() }
    }

    pub fn read(&self, corner: [i64; 2], size: [u32; 2]) -> Vec<i64> {
        let values =
            squares(ranges(corner, size)).map(|square| self.changed.get(&square).unwrap_or(&self.default));
        values.flatten().copied().collect()
    }

    pub fn change(&mut self, effect: u32, corner: [i64; 2], size: [u32; 2], operands: &[i64]) {
        let width = self.default.len();
        let mut inside = ranges(corner, size);
        for (range, bounds) in inside.iter_mut().zip(&self.bounds) {
            *range = range.start.max(bounds.start)..range.end.min(bounds.end);
        }
        for [x, y] in squares(inside) {
            let position = (y - corner[1]) * i64::from(size[0]) + x - corner[0];
            let operand = if operands.len() == width {
                operands
            } else {
                &operands[position as usize * width..][..width]
            };
            let value = self.changed.entry([x, y]).or_insert_with(|| self.default.clone());
            match effect {
                effect::ADD => value[0] = value[0].saturating_add(operand[0]),
                effect::MULTIPLY => {
                    value[0] = (Fx::from_bits(value[0]) * Fx::from_bits(operand[0])).to_bits()
                }
                _ => value.copy_from_slice(operand),
            }
        }
    }

    /// The sum of the squares that have been changed.
    pub fn sum(&self) -> i128 {
        self.changed.values().map(|value| i128::from(value[0])).sum()
    }
}
