//! The undo log of a transaction that changes the world in place.

use modstep_core::{Failure, FaultKind};
use modstep_world::{Block, Table, TableId, TableKind, WorldSlice};

use crate::ids::ModId;
use crate::program::builtin::{SEATS, SEATS_MAX};
use crate::program::{ColumnId, Listing};
use crate::transaction::change::Change;
use crate::transaction::send_order::SendClock;
use crate::transaction::stat_change::{StatChange, StatQueue};

/// Where a value was overwritten.
struct Cell {
    table: u32,
    column: u32,
    slot: u32,
}

/// A prototype that a data system has added through one of its mod's listings, perhaps as a copy of another slot.
pub(crate) struct AddedPrototype {
    pub table: TableId,
    pub slot: u32,
    pub listing: usize,
    pub original: Option<u32>,
}

#[derive(Default)]
pub(crate) struct UndoLog {
    /// These cannot be undone. The data stage takes them before it commits.
    pub added_prototypes: Vec<AddedPrototype>,
    overwritten: Vec<Cell>,
    /// The values that were overwritten. One from a heap column is followed by its length.
    old_cells: Vec<i64>,
    /// A table, and how many rows.
    spawned: Vec<(TableId, usize)>,
    /// The grid of each block that was added.
    added_blocks: Vec<TableId>,
    /// The rows that were despawned, and so have left their table's keys.
    left_keys: Vec<(TableId, u32)>,
    /// Changes that are applied only at the commit. Nothing in the transaction can observe them.
    deferred: Vec<(TableId, u32, Change)>,
    /// How many commands have been sent in this step, once the transaction has sent one.
    commands_sent: Option<usize>,
    pub stat_changes: Vec<StatChange>,
    /// The parts of the transaction that came before each savepoint, oldest first.
    earlier: Vec<UndoLog>,
    pub send_clock: SendClock,
}

impl UndoLog {
    /// Stores a value in `table`, which is the table of `place`. A change wakes the row if `wakes`.
    #[inline(always)]
    pub fn set(&mut self, table: &mut Table, place: ColumnId, slot: u32, value: &[i64], wakes: bool) {
        let column = table.column(place.column);
        if let [cell] = *value
            && !column.is_heap()
        {
            let old = column.cell(slot);
            if old == cell {
                return;
            }
            self.old_cells.push(old);
            table.set_cell(place.column, slot, cell);
        } else {
            if column.holds(slot, value) {
                return;
            }
            column.append(slot, &mut self.old_cells);
            if column.is_heap() {
                self.old_cells.push(column.get(slot).len() as i64);
            }
            table.set(place.column, slot, value);
        }
        self.overwritten.push(Cell { table: place.table.0 as u32, column: place.column as u32, slot });
        if wakes {
            self.defer(place.table, slot, Change::Wake);
        }
    }

    #[inline]
    pub fn defer(&mut self, table: TableId, slot: u32, change: Change) {
        self.deferred.push((table, slot, change));
    }

    pub fn add_block(&mut self, world: &mut WorldSlice<'_>, table: TableId, block: Block) {
        let now = world.step;
        world[table].add_block(block, now);
        self.added_blocks.push(table);
    }

    /// Takes a row that is being despawned out of its table's keys at once, so that a new row can have its values.
    #[inline]
    pub fn leave_keys(&mut self, world: &mut WorldSlice<'_>, table: TableId, slot: u32) {
        if world[table].leave_keys(slot) {
            self.left_keys.push((table, slot));
        }
    }

    /// Spawns rows of defaults for a mod, through a listing whose table is in the game. Appends their slots.
    #[inline]
    pub fn spawn(
        &mut self,
        world: &mut WorldSlice<'_>,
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

    /// Notes that the last spawn was of so many commands, and returns how many the step now has. Only the first
    /// call of a transaction looks at the tables, whose number no price covers.
    pub fn count_commands(&mut self, world: &WorldSlice<'_>, new: usize) -> usize {
        let count = || {
            let tables = world.writable_tables().iter();
            let commands = tables.filter(|table| table.schema().kind == TableKind::Command);
            commands.map(|table| table.arriving().len()).sum()
        };
        *self.commands_sent.insert(self.commands_sent.map_or_else(count, |sent| sent + new))
    }

    /// Marks a point to which the transaction can be [rolled back](Self::roll_back_to) without ending.
    pub fn savepoint(&mut self) -> usize {
        let mut earlier = std::mem::take(&mut self.earlier);
        let send_clock = self.send_clock;
        earlier.push(std::mem::take(self));
        self.send_clock = send_clock;
        self.earlier = earlier;
        self.earlier.len()
    }

    /// Undoes the changes since a savepoint.
    pub fn roll_back_to(&mut self, savepoint: usize, world: &mut WorldSlice<'_>) {
        let later = self.earlier.split_off(savepoint);
        let kept = std::mem::replace(&mut self.earlier, later);
        self.roll_back(world);
        self.earlier = kept;
    }

    /// The column and the slot of each change so far.
    pub fn overwritten(&self) -> impl Iterator<Item = (ColumnId, u32)> {
        let place =
            |cell: &Cell| ColumnId { table: TableId(cell.table as usize), column: cell.column as usize };
        self.overwritten.iter().map(move |cell| (place(cell), cell.slot))
    }

    /// Ends the transaction and keeps its changes. The log is then empty.
    pub fn commit(&mut self, world: &mut WorldSlice<'_>, may_sleep: bool, stats: &StatQueue) {
        for mut part in std::mem::take(&mut self.earlier) {
            part.commit(world, may_sleep, stats);
        }
        stats.append(&mut self.stat_changes);
        let now = world.step;
        for &(table, slot, change) in &self.deferred {
            change.apply(&mut world[table], slot, now, may_sleep);
        }
        self.clear();
    }

    /// Ends the transaction and undoes its changes. The log is then empty.
    pub fn roll_back(&mut self, world: &mut WorldSlice<'_>) {
        let mut end = self.old_cells.len();
        for &Cell { table, column, slot } in self.overwritten.iter().rev() {
            let table = &mut world[TableId(table as usize)];
            let mut length = table.column(column as usize).width();
            if table.column(column as usize).is_heap() {
                end -= 1;
                length = self.old_cells[end] as usize;
            }
            let start = end - length;
            table.set(column as usize, slot, &self.old_cells[start..end]);
            end = start;
        }
        for &(table, slot) in &self.left_keys {
            world[table].enter_keys(&[slot]);
        }
        for &table in &self.added_blocks {
            world[table].undo_block();
        }
        for &(table, rows) in self.spawned.iter().rev() {
            world[table].undo_spawns(rows);
        }
        for mut part in std::mem::take(&mut self.earlier).into_iter().rev() {
            part.roll_back(world);
        }
        self.clear();
    }

    fn clear(&mut self) {
        self.overwritten.clear();
        self.old_cells.clear();
        self.spawned.clear();
        self.added_blocks.clear();
        self.left_keys.clear();
        self.deferred.clear();
        self.stat_changes = Vec::new();
        self.commands_sent = None;
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        12 * self.overwritten.capacity()
            + 8 * self.old_cells.capacity()
            + 16 * self.spawned.capacity()
            + 8 * self.added_blocks.capacity()
            + 16 * self.left_keys.capacity()
            + 32 * self.deferred.capacity()
    }
}
