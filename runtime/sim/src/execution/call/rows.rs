//! A serial system's own rows, which it takes one at a time and changes in place.

use modstep_core::{Failure, effect};
use modstep_world::{WorldSlice, entity};

use super::{Access, Call, Run, check_length, fault};
use crate::program::builtin::{SEATS, SETTINGS};
use crate::program::{ListedColumn, Parameter, price};
use crate::transaction::change::combine;

/// How many rows ahead of the system its values are prefetched.
const LOOKAHEAD: usize = 2;

impl Call<'_> {
    /// The slot that a serial system is working on.
    #[inline(always)]
    pub(super) fn current_row(&self) -> Option<u32> {
        self.row_at(self.taken.wrapping_sub(1))
    }

    #[inline(always)]
    fn row_at(&self, position: usize) -> Option<u32> {
        self.tiles.first()?.slots.get(position).copied()
    }

    #[inline(always)]
    pub(super) fn take_row(&mut self, written: &[i64]) -> Result<&[i64], Failure> {
        let run = self.run;
        if !run.system.serial {
            return fault("it asked for a row, but a parallel system takes tiles");
        }
        if run.system.role.is_function() {
            return self.exchange_with_caller(written);
        }
        match self.current_row() {
            Some(slot) if run.system.heap_parameters.is_empty() => self.finish_row(slot, written)?,
            Some(slot) => self.finish_heap_row(slot, written)?,
            None => check_length("next-row", written, 0)?,
        }
        self.taken = self.taken.saturating_add(1);
        self.buffers.row.clear();
        if let Some(slot) = self.current_row() {
            self.pay(run.system.row_price)?;
            let world = self.access.world();
            // The processor prefetches rows that are close together by itself.
            if let Some(later) = self.row_at(self.taken - 1 + LOOKAHEAD).filter(|later| later - slot > 8) {
                run.prefetch_row(world, later);
            }
            run.append_row(world, slot, &mut self.buffers.row);
            if !run.system.heap_parameters.is_empty() {
                self.pay(self.buffers.row.len() as u64 * price::CELL)?;
            }
        }
        self.fuel_at_row = self.fuel;
        Ok(&self.buffers.row)
    }

    /// Stores what the system returned for a row.
    #[inline(always)]
    fn finish_row(&mut self, slot: u32, mut written: &[i64]) -> Result<(), Failure> {
        let Run { linked, system, .. } = self.run;
        check_length("next-row", written, system.returned_cells)?;
        // The row that was handed out begins with its entity.
        let mut offset = 1;
        for &parameter in &system.parameters {
            let value;
            match parameter {
                Parameter::Add { via, column } => {
                    (value, written) = written.split_at(1);
                    self.run.write_history.column(column);
                    self.add_in_place(&linked.columns[via], &linked.columns[column], slot, value[0])?;
                }
                Parameter::Write(column) => {
                    (value, written) = written.split_at(linked.columns[column].layout.width());
                    if value.iter().zip(&self.buffers.row[offset..]).any(|(new, old)| new != old) {
                        self.store_own(column, slot, value)?;
                    }
                    offset += value.len();
                }
                _ => offset += parameter.width(linked),
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn store_own(&mut self, column: usize, slot: u32, value: &[i64]) -> Result<(), Failure> {
        let bound = &self.run.linked.columns[column];
        self.pay(price::LOOKUP + if bound.indexed { price::INDEXED } else { 0 })?;
        self.check_values(&bound.label, &bound.layout, 1, value)?;
        self.run.write_history.column(column);
        let wakes =
            bound.wakes && bound.place.is_some_and(|place| !self.world()[place.table].awake().contains(slot));
        self.store(bound, slot, value, wakes)
    }

    pub(super) fn add_in_place(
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
            let table = &mut world[place.table];
            let sum = combine(effect::ADD, table.column(place.column).cell(target), amount);
            undo_log.set(table, place, target, &[sum], bound.wakes);
        }
        Ok(())
    }
}

impl Run<'_> {
    fn prefetch_row(&self, world: &WorldSlice<'_>, slot: u32) {
        for &parameter in &self.system.parameters {
            if let Parameter::Read(column) | Parameter::Write(column) = parameter
                && let Some(place) = self.linked.columns[column].place
            {
                world[place.table].column(place.column).prefetch_row(slot);
            }
        }
    }

    /// Appends a row's entity, and then the value of each parameter.
    #[inline(always)]
    pub(super) fn append_row(&self, world: &WorldSlice<'_>, slot: u32, cells: &mut Vec<i64>) {
        let own_id = || self.system.subject.table().map_or(entity::NONE, |table| world[table].id(slot));
        let id = self.sender.unwrap_or_else(own_id);
        cells.push(id);
        for &parameter in &self.system.parameters {
            match parameter {
                Parameter::Read(column) | Parameter::Write(column) => {
                    self.append_value(world, column, Some(slot), cells)
                }
                Parameter::Via { via, column, optional } => {
                    let places = self.linked.columns[via].place.zip(self.linked.columns[column].place);
                    let target = places.and_then(|(via, place)| {
                        world[place.table].living(world[via.table].column(via.column).cell(slot))
                    });
                    if optional {
                        cells.push(i64::from(target.is_some()));
                    }
                    self.append_value(world, column, target, cells);
                }
                Parameter::Id => cells.push(id),
                _ => self.append_shared_value(world, parameter, cells),
            }
        }
    }

    /// Appends one row's value in a column, or zeros if there is no such row or column.
    #[inline(always)]
    fn append_value(&self, world: &WorldSlice<'_>, column: usize, slot: Option<u32>, cells: &mut Vec<i64>) {
        let bound = &self.linked.columns[column];
        match bound.place.zip(slot) {
            Some((place, slot)) => world[place.table].column(place.column).append(slot, cells),
            None => cells.resize(cells.len() + bound.layout.width(), 0),
        }
    }

    /// Appends the value of a parameter that is the same for all rows. Any other parameter appends nothing.
    pub(super) fn append_shared_value(
        &self,
        world: &WorldSlice<'_>,
        parameter: Parameter,
        cells: &mut Vec<i64>,
    ) {
        match parameter {
            Parameter::Single(column) => self.append_value(world, column, Some(0), cells),
            Parameter::Constant(value) => cells.push(value),
            Parameter::TextSetting(position) => {
                let setting = &self.program.settings[position];
                match setting.place {
                    None => cells.extend(setting.spec.cells()),
                    Some(place) if place.table == SEATS => {
                        self.append_shared_value(world, Parameter::SeatSetting(place.column), cells)
                    }
                    Some(place) => world[SETTINGS].column(place.column).append(0, cells),
                }
            }
            Parameter::RuntimeSetting(column) => cells.push(world[SETTINGS].column(column).cell(0)),
            Parameter::SeatSetting(column) => {
                let values = world[SEATS].column(column);
                let seat = self
                    .sender
                    .or(self.viewer.map(|viewer| viewer.seat))
                    .filter(|seat| *seat != entity::NONE);
                cells.extend_from_slice(
                    seat.map_or(values.default_value(), |seat| values.get(entity::slot(seat))),
                );
            }
            _ => {}
        }
    }
}
