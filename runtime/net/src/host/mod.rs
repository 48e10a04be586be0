//! The host: the one peer that seals turns, and whose clock decides.

mod admit;
mod checks;
mod clients;
mod desync_search;
mod seal;
mod split_brain;

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

pub use self::admit::check_name;
use self::checks::Checks;
use self::clients::{Client, ModFetch, SharedSave};
use self::seal::Queue;
use crate::limits::BANS_MAX;
use crate::node::{Flow, NextRole, Node};
use crate::{
    Ending, Entry, Game, GameInfo, LinkId, Member, Message, Pending, Player, Presence, PublicKey, Refusal,
    RoleStatus, Rules, Term,
};

pub struct Host<G: Game> {
    clients: BTreeMap<LinkId, Client>,
    mod_fetches: BTreeMap<LinkId, ModFetch>,
    /// The mods that have been asked for, by position.
    packages: BTreeMap<u32, Pending<Vec<u8>>>,
    /// The saves that are being sent, the newest last.
    shared_saves: Vec<Weak<SharedSave>>,
    /// Those that are still being made, which count even when their joiners have hung up.
    encoding_saves: Vec<Arc<SharedSave>>,
    /// The commands that are not yet sealed.
    queues: BTreeMap<Player, Queue>,
    /// Members that the log has as present but that are between links, and when they count as dropped.
    expected: BTreeMap<Player, Duration>,
    /// Members that have dropped, and when.
    awaited: BTreeMap<Player, Duration>,
    checks: Checks<G>,
    /// When the clock allows the next step, and whether nothing else held it up when last tried.
    next_step: Duration,
    is_running: bool,
    last_probe: (Duration, Player),
    /// When it may next answer a weaker rival with a later term.
    next_term_raise: Duration,
    /// Once set, it seals nothing more, and ends when the clients have all turns or this time has come.
    closing: Option<(Duration, Ending)>,
}

