//! Runs systems one after another, and deals with their faults.

use modstep_world::TableKind;

use super::Step;
use super::runner::{RunFault, Runner};
use crate::Trouble;
use crate::ids::{ModId, SystemId};
use crate::metering::Allowance;

const EVENT_RETRIES_MAX: usize = 16;

impl<'a> Step<'a> {
    /// A runner that has the whole world.
    pub(super) fn runner(&mut self) -> Runner<'a, '_> {
        Runner {
            context: self.context,
            quarantine: self.quarantine,
            world: self.world.slice_mut(),
            costs: self.costs.slice_mut(),
            spent: self.spent.slice_mut(),
            log: &mut self.report.log,
            thread: &mut self.thread,
        }
    }

    /// Runs those of the systems that are due.
    pub(super) fn run_in_order(&mut self, mut systems: &[SystemId]) -> Result<(), Trouble> {
        while let Some(fault) = self.runner().run_until_fault(&mut systems)? {
            self.handle_fault(fault)?;
        }
        Ok(())
    }

    /// Records the fault of a scheduled system. If one event caused it, the others get another run, because
    /// they would otherwise be lost with it.
    pub(super) fn handle_fault(&mut self, mut fault: RunFault) -> Result<(), Trouble> {
        let system_id = fault.system_id;
        let table = self.program.systems[system_id].subject.table();
        let is_over_events = table.is_some_and(|table| self.world[table].schema().kind == TableKind::Event);
        let mut failed_events = Vec::new();
        loop {
            let culprit = fault.culprit;
            self.record_fault(fault);
            let may_retry = is_over_events && failed_events.len() < EVENT_RETRIES_MAX;
            let Some(event) = culprit.filter(|_| may_retry) else { return Ok(()) };
            failed_events.push(event);
            let Some(next) = self.runner().run_scheduled(system_id, &failed_events)? else { return Ok(()) };
            fault = next;
        }
    }

    /// Runs a setup system or a migration, with a boundary after it.
    pub fn run_preparation(
        &mut self,
        system_id: SystemId,
        has_entered: impl Fn(ModId) -> bool,
    ) -> Result<(), Trouble> {
        let system = &self.program.systems[system_id];
        if self.context.is_active(system, self.world) {
            let allowance =
                Allowance::for_setup(&self.program.mods[system.mod_id].quotas, &self.spent[system.mod_id]);
            if let Some(fault) = self.runner().run_system(system_id, allowance, None, Vec::new())? {
                self.record_fault(fault);
            }
            self.thread.shared = None;
            self.boundary(has_entered)?;
            self.report_shortages();
        }
        Ok(())
    }
}
