//! A borrowed part of a world, which lets several threads change different tables at the same time.

use std::ops::{Index, IndexMut};

use crate::{Layout, Table, TableId, entity};

/// Anything in which a table can be found by its id.
pub trait Tables: Index<TableId, Output = Table> {
    /// Checks one value, and that each reference in it is one that its table has issued.
    fn check_value(&self, layout: &Layout, value: &[i64]) -> Result<(), String> {
        layout.walk(1, value, &mut |at, table| self.check_reference(table, value[at]))
    }

    #[inline]
    fn check_reference(&self, table: Option<TableId>, id: i64) -> Result<(), String> {
        match table {
            _ if id == entity::NONE => Ok(()),
            Some(table) if self[table].has_issued(id) => Ok(()),
            Some(table) => Err(format!("`{}` never had an entity {id:#x}", self[table].schema().name)),
            None => Err(format!("{id:#x} refers to a table that is not in the game")),
        }
    }
}

/// A world's first tables for reading, and a range of the later ones for writing.
///
/// Indexing panics for any other table.
pub struct WorldSlice<'a> {
    pub seed: u64,
    /// The number of the step that is running, or that runs next.
    pub step: u64,
    pub(crate) read_only: &'a [Table],
    pub(crate) writable: &'a mut [Table],
    pub(crate) first_writable: TableId,
}

impl<'a> WorldSlice<'a> {
    /// The same tables, for a shorter time.
    #[inline]
    pub fn reborrow(&mut self) -> WorldSlice<'_> {
        WorldSlice { writable: self.writable, ..*self }
    }

    #[inline]
    pub fn can_write(&self, table: TableId) -> bool {
        self.offset(table) < self.writable.len()
    }

    pub fn writable_tables(&self) -> &[Table] {
        self.writable
    }

    /// Makes the tables before `table` read-only. They must all have been writable.
    pub fn freeze_before(self, table: TableId) -> Self {
        assert_eq!(self.first_writable, TableId(0));
        let (read_only, writable) = self.writable.split_at_mut(table.0);
        Self { read_only, writable, first_writable: table, ..self }
    }

    /// Divides the writable tables into those before `table` and the rest. Both parts keep the read-only ones.
    pub fn split_at(self, table: TableId) -> (Self, Self) {
        let offset = self.offset(table);
        let (before, rest) = self.writable.split_at_mut(offset);
        (Self { writable: before, ..self }, Self { writable: rest, first_writable: table, ..self })
    }

    #[inline]
    fn offset(&self, table: TableId) -> usize {
        table.0.wrapping_sub(self.first_writable.0)
    }
}

impl Tables for WorldSlice<'_> {}

impl Index<TableId> for WorldSlice<'_> {
    type Output = Table;

    #[inline]
    fn index(&self, table: TableId) -> &Table {
        self.writable.get(self.offset(table)).unwrap_or_else(|| &self.read_only[table.0])
    }
}

impl IndexMut<TableId> for WorldSlice<'_> {
    #[inline]
    fn index_mut(&mut self, table: TableId) -> &mut Table {
        let offset = self.offset(table);
        &mut self.writable[offset]
    }
}
