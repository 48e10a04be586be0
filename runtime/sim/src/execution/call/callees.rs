//! The instances in which a work unit runs other mods' code.

use std::cell::RefCell;

use modstep_core::{Failure, Host, Instance};

use crate::Program;
use crate::ids::ModId;
use crate::program::{CALLEE_INSTANCES_MAX, System};

/// Where a call stands among those that nest.
#[derive(Clone, Copy)]
pub(super) struct Nesting<'a> {
    pub instances: &'a dyn Instances,
    /// Zero for a work unit's own system.
    pub depth: usize,
    /// For a function: what its caller gave it.
    pub arguments: &'a [i64],
}

impl<'a> Nesting<'a> {
    #[inline(always)]
    pub fn top(instances: &'a dyn Instances) -> Self {
        Self { instances, depth: 0, arguments: &[] }
    }
}

/// This hides the lifetime of the instances, which is longer than that of a nested call.
pub(super) trait Instances {
    fn run(&self, system: &System, host: &mut dyn Host) -> Result<(), Failure>;
}

/// The instances that one work unit has called, with the one that it used last at the end.
///
/// Each unit starts with none, so whether a call finds a fresh instance follows from that unit's own calls. An instance
/// is not here while it runs, so a mod that is reached again through a command gets a second one.
pub(super) struct InstanceCache<'p> {
    program: &'p Program,
    idle: RefCell<Vec<(ModId, Box<dyn Instance + 'p>)>>,
}

impl<'p> InstanceCache<'p> {
    #[inline(always)]
    pub fn new(program: &'p Program) -> Self {
        Self { program, idle: RefCell::new(Vec::new()) }
    }

    #[inline]
    fn take(&self, mod_id: ModId) -> Option<Box<dyn Instance + 'p>> {
        let mut idle = self.idle.borrow_mut();
        if let Some((_, instance)) = idle.pop_if(|(last, _)| *last == mod_id) {
            return Some(instance);
        }
        match idle.iter().rposition(|(other, _)| *other == mod_id) {
            Some(position) => Some(idle.remove(position).1),
            None => Some(self.program.mods[mod_id].spec.code.as_deref()?.instance()),
        }
    }
}

impl Instances for InstanceCache<'_> {
    fn run(&self, system: &System, host: &mut dyn Host) -> Result<(), Failure> {
        let Some(mut instance) = self.take(system.mod_id) else { return Ok(()) };
        instance.run(system.export, host)?;
        let mut idle = self.idle.borrow_mut();
        if idle.len() == CALLEE_INSTANCES_MAX {
            idle.remove(0);
        }
        idle.push((system.mod_id, instance));
        Ok(())
    }
}
