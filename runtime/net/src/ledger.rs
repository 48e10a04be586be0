//! The state of a session that every peer derives from the log: who plays, who hosts, and the rules.
//!
//! It holds no secret, so it goes into saves as it is.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::codec::{decode, encode};
use crate::limits::{BANS_MAX, CHECK_STEPS, DELAY_STEPS_MAX, MEMBERS_MAX};
use crate::{Action, Address, PauseRule, PublicKey, Rules, SeatAction, Timing};

/// A member's number. They count up in the order of arrival, and none is given twice.
pub type Player = u32;

/// The period during which one peer hosts. Two hosts can pick the same number, so the host is part of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Term {
    pub number: u32,
    pub host: Player,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ledger {
    /// A random id of the game.
    pub game: u64,
    pub term: Term,
    /// The number of the last turn, and the hash of all turns up to it.
    pub turn: u64,
    pub chain: u64,
    /// The number of the next step.
    pub step: u64,
    pub rules: Rules,
    pub members: BTreeMap<Player, Member>,
    pub next_player: Player,
    pub banned: BTreeSet<PublicKey>,
    pub pause: Option<Pause>,
    pub is_started: bool,
    pub is_capped: bool,
    pub is_over: bool,
    /// The seats that have passed to a player (true) or to the AI since the last step.
    seat_changes: BTreeMap<u32, bool>,
    /// This stays the last field, because version 1 of the protocol lacks it.
    pub timing: Timing,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub key: PublicKey,
    pub name: String,
    /// `None` for an observer or a dedicated server.
    pub seat: Option<u32>,
    /// Where it listens, in case it has to host.
    pub address: Option<Address>,
    pub presence: Presence,
    /// The number of its last command in the log.
    pub sequence: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Presence {
    Present,
    /// It has dropped, and the game waits.
    Awaited,
    /// It has dropped, and the AI plays its seat.
    Away,
    /// It said goodbye, and the AI plays its seat.
    Left,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    pub player: Player,
    pub by_host: bool,
}

/// A change to the ledger that the host has decided on. Stored logs hold these, so a new variant goes last.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entry {
    Term(Term),
    Arrive(Player, Member),
    Presence(Player, Presence),
    /// Forgets a member, and frees its seat.
    Remove(Player),
    /// Gives a member's seat to another key.
    Reissue(Player, PublicKey),
    Ban(PublicKey, bool),
    Rules(Rules),
    Start,
    Pause(Option<Pause>),
    Cap(bool),
    End,
    Timing(Timing),
    /// The host has adapted the delay.
    Delay(u32),
}

/// A command on its way into the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub sequence: u64,
    /// The step that it was issued for. It runs no earlier.
    pub step: u64,
    /// Whether it is a host's command, which has no seat.
    pub is_from_host: bool,
    pub bytes: Vec<u8>,
}

/// What an entry of the log has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Host(Player, Member),
    /// The member's presence has changed.
    Member(Player, Member),
    Removed(Player, Member),
    Rules,
    Started,
    Pause(Option<Player>),
    Delay(u32),
    Cap(bool),
}

impl Ledger {
    /// `game` is a random number, and `step` is that of the world.
    pub fn new(game: u64, step: u64) -> Self {
        Self { game, chain: game, step, ..Self::default() }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let ledger: Self = decode(bytes)?;
        ledger.check()?;
        Ok(ledger)
    }

    /// Reads a ledger as version 1 of the protocol encoded it.
    pub fn from_version_1_bytes(bytes: &[u8]) -> Result<Self, String> {
        Self::from_bytes(&[bytes, &encode(&Timing::default())].concat())
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let has_room_to_count = self.turn.max(self.step) < 1 << 62 && self.next_player < 1 << 31;
        let fits = self.members.len().max(self.seat_changes.len() / 64) <= MEMBERS_MAX as usize;
        if !has_room_to_count || !fits || self.banned.len() > BANS_MAX {
            return Err("its numbers are out of range".into());
        }
        self.rules.check()
    }

    pub fn find(&self, key: PublicKey) -> Option<(Player, &Member)> {
        self.members.iter().find(|(_, member)| member.key == key).map(|(player, member)| (*player, member))
    }

    pub fn host(&self) -> Option<&Member> {
        self.members.get(&self.term.host)
    }

    /// The members that hold a seat, whether they are here or not.
    pub fn seated(&self) -> impl Iterator<Item = (Player, &Member)> {
        self.members.iter().filter(|(_, one)| one.seat.is_some()).map(|(player, one)| (*player, one))
    }

    pub fn players_present(&self) -> u32 {
        self.seated().filter(|(_, member)| member.presence == Presence::Present).count() as u32
    }

    pub(crate) fn is_seated(&self, key: PublicKey) -> bool {
        self.find(key).is_some_and(|(_, member)| member.seat.is_some())
    }

    /// Whether the log says that no step may run now.
    pub fn is_halted(&self) -> bool {
        !self.is_started
            || self.is_over
            || self.pause.is_some()
            || self.members.values().any(|member| member.presence == Presence::Awaited)
            || self.rules.pauses_when_empty && self.players_present() == 0
    }

    /// The steps a second that are in force.
    pub fn speed(&self) -> Option<u32> {
        let cap = self.rules.speed_cap.as_ref().filter(|_| self.is_capped).map(|(_, cap)| *cap);
        self.rules.speed.into_iter().chain(cap).min()
    }

