//! A peer's own commands, from the moment they are given until well after they are sealed.
//!
//! Each has a sequence number, and the ledger has the last that was sealed. So after a change of host,
//! even to one whose log is shorter, exactly those that it lacks are sent again.

use std::collections::{BTreeMap, VecDeque};

use crate::limits::{OUTBOX_COMMANDS_MAX, QUEUE_BYTES_MAX, QUEUE_COMMANDS_MAX};
use crate::{Order, Player};

#[derive(Default)]
pub struct Outbox {
    /// Commands without a sequence number that should run as soon as possible.
    urgent: Vec<Order>,
    /// Commands without a sequence number, by the step that they are meant for.
    planned: BTreeMap<u64, Vec<Order>>,
    /// Commands that wait until this peer knows its seat. Those of other seats are then dropped.
    tentative: Vec<TentativeOrder>,
    /// Commands that have a sequence number, in order.
    numbered: VecDeque<Order>,
    /// How many of `numbered` are in the log.
    sealed: usize,
    /// How many of `numbered` have been sent to the present host.
    sent: usize,
    last_sequence: u64,
    player: Option<Player>,
    /// The longest delay under which commands were numbered.
    longest_delay_steps: u32,
}

struct TentativeOrder {
    seat: u32,
    step: u64,
    bytes: Vec<u8>,
}

impl Outbox {
    pub fn plan(&mut self, step: u64, is_from_host: bool, bytes: Vec<u8>) {
        self.planned.entry(step).or_default().push(Order { sequence: 0, step, is_from_host, bytes });
    }

    pub fn give(&mut self, step: u64, is_from_host: bool, bytes: Vec<u8>) {
        self.urgent.push(Order { sequence: 0, step, is_from_host, bytes });
    }

    pub fn plan_for_seat(&mut self, seat: u32, step: u64, bytes: Vec<u8>) {
        self.tentative.push(TentativeOrder { seat, step, bytes });
    }

    pub fn learn_seat(&mut self, ours: Option<u32>) {
        for order in std::mem::take(&mut self.tentative) {
            if Some(order.seat) == ours {
                self.plan(order.step, false, order.bytes);
            }
        }
    }

    /// Forgets the commands that only a host may give, and says whether any had not yet run.
    pub fn drop_host_orders(&mut self) -> bool {
        let mut unsealed =
            self.planned.values().flatten().chain(&self.urgent).chain(self.numbered.range(self.sealed..));
        let had_any = unsealed.any(|order| order.is_from_host);
        self.sealed -= self.numbered.range(..self.sealed).filter(|order| order.is_from_host).count();
        self.sent = self.sealed;
        self.numbered.retain(|order| !order.is_from_host);
        self.urgent.retain(|order| !order.is_from_host);
        for orders in self.planned.values_mut() {
            orders.retain(|order| !order.is_from_host);
        }
        had_any
    }

    pub fn is_full(&self) -> bool {
        self.urgent.len() + self.numbered.len() - self.sealed >= OUTBOX_COMMANDS_MAX
    }

    /// Starts over with a host whose log has this member's commands up to `sequence`. It returns the number
    /// of commands that have to be dropped.
    pub fn attach(&mut self, player: Player, sequence: u64, step: u64, delay_steps: u32) -> usize {
        let dropped = match self.player.replace(player) {
            // Drop the commands for steps that ran before this peer joined.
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
        // The previous host may have been far ahead of this one, and a command for a distant step would hold up all
        // that follow it. A command that is ahead only because the delay has fallen since keeps its step.
        let furthest_step = step + u64::from(delay_steps.max(self.longest_delay_steps));
        for order in self.numbered.iter_mut().chain(&mut self.urgent) {
            order.step = order.step.min(furthest_step);
        }
        dropped
    }

    /// The commands to send now: those for the steps within the delay, as many as fit in the host's queue, and at
    /// most `count_max`.
    pub fn release(
        &mut self,
        sealed_sequence: u64,
        step: u64,
        delay_steps: u32,
        count_max: usize,
    ) -> Vec<Order> {
        let open_step = step + u64::from(delay_steps);
        self.sealed = self.numbered.partition_point(|order| order.sequence <= sealed_sequence);
        let forgotten = self.sealed.saturating_sub(OUTBOX_COMMANDS_MAX);
        self.numbered.drain(..forgotten);
        self.sent = self.sent.max(self.sealed) - forgotten;
        self.sealed -= forgotten;

        while let Some(due) = self.planned.first_entry().filter(|due| *due.key() <= open_step) {
            self.urgent.extend(due.remove());
        }
        self.urgent.sort_by_key(|order| order.step);
        for order in self.urgent.drain(..) {
            self.longest_delay_steps = self.longest_delay_steps.max(delay_steps);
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
        let orders: Vec<Order> = window.skip(self.sent - self.sealed).take(count_max).cloned().collect();
        self.sent += orders.len();
        orders
    }
}
