//! Commands, each its own transaction.

use std::collections::BTreeMap;
use std::sync::Arc;

use modstep_core::FaultKind;
use modstep_world::{TableId, TableKind, entity};

use super::Step;
use super::cuts::Cut;
use super::receivers::{QueuedCommand, Share, Verdict};
use crate::ids::{ModId, SystemId};
use crate::monitor::Party;
use crate::program::builtin::{ATTENDED, RUNTIME, RUNTIME_CREATOR, SEATS, Standing};
use crate::program::record::encode_record;
use crate::report::senders::Sender;
use crate::report::trouble::FaultCause;
use crate::transaction::send_order::SendClock;
use crate::transaction::undo_log::UndoLog;
use crate::{Command, Fault, Role, Trouble};

impl Step<'_> {
    /// The host's commands come first, then each seat's in the order given, and then those of the AI.
    pub(super) fn apply_commands(&mut self, commands: &[Command], cuts: &[Cut]) -> Result<(), Trouble> {
        let mut order: Vec<usize> = (0..commands.len()).collect();
        order.sort_by_key(|at| commands[*at].seat);
        self.report.refusals = vec![None; commands.len()];
        for of_one_seat in order.chunk_by(|a, b| commands[*a].seat == commands[*b].seat) {
            let mut share = commands[of_one_seat[0]].seat.map(|seat| self.begin_seat(seat, cuts));
            let mut ordinal = 0;
            for &at in of_one_seat {
                let verdict = self.apply_command(&commands[at], share.as_mut(), ordinal, true)?;
                ordinal += u64::from(verdict.is_ok());
                self.report.refusals[at] = verdict.err();
            }
        }
        self.apply_ai_commands()
    }

    pub(super) fn begin_seat(&self, seat: u32, cuts: &[Cut]) -> Share {
        let monitor = &self.context.monitor;
        monitor.begin_seat();
        for cut in cuts.iter().filter(|cut| cut.party == Party::Seat(seat)) {
            monitor.account(cut.party).cut(cut.run);
        }
        Share::new(Sender::Seat(seat))
    }

    /// The result that a command would have if it were the only one in the next step. Nothing changes.
    pub fn try_command(&mut self, command: &Command) -> Result<Verdict, Trouble> {
        self.is_trial = true;
        let mut share = command.seat.map(|seat| self.begin_seat(seat, &[]));
        let verdict = self.apply_command(command, share.as_mut(), 0, false);
        drop(self.context.shortages.take());
        verdict
    }

    pub(super) fn apply_command(
        &mut self,
        command: &Command,
        share: Option<&mut Share>,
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
        let share = share.expect("a command without a seat is not queued");
        let verdict = self.execute(&sent, share, commits)?;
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
            self.hints.add(
                "there is no such command".into(),
                &command.name,
                known.map(|schema| schema.name.as_str()),
            )
        })?;
        let seat = self.seat(command.seat.ok_or("this command needs a seat")?)?;
        let linked_table = &self.program.tables[table.0];
        let values = encode_record(self.world, linked_table, &command.arguments, &mut self.hints)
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
        let mut shares = BTreeMap::new();
        let mut first_refused = BTreeMap::new();
        for of_one_seat in queue.chunk_by(|a, b| a.0 == b.0) {
            for (ordinal, &(seat_slot, _, table, slot, seat)) in (0..).zip(of_one_seat) {
                let seats = &self.world[SEATS];
                let is_unattended =
                    seats.living(seat).is_some() && seats.column(ATTENDED).cell(seat_slot) == 0;
                let sender = ModId::from_creator(self.world[table].creator(slot));
                if let Some(sender) = sender
                    .filter(|sender| is_unattended && Standing::of(self.world, *sender) == Standing::Running)
                {
                    let share = shares.entry(sender).or_insert_with(|| Share::new(Sender::Mod(sender)));
                    // An AI is not told of a refusal. It can see in the world that its command had no effect.
                    _ = self.execute(&QueuedCommand { table, slot, seat, ordinal }, share, true)?;
                    if share.refused > 0 {
                        first_refused.entry(sender).or_insert(table);
                    }
                }
            }
        }
        for (sender, table) in first_refused {
            self.report_flood(sender, table, shares[&sender].refused);
        }
        Ok(())
    }

    /// Reports, as one fault of a mod, the commands of its AI that its share did not pay for.
    fn report_flood(&mut self, sender: ModId, table: TableId, refused: u64) {
        let command = &self.program.tables[table.0].schema.name;
        let text = format!(
            "it sent more commands than its quotas pay for, so {refused} were refused, the first a `{command}`"
        );
        let cause = FaultCause { kind: FaultKind::OutOfFuel, text };
        let systems = self.program.systems.iter().skip(self.program.first_system(sender).index());
        let mut ais = systems.filter(|system| system.mod_id == sender && system.role == Role::Ai);
        let system = ais.next().map_or(command, |system| &system.name);
        self.report.faults.push(Fault::new(self.program, self.world, sender, system, &cause));
    }

    fn execute(
        &mut self,
        sent: &QueuedCommand,
        share: &mut Share,
        commits: bool,
    ) -> Result<Verdict, Trouble> {
        let linked_table = &self.program.tables[sent.table.0];
        if linked_table.owner.is_some_and(|owner| Standing::of(self.world, owner) != Standing::Running) {
            return Ok(Err(format!("the mod `{}` is suspended", linked_table.schema.owner())));
        }
        let receivers = self.active_receivers(sent.table);
        if receivers.is_empty() {
            return Ok(Err("no system handles this command".into()));
        }
        let mut undo_log = UndoLog::default();
        undo_log.send_clock = SendClock::of_command(self.commands_run);
        self.commands_run = self.commands_run.saturating_add(1);
        let mut verdict = Ok(());
        for &system_id in receivers.iter() {
            verdict = self.run_receiver(system_id, sent, share, &mut undo_log)?;
            if verdict.is_err() {
                break;
            }
        }
        match verdict {
            Ok(()) if commits => undo_log.commit(
                &mut self.world.slice_mut(),
                self.context.may_sleep,
                &self.context.stat_changes,
            ),
            _ => undo_log.roll_back(&mut self.world.slice_mut()),
        }
        Ok(verdict)
    }

    /// The vetoes and handlers of a command that run. There are none if no handler does.
    fn active_receivers(&mut self, table: TableId) -> Arc<[SystemId]> {
        let find = || {
            let systems = &self.program.systems;
            let receivers = self.program.tables[table.0].receivers.iter().copied();
            let active: Arc<[_]> =
                receivers.filter(|id| self.context.is_active(&systems[*id], self.world)).collect();
            if active.iter().any(|id| systems[*id].role == Role::Handler) { active } else { Arc::default() }
        };
        self.active_receivers.entry(table).or_insert_with(find).clone()
    }
}