/// What only a host can do.
#[derive(Clone, Debug)]
pub enum HostAction {
    Start,
    /// Ends the game for everyone.
    End,
    Rules(Rules),
    /// Removes a member, and frees its seat.
    Kick(Player),
    Ban(PublicKey, bool),
    /// Gives the seat of a member that is not here to another key.
    Reissue(Player, PublicKey),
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
            last_probe: (node.now(), 0),
            next_term_raise: node.now(),
            closing: None,
        }
    }

    /// Hosts a new game, or a saved one.
    pub fn open(node: &mut Node<G>, rules: Rules) -> Result<Self, Refusal> {
        let mut host = Self::new(node);
        let (key, name) = (node.config.key, node.config.name.clone());
        check_name(&name)?;
        let seat = host.find_seat(node, key, node.config.seat_request)?;
        let (player, sequence) =
            node.ledger.find(key).map_or((node.ledger.next_player, 0), |(player, me)| (player, me.sequence));
        let member = Member { key, name, seat, address: None, presence: Presence::Present, sequence };
        host.begin_term(node, (player, member), node.ledger.term.number);
        host.seal_entry(node, Entry::Rules(rules));
        Ok(host)
    }

    /// Takes over as a member of the game, from its own state.
    pub fn take_over(node: &mut Node<G>, last_term: u32) -> Self {
        let mut host = Self::new(node);
        let (player, me) = node.ledger.find(node.config.key).expect("only members are elected");
        host.begin_term(node, (player, Member { presence: Presence::Present, ..me.clone() }), last_term);
        host
    }

    /// A term's first turn says that it has begun, so no turn of ours can pass for one of an earlier host.
    fn begin_term(&mut self, node: &mut Node<G>, (me, member): (Player, Member), last_term: u32) {
        let (before, now) = (node.ledger.term.host, node.now());
        self.seal_entry(node, Entry::Term(Term { number: last_term.saturating_add(1), host: me }));
        if node.ledger.members.get(&me) != Some(&member) {
            self.seal_entry(node, Entry::Arrive(me, member));
        }
        for (&player, member) in node.ledger.members.iter().filter(|(player, _)| **player != me) {
            match member.presence {
                Presence::Present if player == before => _ = self.expected.insert(player, now),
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
        let (config, ledger) = (&node.config, &node.ledger);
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
            Message::Status(status) => return self.resolve_split_brain(node, link, &status),
            Message::Join(join) => self.handle_join(node, link, join),
            Message::Fetch(position) => self.handle_fetch(node, link, position),
            Message::Received(bytes) => self.handle_receipt(node, link, bytes),
            // A survivor that has not yet heard of the election's end.
            Message::Turn(_) => {}
            _ => node.links.close(link),
        }
        Ok(())
    }

    pub fn advance(&mut self, node: &mut Node<G>) -> Flow {
        self.forget_closed(node);
        if self.closing.is_none() {
            self.run_timers(node);
            self.advance_checks(node);
            self.admit_ready(node);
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

    /// Drops, takeovers and the start, as the clock and the rules have them.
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

    /// Only a seat in a game that has started is kept for its player.
    fn mark_absent(&mut self, node: &mut Node<G>, player: Player, presence: Presence) {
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

    pub fn host_action(&mut self, node: &mut Node<G>, host_action: HostAction) -> Result<(), String> {
        let other = |player: Player| match node.ledger.members.get(&player) {
            _ if player == node.ledger.term.host => Err("the host cannot do this to itself".to_owned()),
            member => member.ok_or_else(|| format!("there is no player {player}")),
        };
        match host_action {
            _ if self.closing.is_some() => return Err("the session is ending".into()),
            HostAction::Start if node.ledger.is_started => {}
            HostAction::Start => self.seal_entry(node, Entry::Start),
            HostAction::End => self.end(node),
            HostAction::Rules(rules) => rules.check().map(|()| self.seal_entry(node, Entry::Rules(rules)))?,
            HostAction::Kick(player) => self.remove_member(node, other(player)?.key, Refusal::Kicked),
            HostAction::Ban(key, true) if key == node.config.key => {
                return Err("the host cannot ban itself".into());
            }
            HostAction::Ban(_, true) if node.ledger.banned.len() >= BANS_MAX => {
                return Err(format!("there are already {BANS_MAX} bans"));
            }
            HostAction::Ban(key, is_banned) => {
                self.seal_entry(node, Entry::Ban(key, is_banned));
                if is_banned {
                    self.remove_member(node, key, Refusal::Banned);
                }
            }
            HostAction::Reissue(player, key) => {
                let member = other(player)?;
                if member.presence == Presence::Present || node.ledger.find(key).is_some() {
                    return Err(
                        "a seat is reissued while its player is away, to a key that is not in the game"
                            .into(),
                    );
                }
                self.disconnect(node, member.key, Refusal::Kicked);
                self.seal_entry(node, Entry::Reissue(player, key));
            }
        }
        Ok(())
    }

    fn end(&mut self, node: &mut Node<G>) {
        self.seal_entry(node, Entry::End);
        let joiners = self.clients.extract_if(.., |_, client| client.admission.is_none());
        joiners.for_each(|(link, _)| node.links.refuse(link, Refusal::Over));
        self.closing = Some((node.now() + node.config.timeout, Ending::Over));
    }

    /// Where players can take over, it says goodbye. Elsewhere they will wait for its return.
    pub fn leave(&mut self, node: &mut Node<G>, ending: Ending) {
        if self.closing.is_some() {
            return;
        }
        if node.ledger.rules.hands_over && node.has_world {
            self.seal_entry(node, Entry::Presence(node.ledger.term.host, Presence::Left));
        }
        let joiners = self.clients.extract_if(.., |_, client| client.admission.is_none());
        joiners.for_each(|(link, _)| node.links.close(link));
        self.closing = Some((node.now() + node.config.timeout / 5, ending));
    }
}
