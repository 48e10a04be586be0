//! A hash table from each value in a column to the lowest slot that holds it.
//!
//! Its layout depends on the order of past changes and on a random seed, which keeps a mod from choosing
//! values that collide. Its answers depend on neither, because it is only ever asked for one value, and is
//! never iterated. It stores no values, only slots, and reads the values from the column.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::Column;

/// It is set beside a slot, which never needs this bit.
const MAY_HAVE_MORE: u32 = 1 << 31;

/// The lowest slot that holds some value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FirstRow {
    pub slot: u32,
    /// If this is false, no other row has the value. It can stay true after the other rows have gone, so it
    /// may only decide whether to search for them.
    pub may_have_more: bool,
}

impl FirstRow {
    #[inline]
    fn unpack(bits: u32) -> Self {
        Self { slot: bits & !MAY_HAVE_MORE, may_have_more: bits & MAY_HAVE_MORE != 0 }
    }

    fn pack(self) -> u32 {
        if self.may_have_more { self.slot | MAY_HAVE_MORE } else { self.slot }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct FirstRows {
    rows: HashTable<u32>,
    hasher: RandomState,
}

impl FirstRows {
    #[inline]
    pub fn get(&self, column: &Column, value: i64) -> Option<FirstRow> {
        let found = self.rows.find(self.hasher.hash_one(value), |row| value_of(column, *row) == value);
        found.copied().map(FirstRow::unpack)
    }

    /// Adds a row. The column need not hold its value yet, but must before the next call.
    pub fn add(&mut self, column: &Column, value: i64, slot: u32) {
        let has_value = |row: &u32| value_of(column, *row) == value;
        let rehash = |row: &u32| self.hasher.hash_one(value_of(column, *row));
        match self.rows.entry(self.hasher.hash_one(value), has_value, rehash) {
            Entry::Occupied(mut first) => {
                let slot = slot.min(FirstRow::unpack(*first.get()).slot);
                *first.get_mut() = FirstRow { slot, may_have_more: true }.pack();
            }
            Entry::Vacant(place) => {
                place.insert(slot);
            }
        }
    }

    /// Replaces `slot`, which is the first row with this value, by the next such row if there is one.
    pub fn replace(&mut self, value: i64, slot: u32, next: Option<FirstRow>) {
        let is_row = |row: &u32| FirstRow::unpack(*row).slot == slot;
        let Ok(mut first) = self.rows.find_entry(self.hasher.hash_one(value), is_row) else { return };
        match next {
            Some(next) => *first.get_mut() = next.pack(),
            None => {
                first.remove();
            }
        }
    }
}

#[inline]
fn value_of(column: &Column, row: u32) -> i64 {
    column.cell(FirstRow::unpack(row).slot)
}
