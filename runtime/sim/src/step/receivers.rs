//! The vetoes and handlers of one command, which run at the cost of whoever sent it.

use std::collections::BTreeMap;

use modstep_core::{Failure, FaultKind, Quota};
use modstep_world::{TableId, WorldSlice};

use super::Step;
use super::blame::Lack;
use super::cuts::Cut;
use super::shortages::ShortageNote;
use crate::execution::account::Admission;
use crate::execution::call::room::Room;
use crate::execution::call::{Access, Run, Scratch};
use crate::execution::tile::Tile;
use crate::execution::totals::{FailedRun, RunTotals};
use crate::ids::{ModId, SystemId};
use crate::metering::{Allowance, Usage, check_room, check_state};
use crate::monitor::Party;
use crate::report::calls::CalleeCause;
use crate::report::senders::{Sender, SenderCost};
use crate::report::trouble::FaultCause;
use crate::transaction::sums::Sums;
use crate::transaction::undo_log::UndoLog;
use crate::{Fault, Role, Trouble, clock};

/// After so many faults in a step, a sender's other commands are refused. A fault takes the host longer than a small
/// `unit_fuel` pays for.
const FAULTS_A_STEP_MAX: u64 = 32;

/// Why a command was not carried out.
pub(super) type Verdict = Result<(), String>;

/// A command that is a row of its table.
pub(super) struct QueuedCommand {
    pub table: TableId,
    pub slot: u32,
    pub seat: i64,
    /// Its number among the sender's commands of this step. It gives each its own dice.
    pub ordinal: u64,
}

/// What one sender's commands have used in this step.
pub(super) struct Share {
    pub sender: Sender,
    /// A seat has a share of each mod's quotas. A mod's AI has one share, which is kept under the mod itself.
    spent: BTreeMap<ModId, Usage>,
    faults: u64,
    /// Whether a veto or a handler of another mod than the sender has taken some of its time.
    has_run_others: bool,
    /// How many commands were refused because the share was used up.
    pub refused: u64,
    /// For a command that a panel tries: the fuel that all its vetoes and handlers have together.
    pub trial_fuel: Option<u64>,
}

impl Share {
    pub fn new(sender: Sender) -> Self {
        Self {
            sender,
            spent: BTreeMap::new(),
            faults: 0,
            has_run_others: false,
            refused: 0,
            trial_fuel: None,
        }
    }

    pub fn fuel_spent(&self) -> u64 {
        self.spent.values().map(|usage| usage.of(Quota::StepFuel)).sum()
    }

    fn party(&self) -> Party {
        match self.sender {
            Sender::Mod(mod_id) => Party::Ai(mod_id),
            Sender::Seat(seat) => Party::Seat(seat),
        }
    }

    fn spent(&mut self, handler: ModId) -> &mut Usage {
        let key = if let Sender::Mod(sender) = self.sender { sender } else { handler };
        self.spent.entry(key).or_default()
    }

    fn refuse(&mut self) -> Verdict {
        self.refused += 1;
        Err("its sender's earlier commands have used up their share of this step".into())
    }
}

