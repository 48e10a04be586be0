//! New rows: entities, and the messages that last for a step.

use modstep_core::{Failure, Quota, effect};
use modstep_world::{TableKind, entity};

use super::{Access, Call, fault};
use crate::builtin::SEATS;
use crate::program::View;
use crate::{Role, journal, price};

/// A message counts as one event for each so many cells, or part of that.
const EVENT_CELLS: usize = 16;

impl Call<'_> {
    pub(super) fn take_spawn(&mut self, table: u64, cells: &[i64]) -> Result<i64, Failure> {
        let (position, role) = (self.view(table)?, self.run.system.role);
        let view = &self.run.linked.views[position];
        if role.only_reads() {
            return fault(format!("it changed the world, and a {} may not", role.word()));
        }
        if view.kind.is_queue() {
            return fault(format!("it spawned `{}`, which is a message and must be sent", view.name));
        }
        self.pay(cells.len() as u64 * price::CELL)?;
        self.admit(view, 1, cells)?;
        let Some(table) = view.table else { return Ok(entity::NONE) };
        self.pay(self.row_price(table))?;
        self.consume(Quota::Rows, 1)?;
        self.consume(Quota::StateBytes, self.run.program.tables[table.0].row_bytes as usize)?;
        self.run.touched.view(position);
        match &mut self.access {
            Access::Shared(..) => {
                self.outcome.output.spawns.push(position);
                self.outcome.output.spawn_cells.extend_from_slice(cells);
                Ok(-(self.outcome.output.spawns.len() as i64))
            }
            Access::Exclusive(world, journal) => {
                self.new_slots.clear();
                journal.spawn(world, view, self.run.system.owner, 1, &mut self.new_slots)?;
                journal::fill(world, self.run.linked, view, &self.new_slots, cells);
                Ok(world[table].id(self.new_slots[0]))
            }
        }
    }

    pub(super) fn send(&mut self, table: u64, seats: &[i64], cells: &[i64]) -> Result<(), Failure> {
        let position = self.view(table)?;
        let view = &self.run.linked.views[position];
        match view.kind {
            TableKind::Command if self.run.system.role != Role::Ai => {
                return fault("it sent a command, and only AI systems may");
            }
            TableKind::Event if seats.iter().any(|seat| *seat != entity::NONE) => {
                return fault(format!("it sent the event `{}` to a target, which must be zero", view.name));
            }
            TableKind::Event => {}
            TableKind::Command | TableKind::Notice => self.check_targets(&view.name, SEATS, seats)?,
            // The kind of an absent mod's table may be unknown.
            _ if view.table.is_none() => {}
            _ => return fault(format!("it sent `{}`, which is no event, notice or command", view.name)),
        }
        self.admit(view, seats.len(), cells)?;
        let Some(table) = view.table.filter(|_| !seats.is_empty()) else { return Ok(()) };
        let facts = &self.run.program.tables[table.0];
        self.consume(Quota::Events, seats.len() * (facts.row_bytes as usize).div_ceil(8 * EVENT_CELLS))?;
        self.run.touched.view(position);
        let Access::Exclusive(world, journal) = &mut self.access else {
            self.buffer_effect(effect::SEND, position, seats, cells);
            return Ok(());
        };
        self.new_slots.clear();
        journal.spawn(world, view, self.run.system.owner, seats.len(), &mut self.new_slots)?;
        journal::address(world, self.run.program, view, &self.new_slots, seats);
        journal::fill(world, self.run.linked, view, &self.new_slots, cells);
        Ok(())
    }

    /// Checks that the mod may make these rows, and pays for their columns.
    fn admit(&mut self, view: &View, rows: usize, cells: &[i64]) -> Result<(), Failure> {
        if !view.may_spawn {
            return fault(format!(
                "it spawned or sent `{}`, which it has not declared that it may",
                view.name
            ));
        }
        self.pay((rows * view.columns.len()) as u64 * price::LOOKUP)?;
        self.check_values(&view.name, &view.layout, rows, cells)
    }
}
