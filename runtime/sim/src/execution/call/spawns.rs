//! New rows: entities, and the messages that last for a step.

use modstep_core::{Failure, Quota, effect};
use modstep_world::{TableKind, entity};

use super::{Access, Call, fault};
use crate::Role;
use crate::program::Listing;
use crate::program::builtin::SEATS;
use crate::program::price;
use crate::transaction::new_rows;

/// A message counts as one event for each so many cells, or part of that.
const EVENT_CELLS: usize = 16;

impl Call<'_> {
    pub(super) fn spawn_row(&mut self, table: u64, cells: &[i64]) -> Result<i64, Failure> {
        let position = self.listing(table)?;
        let role = self.run.system.role;
        let listing = &self.run.linked.listings[position];
        if role.only_reads() {
            return fault(format_args!("it changed the world, and a {} may not", role.word()));
        }
        if listing.kind.is_message() {
            return fault(format_args!("it spawned `{}`, which is a message and must be sent", listing.name));
        }
        self.pay(cells.len() as u64 * price::CELL)?;
        self.check_new_rows(listing, 1, cells)?;
        let Some(table) = listing.table else { return Ok(entity::NONE) };
        self.pay(self.row_price(table))?;
        if self.run.room.is_some_and(|room| {
            !room.take(self.run, listing, table, self.own_heap_bytes(listing, cells), self.world())
        }) {
            return Ok(entity::NONE);
        }
        self.consume(Quota::Rows, 1)?;
        let heap_bytes = 8 * (cells.len() - listing.layout.width());
        self.consume(Quota::StateBytes, self.run.program.tables[table.0].row_bytes as usize + heap_bytes)?;
        self.run.write_history.listing(position);
        match &mut self.access {
            Access::Shared(..) => {
                self.outcome.output.spawns.push(position);
                self.outcome.output.spawn_cells.extend_from_slice(cells);
                Ok(-(self.outcome.output.spawns.len() as i64))
            }
            Access::Exclusive(world, undo_log) => {
                self.buffers.slots.clear();
                undo_log.spawn(world, listing, self.run.system.mod_id, 1, &mut self.buffers.slots)?;
                let id = world[table].id(self.buffers.slots[0]);
                self.fill_new_rows(listing, cells)?;
                Ok(id)
            }
        }
    }

    #[inline(never)]
    pub(super) fn send(&mut self, table: u64, seats: &[i64], cells: &[i64]) -> Result<(), Failure> {
        let position = self.listing(table)?;
        let listing = &self.run.linked.listings[position];
        match listing.kind {
            TableKind::Command if self.run.system.role != Role::Ai => {
                return fault("it sent a command, and only AI systems may");
            }
            TableKind::Event if seats.iter().fold(entity::NONE, |bits, seat| bits | seat) != entity::NONE => {
                return fault(format_args!(
                    "it sent the event `{}` to a target, which must be zero",
                    listing.name
                ));
            }
            TableKind::Event => {}
            TableKind::Command | TableKind::Notice => self.check_targets(&listing.name, SEATS, seats)?,
            // The kind of an absent mod's table may be unknown.
            _ if listing.table.is_none() => {}
            _ => {
                return fault(format_args!(
                    "it sent `{}`, which is no event, notice or command",
                    listing.name
                ));
            }
        }
        self.check_new_rows(listing, seats.len(), cells)?;
        let Some(table) = listing.table.filter(|_| !seats.is_empty()) else { return Ok(()) };
        let row_bytes = self.run.program.tables[table.0].row_bytes as usize;
        let events_for =
            |cells: usize| (row_bytes + 8 * (cells - listing.layout.width())).div_ceil(8 * EVENT_CELLS);
        let events = match listing.layout.is_heap() {
            true => listing.layout.values(cells).map(|row| events_for(row.len())).sum(),
            false => seats.len() * events_for(listing.layout.width()),
        };
        self.consume(Quota::Events, events)?;
        self.run.write_history.listing(position);
        let Access::Exclusive(world, undo_log) = &mut self.access else {
            self.buffer_effect(effect::SEND, position, seats, cells);
            return Ok(());
        };
        self.buffers.slots.clear();
        undo_log.spawn(world, listing, self.run.system.mod_id, seats.len(), &mut self.buffers.slots)?;
        new_rows::address(world, self.run.program, listing, &self.buffers.slots, seats, undo_log);
        self.fill_new_rows(listing, cells)
    }

    /// Gives the rows that a serial system has just made their values.
    #[inline(always)]
    fn fill_new_rows(&mut self, listing: &Listing, cells: &[i64]) -> Result<(), Failure> {
        if listing.layout.is_heap() {
            return self.fill_with_heap_values(listing, cells);
        }
        if let Access::Exclusive(world, _) = &mut self.access {
            new_rows::fill(world, self.run.linked, listing, &self.buffers.slots, cells);
        }
        Ok(())
    }

    /// Checks that the mod may make these rows, and pays for their columns.
    fn check_new_rows(&mut self, listing: &Listing, rows: usize, cells: &[i64]) -> Result<(), Failure> {
        if self.run.system.role.is_data() {
            return fault(format_args!(
                "it spawned or sent `{}`, but a data system changes only prototypes",
                listing.name
            ));
        }
        if !listing.may_spawn {
            return fault(format_args!(
                "it spawned or sent `{}`, which it has not declared that it may",
                listing.name
            ));
        }
        self.pay((rows * listing.columns.len()) as u64 * price::LOOKUP)?;
        self.check_values(&listing.name, &listing.layout, rows, cells)
    }
}
