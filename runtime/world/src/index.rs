//! Finds living rows by value or by place. An index follows from its column, and is never saved.

use std::collections::BTreeSet;

use crate::{Column, ColumnSchema};

#[derive(Clone, Debug)]
pub(crate) struct Index {
    /// For a position: the side of a grid square, as the bits of an `Fx`.
    square: Option<i64>,
    entries: BTreeSet<(i64, u32)>,
}

impl Index {
    pub fn for_column(column: &ColumnSchema) -> Option<Self> {
        let square = column.position.map(|side| i64::from(side.clamp(1, 1 << 30)) << 32);
        (column.index || square.is_some()).then(|| Self { square, entries: BTreeSet::new() })
    }

    pub fn fill(&mut self, column: &Column, slots: impl Iterator<Item = u32>) {
        self.entries = slots.map(|slot| (self.key(column.get(slot)), slot)).collect();
    }

    pub fn insert(&mut self, slot: u32, value: &[i64]) {
        self.entries.insert((self.key(value), slot));
    }

    pub fn remove(&mut self, slot: u32, value: &[i64]) {
        self.entries.remove(&(self.key(value), slot));
    }

    #[inline(never)]
    pub fn update(&mut self, slot: u32, old: &[i64], new: &[i64]) {
        if self.key(old) != self.key(new) {
            self.remove(slot, old);
            self.insert(slot, new);
        }
    }

    pub fn between(&self, low: i64, high: i64) -> impl Iterator<Item = u32> + '_ {
        self.entries.range((low, 0)..).take_while(move |(key, _)| *key <= high).map(|(_, slot)| *slot)
    }

    /// Visits the rows in the squares that the area touches. `visit` gets `None` for each jump over
    /// other rows, so that it can charge for those too: their number follows from the world alone.
    pub fn near<E>(
        &self,
        area: [i64; 4],
        mut visit: impl FnMut(Option<u32>) -> Result<(), E>,
    ) -> Result<(), E> {
        let [left, top, right, bottom] = area.map(|edge| edge.div_euclid(self.square.unwrap_or(1 << 32)));
        let mut start = (left <= right && top <= bottom).then(|| grid_key(left, top));
        while let Some(key) = start.take() {
            visit(None)?;
            for &(key, slot) in self.entries.range((key, 0)..) {
                let (x, y) = (i64::from(key as u32) + i64::from(i32::MIN), key >> 32);
                if y <= bottom && (left..=right).contains(&x) {
                    visit(Some(slot))?;
                    continue;
                }
                let next_y = if x < left { y } else { y + 1 };
                start = (next_y <= bottom).then(|| grid_key(left, next_y));
                break;
            }
        }
        Ok(())
    }

    fn key(&self, value: &[i64]) -> i64 {
        match self.square {
            Some(side) => grid_key(value[0].div_euclid(side), value[1].div_euclid(side)),
            None => value[0],
        }
    }
}

/// Orders squares by row, and then from left to right. Both numbers fit in 32 bits.
fn grid_key(x: i64, y: i64) -> i64 {
    y << 32 | (x - i64::from(i32::MIN))
}
