//! When a turn is sealed, and what goes into it.

use std::time::Duration;

use super::Host;
use super::client::Client;
use super::queue::Queue;
use crate::limits::TURN_BYTES_MAX;
use crate::node::{Applied, Node};
use crate::{Body, Ending, Entry, Event, Game, Order, Pacing, Player, Turn};

/// After a delay, the host runs extra steps to make up for at most this much time.
const CATCH_UP_MAX: Duration = Duration::from_millis(250);
/// The most bytes that an order takes in a turn, in addition to its command.
const ORDER_BYTES: usize = 32;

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

    /// Queues a command, unless it is a repeat. It returns false if the command is malformed or exceeds a limit,
    /// which an honest peer never causes.
    pub(super) fn enqueue(&mut self, node: &Node<G>, player: Player, order: Order) -> bool {
        let queue = self.queues.entry(player).or_default();
        let sealed = node.ledger.members.get(&player).map_or(0, |member| member.sequence);
        if order.sequence <= queue.last_sequence().unwrap_or(sealed) {
            return true;
        }
        let is_valid = queue.has_room_for(&order) && node.game.is_well_formed(&order.bytes);
        if is_valid {
            queue.push(order);
        }
        is_valid
    }

    /// When the next step will run, if it is waiting for nothing but its time.
    pub fn step_due(&self) -> Option<Duration> {
        (self.is_running && self.closing.is_none()).then_some(self.next_step)
    }

    pub(super) fn try_step(&mut self, node: &mut Node<G>) {
        let me = node.ledger.term.host;
        let now = node.now();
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
        let own = self.queues.get(&node.ledger.term.host).into_iter().flat_map(Queue::iter);
        let due = own.filter(|order| order.is_from_host && order.step <= node.ledger.step);
        node.game.may_step(&due.map(|order| &order.bytes[..]).collect::<Vec<_>>())
    }

    /// Whether all players' commands for the next step have arrived. A player has sent them once it has
    /// acknowledged the step that is `delay_steps` earlier.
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

    /// The commands for this step. If they do not all fit in a turn, the rest wait. The host's come first, and the
    /// order of the other players rotates with the step, so that none is always last.
    fn take_due(&mut self, step: u64, me: Player) -> Vec<(Player, Order)> {
        let mut queues: Vec<_> = self.queues.iter_mut().collect();
        let first = step % queues.len().max(1) as u64;
        queues.rotate_left(first as usize);
        queues.sort_by_key(|(player, _)| **player != me);
        let mut orders = Vec::new();
        let mut bytes = 0;
        for (&player, queue) in queues {
            for order in queue.take_due(step) {
                bytes += order.bytes.len() + ORDER_BYTES;
                orders.push((player, order));
            }
            if bytes >= TURN_BYTES_MAX {
                break;
            }
        }
        self.queues.retain(|_, queue| !queue.is_empty());
        orders.sort_by_key(|(player, _)| *player);
        orders
    }
}