impl Step<'_> {
    /// Runs one veto or handler, in an instance of its own, so that no command can affect another.
    pub(super) fn run_receiver(
        &mut self,
        system_id: SystemId,
        sent: &QueuedCommand,
        share: &mut Share,
        undo_log: &mut UndoLog,
    ) -> Result<Verdict, Trouble> {
        let context = self.context;
        let system = &self.program.systems[system_id];
        let handler = &self.program.mods[system.mod_id];
        let started = clock::now();
        let mut allowance = match share.sender {
            Sender::Seat(_) => Allowance::for_seat(&handler.quotas, share.spent(system.mod_id)),
            Sender::Mod(sender) => {
                Allowance::for_ai(handler, &self.program.mods[sender], share.spent(system.mod_id))
            }
        };
        if let Some(fuel) = share.trial_fuel {
            allowance.limit_fuel(fuel.saturating_sub(share.fuel_spent()));
        }
        let Some((mut run, code)) = context.run(system_id, allowance, &self.world.slice()) else {
            return Ok(Ok(()));
        };
        let is_load_shared = self.program.is_load_shared(system.mod_id, self.world.step);
        if allowance.is_used_up() || (is_load_shared && share.faults >= FAULTS_A_STEP_MAX) {
            return Ok(share.refuse());
        }
        context.monitor.check_abandoned()?;
        let account = context.monitor.account(share.party());
        share.has_run_others |= share.sender != Sender::Mod(system.mod_id) || !handler.callees.is_empty();
        match account.begin(system_id, started) {
            Admission::Run => run.account = Some(account),
            Admission::Cut => return Ok(self.refuse_cut(system_id, share)),
            Admission::Skip => return Ok(Err("an earlier command in this step took too long".into())),
        }
        run.sender = Some(sent.seat);
        run.dice_key = run.dice_key.within(sent.ordinal);
        let is_past_quota =
            is_load_shared && check_room(self.program, system.mod_id, &self.world.slice()).is_err();
        let room = is_past_quota.then(|| Room::new(&run, self.world));
        let rationed = room.as_ref().map_or(Ok(run), |room| context.ration(&run, room, &self.world.slice()));
        let mut totals = RunTotals::default();
        let result = rationed.map_err(FailedRun::from).and_then(|run| {
            let (world, scratch) = (self.world.slice_mut(), &mut self.thread.scratch);
            call(&run, code, sent.slot, world, scratch, undo_log, &mut totals)
        });
        let ended = clock::now();
        account.stop_clock(ended);
        if let Err(FailedRun { failure: Failure::Trouble(cause), .. }) = result {
            context.cut_if_interrupted(Trouble(cause), share.party(), system_id)?;
            self.costs[system_id].note_time(started, ended);
            self.note_sender_cost(
                share.sender,
                system_id,
                SenderCost { time: ended - started, ..SenderCost::default() },
            );
            return Ok(self.refuse_cut(system_id, share));
        }
        share.spent(system.mod_id).add_all(&totals.usage);
        if !self.is_trial {
            context.check_memory(system.mod_id, self.world)?;
            context.call_costs.add(system_id, &totals.calls.tallies);
        }
        totals.note_cost(started, ended, &mut self.costs[system_id]);
        totals.note_log(&run, self.world.step, &mut self.report.log);

        let fuel = totals.usage.of(Quota::StepFuel);
        let cost = SenderCost { runs: 1, fuel, time: ended - started, changes: totals.usage.changes() };
        self.note_sender_cost(share.sender, system_id, cost);
        if let Some(refused) = room.as_ref().and_then(Room::refused) {
            share.faults += u64::from(result.is_err());
            return Ok(self.refuse_for_lack_of_room(&run, Lack::of_spawns(refused, &run, self.world)));
        }
        match result {
            Ok(refusal) => Ok(refusal.map_or(Ok(()), Err)),
            Err(failed) => self.refuse_failed(&run, failed, &totals, share),
        }
    }

    fn note_sender_cost(&mut self, sender: Sender, system_id: SystemId, cost: SenderCost) {
        if !self.is_trial {
            self.history.senders.add(sender, system_id, cost);
        }
    }

    #[cold]
    fn refuse_failed(
        &mut self,
        run: &Run<'_>,
        failed: FailedRun,
        totals: &RunTotals,
        share: &mut Share,
    ) -> Result<Verdict, Trouble> {
        let system = run.system;
        share.faults += 1;
        let callee = totals.calls.fault;
        let faulted = callee.map_or(system, |fault| &self.program.systems[fault.callee]);
        let faulted_mod = &self.program.mods[faulted.mod_id].spec.name;
        if self.note_shortage_of_callee(callee) {
            return Ok(Err(format!("the mod `{faulted_mod}` has no room for this")));
        }
        if callee.is_some_and(|fault| fault.cause == CalleeCause::Suspended) {
            return Ok(Err(format!("the mod `{faulted_mod}` is suspended")));
        }
        let lack = Lack::of(run, &failed, totals, self.world).filter(|lack| {
            self.program.is_load_shared(system.mod_id, self.world.step)
                && !lack.is_own_doing(run, &failed, totals)
        });
        if let Some(lack) = lack.filter(|lack| lack.is_of_room()) {
            return Ok(self.refuse_for_lack_of_room(run, lack));
        }
        let cause = FaultCause::of(failed.failure)?;
        let had_whole_unit = run.allowance.has_whole_unit();
        // All the commands that an AI could not pay for are reported together.
        if matches!(share.sender, Sender::Mod(_)) && cause.kind == FaultKind::OutOfFuel && !had_whole_unit {
            return Ok(share.refuse());
        }
        // Only a mod's own command brings it a strike, or others could get it suspended at will.
        if share.sender == Sender::Mod(system.mod_id) && had_whole_unit && lack.is_none() && callee.is_none()
        {
            self.strike(system.mod_id, false);
        }
        let fault = Fault::new(self.program, self.world, system.mod_id, &system.name, &cause);
        let fault = Fault { caused_by: Some(share.sender.to_actor(self.program)), ..fault };
        self.report.faults.push(fault.in_callee(self.program, self.world, callee));
        Ok(Err(format!("the system `{}` faulted", faulted.name)))
    }

    fn refuse_for_lack_of_room(&mut self, run: &Run<'_>, lack: Lack) -> Verdict {
        self.context.shortages.add(ShortageNote::new(run.system.mod_id, &run.system.name, lack));
        Err(format!("the mod `{}` has no room for this", run.linked.spec.name))
    }

    /// Records that a veto or a handler was cut. As with any fault, only a mod's own commands bring it a strike, and
    /// only if no other mod's code has taken their time.
    fn refuse_cut(&mut self, system_id: SystemId, share: &Share) -> Verdict {
        let system = &self.program.systems[system_id];
        let sender = share.sender;
        if !share.has_run_others {
            self.strike(system.mod_id, false);
        }
        let fault = Fault::new(self.program, self.world, system.mod_id, &system.name, &Cut::cause());
        self.report.faults.push(Fault { caused_by: Some(sender.to_actor(self.program)), ..fault });
        Err(format!("the system `{}` took too long", system.name))
    }
}

/// Calls a veto or a handler for the command in `slot`, and gives its reason if it refuses.
fn call(
    run: &Run<'_>,
    code: &dyn modstep_core::Code,
    slot: u32,
    mut world: WorldSlice<'_>,
    Scratch { buffers, outcome, .. }: &mut Scratch,
    undo_log: &mut UndoLog,
    totals: &mut RunTotals,
) -> Result<Option<String>, FailedRun> {
    let mut sums = Sums::default();
    let access = match run.system.role {
        Role::Veto => Access::Shared(&world, &mut sums),
        _ => Access::Exclusive(world.reborrow(), undo_log),
    };
    totals.instances += 1;
    run.call(&mut *code.instance(), access, &[Tile::of(vec![slot])], buffers, outcome);
    totals.count(run, outcome)?;
    if run.room.is_none() {
        check_state(run.program, run.system.mod_id, &world)?;
    }
    Ok(outcome.refusal.take())
}
