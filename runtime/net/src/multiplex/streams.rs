//! The state of all streams on one transport.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind, Read};

use super::packet::{HEADER_BYTES, Header, Kind};
use crate::LinkId;
use crate::carrier::Readiness;
use crate::limits::{HANDSHAKES_MAX, STREAMS_PER_PEER_MAX, UNREAD_BYTES_MAX, UNTRUSTED_BYTES_MAX};
use crate::transport::{Incoming, PeerId, Transport};

/// One call takes at most this much from the transport, so that a flood cannot hold up the game.
const RECEIVE_MESSAGES_MAX: usize = 1024;
const RECEIVE_BYTES_MAX: usize = 256 << 10;
/// Larger packets would only make one stream wait longer for another.
const PACKET_BYTES_MAX: usize = 64 << 10;

/// Tells apart the sessions and lobby requests that share a transport.
pub type UserId = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StreamKey {
    pub peer: PeerId,
    /// Whether we opened it.
    is_dialed: bool,
    number: u32,
}

pub struct Streams {
    transport: Box<dyn Transport>,
    payload_bytes_max: usize,
    streams: BTreeMap<StreamKey, StreamState>,
    next_number: u32,
    last_user: UserId,
    /// The user that accepts incoming streams.
    listener: Option<UserId>,
    /// The incoming streams that are not accepted yet, the oldest first.
    backlog: VecDeque<StreamKey>,
    /// A buffer for the packet that is being sent.
    packet: Vec<u8>,
}

#[derive(Default)]
struct StreamState {
    /// Who reads it, and under which id. It is `None` while the stream is in the backlog.
    owner: Option<(UserId, LinkId)>,
    /// Whether its owner has been told that it is connected.
    is_reported: bool,
    unread: VecDeque<u8>,
    packets_sent: u64,
    packets_received: u64,
    /// Whether the transport's queue was full at the last attempt to send.
    is_blocked: bool,
    end: Option<End>,
}

enum End {
    /// One side has sent `Close`.
    Closed,
    /// The stream is broken for this reason, and the other side may not know.
    Failed(String),
}

impl Streams {
    /// `first_number` is random, so that a restarted peer does not reuse the numbers of its old streams.
    pub fn new(transport: Box<dyn Transport>, message_bytes_max: usize, first_number: u32) -> Self {
        Self {
            transport,
            payload_bytes_max: message_bytes_max.min(PACKET_BYTES_MAX) - HEADER_BYTES,
            streams: BTreeMap::new(),
            next_number: first_number,
            last_user: 0,
            listener: None,
            backlog: VecDeque::new(),
            packet: Vec::new(),
        }
    }

    pub fn add_user(&mut self) -> UserId {
        self.last_user += 1;
        self.last_user
    }

    /// Makes a user the listener, unless there is one already.
    pub fn listen(&mut self, user: UserId) -> bool {
        *self.listener.get_or_insert(user) == user
    }

    pub fn is_listener(&self, user: UserId) -> bool {
        self.listener == Some(user)
    }

    pub fn stop_listening(&mut self, user: UserId) {
        if self.is_listener(user) {
            self.listener = None;
            for key in std::mem::take(&mut self.backlog) {
                self.remove(key);
            }
        }
    }

    /// The other side learns of the stream with the first write.
    pub fn dial(&mut self, user: UserId, id: LinkId, peer: PeerId) -> StreamKey {
        let key = StreamKey { peer, is_dialed: true, number: self.next_number };
        self.next_number = self.next_number.wrapping_add(1);
        self.streams.insert(key, StreamState { owner: Some((user, id)), ..StreamState::default() });
        key
    }

    pub fn accept(&mut self, user: UserId, id: LinkId) -> Option<StreamKey> {
        if !self.is_listener(user) {
            return None;
        }
        let key = self.backlog.pop_front()?;
        self.streams.get_mut(&key)?.owner = Some((user, id));
        Some(key)
    }

    /// The bytes that arrived before the end of a stream are read first.
    pub fn read(&mut self, key: StreamKey, buffer: &mut [u8]) -> io::Result<usize> {
        let stream = self.streams.get_mut(&key).ok_or(ErrorKind::NotConnected)?;
        if !stream.unread.is_empty() {
            return stream.unread.read(buffer);
        }
        match &stream.end {
            None => Err(ErrorKind::WouldBlock.into()),
            Some(End::Closed) => Ok(0),
            Some(End::Failed(cause)) => Err(io::Error::other(cause.clone())),
        }
    }

    /// Sends as many of the bytes as fit in one packet.
    pub fn write(&mut self, key: StreamKey, bytes: &[u8]) -> io::Result<usize> {
        let stream =
            self.streams.get(&key).filter(|stream| stream.end.is_none()).ok_or(ErrorKind::BrokenPipe)?;
        let kind = if key.is_dialed && stream.packets_sent == 0 { Kind::Open } else { Kind::Data };
        let payload = &bytes[..bytes.len().min(self.payload_bytes_max)];
        self.send(key, kind, payload)?;
        Ok(payload.len())
    }

    /// Closes a stream. If the transport's queue is full, the stream is reported as writable, for another attempt.
    pub fn finish(&mut self, key: StreamKey) {
        let is_open = self.streams.get(&key).is_some_and(|stream| stream.end.is_none());
        if is_open
            && self.send(key, Kind::Close, &[]).is_ok()
            && let Some(stream) = self.streams.get_mut(&key)
        {
            stream.end = Some(End::Closed);
        }
    }

    /// Forgets a stream. If the other side cannot be told now, it is told when it next sends on the stream.
    pub fn remove(&mut self, key: StreamKey) {
        let Some(stream) = self.streams.remove(&key) else { return };
        let is_known_there = !key.is_dialed || stream.packets_sent > 0;
        if is_known_there && !matches!(stream.end, Some(End::Closed)) {
            _ = self.send(key, Kind::Close, &[]);
        }
    }

