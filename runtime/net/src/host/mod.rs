//! The host: the one peer that seals turns, and whose clock decides.

mod admit;
mod checks;
mod clients;
mod inquest;
mod rivals;
mod seal;

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

pub use self::admit::check_name;
use self::checks::Checks;
use self::clients::{Client, Offer, Visitor};
use self::seal::Queue;
use crate::limits::BANS_MAX;
use crate::node::{Flow, Next, Node};
use crate::{
    About, Ending, Entry, Game, Later, LinkId, Member, Message, Player, Presence, PublicKey, Refusal, Rules,
    Stance, Term,
};

pub struct Host<G: Game> {
    clients: BTreeMap<LinkId, Client>,
    visitors: BTreeMap<LinkId, Visitor>,
    /// The mods that have been asked for, by position.
    packages: BTreeMap<u32, Later<Vec<u8>>>,
    /// The saves that are being sent, the newest last.
    offers: Vec<Weak<Offer>>,
    /// Those that are still being made, which count even when their joiners have hung up.
    held_offers: Vec<Arc<Offer>>,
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
    next_outbid: Duration,
    /// Once set, it seals nothing more, and ends when the clients have all turns or this time has come.
    closing: Option<(Duration, Ending)>,
}

/// What only a host can do.
#[derive(Clone, Debug)]
pub enum Decree {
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
            visitors: BTreeMap::new(),
            packages: BTreeMap::new(),
            offers: Vec::new(),
            held_offers: Vec::new(),
            queues: BTreeMap::new(),
            expected: BTreeMap::new(),
            awaited: BTreeMap::new(),
            checks: Checks::new(),
            next_step: node.now(),
            is_running: false,
            last_probe: (node.now(), 0),
            next_outbid: node.now(),
            closing: None,
        }
    }

    /// Hosts a new game, or a saved one.
    pub fn open(node: &mut Node<G>, rules: Rules) -> Result<Self, Refusal> {
        let mut host = Self::new(node);
        let (key, name) = (node.config.key, node.config.name.clone());
        check_name(&name)?;
        let seat = host.find_seat(node, key, node.config.wish)?;
        let (player, sequence) =
            node.ledger.find(key).map_or((node.ledger.next_player, 0), |(player, me)| (player, me.sequence));
        let member = Member { key, name, seat, address: None, presence: Presence::Present, sequence };
        host.take_office(node, (player, member), node.ledger.term.number);
        host.decide(node, Entry::Rules(rules));
        Ok(host)
    }

    /// Takes over as a member of the game, from its own state.
    pub fn succeed(node: &mut Node<G>, last_term: u32) -> Self {
        let mut host = Self::new(node);
        let (player, me) = node.ledger.find(node.config.key).expect("only members are elected");
        host.take_office(node, (player, Member { presence: Presence::Present, ..me.clone() }), last_term);
        host
    }

    /// A term's first turn says that it has begun, so no turn of ours can pass for one of an earlier host.
    fn take_office(&mut self, node: &mut Node<G>, (me, member): (Player, Member), last_term: u32) {
        let (before, now) = (node.ledger.term.host, node.now());
        self.decide(node, Entry::Term(Term { number: last_term.saturating_add(1), host: me }));
        if node.ledger.members.get(&me) != Some(&member) {
            self.decide(node, Entry::Arrive(me, member));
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
        node.take_part(me);
    }

    pub fn stance(&self, node: &Node<G>) -> Stance {
        match self.closing {
            None => Stance::Hosting { term: node.ledger.term, players: self.strength(node) },
            Some(_) => Stance::Leaving,
        }
    }

    pub fn about(&self, node: &Node<G>) -> Message {
        let (config, ledger) = (&node.config, &node.ledger);
        Message::About(About {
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
            Message::Status(status) => return self.weigh_rival(node, link, &status),
            Message::Join(join) => self.handle_join(node, link, join),
            Message::Fetch(position) => self.handle_fetch(node, link, position),
            Message::Got(bytes) => self.handle_receipt(node, link, bytes),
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
        let is_heard =
            |client: &Client| client.feed().is_some_and(|feed| feed.acknowledged == node.ledger.turn);
        match &self.closing {
            Some((deadline, ending)) if node.now() >= *deadline || self.clients.values().all(is_heard) => {
                Err(Next::End(ending.clone()))
            }
            _ => Ok(()),
        }
    }

    pub fn do_chores(&mut self, node: &mut Node<G>) {
        self.drop_stalled(node);
        self.probe(node);
        node.log.trim(self.clients.values().filter_map(Client::turn_needed).min().unwrap_or(u64::MAX));
    }

    /// Drops, takeovers and the start, as the clock and the rules have them.
    fn run_timers(&mut self, node: &mut Node<G>) {
        let now = node.now();
        let overdue: Vec<_> = self.expected.extract_if(.., |_, deadline| *deadline <= now).collect();
        for (player, _) in overdue {
            self.part_with(node, player, Presence::Awaited);
        }
        let wait = Duration::from_millis(node.ledger.rules.drop_wait_ms.into());
        let given_up: Vec<_> = self.awaited.extract_if(.., |_, since| *since + wait <= now).collect();
        for (player, _) in given_up {
            self.decide(node, Entry::Presence(player, Presence::Away));
        }
        let ledger = &node.ledger;
        if !ledger.is_started && ledger.rules.start_players.is_some_and(|min| ledger.players_present() >= min)
        {
            self.decide(node, Entry::Start);
        }
    }

    /// Only a seat in a game that has started is kept for its player.
    fn part_with(&mut self, node: &mut Node<G>, player: Player, presence: Presence) {
        self.expected.remove(&player);
        let Some(member) = node.ledger.members.get(&player) else { return };
        if member.seat.is_none() || !node.ledger.is_started {
            return self.decide(node, Entry::Remove(player));
        }
        if presence == Presence::Awaited {
            self.awaited.insert(player, node.now());
        }
        self.decide(node, Entry::Presence(player, presence));
    }

    pub fn decree(&mut self, node: &mut Node<G>, decree: Decree) -> Result<(), String> {
        let other = |player: Player| match node.ledger.members.get(&player) {
            _ if player == node.ledger.term.host => Err("the host cannot do this to itself".to_owned()),
            member => member.ok_or_else(|| format!("there is no player {player}")),
        };
        match decree {
            _ if self.closing.is_some() => return Err("the session is ending".into()),
            Decree::Start if node.ledger.is_started => {}
            Decree::Start => self.decide(node, Entry::Start),
            Decree::End => self.end(node),
            Decree::Rules(rules) => rules.check().map(|()| self.decide(node, Entry::Rules(rules)))?,
            Decree::Kick(player) => self.expel(node, other(player)?.key, Refusal::Kicked),
            Decree::Ban(key, true) if key == node.config.key => {
                return Err("the host cannot ban itself".into());
            }
            Decree::Ban(_, true) if node.ledger.banned.len() >= BANS_MAX => {
                return Err(format!("there are already {BANS_MAX} bans"));
            }
            Decree::Ban(key, is_banned) => {
                self.decide(node, Entry::Ban(key, is_banned));
                if is_banned {
                    self.expel(node, key, Refusal::Banned);
                }
            }
            Decree::Reissue(player, key) => {
                let member = other(player)?;
                if member.presence == Presence::Present || node.ledger.find(key).is_some() {
                    return Err(
                        "a seat is reissued while its player is away, to a key that is not in the game"
                            .into(),
                    );
                }
                self.dismiss(node, member.key, Refusal::Kicked);
                self.decide(node, Entry::Reissue(player, key));
            }
        }
        Ok(())
    }

    fn end(&mut self, node: &mut Node<G>) {
        self.decide(node, Entry::End);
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
            self.decide(node, Entry::Presence(node.ledger.term.host, Presence::Left));
        }
        let joiners = self.clients.extract_if(.., |_, client| client.admission.is_none());
        joiners.for_each(|(link, _)| node.links.close(link));
        self.closing = Some((node.now() + node.config.timeout / 5, ending));
    }
}
