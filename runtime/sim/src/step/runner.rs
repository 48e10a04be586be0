//! One run of a system, which is applied completely or not at all.
//!
//! A runner changes only what belongs to the system's mod, and the tables that the mod writes. It returns a
//! fault instead of recording it, because the records are shared by all mods.

use std::ops::Range;
use std::time::{Duration, Instant};

use modstep_core::{Code, FaultKind, Instance, Quota};
use modstep_world::{Bitset, PAGE_ROWS, WorldSlice};

use super::cuts::Cut;
use super::{Quarantine, StepContext};
use crate::execution::account::Admission;
use crate::execution::call::{Access, Run, Scratch};
use crate::execution::selection::Selection;
use crate::execution::totals::{FailedRun, RunTotals};
use crate::ids::{IdSlice, ModId, SystemId};
use crate::metering::{Allowance, Usage, check_state};
use crate::monitor::Party;
use crate::program::builtin::ATTENDED;
use crate::program::cadence::{Due, Slice};
use crate::program::{Subject, price};
use crate::report::trouble::FaultCause;
use crate::report::{Cost, LogLine};
use crate::transaction::commit::Commit;
use crate::transaction::sums::Sums;
use crate::{Role, Trouble};

pub(super) struct Runner<'a, 'r> {
    pub context: &'a StepContext,
    pub quarantine: &'r Quarantine,
    pub world: WorldSlice<'r>,
    pub costs: IdSlice<'r, SystemId, Cost>,
    pub spent: IdSlice<'r, ModId, Usage>,
    pub log: &'r mut Vec<LogLine>,
    pub thread: &'r mut ThreadState<'a>,
}

/// What a thread keeps from one run to the next.
pub(super) struct ThreadState<'a> {
    /// A mod, and the instance that its consecutive runs of one unit share.
    pub shared: Option<(ModId, Box<dyn Instance + 'a>)>,
    pub scratch: Scratch,
}

/// A run that faulted, and was dropped.
pub(super) struct RunFault {
    pub system_id: SystemId,
    /// The slot of the row that caused it, if one did.
    pub culprit: Option<u32>,
    pub cause: FaultCause,
}

/// Which rows a run is for, in a form that does not borrow the world.
struct RowFilter {
    slice: Option<Slice>,
    excluded: Vec<u32>,
    /// The rows, if they are not one of the table's own sets.
    listed: Option<Bitset>,
}

impl RunFault {
    pub fn cut(system_id: SystemId) -> Self {
        Self { system_id, culprit: None, cause: Cut::cause() }
    }
}

impl RowFilter {
    #[inline]
    fn selection<'a>(&'a self, run: &Run<'_>, world: &'a WorldSlice<'_>) -> Selection<'a> {
        let set = match (&self.listed, run.system.subject.table()) {
            (Some(listed), _) => listed,
            (None, Some(table)) if run.system.sleepers => world[table].alive(),
            (None, Some(table)) => world[table].awake(),
            (None, None) => unreachable!("a system without a table has its one row listed"),
        };
        Selection { set, slice: self.slice, excluded: &self.excluded }
    }
}

impl<'a> ThreadState<'a> {
    pub fn new(context: &StepContext) -> Self {
        Self { shared: None, scratch: context.spares.scratch.take() }
    }

    /// Ends the shared instance, and keeps the memory for later steps.
    pub fn finish(self, context: &StepContext) {
        context.spares.scratch.put(self.scratch);
    }

    /// The instance for a run's next unit. Consecutive runs of one unit share an instance, because starting one
    /// would cost more than their work.
    fn instance(
        &mut self,
        run: &Run<'_>,
        code: &'a dyn Code,
        units: usize,
        totals: &mut RunTotals,
    ) -> Box<dyn Instance + 'a> {
        let shared = self.shared.take().filter(|(mod_id, _)| *mod_id == run.system.mod_id && units == 1);
        if let Some((_, instance)) = shared {
            return instance;
        }
        totals.instances += 1;
        code.instance()
    }
}

