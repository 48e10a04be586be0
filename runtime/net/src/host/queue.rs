//! One member's commands that the host has received but not yet sealed.

use std::collections::VecDeque;

use crate::Order;
use crate::limits::{COMMAND_BYTES_MAX, QUEUE_BYTES_MAX, QUEUE_COMMANDS_MAX};

#[derive(Default)]
pub struct Queue {
    orders: VecDeque<Order>,
    bytes: usize,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.orders.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Order> {
        self.orders.iter()
    }

    pub fn last_sequence(&self) -> Option<u64> {
        self.orders.back().map(|order| order.sequence)
    }

    pub fn has_room_for(&self, order: &Order) -> bool {
        order.bytes.len() <= COMMAND_BYTES_MAX
            && self.orders.len() < QUEUE_COMMANDS_MAX
            && self.bytes + order.bytes.len() <= QUEUE_BYTES_MAX
    }

    pub fn push(&mut self, order: Order) {
        self.bytes += order.bytes.len();
        self.orders.push_back(order);
    }

    /// Removes the commands that run in `step`.
    ///
    /// Commands are sealed in the order of their sequence numbers. The game may be halted until a host's command
    /// runs, so a due command of that kind also takes the commands before it, even if they are for later steps.
    pub fn take_due(&mut self, step: u64) -> impl Iterator<Item = Order> {
        let is_due = |order: &Order| order.step <= step;
        let due_count = self.orders.iter().take_while(|order| is_due(order)).count();
        let last_urgent = self.orders.iter().rposition(|order| order.is_from_host && is_due(order));
        let count = due_count.max(last_urgent.map_or(0, |position| position + 1));
        self.bytes -= self.orders.range(..count).map(|order| order.bytes.len()).sum::<usize>();
        self.orders.drain(..count)
    }
}