    pub(crate) fn is_at_check(&self) -> bool {
        self.step.is_multiple_of(CHECK_STEPS) || self.rules.last_step == Some(self.step)
    }

    /// The entry for a member's request to pause or resume. It is `None` if the request changes nothing, and an
    /// error if the rules forbid it.
    pub(crate) fn pause_entry(&self, player: Player, pauses: bool) -> Result<Option<Entry>, &'static str> {
        let by_host = player == self.term.host;
        let rule = self.rules.pause;
        if !by_host && self.members.get(&player).is_none_or(|member| member.seat.is_none()) {
            return Err("an observer cannot pause or resume the game");
        }
        match self.pause {
            _ if !by_host && rule == PauseRule::HostOnly => Err("only the host pauses and resumes this game"),
            None if !pauses => Ok(None),
            Some(pause) if pauses && (pause.by_host || !by_host) => Ok(None),
            Some(pause) if !pauses && pause.by_host && !by_host && rule == PauseRule::HostPrevails => {
                Err("only the host lifts the host's pause")
            }
            _ => Ok(Some(Entry::Pause(pauses.then_some(Pause { player, by_host })))),
        }
    }

    /// Applies an entry, and passes each change to `emit`. An invalid entry has the same effect on every peer.
    pub(crate) fn apply(&mut self, entry: Entry, emit: &mut impl FnMut(Change)) {
        match entry {
            Entry::Term(term) => {
                let is_new_host = self.term.host != term.host;
                self.term = term;
                self.is_over = false;
                if is_new_host && let Some(host) = self.host() {
                    emit(Change::Host(term.host, host.clone()));
                }
            }
            Entry::Arrive(player, member) => {
                if self.members.len() >= MEMBERS_MAX as usize && !self.members.contains_key(&player) {
                    return;
                }
                self.next_player = self.next_player.max(player.saturating_add(1));
                let before = self.members.insert(player, member.clone()).map(|before| before.presence);
                if !matches!(before, Some(Presence::Present | Presence::Awaited)) {
                    self.note_seat(member.seat, true);
                }
                if before != Some(Presence::Present) {
                    emit(Change::Member(player, member));
                }
            }
            Entry::Presence(player, presence) => {
                let Some(member) = self.members.get_mut(&player) else { return };
                member.presence = presence;
                let member = member.clone();
                emit(Change::Member(player, member.clone()));
                if matches!(presence, Presence::Away | Presence::Left) {
                    self.release_seat(player, member.seat, emit);
                }
            }
            Entry::Remove(player) => {
                let Some(member) = self.members.remove(&player) else { return };
                emit(Change::Removed(player, member.clone()));
                self.release_seat(player, member.seat, emit);
            }
            Entry::Reissue(player, key) => {
                if let Some(member) = self.members.get_mut(&player) {
                    member.key = key;
                }
            }
            Entry::Ban(key, true) if self.banned.len() < BANS_MAX => _ = self.banned.insert(key),
            Entry::Ban(key, _) => _ = self.banned.remove(&key),
            Entry::Rules(rules) if rules.check().is_ok() => {
                self.rules = rules;
                emit(Change::Rules);
            }
            Entry::Rules(_) => {}
            Entry::Start => {
                self.is_started = true;
                emit(Change::Started);
            }
            Entry::Pause(pause) => {
                self.pause = pause;
                emit(Change::Pause(pause.map(|pause| pause.player)));
            }
            Entry::Cap(is_capped) => {
                self.is_capped = is_capped;
                emit(Change::Cap(is_capped));
            }
            Entry::End => self.is_over = true,
            Entry::Timing(timing) => self.timing = timing,
            Entry::Delay(steps @ 1..=DELAY_STEPS_MAX) => {
                self.rules.delay_steps = steps;
                emit(Change::Delay(steps));
            }
            Entry::Delay(_) => {}
        }
    }

    /// Gives a member's seat to the AI. It also lifts the member's pause, which might otherwise never end.
    fn release_seat(&mut self, player: Player, seat: Option<u32>, emit: &mut impl FnMut(Change)) {
        self.note_seat(seat, false);
        if self.pause.take_if(|pause| pause.player == player).is_some() {
            emit(Change::Pause(None));
        }
    }

    fn note_seat(&mut self, seat: Option<u32>, is_attended: bool) {
        if let Some(seat) = seat.filter(|_| self.seat_changes.len() < 64 * MEMBERS_MAX as usize) {
            self.seat_changes.insert(seat, is_attended);
        }
    }

    /// The commands of the next step. The seat of each is that of the member who sent it.
    pub(crate) fn commands_of(&self, orders: &[(Player, Order)]) -> Vec<SeatAction> {
        let seat_changes = self.seat_changes.iter().map(|(&seat, &is_attended)| SeatAction {
            seat: Some(seat),
            action: if is_attended { Action::Attend } else { Action::Leave },
        });
        let orders = orders.iter().filter_map(|(player, order)| {
            let member = self.members.get(player)?;
            let seat = match order.is_from_host {
                true if *player == self.term.host => None,
                true => return None,
                false => Some(member.seat?),
            };
            Some(SeatAction { seat, action: Action::Order(order.bytes.clone()) })
        });
        seat_changes.chain(orders).collect()
    }

    /// Counts a step that has run with these orders.
    pub(crate) fn count_step(&mut self, orders: &[(Player, Order)]) {
        self.step += 1;
        self.seat_changes.clear();
        for (player, order) in orders {
            if let Some(member) = self.members.get_mut(player) {
                member.sequence = order.sequence;
            }
        }
    }
}