impl<'a> Runner<'a, '_> {
    /// Takes systems from the front of the list and runs those that are due, until one faults.
    pub fn run_until_fault(&mut self, systems: &mut &[SystemId]) -> Result<Option<RunFault>, Trouble> {
        while let Some(&system_id) = systems.split_off_first() {
            if let Some(fault) = self.run_scheduled(system_id, &[])? {
                return Ok(Some(fault));
            }
        }
        Ok(None)
    }

    /// Runs a system if it is due. It skips its quarantined rows, and also the slots in `skipped`.
    pub fn run_scheduled(
        &mut self,
        system_id: SystemId,
        skipped: &[u32],
    ) -> Result<Option<RunFault>, Trouble> {
        let program = &self.context.program;
        let system = &program.systems[system_id];
        let slice = match system.cadence.turn(self.world.step) {
            Due::None => return Ok(None),
            Due::All => None,
            Due::Some(slice) => Some(slice),
        };
        if !self.context.is_active(system, &self.world) {
            return Ok(None);
        }
        let mut excluded = self.quarantine.slots(system_id, system, &self.world);
        if !skipped.is_empty() {
            excluded.extend(skipped);
            excluded.sort_unstable();
        }
        let allowance = Allowance::for_step(&program.mods[system.mod_id].quotas, &self.spent[system.mod_id]);
        self.run_system(system_id, allowance, slice, excluded)
    }

    #[inline(always)]
    pub fn run_system(
        &mut self,
        system_id: SystemId,
        allowance: Allowance,
        slice: Option<Slice>,
        excluded: Vec<u32>,
    ) -> Result<Option<RunFault>, Trouble> {
        let context = self.context;
        let system = &context.program.systems[system_id];
        let listed = match system.subject {
            Subject::Absent => return Ok(None),
            Subject::Nothing => Some(Bitset::from_iter([0])),
            Subject::Table(table) if self.world[table].awake().is_empty() && !system.sleepers => {
                return Ok(None);
            }
            Subject::Table(seats) if system.role == Role::Ai => {
                let seats = &self.world[seats];
                Some(seats.alive().iter().filter(|slot| seats.column(ATTENDED).cell(*slot) == 0).collect())
            }
            Subject::Table(_) => None,
        };
        if let Some(table) = system.subject.table()
            && slice.is_some()
            && allowance.is_metered()
        {
            if allowance.left(Quota::StepFuel) == 0 {
                let cause = FaultCause::of(allowance.exceeded(Quota::StepFuel))?;
                return Ok(Some(RunFault { system_id, culprit: None, cause }));
            }
            // Finding a slice looks at every page, however few rows the slice has.
            let pages = self.world[table].extent() / PAGE_ROWS;
            self.spent[system.mod_id].add(Quota::StepFuel, pages as u64 * price::CALL);
        }
        let Some((run, code)) = &mut context.run(system_id, allowance, &self.world) else { return Ok(None) };
        let started = Instant::now();
        let filter = RowFilter { slice, excluded, listed };
        run.units(&filter.selection(run, &self.world), &mut self.thread.scratch.units);
        if self.thread.scratch.units.is_empty() {
            return Ok(None);
        }
        context.monitor.check_abandoned()?;
        let account = context.monitor.account(Party::Systems(system.mod_id));
        let admission = account.begin(system_id, started);
        if admission != Admission::Run {
            self.thread.shared = None;
            return Ok((admission == Admission::Cut).then(|| RunFault::cut(system_id)));
        }
        run.account = Some(account);
        let mut totals = RunTotals::default();
        let units = std::mem::take(&mut self.thread.scratch.units);
        let result = self.run_units(run, *code, &filter, &units, &mut totals);
        self.thread.scratch.units = units;
        let fault = match result {
            Ok(()) => None,
            Err(failed) => Some(self.explain(system_id, run, *code, failed, &totals)?),
        };
        let ended = Instant::now();
        account.stop_clock(ended);
        if fault.as_ref().is_some_and(|fault| fault.cause.kind == FaultKind::Cut) {
            self.costs[system_id].note_time(started, ended);
            return Ok(fault);
        }
        totals.note_cost(started, ended, &mut self.costs[system_id]);
        totals.note_log(run, self.world.step, self.log);
        self.spent[system.mod_id].add_all(&totals.usage);
        Ok(fault)
    }

    fn run_units(
        &mut self,
        run: &Run<'_>,
        code: &'a dyn Code,
        filter: &RowFilter,
        units: &[Range<u32>],
        totals: &mut RunTotals,
    ) -> Result<(), FailedRun> {
        check_state(run.program, run.system.mod_id, &self.world)?;
        match units {
            _ if run.system.serial => self.run_serial(run, code, filter, units, totals),
            [unit] => self.run_one_unit(run, code, filter, unit, totals),
            _ => self.run_parallel(run, code, filter, units, totals),
        }
    }

    fn commit<'c>(&self, run: &Run<'c>, is_parallel: bool) -> Commit<'c> {
        Commit {
            program: run.program,
            mod_id: run.system.mod_id,
            spare_pages: &run.spares.pages,
            may_sleep: self.context.may_sleep,
            visits_sleepers: run.system.sleepers,
            is_parallel,
        }
    }

    /// Runs a parallel system that has only one unit, on this thread.
    fn run_one_unit(
        &mut self,
        run: &Run<'_>,
        code: &'a dyn Code,
        filter: &RowFilter,
        unit: &Range<u32>,
        totals: &mut RunTotals,
    ) -> Result<(), FailedRun> {
        let commit = self.commit(run, false);
        let mut instance = self.thread.instance(run, code, 1, totals);
        let Scratch { tiles, buffers, outcome, .. } = &mut self.thread.scratch;
        let mut sums = Sums::default();
        run.tiles(&filter.selection(run, &self.world), unit, tiles);
        run.call(&mut *instance, Access::Shared(&self.world, &mut sums), tiles.tiles(), buffers, outcome);
        self.thread.shared = Some((run.system.mod_id, instance));
        totals.count(run, outcome)?;
        Ok(commit.apply(self.world.reborrow(), &mut [&mut outcome.output], sums)?)
    }

    fn run_parallel(
        &mut self,
        run: &Run<'_>,
        code: &dyn Code,
        filter: &RowFilter,
        units: &[Range<u32>],
        totals: &mut RunTotals,
    ) -> Result<(), FailedRun> {
        self.thread.shared = None;
        totals.instances += units.len() as u64;
        let started = Instant::now();
        let (mut outcomes, sums) =
            run.run_units(code, &self.world, &filter.selection(run, &self.world), units);
        totals.shared_time = started.elapsed();
        for outcome in &mut outcomes {
            outcome.shared_time = Duration::ZERO;
            totals.count(run, outcome)?;
        }
        let mut outputs: Vec<_> = outcomes.iter_mut().map(|outcome| &mut outcome.output).collect();
        self.commit(run, run.threads > 1).apply(self.world.reborrow(), &mut outputs, sums)?;
        run.recycle(outcomes);
        Ok(())
    }

    fn run_serial(
        &mut self,
        run: &Run<'_>,
        code: &'a dyn Code,
        filter: &RowFilter,
        units: &[Range<u32>],
        totals: &mut RunTotals,
    ) -> Result<(), FailedRun> {
        let mod_id = run.system.mod_id;
        let result = units.iter().try_for_each(|unit| {
            let mut instance = self.thread.instance(run, code, units.len(), totals);
            let mut rest = *run;
            rest.allowance.spend(&totals.usage);
            let Scratch { tiles, buffers, outcome, undo_log, .. } = &mut self.thread.scratch;
            run.tiles(&filter.selection(run, &self.world), unit, tiles);
            let access = Access::Exclusive(self.world.reborrow(), undo_log);
            rest.call(&mut *instance, access, tiles.tiles(), buffers, outcome);
            self.thread.shared = (units.len() == 1).then_some((mod_id, instance));
            totals.count(run, outcome)
        });
        let result = result.and_then(|()| Ok(check_state(run.program, mod_id, &self.world)?));
        let undo_log = &mut self.thread.scratch.undo_log;
        match result {
            Ok(()) => undo_log.commit(&mut self.world, self.context.may_sleep),
            Err(_) => undo_log.roll_back(&mut self.world),
        }
        result
    }
}
