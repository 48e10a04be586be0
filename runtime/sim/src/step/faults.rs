//! Strikes and quarantines. The world records that a fault happened, but never its reason, which may differ
//! between computers.

use modstep_core::{FaultAction, Value};
use modstep_world::{TableKind, entity};

use super::Step;
use super::runner::RunFault;
use crate::ids::{ModId, SystemId};
use crate::program::builtin::{
    ENTITY, FAULTS, LAST_FAULT, MODS, QUARANTINE, RUNTIME_CREATOR, STANDING, STRIKES, SYSTEM, Standing,
};
use crate::report::Fault;

impl Step<'_> {
    pub(super) fn record_fault(&mut self, fault: RunFault) {
        let RunFault { system_id, culprit, cause } = fault;
        let system = &self.program.systems[system_id];
        // A failed setup stops the mod at once, because it has no data to work on.
        self.strike(system.mod_id, system.role.prepares());
        let culprit = system.subject.table().zip(culprit).map(|(table, slot)| {
            let schema = &self.program.tables[table.0].schema;
            let id = self.world[table].id(slot);
            if matches!(schema.kind, TableKind::Entity | TableKind::Prototype) {
                self.quarantine(system_id, id);
            }
            (schema.name.clone(), entity::label(id))
        });
        let fault = Fault::new(self.program, self.world, system.mod_id, &system.name, &cause);
        let (table, entity) = culprit.unzip();
        self.report.faults.push(Fault { table, entity, ..fault });
    }

    /// Records a fault of a mod. A step counts as one strike however many of its systems fault, because one
    /// cause, such as exhausted fuel, often makes them all fault.
    pub(super) fn strike(&mut self, mod_id: ModId, is_fatal: bool) {
        let policy = self.program.fault_policy;
        let now = self.world.step as i64;
        let slot = mod_id.slot();
        let records = &mut self.world[MODS];
        let [faults, strikes, last_fault] =
            [FAULTS, STRIKES, LAST_FAULT].map(|column| records.column(column).cell(slot));
        let strikes = match now.saturating_sub(last_fault) {
            0 if strikes > 0 => strikes,
            since if since <= policy.window_steps.into() => strikes.saturating_add(1),
            _ => 1,
        };
        records.set(FAULTS, slot, &[faults.saturating_add(1)]);
        records.set(STRIKES, slot, &[strikes]);
        records.set(LAST_FAULT, slot, &[now]);
        if is_fatal || strikes >= policy.strikes.into() {
            let standing = match policy.action {
                FaultAction::Suspend => Standing::Suspended,
                FaultAction::Pause => Standing::Pausing,
            };
            records.set(STANDING, slot, &[standing as i64]);
        }
    }

    fn quarantine(&mut self, system_id: SystemId, id: i64) {
        let system = &self.program.systems[system_id];
        // Records of entities that have since died are dropped here, so that they do not pile up.
        for &(id, record) in &self.quarantine.0[system_id] {
            if system.subject.table().is_none_or(|table| self.world[table].living(id).is_none()) {
                self.world[QUARANTINE].despawn(record);
            }
        }
        let ty = &self.program.tables[QUARANTINE.0].schema.columns[SYSTEM].ty;
        let mut name = Vec::new();
        if self.world.encode(ty, &Value::Text(system.name.clone()), &mut name).is_ok() {
            let records = &mut self.world[QUARANTINE];
            let record = entity::slot(records.spawn(RUNTIME_CREATOR));
            records.set(SYSTEM, record, &name);
            records.set(ENTITY, record, &[id]);
        }
    }

    /// Suspends or resumes a mod for the host. Resuming clears its strikes and its quarantined rows.
    pub(super) fn set_standing(&mut self, mod_id: ModId, standing: Standing) {
        self.world[MODS].set(STANDING, mod_id.slot(), &[standing as i64]);
        if standing == Standing::Running {
            self.world[MODS].set(STRIKES, mod_id.slot(), &[0]);
            for (system, records) in self.program.systems.iter().zip(self.quarantine.0.iter_mut()) {
                if system.mod_id == mod_id {
                    for (_, record) in records.drain(..) {
                        self.world[QUARANTINE].despawn(record);
                    }
                }
            }
        }
    }
}
