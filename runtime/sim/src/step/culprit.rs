//! Why a run failed, and which row caused that.

use std::time::Instant;

use modstep_core::{Code, Failure, Quota};

use super::runner::{RunFault, Runner};
use crate::Trouble;
use crate::execution::call::{Access, Run, Scratch};
use crate::execution::tile::Tile;
use crate::execution::totals::{FailedRun, RunTotals};
use crate::ids::SystemId;
use crate::metering::{Allowance, Usage};
use crate::monitor::Party;
use crate::program::{Subject, price};
use crate::report::trouble::FaultCause;
use crate::transaction::sums::Sums;

impl Runner<'_, '_> {
    /// The fault of a run that failed. It is a cut if the run, or the search for its culprit, was interrupted.
    #[cold]
    pub(super) fn explain(
        &mut self,
        system_id: SystemId,
        run: &Run<'_>,
        code: &dyn Code,
        failed: FailedRun,
        totals: &RunTotals,
    ) -> Result<RunFault, Trouble> {
        self.thread.shared = None;
        let mod_id = run.system.mod_id;
        let party = Party::Systems(mod_id);
        // The workers of a parallel run have stopped the clock, but the search takes time too.
        self.context.monitor.account(party).restart_clock(system_id, Instant::now());
        let fuel_used =
            self.spent[mod_id].of(Quota::StepFuel).saturating_add(totals.usage.of(Quota::StepFuel));
        let found = FaultCause::of(failed.failure.clone())
            .and_then(|cause| Ok((cause, self.find_culprit(run, code, failed, fuel_used)?)));
        match found {
            Ok((cause, (culprit, fuel))) => {
                self.spent[mod_id].add(Quota::StepFuel, fuel);
                Ok(RunFault { system_id, culprit, cause })
            }
            Err(trouble) => {
                self.context.cut_if_interrupted(trouble, party, system_id)?;
                Ok(RunFault::cut(system_id))
            }
        }
    }

    /// The row that caused a fault: one that faults when it is run alone. The search changes nothing. It returns
    /// the fuel that it used, which the mod must pay on top of `fuel_used`.
    fn find_culprit(
        &mut self,
        run: &Run<'_>,
        code: &dyn Code,
        failed: FailedRun,
        fuel_used: u64,
    ) -> Result<(Option<u32>, u64), Trouble> {
        if run.system.subject == Subject::Nothing || run.system.role.prepares() {
            return Ok((None, 0));
        }
        if failed.is_suspect_to_blame {
            return Ok((failed.suspects.first().copied(), 0));
        }
        let mut suspects = failed.suspects;
        let quotas = &run.linked.quotas;
        let trial = Run { allowance: Allowance::for_step(quotas, &Usage::default()), ..*run };
        let mut fuel = 0_u64;
        let Scratch { buffers, outcome, undo_log, .. } = &mut self.thread.scratch;
        // With less than a unit's fuel, a row that is not to blame might fail.
        let unit_fuel = quotas[Quota::UnitFuel].max(price::UNIT);
        while !suspects.is_empty()
            && fuel_used.saturating_add(fuel).saturating_add(unit_fuel) <= quotas[Quota::StepFuel]
        {
            let tiles: Vec<Tile> = suspects.iter().map(|slot| Tile::of(vec![*slot])).collect();
            let mut sums = Sums::default();
            let access = match run.system.serial {
                true => Access::Exclusive(self.world.reborrow(), undo_log),
                false => Access::Shared(&self.world, &mut sums),
            };
            trial.call(&mut *code.instance(), access, &tiles, buffers, outcome);
            undo_log.roll_back(&mut self.world);
            fuel = fuel.saturating_add(outcome.usage.of(Quota::StepFuel));
            match outcome.failure.take() {
                None => break,
                Some(Failure::Trouble(cause)) => return Err(Trouble(cause)),
                Some(_) if suspects.len() == 1 => return Ok((Some(suspects[0]), fuel)),
                Some(_) => suspects = std::mem::take(&mut outcome.suspects),
            }
        }
        Ok((None, fuel))
    }
}
