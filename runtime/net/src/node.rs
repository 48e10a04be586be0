//! What a peer has in every role: its world, ledger, log and links.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use crate::checkpoints::Checkpoints;
use crate::limits::{CHECK_STEPS, EVENTS_MAX, RESYNCS_MAX, SUCCESSORS_MAX};
use crate::links::Links;
use crate::log::Log;
use crate::outbox::Outbox;
use crate::turn::Head;
use crate::{
    Address, Ending, Event, Evidence, Game, Ledger, LinkId, Order, Player, PublicKey, SeatAction, SeatRequest,
};

/// A peer's own settings. Unlike the rules, they are not shared.
#[derive(Clone, Debug)]
pub struct Config {
    pub key: PublicKey,
    pub name: String,
    pub seat_request: SeatRequest,
    /// Its engine and mods, for [`Game::difference`] at the other end.
    pub identity: Vec<u8>,
    /// The port on which it listens, if other peers can dial it.
    pub port: Option<u16>,
    /// How long a link may be silent, or make no progress. The other waiting times are fractions of it.
    pub timeout: Duration,
    /// How long it looks for a host once it has had one.
    pub patience: Duration,
    pub has_password: bool,
    pub shares_mods: bool,
    /// The only keys that it admits as the host.
    pub allowed: Option<BTreeSet<PublicKey>>,
}

/// The role that a peer takes next.
pub enum NextRole {
    Seek,
    Follow(LinkId),
    /// With a term above this number.
    Host(u32),
    End(Ending),
}

/// `Err` ends the present role.
pub type Flow = Result<(), NextRole>;

pub enum StepInProgress {
    /// A step that a host has sealed.
    Received { bytes: Vec<u8>, orders: Vec<(Player, Order)>, commands: Vec<SeatAction> },
    /// A step of this host's. It is sealed once it has run, when its cuts are known.
    Unsealed { orders: Vec<(Player, Order)>, commands: Vec<SeatAction> },
    /// A step that is already in the log, and those that follow it.
    Rerun(VecDeque<Vec<SeatAction>>),
}

pub struct Node<G: Game> {
    pub config: Config,
    pub game: G,
    /// While this is false, the ledger and the log are not valid.
    pub has_world: bool,
    pub ledger: Ledger,
    pub log: Log,
    pub step_in_progress: Option<StepInProgress>,
    pub has_abandoned_step: bool,
    pub checkpoints: Checkpoints<G::Snapshot>,
    pub outbox: Outbox,
    pub links: Links,
    pub events: VecDeque<Event<G>>,
    /// The addresses that it was given.
    pub addresses: Vec<Address>,
    /// The addresses at which hosts were seen or reported, the latest first.
    pub known_hosts: VecDeque<(Address, PublicKey)>,
    /// When a host last sent it a turn or a piece of a save.
    pub last_host_contact: Option<Duration>,
    /// The steps that have failed on this computer.
    pub failures: u32,
}

impl Config {
    pub fn new(key: PublicKey, name: String, seat_request: SeatRequest, identity: Vec<u8>) -> Self {
        Self {
            key,
            name,
            seat_request,
            identity,
            port: None,
            timeout: Duration::from_secs(10),
            patience: Duration::from_secs(600),
            has_password: false,
            shares_mods: false,
            allowed: None,
        }
    }

    /// The longest that a link goes without a message.
    pub(crate) fn heartbeat_interval(&self) -> Duration {
        self.timeout / 10
    }
}

impl<G: Game> Node<G> {
    pub fn new(config: Config, game: G, addresses: Vec<Address>) -> Self {
        let ledger = Ledger::default();
        Self {
            config,
            game,
            has_world: false,
            log: Log::starting_at(&ledger),
            ledger,
            step_in_progress: None,
            has_abandoned_step: false,
            checkpoints: Checkpoints::new(),
            outbox: Outbox::default(),
            links: Links::default(),
            events: VecDeque::new(),
            addresses,
            known_hosts: VecDeque::new(),
            last_host_contact: None,
            failures: 0,
        }
    }

    pub fn now(&self) -> Duration {
        self.links.now
    }

    pub fn emit(&mut self, event: Event<G>) {
        let is_dispensable = matches!(event, Event::TurnedAway { .. } | Event::Denied(_));
        if !is_dispensable || self.events.len() < EVENTS_MAX {
            self.events.push_back(event);
        }
    }

    pub fn head(&self) -> Option<Head> {
        self.has_world.then(|| Head::of(&self.ledger))
    }

    pub fn remember_host(&mut self, address: Address, key: PublicKey) {
        self.known_hosts.retain(|(known, _)| *known != address);
        self.known_hosts.push_front((address, key));
        self.known_hosts.truncate(SUCCESSORS_MAX);
    }

    /// The game now holds the world that goes with this ledger.
    pub fn adopt(&mut self, ledger: Ledger) {
        self.log = Log::starting_at(&ledger);
        self.ledger = ledger;
        self.has_world = true;
        self.restart_checkpoints();
    }

    pub fn restart_checkpoints(&mut self) {
        self.checkpoints = Checkpoints::new();
        self.checkpoints.push(self.ledger.step, self.game.snapshot(), 1);
    }

    /// The checks that can be open while no player is further behind than the delay allows.
    pub fn open_checks_max(&self) -> usize {
        2 + (u64::from(self.ledger.rules.delay_steps) / CHECK_STEPS) as usize
    }

    pub fn keep_evidence(&mut self, step: u64) -> Option<Arc<Evidence<G::Snapshot>>> {
        let evidence = Arc::new(self.checkpoints.evidence(step)?);
        self.emit(Event::Evidence(evidence.clone()));
        Some(evidence)
    }

    /// Counts a step that failed on this computer. Joining again brings a fresh world, so the peer gives up only
    /// after several failures.
    pub fn after_failed_step(&mut self, cause: String) -> NextRole {
        self.failures += 1;
        if self.failures > RESYNCS_MAX { NextRole::End(Ending::Trouble(cause)) } else { NextRole::Seek }
    }

    /// The step for which a command is issued now.
    pub fn open_step(&self) -> u64 {
        self.ledger.step + u64::from(self.ledger.rules.delay_steps)
    }

    fn sequence(&self, player: Player) -> u64 {
        self.ledger.members.get(&player).map_or(0, |member| member.sequence)
    }

    /// From now on this peer is that member, under the present host.
    pub fn become_member(&mut self, player: Player) {
        self.emit(Event::Admitted(player));
        self.outbox.learn_seat(self.ledger.members.get(&player).and_then(|member| member.seat));
        let dropped = self.outbox.attach(
            player,
            self.sequence(player),
            self.ledger.step,
            self.ledger.rules.delay_steps,
        );
        if dropped > 0 {
            self.emit(Event::Denied(format!("{dropped} commands were for steps that ran without this peer")));
        }
    }

    pub fn release_orders(&mut self, player: Player, count_max: usize) -> Vec<Order> {
        self.outbox.release(self.sequence(player), self.ledger.step, self.ledger.rules.delay_steps, count_max)
    }
}
