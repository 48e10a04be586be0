//! Commands, each its own transaction.

use std::collections::BTreeMap;
use std::time::Instant;

use modstep_core::Failure;
use modstep_world::{TableId, TableKind, entity, suggestion};

use super::Step;
use super::cuts::Cut;
use crate::execution::account::Admission;
use crate::execution::call::{Access, Scratch};
use crate::execution::tile::Tile;
use crate::execution::totals::RunTotals;
use crate::ids::{ModId, SystemId};
use crate::metering::{Allowance, Usage, check_state};
use crate::monitor::Party;
use crate::program::builtin::{ATTENDED, RUNTIME, RUNTIME_CREATOR, SEATS, Standing};
use crate::program::record::encode_record;
use crate::report::trouble::FaultCause;
use crate::transaction::sums::Sums;
use crate::transaction::undo_log::UndoLog;
use crate::{Command, Fault, Role, Trouble};

/// Why a command was not carried out.
pub(super) type Verdict = Result<(), String>;

/// Who pays for a command.
enum Payer<'a> {
    /// A player, from what the seat has spent of each mod's quotas.
    Seat(&'a mut BTreeMap<ModId, Usage>),
    /// The mod whose AI sent it, from what its AI's commands have spent.
    Mod(ModId, &'a mut Usage),
}

/// A command that is a row of its table.
struct QueuedCommand {
    table: TableId,
    slot: u32,
    seat: i64,
    /// How many of the seat's commands have been carried out in this step. It gives each its own dice.
    ordinal: u64,
}

impl Step<'_> {
    /// The host's commands come first, then each seat's in the order given, and then those of the AI.
    pub(super) fn apply_commands(&mut self, commands: &[Command], cuts: &[Cut]) -> Result<(), Trouble> {
        let mut order: Vec<usize> = (0..commands.len()).collect();
        order.sort_by_key(|at| commands[*at].seat);
        self.report.refusals = vec![None; commands.len()];
        for of_one_seat in order.chunk_by(|a, b| commands[*a].seat == commands[*b].seat) {
            if let Some(seat) = commands[of_one_seat[0]].seat {
                self.begin_seat(seat, cuts);
            }
            let mut spent = BTreeMap::new();
            let mut ordinal = 0;
            for &at in of_one_seat {
                let verdict = self.apply_command(&commands[at], &mut spent, ordinal, true)?;
                ordinal += u64::from(verdict.is_ok());
                self.report.refusals[at] = verdict.err();
            }
        }
        self.apply_ai_commands()
    }

    fn begin_seat(&self, seat: u32, cuts: &[Cut]) {
        let monitor = &self.context.monitor;
        monitor.begin_seat();
        for cut in cuts.iter().filter(|cut| cut.party == Party::Seat(seat)) {
            monitor.account(cut.party).cut(cut.run);
        }
    }

    /// The result that a command would have if it were the only one in the next step. Nothing changes.
    pub fn try_command(&mut self, command: &Command) -> Result<Verdict, Trouble> {
        self.context.monitor.begin_seat();
        self.apply_command(command, &mut BTreeMap::new(), 0, false)
    }

    fn apply_command(
        &mut self,
        command: &Command,
        spent: &mut BTreeMap<ModId, Usage>,
        ordinal: u64,
        commits: bool,
    ) -> Result<Verdict, Trouble> {
        if let Some(name) = command.name.strip_prefix(RUNTIME).and_then(|name| name.strip_prefix('.')) {
            return Ok(self.apply_runtime_command(name, command, commits));
        }
        let sent = match self.enqueue(command, ordinal) {
            Ok(sent) => sent,
            Err(reason) => return Ok(Err(reason)),
        };
        let verdict = self.execute(&sent, Payer::Seat(spent), commits)?;
        self.world[sent.table].undo_spawns(1);
        if verdict.is_ok() && commits {
            self.world[SEATS].set(ATTENDED, entity::slot(sent.seat), &[1]);
        }
        Ok(verdict)
    }

    pub(super) fn seat(&self, slot: u32) -> Result<i64, String> {
        match self.world[SEATS].alive() {
            seats if seats.contains(slot) => Ok(self.world[SEATS].id(slot)),
            seats => Err(format!("there is no seat {slot}; the game has {}, counted from 0", seats.len())),
        }
    }

    /// Makes a player's command a row of its table, for as long as it is being handled.
    fn enqueue(&mut self, command: &Command, ordinal: u64) -> Result<QueuedCommand, String> {
        let is_command = |table: &TableId| self.world[*table].schema().kind == TableKind::Command;
        let table = self.world.find(&command.name).filter(is_command).ok_or_else(|| {
            let known = self.program.schemas().filter(|schema| schema.kind == TableKind::Command);
            let hint = suggestion(&command.name, known.map(|schema| schema.name.as_str()));
            format!("there is no such command; {hint}")
        })?;
        let seat = self.seat(command.seat.ok_or("this command needs a seat")?)?;
        let linked_table = &self.program.tables[table.0];
        let values = encode_record(self.world, linked_table, &command.arguments)
            .map_err(|errors| errors[0].to_string())?;
        let rows = &mut self.world[table];
        let slot = entity::slot(rows.spawn(RUNTIME_CREATOR));
        for (column, value) in &values {
            rows.set(*column, slot, value);
        }
        Ok(QueuedCommand { table, slot, seat, ordinal })
    }

    fn apply_ai_commands(&mut self) -> Result<(), Trouble> {
        let mut queue = Vec::new();
        for (table, linked_table) in (0..).map(TableId).zip(&self.program.tables) {
            let is_command = linked_table.schema.kind == TableKind::Command;
            let Some(column) = linked_table.seat.filter(|_| is_command) else { continue };
            let rows = &self.world[table];
            let entries = rows
                .alive()
                .iter()
                .map(|slot| (rows.column(column).cell(slot), rows.column(column + 1).cell(slot), slot));
            queue.extend(
                entries.map(|(seat, sequence, slot)| (entity::slot(seat), sequence, table, slot, seat)),
            );
        }
        queue.sort_unstable();
        let mut spent = BTreeMap::new();
        for of_one_seat in queue.chunk_by(|a, b| a.0 == b.0) {
            for (ordinal, &(seat_slot, _, table, slot, seat)) in (0..).zip(of_one_seat) {
                let seats = &self.world[SEATS];
                let is_unattended =
                    seats.living(seat).is_some() && seats.column(ATTENDED).cell(seat_slot) == 0;
                let sender = ModId::from_creator(self.world[table].creator(slot));
                if let Some(sender) = sender
                    .filter(|sender| is_unattended && Standing::of(self.world, *sender) == Standing::Running)
                {
                    // An AI is not told of a refusal. It can see in the world that its command had no effect.
                    _ = self.execute(
                        &QueuedCommand { table, slot, seat, ordinal },
                        Payer::Mod(sender, spent.entry(sender).or_default()),
                        true,
                    )?;
                }
            }
        }
        Ok(())
    }

    fn execute(
        &mut self,
        sent: &QueuedCommand,
        mut payer: Payer<'_>,
        commits: bool,
    ) -> Result<Verdict, Trouble> {
        let linked_table = &self.program.tables[sent.table.0];
        let is_active = |id: &SystemId| self.context.is_active(&self.program.systems[*id], self.world);
        let receivers: Vec<SystemId> = linked_table.receivers.iter().copied().filter(is_active).collect();
        let mod_id = self.program.find_mod(linked_table.schema.owner());
        if mod_id.is_some_and(|mod_id| Standing::of(self.world, mod_id) != Standing::Running) {
            return Ok(Err(format!("the mod `{}` is suspended", linked_table.schema.owner())));
        }
        if !receivers.iter().any(|id| self.program.systems[*id].role == Role::Handler) {
            return Ok(Err("no system handles this command".into()));
        }
        let mut undo_log = UndoLog::default();
        let mut verdict = Ok(());
        for system_id in receivers {
            verdict = self.run_receiver(system_id, sent, &mut payer, &mut undo_log)?;
            if verdict.is_err() {
                break;
            }
        }
        match verdict {
            Ok(()) if commits => undo_log.commit(&mut self.world.slice_mut(), self.context.may_sleep),
            _ => undo_log.roll_back(&mut self.world.slice_mut()),
        }
        Ok(verdict)
    }

    /// Runs one veto or handler, in an instance of its own, so that no command can affect another.
    fn run_receiver(
        &mut self,
        system_id: SystemId,
        sent: &QueuedCommand,
        payer: &mut Payer<'_>,
        undo_log: &mut UndoLog,
    ) -> Result<Verdict, Trouble> {
        let system = &self.program.systems[system_id];
        let started = Instant::now();
        let handler = &self.program.mods[system.mod_id];
        let party = match payer {
            Payer::Seat(_) => Party::Seat(entity::slot(sent.seat)),
            Payer::Mod(sender, _) => Party::Ai(*sender),
        };
        let (allowance, spent) = match payer {
            Payer::Seat(spent) => {
                let spent = spent.entry(system.mod_id).or_default();
                (Allowance::for_seat(&handler.quotas, spent), spent)
            }
            Payer::Mod(sender, spent) => {
                (Allowance::for_ai(handler, &self.program.mods[*sender], spent), &mut **spent)
            }
        };
        let Some((mut run, code)) = self.context.run(system_id, allowance, &self.world.slice()) else {
            return Ok(Ok(()));
        };
        self.context.monitor.check_abandoned()?;
        let account = self.context.monitor.account(party);
        match account.begin(system_id, started) {
            Admission::Run => run.account = Some(account),
            Admission::Cut => return Ok(self.refuse_cut(system_id, party)),
            Admission::Skip => return Ok(Err("an earlier command in this step took too long".into())),
        }
        run.sender = Some(sent.seat);
        run.dice_key = run.dice_key.within(sent.ordinal);
        let mut sums = Sums::default();
        let mut totals = RunTotals { instances: 1, ..RunTotals::default() };
        let mut world = self.world.slice_mut();
        let access = match system.role {
            Role::Veto => Access::Shared(&world, &mut sums),
            _ => Access::Exclusive(world.reborrow(), undo_log),
        };
        let Scratch { buffers, outcome, .. } = &mut self.thread.scratch;
        run.call(&mut *code.instance(), access, &[Tile::of(vec![sent.slot])], buffers, outcome);
        let result = totals.count(&run, outcome).map_err(|failed| failed.failure);
        let ended = Instant::now();
        account.stop_clock(ended);
        if let Err(Failure::Trouble(cause)) = result {
            self.context.cut_if_interrupted(Trouble(cause), party, system_id)?;
            self.costs[system_id].note_time(started, ended);
            return Ok(self.refuse_cut(system_id, party));
        }
        spent.add_all(&totals.usage);
        totals.note_cost(started, ended, &mut self.costs[system_id]);
        totals.note_log(&run, self.world.step, &mut self.report.log);
        let Err(failure) = result.and_then(|()| check_state(self.program, system.mod_id, self.world)) else {
            return Ok(outcome.refusal.take().map_or(Ok(()), Err));
        };
        let cause = FaultCause::of(failure)?;
        // Only a mod's own command brings it a strike, or others could get it suspended at will.
        if matches!(payer, Payer::Mod(sender, _) if *sender == system.mod_id) && allowance.has_whole_unit() {
            self.strike(system.mod_id, false);
        }
        self.report.faults.push(Fault::new(self.program, self.world, system.mod_id, &system.name, &cause));
        Ok(Err(format!("the system `{}` faulted", system.name)))
    }

    /// Records that a veto or a handler was cut. As with any fault, only a mod's own command brings it a strike.
    fn refuse_cut(&mut self, system_id: SystemId, party: Party) -> Verdict {
        let system = &self.program.systems[system_id];
        if party == Party::Ai(system.mod_id) {
            self.strike(system.mod_id, false);
        }
        self.report.faults.push(Fault::new(
            self.program,
            self.world,
            system.mod_id,
            &system.name,
            &Cut::cause(),
        ));
        Err(format!("the system `{}` took too long", system.name))
    }
}
