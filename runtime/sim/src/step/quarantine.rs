//! The rows that each system skips, because they made it fault.

use std::collections::BTreeMap;

use modstep_core::Value;
use modstep_world::{Tables, World};

use crate::Program;
use crate::ids::{PerSystem, SystemId};
use crate::program::System;
use crate::program::builtin::{ENTITY, QUARANTINE, SYSTEM};

/// The world's table of quarantined entities, by system: each entity, and the slot of its record.
pub(crate) struct Quarantine(pub(super) PerSystem<Vec<(i64, u32)>>);

impl Quarantine {
    pub fn read(program: &Program, world: &World) -> Self {
        let records = &world[QUARANTINE];
        let mut by_system = program.systems.map(|_| Vec::new());
        let mut ids = BTreeMap::new();
        if !records.alive().is_empty() {
            ids.extend(program.systems.entries().map(|(id, system)| (system.name.as_str(), id)));
        }
        for slot in records.alive().iter() {
            let name = world.decode(&records.schema().columns[SYSTEM].ty, records.column(SYSTEM).get(slot));
            if let Value::Text(name) = name
                && let Some(&system_id) = ids.get(name.as_str())
            {
                by_system[system_id].push((records.column(ENTITY).cell(slot), slot));
            }
        }
        Self(by_system)
    }

    /// The slots that a system skips, in order.
    pub fn slots(&self, system_id: SystemId, system: &System, world: &impl Tables) -> Vec<u32> {
        let living = |(id, _): &(i64, u32)| world[system.subject.table()?].living(*id);
        let mut slots: Vec<u32> = self.0[system_id].iter().filter_map(living).collect();
        slots.sort_unstable();
        slots
    }
}
