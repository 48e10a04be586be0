//! The host: the one peer that seals turns, and whose clock sets the pace.

mod actions;
mod admit;
mod check_state;
mod checks;
mod client;
mod clients;
mod delay;
mod desync_search;
mod queue;
mod round_trip;
mod seal;
mod split_brain;

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use self::actions::Deferred;
pub use self::actions::HostAction;
use self::check_state::Checks;
use self::client::{Client, ModFetch, SharedSave};
use self::delay::DelayControl;
use self::queue::Queue;
use self::split_brain::Claim;
use crate::node::{Flow, NextRole, Node};
use crate::{
    Ending, Entry, Game, GameInfo, LinkId, Member, Message, Pending, Player, Presence, Refusal, RoleStatus,
    Rules, Term, check_name,
};

pub struct Host<G: Game> {
    clients: BTreeMap<LinkId, Client>,
    mod_fetches: BTreeMap<LinkId, ModFetch>,
    /// The mods that have been asked for, by position.
    packages: BTreeMap<u32, Pending<Vec<u8>>>,
    /// The saves that are being sent, the newest last.
    shared_saves: Vec<Weak<SharedSave>>,
    /// The saves that are still being encoded. They count towards the limit even if their joiners have left.
    encoding_saves: Vec<Arc<SharedSave>>,
    /// The commands that are not yet sealed.
    queues: BTreeMap<Player, Queue>,
    /// Members that are present in the ledger but have no link, and the time at which each counts as dropped.
    expected: BTreeMap<Player, Duration>,
    /// Members that have dropped, and when.
    awaited: BTreeMap<Player, Duration>,
    checks: Checks<G>,
    /// When the speed allows the next step.
    next_step: Duration,
    /// Whether the next step was waiting only for `next_step` when it was last tried.
    is_running: bool,
    /// When the latest step began, and when the last one ended.
    step_began: Duration,
    step_ended: Duration,
    /// A moving average of the time that its steps take, and the longest that one has taken.
    usual_step_time: Duration,
    longest_step_time: Duration,
    /// The changes that wait for the end of the step in progress.
    deferred: Vec<Deferred>,
    /// The latest term that another host has claimed during the step in progress.
    deferred_claim: Option<Claim>,
    delay: DelayControl,
    /// When a dropped player was last dialed, to find a second host.
    last_probe_time: Duration,
    last_probed_player: Player,
    /// The earliest time at which it raises its term again to overrule a second host with fewer players.
    next_term_raise: Duration,
    /// Once this is set, it seals no more turns. It ends when all clients have all turns, or at this deadline.
    closing: Option<(Duration, Ending)>,
}

impl<G: Game> Host<G> {
    fn new(node: &Node<G>) -> Self {
        Self {
            clients: BTreeMap::new(),
            mod_fetches: BTreeMap::new(),
            packages: BTreeMap::new(),
            shared_saves: Vec::new(),
            encoding_saves: Vec::new(),
            queues: BTreeMap::new(),
            expected: BTreeMap::new(),
            awaited: BTreeMap::new(),
            checks: Checks::new(),
            next_step: node.now(),
            is_running: false,
            step_began: node.now(),
            step_ended: node.now(),
            usual_step_time: Duration::ZERO,
            longest_step_time: Duration::ZERO,
            deferred: Vec::new(),
            deferred_claim: None,
            delay: DelayControl::default(),
            last_probe_time: node.now(),
            last_probed_player: 0,
            next_term_raise: node.now(),
            closing: None,
        }
    }

    /// Hosts a new game, or a saved one.
    pub fn open(node: &mut Node<G>, rules: Rules) -> Result<Self, Refusal> {
        let mut host = Self::new(node);
        let key = node.config.key;
        let name = node.config.name.clone();
        check_name(&name)?;
        let seat = host.find_seat(node, key, node.config.seat_request)?;
        let known = node.ledger.find(key);
        let player = known.map_or(node.ledger.next_player, |(player, _)| player);
        let sequence = known.map_or(0, |(_, me)| me.sequence);
        let member = Member { key, name, seat, address: None, presence: Presence::Present, sequence };
        host.begin_term(node, player, member, node.ledger.term.number);
        host.seal_entry(node, Entry::Rules(rules));
        Ok(host)
    }

    /// Takes over from a lost host, starting from this member's own world and log.
    pub fn take_over(node: &mut Node<G>, last_term: u32) -> Self {
        let mut host = Self::new(node);
        let (player, me) = node.ledger.find(node.config.key).expect("only members are elected");
        let member = Member { presence: Presence::Present, ..me.clone() };
        host.begin_term(node, player, member, last_term);
        host
    }

    /// The first turn of a term names the term, so our turns cannot be mistaken for those of an earlier host.
    fn begin_term(&mut self, node: &mut Node<G>, me: Player, member: Member, last_term: u32) {
        let previous_host = node.ledger.term.host;
        let now = node.now();
        self.seal_entry(node, Entry::Term(Term { number: last_term.saturating_add(1), host: me }));
        if node.ledger.members.get(&me) != Some(&member) {
            self.seal_entry(node, Entry::Arrive(me, member));
        }
        for (&player, member) in node.ledger.members.iter().filter(|(player, _)| **player != me) {
            match member.presence {
                Presence::Present if player == previous_host => _ = self.expected.insert(player, now),
                Presence::Present => _ = self.expected.insert(player, now + node.config.timeout),
                Presence::Awaited => _ = self.awaited.insert(player, now),
                Presence::Left if member.seat.is_none() => _ = self.expected.insert(player, now),
                Presence::Away | Presence::Left => {}
            }
        }
        node.become_member(me);
    }

