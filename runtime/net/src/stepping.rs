//! Applying turns, and the step that is in progress.
//!
//! A step may take any time, so a peer begins it and later collects its result. In between, the world cannot be
//! used, and the ledger and the log stay as they were before the step.

use std::collections::VecDeque;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::checkpoints::Checkpoints;
use crate::node::{Node, StepInProgress};
use crate::{Action, Body, Event, Game, Ledger, Order, Player, SeatAction, Stepped, Turn};

/// How far a turn has got.
pub enum Applied {
    /// It does not continue our log.
    OutOfOrder,
    Entry,
    /// Its step is still running. [`Node::poll_step`] gives the result.
    Running,
    Step,
    /// A step that ended at a check, with this fingerprint.
    Check(u64),
    /// The steps of [`Node::rerun`] have all run.
    Rerun,
}

impl<G: Game> Node<G> {
    pub fn is_stepping(&self) -> bool {
        self.step_in_progress.is_some()
    }

    /// The orders of the step that this host is running.
    pub fn unsealed_orders(&self) -> Option<&[(Player, Order)]> {
        match &self.step_in_progress {
            Some(StepInProgress::Unsealed { orders, .. }) => Some(orders),
            _ => None,
        }
    }

    /// Applies an encoded turn if it is the next. No step may be in progress. After an error the peer has no world.
    pub fn apply(&mut self, bytes: Vec<u8>) -> Result<Applied, String> {
        let is_next = |turn: &Turn| turn.number == self.ledger.turn + 1 && turn.previous == self.ledger.chain;
        let Some(turn) = Turn::from_bytes(&bytes).ok().filter(|turn| self.has_world && is_next(turn)) else {
            return Ok(Applied::OutOfOrder);
        };
        let (orders, cuts) = match turn.body {
            Body::Entry(entry) => {
                self.ledger.apply(entry, &mut |change| self.events.push_back(Event::Changed(change)));
                self.append(bytes);
                return Ok(Applied::Entry);
            }
            Body::Step(orders) => (orders, Vec::new()),
            Body::CutStep(orders, cuts) => (orders, cuts),
        };
        let mut commands = self.ledger.commands_of(&orders);
        commands.extend(cuts.into_iter().map(host_command));
        self.checkpoints.note_ledger(&self.ledger);
        self.game.begin_step(&commands);
        self.step_in_progress = Some(StepInProgress::Received { bytes, orders, commands });
        self.poll_step(None)
    }

    /// Begins the host's next step.
    pub fn begin_unsealed_step(&mut self, orders: Vec<(Player, Order)>) {
        let commands = self.ledger.commands_of(&orders);
        self.checkpoints.note_ledger(&self.ledger);
        self.game.begin_step(&commands);
        self.step_in_progress = Some(StepInProgress::Unsealed { orders, commands });
    }

    /// Brings a world that was loaded from an earlier check up to the ledger's step.
    pub fn rerun(&mut self, mut steps: VecDeque<Vec<SeatAction>>) -> Applied {
        let Some(commands) = steps.pop_front() else {
            self.restart_checkpoints();
            self.emit(Event::Loaded);
            return Applied::Rerun;
        };
        self.game.begin_step(&commands);
        self.step_in_progress = Some(StepInProgress::Rerun(steps));
        Applied::Running
    }

    /// Completes the step in progress, if it has ended. `limit` applies only to a step that is not sealed yet, since
    /// any other must run exactly as the log says. After an error the peer has no world.
    pub fn poll_step(&mut self, limit: Option<Duration>) -> Result<Applied, String> {
        let limit = limit.filter(|_| self.unsealed_orders().is_some());
        let Some(outcome) = self.game.poll_step(limit) else { return Ok(Applied::Running) };
        let Some(step) = self.step_in_progress.take() else { return Ok(Applied::OutOfOrder) };
        let Stepped { report, cuts } = outcome.inspect_err(|_| self.has_world = false)?;
        let (bytes, orders, commands) = match step {
            StepInProgress::Rerun(steps) => return Ok(self.rerun(steps)),
            StepInProgress::Received { bytes, orders, commands } => (bytes, orders, commands),
            StepInProgress::Unsealed { orders, mut commands } => {
                commands.extend(cuts.iter().cloned().map(host_command));
                let body = if cuts.is_empty() {
                    Body::Step(orders.clone())
                } else {
                    Body::CutStep(orders.clone(), cuts)
                };
                (self.next_turn(body), orders, commands)
            }
        };
        self.ledger.count_step(&orders);
        self.emit(Event::Stepped(report));
        self.checkpoints.note_step(commands);
        self.append(bytes);
        if !self.ledger.is_at_check() {
            return Ok(Applied::Step);
        }
        let fingerprint = self.game.fingerprint();
        let count_max = self.open_checks_max() + 2;
        self.checkpoints.push(self.ledger.step, self.game.snapshot(), count_max);
        Ok(Applied::Check(fingerprint))
    }

    /// Gives up the step in progress, and the world with it.
    pub fn abandon_step(&mut self) {
        let Some(step) = self.step_in_progress.take() else { return };
        if matches!(step, StepInProgress::Rerun(_)) {
            // These checkpoints are of the wrong world, which the rerun was to replace.
            self.checkpoints = Checkpoints::new();
        }
        self.game.abandon_step();
        self.has_world = false;
        self.has_abandoned_step = true;
    }

    /// Encodes the turn that continues the log.
    pub fn next_turn(&self, body: Body) -> Vec<u8> {
        Turn { number: self.ledger.turn + 1, previous: self.ledger.chain, body }.to_bytes()
    }

    /// Adds a turn to the log, once the ledger has its changes.
    fn append(&mut self, bytes: Vec<u8>) {
        self.ledger.turn += 1;
        self.ledger.chain = xxh3_64_with_seed(&bytes, self.ledger.chain);
        let Ledger { term, turn: number, chain, .. } = self.ledger;
        self.log.push(bytes.clone(), &self.ledger);
        self.emit(Event::Turn { term, number, chain, bytes });
    }
}

fn host_command(bytes: Vec<u8>) -> SeatAction {
    SeatAction { seat: None, action: Action::Order(bytes) }
}
