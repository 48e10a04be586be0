//! The undo log of a transaction that changes the world in place.

use modstep_core::{Failure, FaultKind};
use modstep_world::{TableId, World};

use crate::ids::ModId;
use crate::program::builtin::{SEATS, SEATS_MAX};
use crate::program::{ColumnId, Listing};
use crate::transaction::change::Change;

#[derive(Default)]
pub(crate) struct UndoLog {
    overwritten: Vec<(ColumnId, u32)>,
    old_cells: Vec<i64>,
    /// A table, and how many rows.
    spawned: Vec<(TableId, usize)>,
    /// Changes that are applied only at the commit. Nothing in the transaction can observe them.
    deferred: Vec<(TableId, u32, Change)>,
}

impl UndoLog {
    /// Stores a value. A change wakes the row if `wakes`.
    #[inline]
    pub fn set(&mut self, world: &mut World, place: ColumnId, slot: u32, value: &[i64], wakes: bool) {
        let table = &mut world[place.table];
        let column = table.column(place.column);
        if !column.holds(slot, value) {
            column.append(slot, &mut self.old_cells);
            self.overwritten.push((place, slot));
            table.set(place.column, slot, value);
            if wakes {
                self.defer(place.table, slot, Change::Wake);
            }
        }
    }

    pub fn defer(&mut self, table: TableId, slot: u32, change: Change) {
        self.deferred.push((table, slot, change));
    }

    /// Spawns rows of defaults for a mod, through a listing whose table is in the game. Appends their slots.
    #[inline]
    pub fn spawn(
        &mut self,
        world: &mut World,
        listing: &Listing,
        mod_id: ModId,
        count: usize,
        slots: &mut Vec<u32>,
    ) -> Result<(), Failure> {
        let has_room = |table: &TableId| {
            world[*table].room() >= count && (*table != SEATS || world[SEATS].extent() + count <= SEATS_MAX)
        };
        let table = listing
            .table
            .filter(has_room)
            .ok_or_else(|| Failure::Fault(FaultKind::QuotaExceeded, format!("`{}` is full", listing.name)))?;
        match self.spawned.last_mut() {
            Some((last, rows)) if *last == table => *rows += count,
            _ => self.spawned.push((table, count)),
        }
        slots.extend_from_slice(world[table].spawn_many(mod_id.creator(), count));
        Ok(())
    }

    pub fn commit(self, world: &mut World, may_sleep: bool) {
        for (table, slot, change) in self.deferred {
            change.apply(world, table, slot, may_sleep);
        }
    }

    pub fn roll_back(self, world: &mut World) {
        let mut old_cells = &self.old_cells[..];
        for (place, slot) in self.overwritten.into_iter().rev() {
            let table = &mut world[place.table];
            let value = old_cells;
            old_cells = &value[..value.len() - table.column(place.column).width()];
            table.set(place.column, slot, &value[old_cells.len()..]);
        }
        for (table, rows) in self.spawned.into_iter().rev() {
            world[table].undo_spawns(rows);
        }
    }
}
