//! The boundary between steps, where rows and messages appear and disappear.

use modstep_core::{Failure, Quota};
use modstep_world::{Table, entity};

use super::blame::Lack;
use super::shortages::ShortageNote;
use super::{Quarantine, Step, cascades};
use crate::ids::ModId;
use crate::metering::check_growth;
use crate::program::Subscription;
use crate::program::builtin::{QUARANTINE, RUNTIME_CREATOR, SEATS, Standing};
use crate::report::trouble::FaultCause;
use crate::{Fault, Trouble};

impl Step<'_> {
    /// Creates default seats if no mod has created any.
    pub fn provide_seats(&mut self) -> Result<(), Trouble> {
        const DEFAULT_SEATS: usize = 8;
        if self.world[SEATS].alive().is_empty() {
            for _ in 0..DEFAULT_SEATS {
                self.world[SEATS].spawn(RUNTIME_CREATOR);
            }
            self.boundary(|_| true)?;
            self.report_shortages();
        }
        Ok(())
    }

    /// Despawns the messages of the previous step. A message lasts only for the step after the one in which
    /// it was sent.
    pub(super) fn expire_messages(&mut self) {
        let queues = self.world.tables_mut().iter_mut().filter(|table| table.schema().kind.is_message());
        queues.for_each(Table::despawn_all);
    }

    /// Applies the step's spawns and despawns. `has_entered` says which mods are in the world so far; only
    /// those get events about them.
    pub(super) fn boundary(&mut self, has_entered: impl Fn(ModId) -> bool) -> Result<(), Trouble> {
        self.grow_grids();
        cascades::despawn_dependants(&self.program.cascades, self.world);
        self.update_stats();
        for subscription in &self.program.subscriptions {
            if has_entered(subscription.mod_id)
                && Standing::of(self.world, subscription.mod_id) == Standing::Running
            {
                self.send_lifecycle_events(subscription);
                self.context.check_memory(subscription.mod_id, self.world)?;
            }
        }
        self.wake_targets();
        let records = &mut self.world[QUARANTINE];
        let has_quarantine_changed = records.leaving().len() + records.arriving().len() > 0;
        self.world.tables_mut().iter_mut().for_each(Table::settle);
        // A mod may have been suspended for those events, which withdraws its modifiers.
        if self.are_stats_stale {
            self.refresh_stats();
        }
        if has_quarantine_changed {
            *self.quarantine = Quarantine::read(self.program, self.world);
        }
        Ok(())
    }

    fn send_lifecycle_events(
        &mut self,
        Subscription { mod_id, event, source, on_despawn, copies }: &Subscription,
    ) {
        let table = &mut self.world[*source];
        let slots: Vec<u32> = if *on_despawn { table.leaving().to_vec() } else { table.arriving().collect() };
        let linked_table = &self.program.tables[event.0];
        let copied = copies.iter().flatten().map(|column| self.world[*source].column(*column));
        let held = copied
            .filter(|column| column.is_heap())
            .flat_map(|column| slots.iter().map(|slot| column.get(*slot).len()));
        let bytes = slots.len() as u64 * linked_table.row_bytes + 8 * held.sum::<usize>() as u64;
        if !slots.is_empty()
            && let Err(Failure::Fault(kind, text)) = check_growth(self.program, *mod_id, self.world, bytes)
        {
            let name = &linked_table.schema.name;
            let is_shared = self.program.is_load_shared(*mod_id, self.world.step);
            if is_shared {
                let lack = Lack { quota: Some(Quota::StateBytes), table: Some(*source) };
                self.context.shortages.add(ShortageNote::new(*mod_id, name, lack));
            } else {
                self.strike(*mod_id, false);
            }
            let fault = Fault::new(self.program, self.world, *mod_id, name, &FaultCause { kind, text });
            return self
                .report
                .faults
                .push(Fault { caused_by: fault.caused_by.filter(|_| !is_shared), ..fault });
        }
        let mut value = Vec::new();
        for slot in slots.into_iter().take(self.world[*event].room()) {
            let row = entity::slot(self.world[*event].spawn(RUNTIME_CREATOR));
            for (column, copied) in copies.iter().enumerate() {
                value.clear();
                match copied {
                    Some(copied) => self.world[*source].column(*copied).append(slot, &mut value),
                    None => value.push(self.world[*source].id(slot)),
                }
                self.world[*event].set(column, row, &value);
            }
        }
    }

    fn wake_targets(&mut self) {
        for (position, linked_table) in self.program.tables.iter().enumerate() {
            for &(column, table) in &linked_table.targets {
                if !self.world[table].schema().sleeps {
                    continue;
                }
                let events = &self.world.tables()[position];
                let targets = events.arriving().map(|event| events.column(column).cell(event));
                let slots: Vec<u32> = targets.filter_map(|id| self.world[table].existing(id)).collect();
                for slot in slots {
                    self.world[table].wake(slot);
                }
            }
        }
    }
}
