//! A peer's open links, and the inputs and outputs through which it uses them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use crate::limits::{
    ANSWER_MESSAGES, MESSAGES_BURST, MESSAGES_PER_SECOND, OWN_MESSAGES_BURST, OWN_MESSAGES_PER_SECOND,
};
use crate::{Address, LinkError, Message, PublicKey, Refusal, Status};

/// A later link has a higher id.
pub type LinkId = u64;

/// A link delivers whole messages in order until it closes.
#[derive(Debug)]
pub enum Input {
    Opened(LinkId, Remote),
    Message(LinkId, Vec<u8>),
    Closed(LinkId),
    /// Every [`Output::Dial`] ends in this or in `Opened`.
    Unreachable(Address, LinkError),
    /// An incoming connection failed its handshake, for a reason that is worth reporting on this side too.
    Rejected(Address, LinkError),
}

#[derive(Debug)]
pub enum Output {
    Dial(Address),
    Send(LinkId, Arc<[u8]>),
    /// After what has been sent.
    Close(LinkId),
}

/// The other end of a link.
#[derive(Clone, Copy, Debug)]
pub struct Remote {
    /// The other side has proved that it holds the secret key.
    pub key: PublicKey,
    pub address: Address,
    /// Whether we opened the link.
    pub is_dialed: bool,
    /// Whether it knows the password, if we have one.
    pub is_trusted: bool,
}

pub struct Link {
    pub remote: Remote,
    pub opened: Duration,
    pub last_received: Duration,
    pub last_sent: Duration,
    /// Whether it carries the game between a host and a client.
    pub is_playing: bool,
    /// Whether it has asked for the game's description, which is large and needs no password.
    pub has_asked: bool,
    pub their_status: Option<Status>,
    pub our_status: Option<Status>,
    /// The messages that it may still send.
    credit: u64,
    /// The messages that we may still send. It stays below the credit that the other side keeps for us.
    allowance: u64,
}

#[derive(Default)]
pub struct Links {
    pub now: Duration,
    pub open: BTreeMap<LinkId, Link>,
    pub outputs: VecDeque<Output>,
    /// When the last attempt to dial each address ended, or `None` while it is in progress.
    dials: BTreeMap<Address, Option<Duration>>,
}

impl Links {
    pub fn add(&mut self, id: LinkId, remote: Remote) {
        let now = self.now;
        if remote.is_dialed {
            self.finish_dial(remote.address);
        }
        let link = Link {
            remote,
            opened: now,
            last_received: now,
            last_sent: now,
            is_playing: false,
            has_asked: false,
            their_status: None,
            our_status: None,
            credit: MESSAGES_BURST,
            allowance: OWN_MESSAGES_BURST,
        };
        self.open.insert(id, link);
    }

    /// Dials an address, unless we already have a link to it or dialed it a moment ago.
    pub fn dial(&mut self, address: Address) {
        let is_linked = |link: &Link| link.remote.is_dialed && link.remote.address == address;
        if !self.dials.contains_key(&address) && !self.open.values().any(is_linked) {
            self.dials.insert(address, None);
            self.outputs.push_back(Output::Dial(address));
        }
    }

    pub fn finish_dial(&mut self, address: Address) {
        self.dials.insert(address, Some(self.now));
    }

    pub fn send(&mut self, id: LinkId, message: &Message) {
        let bytes = message.to_bytes();
        if let Some(link) = self.open.get_mut(&id) {
            link.allowance = link.allowance.saturating_sub(message.cost(bytes.len()));
        }
        self.send_bytes(id, bytes.into());
    }

    pub fn send_bytes(&mut self, id: LinkId, bytes: Arc<[u8]>) {
        if let Some(link) = self.open.get_mut(&id) {
            link.last_sent = self.now;
            // Each message that we send may need a few replies, which must not count against the rate limit.
            link.credit = (link.credit + ANSWER_MESSAGES).min(MESSAGES_BURST);
            self.outputs.push_back(Output::Send(id, bytes));
        }
    }

    pub fn send_status(&mut self, id: LinkId, status: &Status) {
        if let Some(link) = self.open.get_mut(&id).filter(|link| link.remote.is_trusted) {
            link.our_status = Some(status.clone());
            self.send(id, &Message::Status(status.clone()));
        }
    }

    pub fn close(&mut self, id: LinkId) {
        if self.open.remove(&id).is_some() {
            self.outputs.push_back(Output::Close(id));
        }
    }

    pub fn close_all_but(&mut self, kept: Option<LinkId>) {
        for id in self.select(|_| true) {
            if Some(id) != kept {
                self.close(id);
            }
        }
    }

    pub fn refuse(&mut self, id: LinkId, refusal: Refusal) {
        self.send(id, &Message::Refused(refusal));
        self.close(id);
    }

    pub fn select(&self, is_wanted: impl Fn(&Link) -> bool) -> Vec<LinkId> {
        self.open.iter().filter(|(_, link)| is_wanted(link)).map(|(id, _)| *id).collect()
    }

    /// Records that a message has arrived on a link.
    pub fn note_received(&mut self, id: LinkId) {
        if let Some(link) = self.open.get_mut(&id) {
            link.last_received = self.now;
            link.allowance = (link.allowance + ANSWER_MESSAGES).min(OWN_MESSAGES_BURST);
        }
    }

    /// How many messages we can send on a link without reaching the other side's rate limit.
    pub fn allowance(&self, id: LinkId) -> u64 {
        self.open.get(&id).map_or(0, |link| link.allowance)
    }

    /// Subtracts from a link's credit. It returns false if the credit is too low.
    pub fn charge(&mut self, id: LinkId, messages: u64) -> bool {
        let Some(link) = self.open.get_mut(&id) else { return false };
        let Some(left) = link.credit.checked_sub(messages) else { return false };
        link.credit = left;
        true
    }

    /// Adds credit for the time that has passed, and allows addresses to be dialed again after `redial`.
    pub fn refresh(&mut self, elapsed: Duration, redial: Duration) {
        let earned = elapsed.as_millis() as u64 * MESSAGES_PER_SECOND / 1000;
        let allowed = elapsed.as_millis() as u64 * OWN_MESSAGES_PER_SECOND / 1000;
        for link in self.open.values_mut() {
            link.allowance = (link.allowance + allowed).min(OWN_MESSAGES_BURST);
            link.credit = (link.credit + earned).min(MESSAGES_BURST);
        }
        self.dials.retain(|_, ended| ended.is_none_or(|ended| self.now < ended + redial));
    }
}
