//! Runs the groups of a batch on several threads, with the same result as running them in order.
//!
//! No group of a batch reads a table that another writes. Three things still connect them:
//!
//! - The log. Each group's lines are appended in the order of the groups.
//! - Faults, whose records all mods share. A group stops at a fault. Afterwards the faults are recorded in the
//!   order of the groups, and each such group's remaining systems run then.
//! - The shared instance, which a mod keeps until another mod runs. Groups run side by side only where no
//!   instance would be carried into them or out of them.

use modstep_world::WorldSlice;

use super::runner::{RunFault, Runner, ThreadState};
use super::{Quarantine, Step, StepContext};
use crate::Trouble;
use crate::ids::{IdSlice, ModId, SystemId};
use crate::metering::Usage;
use crate::program::cadence::Due;
use crate::program::{Group, Subject};
use crate::report::{Cost, LogLine};

/// The least work, in fuel, that is shared among threads. Less is done before another thread has woken.
const SHARED_FUEL_MIN: u64 = 500_000;
/// A batch is cut into this many parts for each thread, so that the threads finish at about the same time.
const PARTS_A_THREAD: usize = 4;

/// What some consecutive groups may change.
struct Part<'r> {
    world: WorldSlice<'r>,
    costs: IdSlice<'r, SystemId, Cost>,
    spent: IdSlice<'r, ModId, Usage>,
}

/// What is left to do for a group that has run.
struct GroupResult<'a> {
    log: Vec<LogLine>,
    fault: Result<Option<RunFault>, Trouble>,
    /// The systems after the one that faulted.
    remaining: &'a [SystemId],
}

impl Step<'_> {
    pub(super) fn run_batch(&mut self, mut groups: &[Group]) -> Result<(), Trouble> {
        while let [first, rest @ ..] = groups
            && self.may_reuse_instance(groups)
        {
            self.run_in_order(&first.systems)?;
            groups = rest;
        }
        let (together, later) = groups.split_at(self.count_side_by_side(groups));
        if !together.is_empty() {
            self.run_side_by_side(together)?;
        }
        later.iter().try_for_each(|group| self.run_in_order(&group.systems))
    }

    /// Whether one of the groups may be of the mod whose instance is being shared.
    fn may_reuse_instance(&self, groups: &[Group]) -> bool {
        let Some((mod_id, _)) = &self.thread.shared else { return false };
        groups.binary_search_by_key(mod_id, |group| group.mod_id).is_ok()
    }

    /// How many of the first groups should run side by side.
    fn count_side_by_side(&self, groups: &[Group]) -> usize {
        if groups.len() < 2 || rayon::current_num_threads() == 1 {
            return 0;
        }
        // A group that is sure to run ends the instances of all before it. Its own must stay on this thread if
        // its mod may use that later.
        let Some(last) = groups.iter().rposition(|group| self.is_sure_to_run(group)) else { return 0 };
        let count = last + usize::from(groups[last].is_last_of_mod);
        if count >= 2 && self.is_worth_sharing(&groups[..count]) { count } else { 0 }
    }

    /// Whether at least one of its systems will run. This may be false even so.
    fn is_sure_to_run(&self, group: &Group) -> bool {
        let has_code = self.program.mods[group.mod_id].spec.code.is_some();
        for &system_id in &group.systems {
            let system = &self.program.systems[system_id];
            match system.cadence.turn(self.world.step) {
                Due::None => continue,
                // Without running, it could fault and get the mod suspended.
                Due::Some(_) => return false,
                Due::All => {}
            }
            let has_rows = match system.subject {
                Subject::Absent => false,
                Subject::Nothing => true,
                Subject::Table(table) => self.world[table].awake().len() > self.quarantine.0[system_id].len(),
            };
            if has_code && has_rows && self.context.is_active(system, self.world) {
                return true;
            }
        }
        false
    }

    /// Estimates the work from earlier runs. The answer affects nothing but speed.
    fn is_worth_sharing(&self, groups: &[Group]) -> bool {
        let mut fuel = 0_u64;
        let mut systems = groups.iter().flat_map(|group| &group.systems);
        systems.any(|&system_id| {
            if !matches!(self.program.systems[system_id].cadence.turn(self.world.step), Due::None) {
                let cost = &self.costs[system_id];
                fuel = fuel.saturating_add(cost.counted_fuel() / cost.runs.max(1));
            }
            fuel >= SHARED_FUEL_MIN
        })
    }

    fn run_side_by_side(&mut self, groups: &[Group]) -> Result<(), Trouble> {
        self.thread.shared = None;
        let part = Part {
            world: self.world.slice_mut().freeze_before(groups[0].first_table),
            costs: self.costs.slice_mut(),
            spent: self.spent.slice_mut(),
        };
        let part_groups = groups.len().div_ceil(PARTS_A_THREAD * rayon::current_num_threads());
        for mut result in part.run(self.context, self.quarantine, groups, part_groups) {
            self.report.log.append(&mut result.log);
            if let Some(fault) = result.fault? {
                self.handle_fault(fault)?;
                self.run_in_order(result.remaining)?;
                self.thread.shared = None;
            }
        }
        Ok(())
    }
}

impl Part<'_> {
    /// Runs the groups, at most `part_groups` of them in one go, and returns their results in order.
    fn run<'g>(
        self,
        context: &StepContext,
        quarantine: &Quarantine,
        groups: &'g [Group],
        part_groups: usize,
    ) -> Vec<GroupResult<'g>> {
        if groups.len() <= part_groups {
            return self.run_in_order(context, quarantine, groups);
        }
        let (first_groups, later_groups) = groups.split_at(groups.len() / 2);
        let Group { mod_id, first_table, .. } = later_groups[0];
        let world = self.world.split_at(first_table);
        let costs = self.costs.split_at(context.program.first_system(mod_id));
        let spent = self.spent.split_at(mod_id);
        let first = Part { world: world.0, costs: costs.0, spent: spent.0 };
        let later = Part { world: world.1, costs: costs.1, spent: spent.1 };
        let (mut results, later_results) = rayon::join(
            || first.run(context, quarantine, first_groups, part_groups),
            || later.run(context, quarantine, later_groups, part_groups),
        );
        results.extend(later_results);
        results
    }

    fn run_in_order<'g>(
        self,
        context: &StepContext,
        quarantine: &Quarantine,
        groups: &'g [Group],
    ) -> Vec<GroupResult<'g>> {
        let Self { world, costs, spent } = self;
        let mut thread = ThreadState::new(context);
        let mut log = Vec::new();
        let mut runner =
            Runner { context, quarantine, world, costs, spent, log: &mut log, thread: &mut thread };
        let mut results = Vec::new();
        for group in groups {
            let mut remaining = &group.systems[..];
            let fault = runner.run_until_fault(&mut remaining);
            if !matches!(fault, Ok(None)) || !runner.log.is_empty() {
                results.push(GroupResult { log: std::mem::take(runner.log), fault, remaining });
            }
        }
        thread.finish(context);
        results
    }
}
