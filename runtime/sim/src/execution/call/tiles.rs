//! A parallel system's own rows, which it takes a tile at a time.

use modstep_core::Failure;
use modstep_world::{PAGE_ROWS, WorldSlice};

use super::via::{ResolvedReferences, fetch};
use super::{Access, Call, Run, fault, pay};
use crate::execution::tile::Tile;
use crate::program::price;
use crate::program::{ListedColumn, Parameter};

/// Most of a value that is this wide is usually the unused room of a list or a text, which need not be buffered.
const WIDE_CELLS: usize = 32;

/// A start of `new`, after which it is the same as `old`. Only a few lengths are tried, because one long comparison is
/// faster than many short ones.
fn changed_start<'a>(old: &[i64], new: &'a [i64]) -> &'a [i64] {
    let mut ends = [0, 8, 32, 128].into_iter().take_while(|end| *end < new.len());
    &new[..ends.find(|end| old[*end..] == new[*end..]).unwrap_or(new.len())]
}

impl<'a> Call<'a> {
    pub(super) fn take_tile(&mut self) -> Result<u32, Failure> {
        if self.run.system.serial {
            return fault("it asked for a tile, but a serial system takes rows");
        }
        self.taken = self.taken.saturating_add(1);
        self.written = 0;
        self.buffers.resolved.forget();
        Ok(self.tiles.get(self.taken - 1).map_or(0, |tile| tile.slots.len() as u32))
    }

