//! One run of a system, applied whole or not at all.

use std::ops::Range;
use std::time::{Duration, Instant};

use modstep_core::{Code, Failure, Instance, Quota};
use modstep_world::{Bitset, PAGE_ROWS, TableKind, World};

use super::Step;
use crate::execution::call::{Access, Run};
use crate::execution::selection::Selection;
use crate::execution::tile::Tile;
use crate::execution::totals::{FailedRun, RunTotals};
use crate::ids::{ModId, SystemId};
use crate::metering::price;
use crate::metering::usage::{Allowance, check_state};
use crate::program::Subject;
use crate::program::builtin::ATTENDED;
use crate::program::cadence::{Due, Slice};
use crate::report::trouble::FaultCause;
use crate::transaction::commit::Commit;
use crate::transaction::sums::Sums;
use crate::transaction::undo_log::UndoLog;
use crate::{Role, Trouble};

const EVENT_RETRIES_MAX: usize = 16;

/// Which rows a run is for, in a form that does not borrow the world.
struct RowFilter {
    slice: Option<Slice>,
    excluded: Vec<u32>,
    /// The rows, if they are not one of the table's own sets.
    listed: Option<Bitset>,
}

impl RowFilter {
    fn selection<'a>(&'a self, run: &Run<'_>, world: &'a World) -> Selection<'a> {
        let set = match (&self.listed, run.system.subject.table()) {
            (Some(listed), _) => listed,
            (None, Some(table)) if run.system.sleepers => world[table].alive(),
            (None, Some(table)) => world[table].awake(),
            (None, None) => unreachable!("a system without a table has its one row listed"),
        };
        Selection { set, slice: self.slice, excluded: &self.excluded }
    }
}

impl<'a> Step<'a> {
    pub(super) fn run_scheduled(&mut self, system_id: SystemId) -> Result<(), Trouble> {
        let system = &self.program.systems[system_id];
        let slice = match system.cadence.turn(self.world.step) {
            Due::None => return Ok(()),
            Due::All => None,
            Due::Some(slice) => Some(slice),
        };
        let is_over_events =
            system.subject.table().is_some_and(|table| self.world[table].schema().kind == TableKind::Event);
        let mut excluded = self.quarantine.slots(system_id, system, self.world);
        for _ in 0..=EVENT_RETRIES_MAX {
            if !self.context.is_active(system, self.world) {
                break;
            }
            let quotas = &self.program.mods[system.mod_id].quotas;
            let allowance = Allowance::for_step(quotas, &self.spent[system.mod_id]);
            // The other events would be lost with the one that failed, so they get another run.
            match self.run_system(system_id, allowance, slice, excluded.clone())? {
                Some(Some(culprit)) if is_over_events => {
                    excluded.insert(excluded.partition_point(|slot| *slot < culprit), culprit)
                }
                _ => break,
            }
        }
        Ok(())
    }

    /// Runs a setup system or a migration, with a boundary after it.
    pub fn run_preparation(
        &mut self,
        system_id: SystemId,
        has_entered: impl Fn(ModId) -> bool,
    ) -> Result<(), Trouble> {
        let system = &self.program.systems[system_id];
        if self.context.is_active(system, self.world) {
            self.run_system(
                system_id,
                Allowance::for_setup(&self.program.mods[system.mod_id].quotas, &self.spent[system.mod_id]),
                None,
                Vec::new(),
            )?;
            self.shared = None;
            self.boundary(has_entered);
        }
        Ok(())
    }

