//! The system's own rows: tiles for a parallel system, and single rows for a serial one.

use modstep_core::{Failure, effect};
use modstep_world::{PAGE_ROWS, World, entity};

use super::via::{ResolvedReferences, fetch};
use super::{Access, Call, Run, check_length, fault};
use crate::execution::tile::Tile;
use crate::metering::price;
use crate::program::builtin::{SEATS, SETTINGS};
use crate::program::{ListedColumn, Parameter};
use crate::transaction::change::combine;

impl<'a> Call<'a> {
    pub(super) fn take_tile(&mut self) -> Result<u32, Failure> {
        if self.run.system.serial {
            return fault("it asked for a tile, but a serial system takes rows");
        }
        self.taken = self.taken.saturating_add(1);
        self.written = 0;
        self.resolved.forget();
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
            None => fault(format!("it has no parameter {position}")),
        }
    }

    pub(super) fn read_parameter(&mut self, position: u32) -> Result<&[i64], Failure> {
        let tile = self.tile()?;
        let parameter = self.parameter(position)?;
        if let Parameter::Add { .. } = parameter {
            return fault("it read an `add` parameter");
        }
        self.pay(self.run.price_of(parameter, tile) * tile.slots.len() as u64)?;
        let world = self.access.world();
        if let Parameter::Read(column) | Parameter::Write(column) = parameter
            && let Some(place) = self.run.linked.columns[column].place
        {
            return Ok(tile.values(world[place.table].column(place.column), &mut self.answer));
        }
        self.answer.clear();
        self.run.gather(world, parameter, tile, &mut self.resolved, &mut self.answer);
        Ok(&self.answer)
    }

    pub(super) fn write_parameter(&mut self, position: u32, cells: &[i64]) -> Result<(), Failure> {
        let tile = self.tile()?;
        let parameter = self.parameter(position)?;
        let (Parameter::Write(column) | Parameter::Add { column, .. }) = parameter else {
            return fault(format!("it wrote parameter {position}, which is only for reading"));
        };
        if self.written >> position & 1 == 1 {
            return fault(format!("it wrote parameter {position} twice in one tile"));
        }
        self.written |= 1 << position;
        let bound = &self.run.linked.columns[column];
        self.pay(self.run.price_of(parameter, tile) * tile.slots.len() as u64)?;
        self.check_values(&bound.label, &bound.layout, tile.slots.len(), cells)?;
        self.run.write_history.column(column);
        match parameter {
            Parameter::Add { via, .. } => self.add_through(&self.run.linked.columns[via], bound, tile, cells),
            _ => self.buffer(column, tile, cells),
        }
    }

    /// Buffers new values until the run is committed. A tile that is alone in its page is buffered as a whole
    /// new page.
    fn buffer(&mut self, position: usize, tile: &Tile, cells: &[i64]) -> Result<(), Failure> {
        let bound = &self.run.linked.columns[position];
        let Some(place) = bound.place else { return Ok(()) };
        let column = self.access.world()[place.table].column(place.column);
        let width = bound.layout.width();
        let rows = || tile.slots.iter().copied().zip(cells.chunks_exact(width));
        let output = &mut self.outcome.output;
        if bound.indexed || (bound.wakes && self.run.system.sleepers) {
            let changed = || rows().filter(|(slot, value)| !column.holds(*slot, value));
            let slots: Vec<u32> = changed().map(|(slot, _)| slot).collect();
            super::pay(
                &mut self.fuel,
                slots.len() as u64 * if bound.indexed { price::INDEXED } else { price::LOOKUP },
            )?;
            output.scattered.push((
                position,
                slots,
                changed().flat_map(|(_, value)| value).copied().collect(),
            ));
            return Ok(());
        }
        match tile.page.map(|page| (page, column.page(page))) {
            _ if tile.is_unchanged(column, cells) => {}
            Some((page, old)) if old.is_some() || tile.slots.len() == PAGE_ROWS => {
                let mut new = self.pages.take(width);
                tile.merge(old.unwrap_or(cells), cells, new.make_mut());
                output.pages.push((position, page, new));
                self.pages.prefetch_next();
            }
            _ => output.scattered.push((position, tile.slots.clone(), cells.to_vec())),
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
            let targets = self.resolved.follow(world, via, place.table, tile).iter().zip(amounts);
            let found = targets.filter_map(|(target, amount)| Some((target.existing()?, *amount)));
            sums.of(place).extend(found, world[place.table].extent());
        }
        Ok(())
    }

    fn add_in_place(
        &mut self,
        via: &ListedColumn,
        bound: &ListedColumn,
        slot: u32,
        amount: i64,
    ) -> Result<(), Failure> {
        let (Some(via), Some(place)) = (via.place, bound.place) else { return Ok(()) };
        self.pay(if bound.indexed && amount != 0 { price::INDEXED } else { 0 })?;
        if let Access::Exclusive(world, undo_log) = &mut self.access
            && let Some(target) = world[place.table].existing(world[via.table].column(via.column).cell(slot))
        {
            let sum = combine(effect::ADD, world[place.table].column(place.column).cell(target), amount);
            undo_log.set(world, place, target, &[sum], bound.wakes);
        }
        Ok(())
    }

    /// The slot that a serial system is working on.
    pub(super) fn current_row(&self) -> Option<u32> {
        self.tiles.first()?.slots.get(self.taken.wrapping_sub(1)).copied()
    }

    pub(super) fn take_row(&mut self, written: &[i64]) -> Result<&[i64], Failure> {
        if !self.run.system.serial {
            return fault("it asked for a row, but a parallel system takes tiles");
        }
        match self.current_row() {
            Some(slot) => self.finish_row(slot, written)?,
            None => check_length("next-row", written, 0)?,
        }
        self.taken = self.taken.saturating_add(1);
        self.row.clear();
        self.resolved.forget();
        if let Some(slot) = self.current_row() {
            let run = self.run;
            let world = self.access.world();
            let id = run.system.subject.table().map_or(entity::NONE, |table| world[table].id(slot));
            self.row.push(run.sender.unwrap_or(id));
            self.one_row.slots.clear();
            self.one_row.slots.push(slot);
            for &parameter in &run.system.parameters {
                super::pay(&mut self.fuel, run.price_of(parameter, &self.tiles[0]))?;
                run.gather(world, parameter, &self.one_row, &mut self.resolved, &mut self.row);
            }
        }
        self.fuel_at_row = self.fuel;
        Ok(&self.row)
    }

    fn finish_row(&mut self, slot: u32, written: &[i64]) -> Result<(), Failure> {
        let Run { linked, system, .. } = *self.run;
        let returned =
            system.parameters.iter().filter(|p| matches!(p, Parameter::Write(_) | Parameter::Add { .. }));
        check_length("next-row", written, returned.map(|parameter| parameter.width(linked)).sum())?;
        let mut written = written;
        let mut offset = 1;
        for &parameter in &system.parameters {
            let (value, width);
            width = parameter.width(linked);
            match parameter {
                Parameter::Add { via, column } => {
                    (value, written) = written.split_at(1);
                    self.run.write_history.column(column);
                    self.add_in_place(&linked.columns[via], &linked.columns[column], slot, value[0])?;
                    continue;
                }
                Parameter::Write(column) => {
                    (value, written) = written.split_at(width);
                    if *value != self.row[offset..offset + width] {
                        self.store_own(column, slot, value)?;
                    }
                }
                _ => {}
            }
            offset += width;
        }
        Ok(())
    }

    fn store_own(&mut self, column: usize, slot: u32, value: &[i64]) -> Result<(), Failure> {
        let bound = &self.run.linked.columns[column];
        self.pay(price::LOOKUP + if bound.indexed { price::INDEXED } else { 0 })?;
        self.check_values(&bound.label, &bound.layout, 1, value)?;
        self.run.write_history.column(column);
        if let (Access::Exclusive(world, undo_log), Some(place)) = (&mut self.access, bound.place) {
            let wakes = bound.wakes && !world[place.table].awake().contains(slot);
            undo_log.set(world, place, slot, value, wakes);
        }
        Ok(())
    }
}