    pub(super) fn tile(&self) -> Result<&'a Tile, Failure> {
        match self.tiles.get(self.taken.wrapping_sub(1)) {
            Some(tile) if !self.run.system.serial => Ok(tile),
            _ => fault("it read or wrote a parameter while it had no tile"),
        }
    }

    fn parameter(&self, position: u32) -> Result<Parameter, Failure> {
        match self.run.system.parameters.get(position as usize) {
            Some(parameter) => Ok(*parameter),
            None => fault(format_args!("it has no parameter {position}")),
        }
    }

    pub(super) fn read_parameter(&mut self, position: u32) -> Result<&[i64], Failure> {
        let tile = self.tile()?;
        let parameter = self.parameter(position)?;
        if let Parameter::Add { .. } = parameter {
            return fault("it read an `add` parameter");
        }
        if let Parameter::Neighbours(_) | Parameter::Area = parameter {
            return self.read_grid_parameter(parameter, tile);
        }
        self.pay(parameter.price(self.run.linked, tile.page.is_none()) * tile.slots.len() as u64)?;
        let world = self.access.world();
        let cells = if let Parameter::Read(column) | Parameter::Write(column) = parameter
            && let Some(place) = self.run.linked.columns[column].place
        {
            tile.values(world[place.table].column(place.column), &mut self.buffers.answer)
        } else {
            self.buffers.answer.clear();
            self.run.gather(world, parameter, tile, &mut self.buffers.resolved, &mut self.buffers.answer);
            &self.buffers.answer
        };
        // Heap values are paid for once their length is known. The size of a tile bounds that work.
        if parameter.is_heap(self.run.linked) {
            pay(&mut self.fuel, cells.len() as u64 * price::CELL)?;
        }
        Ok(cells)
    }

    pub(super) fn write_parameter(&mut self, position: u32, cells: &[i64]) -> Result<(), Failure> {
        let tile = self.tile()?;
        let parameter = self.parameter(position)?;
        let (Parameter::Write(column) | Parameter::Add { column, .. }) = parameter else {
            return fault(format_args!("it wrote parameter {position}, which is only for reading"));
        };
        if self.written >> position & 1 == 1 {
            return fault(format_args!("it wrote parameter {position} twice in one tile"));
        }
        self.written |= 1 << position;
        let bound = &self.run.linked.columns[column];
        self.pay(parameter.price(self.run.linked, tile.page.is_none()) * tile.slots.len() as u64)?;
        if bound.layout.is_heap() {
            self.pay(cells.len() as u64 * price::CELL)?;
        }
        self.check_values(&bound.label, &bound.layout, tile.slots.len(), cells)?;
        self.run.write_history.column(column);
        match parameter {
            Parameter::Add { via, .. } => self.add_through(&self.run.linked.columns[via], bound, tile, cells),
            _ if bound.layout.is_heap() => self.buffer_heap_values(column, tile, cells),
            _ => self.buffer(column, tile, cells),
        }
    }

    /// Buffers new values until the run is committed. A tile that is alone in its page is buffered as a whole
    /// new page.
    fn buffer(&mut self, position: usize, tile: &Tile, cells: &[i64]) -> Result<(), Failure> {
        let bound = &self.run.linked.columns[position];
        let Some(place) = bound.place else { return Ok(()) };
        if bound.is_in_grid && !self.note_written_block(place, tile, cells) {
            return Ok(());
        }
        let column = self.access.world()[place.table].column(place.column);
        let width = bound.layout.width();
        let rows = tile.slots.iter().copied().zip(cells.chunks_exact(width));
        let output = &mut self.outcome.output;
        if bound.indexed || (bound.wakes && self.run.system.sleepers) {
            let changed = output.scatter(position, |slots, new_cells| {
                for (slot, value) in rows.filter(|(slot, value)| !column.holds(*slot, value)) {
                    slots.push(slot);
                    new_cells.extend_from_slice(value);
                }
            });
            self.pay(changed as u64 * if bound.indexed { price::INDEXED } else { price::LOOKUP })?;
            return Ok(());
        }
        match tile.page.map(|page| (page, column.page(page))) {
            _ if !bound.is_in_grid && tile.is_unchanged(column, cells) => {}
            Some((page, old)) if old.is_some() || tile.slots.len() == PAGE_ROWS => {
                let mut new = self.pages.take(width);
                tile.merge(old.unwrap_or(cells), cells, new.make_mut());
                output.pages.push((position, page, new));
                self.pages.prefetch_next();
            }
            _ if width >= WIDE_CELLS && bound.layout.referred_tables().is_empty() => {
                output.scatter_starts(
                    position,
                    rows.map(|(slot, value)| (slot, changed_start(column.get(slot), value))),
                );
            }
            _ => {
                output.scatter(position, |slots, new_cells| {
                    slots.extend_from_slice(&tile.slots);
                    new_cells.extend_from_slice(cells);
                });
            }
        }
        Ok(())
    }

    fn add_through(
        &mut self,
        via: &ListedColumn,
        bound: &ListedColumn,
        tile: &Tile,
        amounts: &[i64],
    ) -> Result<(), Failure> {
        let (Some(via), Some(place)) = (via.place, bound.place) else { return Ok(()) };
        if bound.indexed {
            self.pay(amounts.iter().filter(|amount| **amount != 0).count() as u64 * price::INDEXED)?;
        }
        if let Access::Shared(world, sums) = &mut self.access
            && amounts.iter().any(|amount| *amount != 0)
        {
            let targets = self.buffers.resolved.follow(world, via, place.table, tile).iter().zip(amounts);
            let found = targets.filter_map(|(target, amount)| Some((target.existing()?, *amount)));
            sums.of(place).extend(found, world[place.table].extent());
        }
        Ok(())
    }
}

impl Run<'_> {
    /// Appends a parameter's value for each row of a tile, or its one value for them all.
    fn gather(
        &self,
        world: &WorldSlice<'_>,
        parameter: Parameter,
        tile: &Tile,
        resolved: &mut ResolvedReferences,
        cells: &mut Vec<i64>,
    ) {
        let columns = &self.linked.columns;
        match (parameter, self.system.subject.table()) {
            (Parameter::Id, Some(table)) => tile.append_ids(&world[table], cells),
            (Parameter::Via { via, column, optional }, _)
                if let Some((via, place)) = columns[via].place.zip(columns[column].place) =>
            {
                let table = &world[place.table];
                let targets = resolved.follow(world, via, place.table, tile);
                fetch(
                    table.column(place.column),
                    &columns[column].layout,
                    table.extent(),
                    targets,
                    optional,
                    cells,
                );
            }
            // The column belongs to a mod that is absent.
            (Parameter::Read(_) | Parameter::Write(_) | Parameter::Via { .. }, _) => {
                cells.resize(cells.len() + tile.slots.len() * parameter.width(self.linked), 0);
            }
            _ => self.append_shared_value(world, parameter, cells),
        }
    }
}