    fn send(&mut self, key: StreamKey, kind: Kind, payload: &[u8]) -> io::Result<()> {
        let stream = self.streams.get_mut(&key);
        let sequence = stream.as_ref().map_or(0, |stream| stream.packets_sent as u16);
        self.packet.clear();
        Header { kind, is_from_dialer: key.is_dialed, stream: key.number, sequence }.write(&mut self.packet);
        self.packet.extend(payload);
        let result = self.transport.send(key.peer, &self.packet);
        let Some(stream) = stream else { return result };
        match result {
            Ok(()) => {
                stream.packets_sent += 1;
                Ok(())
            }
            Err(error) if is_temporary(&error) => {
                stream.is_blocked = true;
                Err(ErrorKind::WouldBlock.into())
            }
            Err(error) => {
                stream.fail(&error.to_string());
                Err(error)
            }
        }
    }

    /// Takes what has arrived from the transport, for all users.
    pub fn receive(&mut self) {
        let mut bytes = 0;
        for _ in 0..RECEIVE_MESSAGES_MAX {
            match self.transport.receive() {
                Ok(Some(Incoming::Message(peer, packet))) => {
                    bytes += packet.len();
                    self.handle_packet(peer, &packet);
                }
                Ok(Some(Incoming::Disconnected(peer))) => {
                    for (_, stream) in self.streams.range_mut(StreamKey::all_of(peer)) {
                        stream.fail("it has disconnected");
                    }
                }
                Ok(None) => return,
                Err(error) if is_temporary(&error) => return,
                Err(error) => {
                    let cause = error.to_string();
                    for stream in self.streams.values_mut() {
                        stream.fail(&cause);
                    }
                    return;
                }
            }
            if bytes >= RECEIVE_BYTES_MAX {
                return;
            }
        }
    }

    fn handle_packet(&mut self, peer: PeerId, packet: &[u8]) {
        let Some((header, payload)) = Header::read(packet) else { return };
        let key = StreamKey { peer, is_dialed: !header.is_from_dialer, number: header.stream };
        if header.kind == Kind::Open && !self.streams.contains_key(&key) {
            self.add_to_backlog(key);
        }
        match (self.streams.get_mut(&key), header.kind) {
            (None, Kind::Close) => {}
            (None, _) => _ = self.send(key, Kind::Close, &[]),
            (Some(stream), Kind::Close) => stream.end = Some(End::Closed),
            (Some(stream), _) => stream.append(header.sequence, payload),
        }
    }

    /// Makes a new incoming stream, unless nobody listens or its peer has too many.
    fn add_to_backlog(&mut self, key: StreamKey) {
        let incoming = self.streams.range(StreamKey::all_of(key.peer)).filter(|(key, _)| !key.is_dialed);
        if self.listener.is_none() || incoming.count() >= STREAMS_PER_PEER_MAX {
            return;
        }
        if self.backlog.len() >= HANDSHAKES_MAX
            && let Some(oldest) = self.backlog.pop_front()
        {
            self.remove(oldest);
        }
        self.streams.insert(key, StreamState::default());
        self.backlog.push_back(key);
    }

    /// Adds what a user can read or accept to `ready`, and says whether there is anything new.
    pub fn note_readable(&mut self, user: UserId, ready: &mut Readiness) -> bool {
        let mut has_news = false;
        if self.is_listener(user) && !self.backlog.is_empty() && !ready.can_accept {
            ready.can_accept = true;
            has_news = true;
        }
        for stream in self.streams.values_mut() {
            let Some(id) = stream.link_of(user) else { continue };
            if !stream.is_reported || !stream.unread.is_empty() || stream.end.is_some() {
                stream.is_reported = true;
                has_news |= ready.readable.insert(id);
            }
        }
        has_news
    }

    /// Adds a user's blocked streams to `ready`, and says whether it had any. A transport does not report when its
    /// queue has room again, so they are simply tried again.
    pub fn retry_blocked(&mut self, user: UserId, ready: &mut Readiness) -> bool {
        let mut has_blocked = false;
        for stream in self.streams.values_mut().filter(|stream| stream.is_blocked) {
            if let Some(id) = stream.link_of(user) {
                stream.is_blocked = false;
                ready.unflushed.insert(id);
                has_blocked = true;
            }
        }
        has_blocked
    }
}

impl StreamKey {
    fn all_of(peer: PeerId) -> std::ops::RangeInclusive<Self> {
        Self { peer, is_dialed: false, number: 0 }..=Self { peer, is_dialed: true, number: u32::MAX }
    }
}

impl StreamState {
    fn link_of(&self, user: UserId) -> Option<LinkId> {
        self.owner.filter(|(owner, _)| *owner == user).map(|(_, id)| id)
    }

    fn append(&mut self, sequence: u16, payload: &[u8]) {
        if self.end.is_some() {
            return;
        }
        // Before a stream is accepted, an honest dialer sends only its greeting.
        let bytes_max = if self.owner.is_some() { UNREAD_BYTES_MAX } else { UNTRUSTED_BYTES_MAX };
        if sequence != self.packets_received as u16 {
            self.fail("the transport has lost, repeated or reordered a message");
        } else if self.unread.len() + payload.len() > bytes_max {
            self.fail("it sends more than can be read");
        } else {
            self.packets_received += 1;
            self.unread.extend(payload);
        }
    }

    fn fail(&mut self, cause: &str) {
        self.end.get_or_insert_with(|| End::Failed(cause.into()));
    }
}

fn is_temporary(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