    pub fn role_status(&self, node: &Node<G>) -> RoleStatus {
        match self.closing {
            None => RoleStatus::Hosting { term: node.ledger.term, players: self.live_players(node) },
            Some(_) => RoleStatus::Leaving,
        }
    }

    pub fn game_info(&self, node: &Node<G>) -> Message {
        let Node { config, ledger, .. } = node;
        Message::GameInfo(GameInfo {
            identity: config.identity.clone(),
            step: ledger.step,
            players: ledger.players_present(),
            is_started: ledger.is_started,
            has_password: config.has_password,
            shares_mods: config.shares_mods,
        })
    }

    pub fn handle(&mut self, node: &mut Node<G>, link: LinkId, message: Message) -> Flow {
        if self.clients.contains_key(&link) {
            self.handle_client(node, link, message);
            return Ok(());
        }
        match message {
            Message::Status(status) => return self.handle_status(node, link, &status),
            Message::Join(join) => self.handle_join(node, link, join),
            Message::Fetch(position) => self.handle_fetch(node, link, position),
            Message::Received(bytes) => self.handle_receipt(node, link, bytes),
            // The sender is a player that does not know yet that the election is over.
            Message::Turn(_) => {}
            _ => node.links.close(link),
        }
        Ok(())
    }

    pub fn advance(&mut self, node: &mut Node<G>) -> Flow {
        self.forget_closed(node);
        if let Some(claim) = self.deferred_claim.take_if(|_| !node.is_stepping()) {
            self.resolve_split_brain(node, &claim)?;
        }
        if self.closing.is_none() && !node.is_stepping() {
            self.run_timers(node);
            self.advance_checks(node);
            self.admit_ready(node);
            self.adapt_delay(node);
            self.try_step(node);
        }
        self.pump(node);
        let has_all_turns =
            |client: &Client| client.feed().is_some_and(|feed| feed.acknowledged == node.ledger.turn);
        match &self.closing {
            Some((deadline, ending))
                if node.now() >= *deadline || self.clients.values().all(has_all_turns) =>
            {
                Err(NextRole::End(ending.clone()))
            }
            _ => Ok(()),
        }
    }

    pub fn do_housekeeping(&mut self, node: &mut Node<G>) {
        self.drop_stalled(node);
        self.probe(node);
        node.log.trim(self.clients.values().filter_map(Client::turn_needed).min().unwrap_or(u64::MAX));
    }

    /// Marks overdue members as dropped, gives their seats to the AI after the wait, and starts the game once
    /// there are enough players.
    fn run_timers(&mut self, node: &mut Node<G>) {
        let now = node.now();
        let overdue: Vec<_> = self.expected.extract_if(.., |_, deadline| *deadline <= now).collect();
        for (player, _) in overdue {
            self.mark_absent(node, player, Presence::Awaited);
        }
        let wait = Duration::from_millis(node.ledger.rules.drop_wait_ms.into());
        let given_up: Vec<_> = self.awaited.extract_if(.., |_, since| *since + wait <= now).collect();
        for (player, _) in given_up {
            self.seal_entry(node, Entry::Presence(player, Presence::Away));
        }
        let ledger = &node.ledger;
        if !ledger.is_started && ledger.rules.start_players.is_some_and(|min| ledger.players_present() >= min)
        {
            self.seal_entry(node, Entry::Start);
        }
    }

    /// Records that a member is gone. It stays a member only if it has a seat and the game has started.
    fn mark_absent(&mut self, node: &mut Node<G>, player: Player, presence: Presence) {
        if node.is_stepping() {
            self.deferred
                .retain(|change| !matches!(change, Deferred::Absence(absent, _) if *absent == player));
            return self.deferred.push(Deferred::Absence(player, presence));
        }
        self.expected.remove(&player);
        let Some(member) = node.ledger.members.get(&player) else { return };
        if member.seat.is_none() || !node.ledger.is_started {
            return self.seal_entry(node, Entry::Remove(player));
        }
        if presence == Presence::Awaited {
            self.awaited.insert(player, node.now());
        }
        self.seal_entry(node, Entry::Presence(player, presence));
    }

    fn end(&mut self, node: &mut Node<G>) {
        self.seal_entry(node, Entry::End);
        for (link, _) in self.clients.extract_if(.., |_, client| client.admission.is_none()) {
            node.links.refuse(link, Refusal::Over);
        }
        self.closing = Some((node.now() + node.config.timeout, Ending::Over));
    }

    /// Stops hosting. If the rules let a player take over, the log says that the host has left. Otherwise the
    /// players wait for its return.
    pub fn leave(&mut self, node: &mut Node<G>, ending: Ending) {
        if self.closing.is_some() {
            return;
        }
        if node.ledger.rules.hands_over && node.has_world {
            self.seal_entry(node, Entry::Presence(node.ledger.term.host, Presence::Left));
        }
        for (link, _) in self.clients.extract_if(.., |_, client| client.admission.is_none()) {
            node.links.close(link);
        }
        self.closing = Some((node.now() + node.config.timeout / 5, ending));
    }
}
