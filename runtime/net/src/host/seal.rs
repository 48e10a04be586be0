//! When a turn is sealed, and what goes into it.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Host;
use super::client::Client;
use super::queue::Queue;
use crate::limits::TURN_BYTES_MAX;
use crate::node::Node;
use crate::stepping::Applied;
use crate::{Body, Ending, Entry, Event, Game, Order, Pacing, Player, Rules};

/// After a delay, the host runs extra steps to make up for at most this much time.
const CATCH_UP_MAX: Duration = Duration::from_millis(250);
/// A player counts as holding up the game if a step is this late because of it, and for this long afterwards.
const OVERDUE_TIME: Duration = Duration::from_millis(50);
const WAIT_MEMORY: Duration = Duration::from_secs(2);
/// The most bytes that an order takes in a turn, in addition to its command.
const ORDER_BYTES: usize = 32;

impl<G: Game> Host<G> {
    /// Every decision is a turn of its own, sealed at once, so the ledger is never out of date. No step may be in
    /// progress.
    pub fn seal_entry(&mut self, node: &mut Node<G>, entry: Entry) {
        if self.closing.is_none() {
            // Only a step can fail.
            _ = node.apply(node.next_turn(Body::Entry(entry)));
        }
    }

    /// Queues a command, unless it is a repeat. It returns false if the command is malformed or exceeds a limit,
    /// which an honest peer never causes.
    pub(super) fn enqueue(&mut self, node: &Node<G>, player: Player, order: Order) -> bool {
        let queue = self.queues.entry(player).or_default();
        let sealed = node.ledger.members.get(&player).map_or(0, |member| member.sequence);
        let running = || node.unsealed_orders()?.iter().rfind(|(sender, _)| *sender == player);
        let last_taken = || running().map_or(sealed, |(_, order)| order.sequence);
        if order.sequence <= queue.last_sequence().unwrap_or_else(last_taken) {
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
        for order in node.release_orders(me, usize::MAX) {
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
        let is_held = if waits_for_nobody(&node.ledger.rules) { self.checks.is_repairing() } else { is_held };
        if is_held || node.ledger.is_halted() || !self.may_step(node) {
            self.next_step = self.next_step.max(now);
            return;
        }
        let has_all_packets = self.note_missing_packets(node);
        self.is_running = has_all_packets;
        // The owner must first store the turns that are sealed, since they are sent while the step runs.
        if !has_all_packets || now < self.next_step || !node.events.is_empty() {
            return;
        }
        self.is_running = false;
        self.step_began = now;
        let orders = self.take_due(node.ledger.step, me);
        node.begin_unsealed_step(orders);
        self.poll_step(node, None);
    }

    /// Seals the step in progress if it has ended, and otherwise lets the game cut what has taken too long.
    pub fn poll_step(&mut self, node: &mut Node<G>, leaving_limit: Option<Duration>) {
        let by_rule = node.ledger.timing.cut_after_ms.map(|ms| Duration::from_millis(ms.into()));
        let limit = by_rule.into_iter().chain(leaving_limit).min();
        match node.poll_step(limit) {
            Ok(Applied::Running) => return,
            Ok(Applied::Rerun) => {}
            Ok(applied) => {
                if let Applied::Check(fingerprint) = applied {
                    self.checks.open(node.ledger.step, fingerprint);
                }
                self.schedule_next_step(node);
            }
            Err(cause) => return self.leave(node, Ending::Trouble(cause)),
        }
        self.apply_deferred(node);
    }

    fn schedule_next_step(&mut self, node: &mut Node<G>) {
        let began = self.step_began;
        self.step_ended = node.now();
        let time = self.step_ended - began;
        self.longest_step_time = self.longest_step_time.max(time);
        self.usual_step_time = (7 * self.usual_step_time + time.min(CATCH_UP_MAX)) / 8;
        let cap = node.ledger.rules.speed_cap.as_ref();
        let is_capped = cap.is_some_and(|(condition, _)| node.game.condition_holds(condition));
        if is_capped != node.ledger.is_capped {
            self.seal_entry(node, Entry::Cap(is_capped));
        }
        self.next_step = match node.ledger.speed() {
            Some(speed) => {
                self.next_step.max(began.saturating_sub(CATCH_UP_MAX)) + Duration::from_secs(1) / speed
            }
            None => node.now(),
        };
        self.is_running = true;
    }

    fn may_step(&self, node: &Node<G>) -> bool {
        let own = self.queues.get(&node.ledger.term.host).into_iter().flat_map(Queue::iter);
        let due = own.filter(|order| order.is_from_host && order.step <= node.ledger.step);
        node.game.may_step(&due.map(|order| &order.bytes[..]).collect::<Vec<_>>())
    }

    /// Whether all players' commands for the next step have arrived. It notes the players that hold the step up.
    fn note_missing_packets(&mut self, node: &Node<G>) -> bool {
        if node.ledger.rules.pacing == Pacing::Host {
            return true;
        }
        let is_overdue =
            node.now() >= (self.next_step + OVERDUE_TIME).max(self.step_ended + OVERDUE_TIME / 5);
        let mut has_all = true;
        for client in self.clients.values_mut().filter(|one| one.is_player() && !has_packet(node, one)) {
            has_all = false;
            if is_overdue {
                client.last_waited_for = Some(node.now());
            }
        }
        has_all
    }

    /// The players that have held up a step lately, and those whose return the game waits for.
    pub fn waited_for(&self, node: &Node<G>) -> Vec<Player> {
        let is_late = |one: &&Client| one.last_waited_for.is_some_and(|time| node.now() < time + WAIT_MEMORY);
        let late = self.clients.values().filter(is_late).filter_map(|client| Some(client.admission?.0));
        let is_seated =
            |player: &Player| node.ledger.members.get(player).is_some_and(|one| one.seat.is_some());
        let absent = self.expected.keys().chain(self.awaited.keys()).copied();
        let absent = absent.filter(|player| is_seated(player) && !waits_for_nobody(&node.ledger.rules));
        late.chain(absent).collect::<BTreeSet<_>>().into_iter().collect()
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

fn waits_for_nobody(rules: &Rules) -> bool {
    rules.pacing == Pacing::Host && rules.drop_wait_ms == 0
}

/// A player has sent its commands for the next step once it has acknowledged the step that lies the delay before it.
/// A longer delay counts only when the player has acknowledged that change too.
fn has_packet<G: Game>(node: &Node<G>, client: &Client) -> bool {
    let (Some((_, admitted)), Some(feed)) = (client.admission, client.feed()) else { return true };
    let step = node.log.step_after(feed.acknowledged).unwrap_or(0);
    let known_delay = node.log.delay_steps_after(feed.acknowledged).unwrap_or(0);
    let delay = known_delay.min(node.ledger.rules.delay_steps);
    feed.acknowledged >= admitted && step + u64::from(delay) > node.ledger.step
}
