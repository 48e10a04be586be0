//! A peer's own commands, from the moment they are given until well after they are sealed.
//!
//! Each has a sequence number, and the ledger has the last that was sealed. So after a change of host,
//! even to one whose log is shorter, exactly those that it lacks are sent again.

use std::collections::{BTreeMap, VecDeque};

use crate::limits::{OUTBOX_COMMANDS_MAX, QUEUE_BYTES_MAX, QUEUE_COMMANDS_MAX};
use crate::{Order, Player};

#[derive(Default)]
pub struct Outbox {
    /// Those that have no number yet, and are to run as soon as they can.
    urgent: Vec<Order>,
    /// Those that have no number yet, by the step that they are meant for.
    planned: BTreeMap<u64, Vec<Order>>,
    /// Those that are planned only if this peer turns out to have their seat.
    tentative: Vec<(u32, u64, Vec<u8>)>,
    /// Those that have one, in order.
    numbered: VecDeque<Order>,
    /// How many of these the ledger has, and how many the host has.
    sealed: usize,
    sent: usize,
    last_sequence: u64,
    player: Option<Player>,
}

impl Outbox {
    pub fn plan(&mut self, step: u64, is_from_host: bool, bytes: Vec<u8>) {
        self.planned.entry(step).or_default().push(Order { sequence: 0, step, is_from_host, bytes });
    }

    pub fn give(&mut self, step: u64, is_from_host: bool, bytes: Vec<u8>) {
        self.urgent.push(Order { sequence: 0, step, is_from_host, bytes });
    }

    pub fn plan_for_seat(&mut self, seat: u32, step: u64, bytes: Vec<u8>) {
        self.tentative.push((seat, step, bytes));
    }

    pub fn learn_seat(&mut self, ours: Option<u32>) {
        for (_, step, bytes) in
            std::mem::take(&mut self.tentative).into_iter().filter(|one| Some(one.0) == ours)
        {
            self.plan(step, false, bytes);
        }
    }

    /// Forgets the commands that only a host may give, and says whether any had not yet run.
    pub fn drop_host_orders(&mut self) -> bool {
        let unsealed =
            self.planned.values().flatten().chain(&self.urgent).chain(self.numbered.range(self.sealed..));
        let had_any = unsealed.into_iter().any(|order| order.is_from_host);
        self.sealed -= self.numbered.range(..self.sealed).filter(|order| order.is_from_host).count();
        self.sent = self.sealed;
        self.numbered.retain(|order| !order.is_from_host);
        self.planned
            .values_mut()
            .chain([&mut self.urgent])
            .for_each(|orders| orders.retain(|order| !order.is_from_host));
        had_any
    }

    pub fn is_full(&self) -> bool {
        self.urgent.len() + self.numbered.len() - self.sealed >= OUTBOX_COMMANDS_MAX
    }

    /// Starts over with a host whose log has this member's commands up to `sequence`. It gives the number
    /// of commands that have to be dropped.
    pub fn attach(&mut self, player: Player, sequence: u64, step: u64, open_step: u64) -> usize {
        let dropped = match self.player.replace(player) {
            // They were meant for a part of the game that this peer was not there for.
            None => {
                let kept = self.planned.split_off(&step);
                std::mem::replace(&mut self.planned, kept).values().map(Vec::len).sum()
            }
            // As a new member it cannot tell which of its old commands have run.
            Some(before) if before != player => self.numbered.drain(..).count() - self.sealed,
            Some(_) => 0,
        };
        self.last_sequence = self.last_sequence.max(sequence);
        self.sealed = self.numbered.partition_point(|order| order.sequence <= sequence);
        self.sent = self.sealed;
        // The game that they were given in may have been far ahead of this one.
        self.numbered
            .iter_mut()
            .chain(&mut self.urgent)
            .for_each(|order| order.step = order.step.min(open_step));
        dropped
    }

    /// What should go to the host now: all that is meant for `open_step` or earlier, as far as it has room.
    pub fn release(&mut self, sealed_sequence: u64, open_step: u64) -> Vec<Order> {
        self.sealed = self.numbered.partition_point(|order| order.sequence <= sealed_sequence);
        let forgotten = self.sealed.saturating_sub(OUTBOX_COMMANDS_MAX);
        self.numbered.drain(..forgotten);
        (self.sealed, self.sent) = (self.sealed - forgotten, self.sent.max(self.sealed) - forgotten);

        while let Some(due) = self.planned.first_entry().filter(|due| *due.key() <= open_step) {
            self.urgent.extend(due.remove());
        }
        self.urgent.sort_by_key(|order| order.step);
        for order in self.urgent.drain(..) {
            self.last_sequence = self.last_sequence.saturating_add(1);
            self.numbered.push_back(Order { sequence: self.last_sequence, ..order });
        }
        if self.sent == self.numbered.len() {
            return Vec::new();
        }
        let mut bytes = 0;
        let window = self.numbered.range(self.sealed..).take(QUEUE_COMMANDS_MAX).take_while(|order| {
            bytes += order.bytes.len();
            bytes <= QUEUE_BYTES_MAX
        });
        let orders: Vec<Order> = window.skip(self.sent - self.sealed).cloned().collect();
        self.sent += orders.len();
        orders
    }
}
