//! Values that differ in length: what a call pays for them, and who must have room for them.

use modstep_core::{Failure, Quota, Quotas};
use modstep_world::{Column, WorldSlice};

use super::{Access, Call, Run};
use crate::execution::tile::{Tile, TileList};
use crate::metering::check_heap_growth;
use crate::program::{ListedColumn, Listing, Parameter, TILE_CELLS, price};
use crate::transaction::new_rows;

impl Run<'_> {
    /// The heap column from which a parameter has a value for each row, if it has one.
    fn heap_column<'w>(&self, world: &'w WorldSlice<'_>, parameter: Parameter) -> Option<&'w Column> {
        let (Parameter::Read(column) | Parameter::Write(column) | Parameter::Via { column, .. }) = parameter
        else {
            return None;
        };
        self.linked.columns[column].place.map(|place| world[place.table].column(place.column))
    }

    /// The cells of those of a row's heap values that it does not share with all other rows.
    fn heap_cells(&self, world: &WorldSlice<'_>, slot: u32) -> usize {
        let cells = self.system.heap_parameters.iter().filter_map(|&parameter| {
            let slot = match parameter {
                Parameter::Via { via, column, .. } => {
                    let (via, place) =
                        self.linked.columns[via].place.zip(self.linked.columns[column].place)?;
                    world[place.table].living(world[via.table].column(via.column).cell(slot))?
                }
                _ => slot,
            };
            Some(self.heap_column(world, parameter)?.get(slot).len())
        });
        cells.sum()
    }

    /// If the heap values of any tile are too many for it, cuts all the tiles anew. Each then also ends before the row
    /// that would make it too large.
    pub fn cut_tiles_by_content(&self, world: &WorldSlice<'_>, tiles: &mut TileList) {
        let columns =
            self.system.heap_parameters.iter().filter_map(|parameter| self.heap_column(world, *parameter));
        let row_bound: usize = columns.map(Column::length_bound).sum();
        let fits = |tile: &Tile| {
            tile.slots.len() * row_bound <= TILE_CELLS
                || tile.slots.iter().map(|slot| self.heap_cells(world, *slot)).sum::<usize>() <= TILE_CELLS
        };
        if tiles.tiles().iter().all(fits) {
            return;
        }
        let slots: Vec<u32> = tiles.tiles().iter().flat_map(|tile| &tile.slots).copied().collect();
        tiles.clear();
        let mut tile_cells = 0;
        for slot in slots {
            let row_cells = self.heap_cells(world, slot);
            tile_cells += row_cells;
            let tile_count = tiles.tiles().len();
            tiles.push_row(slot, if tile_cells > TILE_CELLS { 0 } else { self.system.tile_rows });
            if tiles.tiles().len() > tile_count {
                tile_cells = row_cells;
            }
        }
    }
}

