//! When a turn is sealed, and what goes into it.

use std::collections::VecDeque;
use std::time::Duration;

use super::Host;
use super::clients::Client;
use crate::limits::{COMMAND_BYTES_MAX, QUEUE_BYTES_MAX, QUEUE_COMMANDS_MAX, TURN_BYTES_MAX};
use crate::node::{Applied, Node};
use crate::{Body, Ending, Entry, Event, Game, Order, Pacing, Player, Turn};

/// After a hold-up the host makes up for this much time at most.
const CATCH_UP_MAX: Duration = Duration::from_millis(250);
/// The most that an order's numbers take in a turn.
const ORDER_BYTES: usize = 32;

/// One member's commands that are not yet sealed.
#[derive(Default)]
pub struct Queue {
    orders: VecDeque<Order>,
    bytes: usize,
}

impl<G: Game> Host<G> {
    /// Every decision is a turn of its own, sealed at once, so the ledger is never out of date.
    pub fn seal_entry(&mut self, node: &mut Node<G>, entry: Entry) {
        self.seal(node, Body::Entry(entry));
    }

    fn seal(&mut self, node: &mut Node<G>, body: Body) {
        if self.closing.is_some() {
            return;
        }
        let turn = Turn { number: node.ledger.turn + 1, previous: node.ledger.chain, body };
        match node.apply(turn.to_bytes()) {
            Ok(Applied::Check(fingerprint)) => self.checks.open(node.ledger.step, fingerprint),
            Ok(_) => {}
            Err(cause) => self.leave(node, Ending::Trouble(cause)),
        }
    }

    /// False if the sender has broken a bound that an honest peer keeps by itself.
    pub(super) fn enqueue(&mut self, node: &Node<G>, player: Player, order: Order) -> bool {
        let queue = self.queues.entry(player).or_default();
        let sealed = node.ledger.members.get(&player).map_or(0, |member| member.sequence);
        if order.sequence <= queue.orders.back().map_or(sealed, |last| last.sequence) {
            return true;
        }
        let fits = order.bytes.len() <= COMMAND_BYTES_MAX
            && queue.orders.len() < QUEUE_COMMANDS_MAX
            && queue.bytes + order.bytes.len() <= QUEUE_BYTES_MAX;
        let is_good = fits && node.game.is_well_formed(&order.bytes);
        if is_good {
            queue.bytes += order.bytes.len();
            queue.orders.push_back(order);
        }
        is_good
    }

    /// When the next step will run, if only the clock stands in its way.
    pub fn step_due(&self) -> Option<Duration> {
        (self.is_running && self.closing.is_none()).then_some(self.next_step)
    }

    pub(super) fn try_step(&mut self, node: &mut Node<G>) {
        let (me, now) = (node.ledger.term.host, node.now());
        for order in node.release_orders(me) {
            if !self.enqueue(node, me, order) {
                node.emit(Event::Denied("a command is malformed".into()));
            }
        }
        let is_seated = |player| node.ledger.members.get(player).is_some_and(|member| member.seat.is_some());
        let is_held = self.checks.is_repairing() || self.expected.keys().any(is_seated);
        self.is_running = false;
        if node.ledger.is_started && node.ledger.rules.last_step.is_some_and(|last| node.ledger.step >= last)
        {
            if !is_held && self.checks.is_settled() {
                self.end(node);
            }
            return;
        }
        let rules = &node.ledger.rules;
        let waits_for_nobody = rules.pacing == Pacing::Host && rules.drop_wait_ms == 0;
        let is_held = if waits_for_nobody { self.checks.is_repairing() } else { is_held };
        if is_held || node.ledger.is_halted() || !self.may_step(node) {
            self.next_step = self.next_step.max(now);
            return;
        }
        self.is_running = self.has_all_packets(node);
        if !self.is_running || now < self.next_step {
            return;
        }
        let orders = self.take_due(node.ledger.step, me);
        self.seal(node, Body::Step(orders));
        let cap = node.ledger.rules.speed_cap.as_ref().filter(|_| node.has_world);
        let is_capped = cap.is_some_and(|(condition, _)| node.game.condition_holds(condition));
        if is_capped != node.ledger.is_capped {
            self.seal_entry(node, Entry::Cap(is_capped));
        }
        self.next_step = match node.ledger.speed() {
            Some(speed) => {
                self.next_step.max(now.saturating_sub(CATCH_UP_MAX)) + Duration::from_secs(1) / speed
            }
            None => now,
        };
    }

    fn may_step(&self, node: &Node<G>) -> bool {
        let own = self.queues.get(&node.ledger.term.host).into_iter().flat_map(|queue| &queue.orders);
        let due = own.filter(|order| order.is_from_host && order.step <= node.ledger.step);
        node.game.may_step(&due.map(|order| &order.bytes[..]).collect::<Vec<_>>())
    }

    /// A player's packet for a step is in once it has run the step that lies the delay before.
    fn has_all_packets(&self, node: &Node<G>) -> bool {
        let ledger = &node.ledger;
        let has_packet = |client: &Client| {
            let (Some((_, admitted)), Some(feed)) = (client.admission, client.feed()) else { return true };
            let step = node.log.step_after(feed.acknowledged).unwrap_or(0);
            feed.acknowledged >= admitted && step + u64::from(ledger.rules.delay_steps) > ledger.step
        };
        ledger.rules.pacing == Pacing::Host
            || self.clients.values().filter(|one| one.is_player()).all(has_packet)
    }

    /// If they don't all fit, a different player comes first in each step, and the rest wait.
    fn take_due(&mut self, step: u64, me: Player) -> Vec<(Player, Order)> {
        let mut queues: Vec<_> = self.queues.iter_mut().collect();
        let first = step % queues.len().max(1) as u64;
        queues.rotate_left(first as usize);
        queues.sort_by_key(|(player, _)| **player != me);
        let (mut orders, mut bytes) = (Vec::new(), 0);
        for (&player, queue) in queues {
            // A sequence is sealed in order. The host's word may be what the game waits for, so what
            // stands before that goes early.
            let is_due = |order: &Order| order.step <= step;
            let urgent = queue.orders.iter().rposition(|order| order.is_from_host && is_due(order));
            let due = queue.orders.iter().take_while(|order| is_due(order)).count();
            for order in queue.orders.drain(..due.max(urgent.map_or(0, |last| last + 1))) {
                queue.bytes -= order.bytes.len();
                bytes += order.bytes.len() + ORDER_BYTES;
                orders.push((player, order));
            }
            if bytes >= TURN_BYTES_MAX {
                break;
            }
        }
        self.queues.retain(|_, queue| !queue.orders.is_empty());
        orders.sort_by_key(|(player, _)| *player);
        orders
    }
}
