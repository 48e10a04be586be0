//! The boundary between steps, where rows and messages appear and disappear.

use modstep_world::{Table, entity};

use super::{Quarantine, Step};
use crate::builtin::{QUARANTINE, RUNTIME_CREATOR, Standing};
use crate::program::Subscription;

impl Step<'_> {
    /// Messages last for the one step after that in which they were sent.
    pub(super) fn expire_messages(&mut self) {
        let queues = self.world.tables_mut().iter_mut().filter(|table| table.schema().kind.is_queue());
        queues.for_each(Table::despawn_all);
    }

    /// `has_entered` says which mods are in the world so far, and so hear of spawns and despawns.
    pub(super) fn boundary(&mut self, has_entered: impl Fn(usize) -> bool) {
        for subscription in &self.program.subscriptions {
            if has_entered(subscription.owner)
                && Standing::of(self.world, subscription.owner) == Standing::Running
            {
                self.announce(subscription);
            }
        }
        self.wake_targets();
        let records = &mut self.world[QUARANTINE];
        let has_quarantine_changed = records.leaving().len() + records.arriving().len() > 0;
        self.world.tables_mut().iter_mut().for_each(Table::settle);
        if has_quarantine_changed {
            *self.quarantine = Quarantine::read(self.program, self.world);
        }
    }

    fn announce(&mut self, Subscription { event, source, on_despawn, copies, .. }: &Subscription) {
        let table = &mut self.world[*source];
        let slots: Vec<u32> = if *on_despawn { table.leaving().to_vec() } else { table.arriving().collect() };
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
        for (position, facts) in self.program.tables.iter().enumerate() {
            for &(column, table) in &facts.targets {
                let events = &self.world.tables()[position];
                let targets = events.arriving().map(|event| events.column(column).cell(event));
                let slots: Vec<u32> = targets.filter_map(|id| self.world[table].existing(id)).collect();
                slots.into_iter().for_each(|slot| self.world[table].wake(slot));
            }
        }
    }
}