    /// Gives `Some` if the run faulted, with the row that caused that if there is one.
    fn run_system(
        &mut self,
        system_id: SystemId,
        allowance: Allowance,
        slice: Option<Slice>,
        excluded: Vec<u32>,
    ) -> Result<Option<Option<u32>>, Trouble> {
        let system = &self.program.systems[system_id];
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
                self.record_fault(system_id, None, FaultCause::of(allowance.exceeded(Quota::StepFuel))?);
                return Ok(Some(None));
            }
            // Finding a slice takes a look at every page, however few rows it has.
            self.spent[system.mod_id]
                .add(Quota::StepFuel, (self.world[table].extent() / PAGE_ROWS) as u64 * price::CALL);
        }
        let Some((run, code)) = self.context.run(system_id, allowance, self.world) else { return Ok(None) };
        let started = Instant::now();
        let filter = RowFilter { slice, excluded, listed };
        let mut totals = RunTotals::default();
        let units = run.units(&filter.selection(&run, self.world));
        if units.is_empty() {
            return Ok(None);
        }
        let result = match system.serial {
            true => self.run_serial(&run, code, &filter, &units, &mut totals),
            false => self.run_parallel(&run, code, &filter, &units, &mut totals),
        };
        totals.note_cost(started, &mut self.costs[system_id]);
        totals.note_log(&run, self.world.step, &mut self.report.log);
        self.spent[system.mod_id].add_all(&totals.usage);
        let Err(failed) = result else { return Ok(None) };
        self.shared = None;
        let cause = FaultCause::of(failed.failure.clone())?;
        let culprit = self.find_culprit(&run, code, failed)?;
        self.record_fault(system_id, culprit, cause);
        Ok(Some(culprit))
    }

    /// The instance for a run's next unit. Small work shares one, or starting them would cost more than
    /// the work.
    fn instance(
        &mut self,
        run: &Run<'_>,
        code: &'a dyn Code,
        units: usize,
        totals: &mut RunTotals,
    ) -> Box<dyn Instance + 'a> {
        match self.shared.take() {
            Some((mod_id, instance)) if mod_id == run.system.mod_id && units == 1 => instance,
            _ => {
                totals.instances += 1;
                code.instance()
            }
        }
    }

    fn run_parallel(
        &mut self,
        run: &Run<'_>,
        code: &'a dyn Code,
        filter: &RowFilter,
        units: &[Range<u32>],
        totals: &mut RunTotals,
    ) -> Result<(), FailedRun> {
        let mod_id = run.system.mod_id;
        check_state(self.program, mod_id, self.world)?;
        let (outcomes, sums) = if let [unit] = units {
            let mut instance = self.instance(run, code, 1, totals);
            let mut sums = Sums::default();
            let tiles = run.tiles(&filter.selection(run, self.world), unit);
            let outcome = run.call(&mut *instance, Access::Shared(self.world, &mut sums), &tiles);
            self.shared = Some((mod_id, instance));
            (vec![outcome], sums)
        } else {
            self.shared = None;
            totals.instances += units.len() as u64;
            let started = Instant::now();
            let mut done = run.run_units(code, self.world, &filter.selection(run, self.world), units);
            totals.shared_time = started.elapsed();
            for outcome in &mut done.0 {
                outcome.shared_time = Duration::ZERO;
            }
            done
        };
        let outputs =
            outcomes.into_iter().map(|mut outcome| totals.count(run, &mut outcome).map(|()| outcome.output));
        let outputs = outputs.collect::<Result<_, _>>()?;
        let program = self.program;
        let spare_pages = run.spare_pages;
        let may_sleep = self.context.may_sleep;
        Ok(Commit {
            program,
            mod_id,
            world: self.world,
            spare_pages,
            may_sleep,
            visits_sleepers: run.system.sleepers,
        }
        .apply(outputs, sums)?)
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
        let mut undo_log = UndoLog::default();
        check_state(self.program, mod_id, self.world)?;
        let result = units.iter().try_for_each(|unit| {
            let mut instance = self.instance(run, code, units.len(), totals);
            let mut rest = *run;
            rest.allowance.spend(&totals.usage);
            let tiles = run.tiles(&filter.selection(run, self.world), unit);
            let mut outcome = rest.call(&mut *instance, Access::Exclusive(self.world, &mut undo_log), &tiles);
            self.shared = (units.len() == 1).then_some((mod_id, instance));
            totals.count(run, &mut outcome)
        });
        let result = result.and_then(|()| Ok(check_state(self.program, mod_id, self.world)?));
        match result {
            Ok(()) => undo_log.commit(self.world, self.context.may_sleep),
            Err(_) => undo_log.roll_back(self.world),
        }
        result
    }

    /// The row that caused a fault: one that faults when it is run alone. The search changes nothing but
    /// the mod's fuel, which pays for it.
    fn find_culprit(
        &mut self,
        run: &Run<'_>,
        code: &dyn Code,
        failed: FailedRun,
    ) -> Result<Option<u32>, Trouble> {
        let mod_id = run.system.mod_id;
        if run.system.subject == Subject::Nothing || run.system.role.prepares() {
            return Ok(None);
        }
        if failed.is_suspect_to_blame {
            return Ok(failed.suspects.first().copied());
        }
        let mut suspects = failed.suspects;
        // With less than a unit's fuel an innocent row might fail.
        let unit_fuel = run.linked.quotas[Quota::UnitFuel].max(price::UNIT);
        while !suspects.is_empty()
            && self.spent[mod_id].of(Quota::StepFuel).saturating_add(unit_fuel)
                <= run.linked.quotas[Quota::StepFuel]
        {
            let tiles: Vec<Tile> = suspects.iter().map(|slot| Tile::of(vec![*slot])).collect();
            let mut trial = *run;
            trial.allowance = Allowance::for_step(&run.linked.quotas, &Default::default());
            let mut sums = Sums::default();
            let mut undo_log = UndoLog::default();
            let access = match run.system.serial {
                true => Access::Exclusive(self.world, &mut undo_log),
                false => Access::Shared(self.world, &mut sums),
            };
            let outcome = trial.call(&mut *code.instance(), access, &tiles);
            undo_log.roll_back(self.world);
            self.spent[mod_id].add(Quota::StepFuel, outcome.usage.of(Quota::StepFuel));
            match outcome.failure {
                None => break,
                Some(Failure::Trouble(cause)) => return Err(Trouble(cause)),
                Some(_) if suspects.len() == 1 => return Ok(Some(suspects[0])),
                Some(_) => suspects = outcome.suspects,
            }
        }
        Ok(None)
    }
}
