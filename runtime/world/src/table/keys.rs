//! Keeps a table's keys up to date, and searches them.

use super::Table;
use crate::KeySchema;

impl Table {
    #[inline(always)]
    pub(super) fn is_in_a_key(&self, column: usize) -> bool {
        !self.keys.is_empty() && self.keys.iter().any(|key| key.schema.columns.contains(&column))
    }

    /// Stores a value in a column of a key, and says whether that changed anything.
    #[inline(never)]
    pub(super) fn set_in_keys(&mut self, column: usize, slot: u32, value: &[i64]) -> bool {
        if self.columns[column].holds(slot, value) {
            return false;
        }
        let mut was_there = false;
        for key in self.keys.iter_mut().filter(|key| key.schema.columns.contains(&column)) {
            was_there |= key.remove(&self.columns, slot);
        }
        self.columns[column].set(slot, value);
        for key in self.keys.iter_mut().filter(|key| was_there && key.schema.columns.contains(&column)) {
            key.insert(&self.columns, slot);
        }
        true
    }

    /// Lets the keys find these rows, which have been spawned and have their values.
    #[inline]
    pub fn enter_keys(&mut self, slots: &[u32]) {
        for key in &mut self.keys {
            slots.iter().for_each(|slot| key.insert(&self.columns, *slot));
        }
    }

    /// Frees a row's values for another row, and says whether a key had it.
    #[inline]
    pub fn leave_keys(&mut self, slot: u32) -> bool {
        self.keys.iter_mut().fold(false, |was_there, key| key.remove(&self.columns, slot) | was_there)
    }

    pub(super) fn fill_keys(&mut self) {
        for key in &mut self.keys {
            self.alive.iter().for_each(|slot| key.insert(&self.columns, slot));
        }
    }

    /// The rows whose first cells in a key are these, in the order of its other cells and then of their slots.
    pub fn find_by_key<'a>(&'a self, key: usize, start: &'a [i64]) -> impl Iterator<Item = u32> + 'a {
        self.keys[key].find(start)
    }

    /// A unique key in which two rows have the same values, if there is one.
    #[inline]
    pub fn violated_key(&self) -> Option<&KeySchema> {
        self.keys.iter().find(|key| key.has_duplicates()).map(|key| &key.schema)
    }

    /// How many duplicates its unique keys have in all.
    #[inline]
    pub fn duplicate_count(&self) -> usize {
        self.keys.iter().map(|key| key.duplicate_count()).sum()
    }

    /// Whether a key has no rows.
    pub fn is_key_empty(&self, key: usize) -> bool {
        self.keys[key].is_empty()
    }

    pub(super) fn check_unique_keys(&self) -> Result<(), String> {
        let duplicates = self.keys.iter().find_map(|key| Some((&key.schema, key.first_duplicates()?)));
        let Some((key, rows)) = duplicates else { return Ok(()) };
        let [first, second] = rows.map(|slot| self.label(slot));
        Err(format!(
            "rows {first} and {second} have the same {}, which is unique",
            self.schema.key_label(key)
        ))
    }

    /// The rows that have entered a key that cascades since the last call, in order.
    pub fn take_unchecked(&mut self, key: usize) -> Vec<u32> {
        let unchecked = &mut self.keys[key].unchecked;
        let slots: Vec<u32> = unchecked.iter().collect();
        unchecked.remove_all(&slots);
        slots
    }
}