impl Run<'_> {
    /// What it costs to read or write a parameter for one row of a tile.
    #[inline]
    fn price_of(&self, parameter: Parameter, tile: &Tile) -> u64 {
        let cells = parameter.width(self.linked) as u64 * price::CELL;
        match parameter {
            Parameter::Via { .. } | Parameter::Add { .. } => cells + price::LOOKUP,
            Parameter::Id | Parameter::Read(_) | Parameter::Write(_) if tile.page.is_none() => {
                cells + price::ROW
            }
            _ => cells,
        }
    }

    /// Appends a parameter's value for each row of a tile, or its one value for them all.
    #[inline]
    fn gather(
        &self,
        world: &World,
        parameter: Parameter,
        tile: &Tile,
        resolved: &mut ResolvedReferences,
        cells: &mut Vec<i64>,
    ) {
        let slots = &tile.slots[..];
        let read = |column: usize, slots: &[u32], cells: &mut Vec<i64>| {
            let ListedColumn { place, layout, .. } = &self.linked.columns[column];
            match place {
                Some(place) => world[place.table].column(place.column).gather(slots, cells),
                None => cells.resize(cells.len() + slots.len() * layout.width(), 0),
            }
        };
        match (parameter, self.system.subject.table()) {
            (Parameter::Id, Some(table)) if self.sender.is_none() => tile.append_ids(&world[table], cells),
            (Parameter::Id, _) => cells.push(self.sender.unwrap_or(entity::NONE)),
            (Parameter::Read(column) | Parameter::Write(column), _) => read(column, slots, cells),
            (Parameter::Via { via, column, optional }, _) => {
                let bound = &self.linked.columns[column];
                match self.linked.columns[via].place.zip(bound.place) {
                    Some((via, place)) => {
                        let values = world[place.table].column(place.column);
                        fetch(
                            values,
                            world[place.table].extent(),
                            resolved.follow(world, via, place.table, tile),
                            optional,
                            cells,
                        );
                    }
                    None => cells.resize(cells.len() + slots.len() * parameter.width(self.linked), 0),
                }
            }
            (Parameter::Add { .. }, _) => {}
            (Parameter::Single(column), _) => read(column, &[0], cells),
            (Parameter::Constant(value), _) => cells.push(value),
            (Parameter::RuntimeSetting(column), _) => cells.push(world[SETTINGS].column(column).cell(0)),
            (Parameter::SeatSetting(column), _) => {
                cells.push(world[SEATS].column(column).cell(self.sender.map_or(0, entity::slot)));
            }
        }
    }
}