impl Call<'_> {
    /// Stores a value that has been checked, in a serial system. A change wakes the row if `wakes`.
    #[inline(always)]
    pub(super) fn store(
        &mut self,
        bound: &ListedColumn,
        slot: u32,
        value: &[i64],
        wakes: bool,
    ) -> Result<(), Failure> {
        let Some(place) = bound.place else { return Ok(()) };
        if bound.heap_payer.is_some() {
            let column = self.world()[place.table].column(place.column);
            let old = column.get(slot);
            let growth = column.cells_to_hold(value).saturating_sub(column.cells_to_hold(old));
            // The undo log copies the old value, and a refused command copies it back.
            self.pay(old.len() as u64 * price::CELL)?;
            self.take_heap_room(bound, growth)?;
        }
        if let Access::Exclusive(world, undo_log) = &mut self.access {
            undo_log.set(&mut world[place.table], place, slot, value, wakes);
        }
        Ok(())
    }

    /// Fails unless the mod that pays for a column has room for so many more cells in it.
    #[inline(never)]
    fn take_heap_room(&mut self, bound: &ListedColumn, cells: usize) -> Result<(), Failure> {
        let Some(payer) = bound.heap_payer.filter(|_| cells > 0) else { return Ok(()) };
        let run = self.run;
        let linked = &run.program.mods[payer];
        let terms = linked.spawns_in.len() + linked.slot_bytes.len() + linked.heap_columns.len();
        self.pay(terms as u64 * price::ROW)?;
        let is_limited = run.allowance.limit(Quota::StateBytes) != Quotas::UNLIMITED;
        check_heap_growth(run.program, payer, self.world(), cells as u64, is_limited)?;
        if let Some(room) = run.room.filter(|_| payer == run.system.mod_id) {
            room.take_bytes(8 * cells as u64);
        }
        Ok(())
    }

    /// Gives rows that a serial system has just spawned or sent their values, of which some are heap values.
    #[inline(never)]
    pub(super) fn fill_with_heap_values(&mut self, listing: &Listing, cells: &[i64]) -> Result<(), Failure> {
        let slots = std::mem::take(&mut self.buffers.slots);
        for (slot, bound, value) in new_rows::values(self.run.linked, listing, &slots, cells) {
            let Some(place) = bound.place else { continue };
            let column = self.world()[place.table].column(place.column);
            let growth = column.cells_to_hold(value);
            // The room of a rationed run has had the mod's own share taken from it with the row.
            if self.run.room.is_none()
                || bound.heap_payer != Some(self.run.system.mod_id)
                || listing.kind.is_message()
            {
                self.take_heap_room(bound, growth)?;
            }
            if let Access::Exclusive(world, _) = &mut self.access {
                world[place.table].set(place.column, slot, value);
            }
        }
        if let (Access::Exclusive(world, _), Some(table)) = (&mut self.access, listing.table) {
            world[table].enter_keys(&slots);
        }
        self.buffers.slots = slots;
        Ok(())
    }

    /// The bytes that the heap values of a new row take in the mod's own columns.
    pub(super) fn own_heap_bytes(&self, listing: &Listing, cells: &[i64]) -> u64 {
        let values = new_rows::values(self.run.linked, listing, &[0], cells);
        let own = values.filter(|(_, bound, _)| bound.heap_payer == Some(self.run.system.mod_id));
        let held = own.filter_map(|(_, bound, value)| {
            bound.place.map(|place| self.world()[place.table].column(place.column).cells_to_hold(value))
        });
        8 * held.sum::<usize>() as u64
    }

    /// Buffers those of a tile's new values that differ from the old ones.
    pub(super) fn buffer_heap_values(
        &mut self,
        position: usize,
        tile: &Tile,
        cells: &[i64],
    ) -> Result<(), Failure> {
        let bound = &self.run.linked.columns[position];
        let Some(place) = bound.place else { return Ok(()) };
        let column = self.access.world()[place.table].column(place.column);
        let rows = tile.slots.iter().copied().zip(bound.layout.values(cells));
        let mut held_cells = 0;
        let changed = self.outcome.output.scatter(position, |slots, new_cells| {
            for (slot, value) in rows.filter(|(slot, value)| !column.holds(*slot, value)) {
                slots.push(slot);
                new_cells.extend_from_slice(value);
                held_cells += column.cells_to_hold(value);
            }
        });
        self.pay(changed as u64 * price::HEAP_VALUE)?;
        // This limits what a run holds until it commits.
        self.consume(Quota::StateBytes, 8 * held_cells)
    }

    /// Stores what a serial system with heap parameters returned for a row.
    #[inline(never)]
    pub(super) fn finish_heap_row(&mut self, slot: u32, mut written: &[i64]) -> Result<(), Failure> {
        let Run { linked, system, .. } = self.run;
        self.pay(written.len() as u64 * price::CELL)?;
        // The row that was handed out begins with its entity.
        let mut offset = 1;
        for &parameter in &system.parameters {
            let start = offset;
            offset += self.run.measure(parameter, &self.buffers.row[start..]);
            match parameter {
                Parameter::Add { via, column } => {
                    let Some(&amount) = written.split_off_first() else {
                        return super::fault("it gave `next-row` too few cells");
                    };
                    self.run.write_history.column(column);
                    self.add_in_place(&linked.columns[via], &linked.columns[column], slot, amount)?;
                }
                Parameter::Write(column) => {
                    let bound = &linked.columns[column];
                    let length = bound.layout.check_first(written);
                    let length = length.or_else(|cause| {
                        super::fault(format_args!("it gave `{}` a bad value: {cause}", bound.label))
                    })?;
                    let value;
                    (value, written) = written.split_at(length);
                    if *value != self.buffers.row[start..offset] {
                        // This limits what the undo log holds.
                        self.consume(
                            Quota::StateBytes,
                            if bound.layout.is_heap() { 8 * (length - bound.layout.width()) } else { 0 },
                        )?;
                        self.store_own(column, slot, value)?;
                    }
                }
                _ => {}
            }
        }
        match written.len() {
            0 => Ok(()),
            spare => super::fault(format_args!("it gave `next-row` {spare} cells too many")),
        }
    }
}

impl Run<'_> {
    /// The length of a parameter's value at the start of cells that the host handed out.
    fn measure(&self, parameter: Parameter, cells: &[i64]) -> usize {
        match parameter {
            Parameter::Add { .. } => 0,
            Parameter::TextSetting(_) => 1 + (cells[0] as usize).div_ceil(8),
            Parameter::Read(column) | Parameter::Write(column) | Parameter::Single(column) => {
                self.linked.columns[column].layout.measure(cells)
            }
            Parameter::Via { column, optional, .. } => {
                let flag = usize::from(optional);
                flag + self.linked.columns[column].layout.measure(&cells[flag..])
            }
            _ => parameter.width(self.linked),
        }
    }
}
