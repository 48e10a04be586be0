//! Finds living rows by value or by place. An index is derived from its column, and is never saved.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::first_rows::{FirstRow, FirstRows};
use crate::{Column, ColumnSchema};

/// A clone shares the entries until either side changes them.
#[derive(Clone, Debug)]
pub(crate) struct Index {
    /// For a position: the side of a grid square, as the bits of an `Fx`.
    square: Option<i64>,
    entries: Arc<BTreeSet<Entry>>,
    /// Answers a look-up by equality without a search of `entries`. It is empty for a position.
    first_rows: Arc<FirstRows>,
}

/// Entries sort by key, and then by slot. They are packed into 12 bytes instead of 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, packed(4))]
struct Entry {
    key: i64,
    slot: u32,
}

/// Each method that takes the `column` relies on it to hold the values of the rows that are in the index.
impl Index {
    pub fn for_column(column: &ColumnSchema) -> Option<Self> {
        let square = column.position.map(|side| i64::from(side.clamp(1, 1 << 30)) << 32);
        let empty = || Self { square, entries: Arc::default(), first_rows: Arc::default() };
        (column.index || square.is_some()).then(empty)
    }

    /// Fills an index that is empty.
    pub fn fill(&mut self, column: &Column, slots: impl Iterator<Item = u32>) {
        self.entries = Arc::new(slots.map(|slot| Entry { key: self.key(column.get(slot)), slot }).collect());
        if self.square.is_none() {
            let first_rows = Arc::make_mut(&mut self.first_rows);
            for &Entry { key, slot } in self.entries.iter() {
                first_rows.add(column, key, slot);
            }
        }
    }

    pub fn insert(&mut self, column: &Column, slot: u32) {
        self.insert_entry(column, self.key(column.get(slot)), slot);
    }

    pub fn remove(&mut self, column: &Column, slot: u32) {
        self.remove_entry(column, self.key(column.get(slot)), slot);
    }

    /// Moves a row to the value that the column is about to get.
    #[inline(never)]
    pub fn update(&mut self, column: &Column, slot: u32, new: &[i64]) {
        let old_key = self.key(column.get(slot));
        let new_key = self.key(new);
        if old_key != new_key {
            self.remove_entry(column, old_key, slot);
            self.insert_entry(column, new_key, slot);
        }
    }

    fn insert_entry(&mut self, column: &Column, key: i64, slot: u32) {
        Arc::make_mut(&mut self.entries).insert(Entry { key, slot });
        if self.square.is_none() {
            Arc::make_mut(&mut self.first_rows).add(column, key, slot);
        }
    }

    fn remove_entry(&mut self, column: &Column, key: i64, slot: u32) {
        Arc::make_mut(&mut self.entries).remove(&Entry { key, slot });
        if let Some(first) = self.first_row(column, key).filter(|first| first.slot == slot) {
            let next = first.may_have_more.then(|| self.search_first_row(key)).flatten();
            Arc::make_mut(&mut self.first_rows).replace(key, slot, next);
        }
    }

    fn search_first_row(&self, key: i64) -> Option<FirstRow> {
        let mut slots = self.between(key, key);
        Some(FirstRow { slot: slots.next()?, may_have_more: slots.next().is_some() })
    }

    #[inline]
    pub fn first_row(&self, column: &Column, value: i64) -> Option<FirstRow> {
        self.first_rows.get(column, value)
    }

    pub fn between(&self, low: i64, high: i64) -> impl Iterator<Item = u32> + '_ {
        self.entries_from(low).take_while(move |entry| entry.key <= high).map(|entry| entry.slot)
    }

    fn entries_from(&self, key: i64) -> impl Iterator<Item = &Entry> {
        self.entries.range(Entry { key, slot: 0 }..)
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
            for &Entry { key, slot } in self.entries_from(key) {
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
