//! Links over TCP, without blocking and without threads.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr};
use std::time::{Duration, Instant};

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token};

use crate::limits::{ACCEPTS_PER_SECOND, CONNECTIONS_MAX, HANDSHAKES_MAX, UNSENT_BYTES_MAX};
use crate::{Channel, Credentials, Input, LinkError, LinkId, Output, Remote};

const LISTENER: Token = Token(0);
/// What is read from one connection before the others have their turn.
const READ_BYTES: usize = 1 << 16;
const ACCEPTS_AT_ONCE: u32 = 8;
/// How long a closed connection is kept, so that its last words arrive.
const LINGER: Duration = Duration::from_secs(2);
const LINGER_AT_EXIT: Duration = Duration::from_millis(100);

pub struct Tcp {
    poll: Poll,
    events: Events,
    listener: Option<TcpListener>,
    credentials: Credentials,
    handshake_time: Duration,
    connections: BTreeMap<LinkId, Connection>,
    last_id: LinkId,
    /// Readiness is reported once, so it is remembered until it is used up.
    has_callers: bool,
    readable: BTreeSet<LinkId>,
    unflushed: BTreeSet<LinkId>,
    /// The connections that are not open yet or any more, and when they are given up.
    deadlines: BTreeMap<LinkId, Instant>,
    next_accept: Instant,
    inputs: VecDeque<Input>,
    buffer: Vec<u8>,
    traffic: Traffic,
}

/// The bytes that have crossed the wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub sent_bytes: u64,
    pub received_bytes: u64,
}

struct Connection {
    stream: TcpStream,
    channel: Channel,
    address: SocketAddr,
    is_dialed: bool,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Connecting,
    Handshake,
    Open,
    Closing,
}

impl Tcp {
    pub fn new(
        credentials: Credentials,
        listen: Option<SocketAddr>,
        handshake_time: Duration,
    ) -> io::Result<Self> {
        let (poll, mut listener) = (Poll::new()?, listen.map(TcpListener::bind).transpose()?);
        if let Some(listener) = &mut listener {
            poll.registry().register(listener, LISTENER, Interest::READABLE)?;
        }
        Ok(Self {
            poll,
            events: Events::with_capacity(1024),
            listener,
            credentials,
            handshake_time,
            connections: BTreeMap::new(),
            last_id: 0,
            has_callers: false,
            readable: BTreeSet::new(),
            unflushed: BTreeSet::new(),
            deadlines: BTreeMap::new(),
            next_accept: Instant::now(),
            inputs: VecDeque::new(),
            buffer: vec![0; READ_BYTES],
            traffic: Traffic::default(),
        })
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.listener.as_ref()?.local_addr().ok()
    }

    pub fn stop_listening(&mut self) {
        (self.listener, self.has_callers) = (None, false);
    }

    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    pub fn poll_input(&mut self) -> Option<Input> {
        self.inputs.pop_front()
    }

    /// Nothing is written before the next [`Tcp::flush`], so that messages share a packet.
    pub fn handle_output(&mut self, output: Output) {
        match output {
            Output::Dial(address) => {
                if let Err(error) =
                    TcpStream::connect(address).and_then(|stream| self.add(stream, address, true))
                {
                    self.inputs.push_back(Input::Unreachable(address, error.into()));
                }
            }
            Output::Send(id, bytes) => {
                let Some(one) = self.connections.get_mut(&id).filter(|one| one.phase == Phase::Open) else {
                    return;
                };
                one.channel.send(&bytes);
                self.unflushed.insert(id);
                if one.channel.unsent_bytes() > UNSENT_BYTES_MAX {
                    self.remove(id, LinkError::Broken("it does not read".into()));
                }
            }
            Output::Close(id) => self.close(id),
        }
    }

    fn add(&mut self, mut stream: TcpStream, address: SocketAddr, is_dialed: bool) -> io::Result<()> {
        self.last_id += 1;
        let (id, interest) = (self.last_id, Interest::READABLE | Interest::WRITABLE);
        self.poll.registry().register(&mut stream, Token(id as usize), interest)?;
        let channel = Channel::new(&self.credentials, is_dialed);
        self.connections
            .insert(id, Connection { stream, channel, address, is_dialed, phase: Phase::Connecting });
        self.deadlines.insert(id, Instant::now() + self.handshake_time);
        Ok(())
    }

    fn close(&mut self, id: LinkId) {
        if let Some(one) = self.connections.get_mut(&id).filter(|one| one.phase != Phase::Closing) {
            one.phase = Phase::Closing;
            self.deadlines.insert(id, Instant::now() + LINGER);
            self.unflushed.insert(id);
        }
    }

    fn report(&mut self, id: LinkId, error: LinkError) {
        let Some(one) = self.connections.get(&id) else { return };
        match one.phase {
            Phase::Open => self.inputs.push_back(Input::Closed(id)),
            Phase::Closing => {}
            _ if one.is_dialed => self.inputs.push_back(Input::Unreachable(one.address, error)),
            _ if matches!(error, LinkError::Version(_) | LinkError::WrongPassword) => {
                self.inputs.push_back(Input::Rejected(one.address, error))
            }
            _ => {}
        }
    }

    fn remove(&mut self, id: LinkId, error: LinkError) {
        self.report(id, error);
        self.connections.remove(&id);
        self.deadlines.remove(&id);
        self.readable.remove(&id);
    }

    /// Writes as much as each connection takes.
    pub fn flush(&mut self) {
        for id in std::mem::take(&mut self.unflushed) {
            let Some(one) = self.connections.get_mut(&id).filter(|one| one.phase != Phase::Connecting) else {
                continue;
            };
            let unsent = one.channel.poll_bytes();
            while !unsent.is_empty() {
                match one.stream.write(unsent) {
                    Ok(count @ 1..) => {
                        self.traffic.sent_bytes += count as u64;
                        unsent.drain(..count);
                    }
                    Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    // What it said before it went is still to be read, and reading then finds the end.
                    _ => {
                        unsent.clear();
                        self.readable.insert(id);
                    }
                }
            }
            if unsent.is_empty() && one.phase == Phase::Closing {
                _ = one.stream.shutdown(Shutdown::Write);
            }
        }
    }

    /// Flushes, waits up to `wait` for anything to happen, and reads a little from each connection. Call it
    /// when all inputs have been taken, which is what bounds them.
    pub fn exchange(&mut self, wait: Duration) {
        self.flush();
        let until_accept = self.next_accept.saturating_duration_since(Instant::now());
        let wait = if self.has_callers { wait.min(until_accept) } else { wait };
        let is_busy = !self.readable.is_empty() || !self.inputs.is_empty();
        // An interrupted wait is just a short one.
        _ = self.poll.poll(&mut self.events, Some(if is_busy { Duration::ZERO } else { wait }));
        for event in &self.events {
            let id = event.token().0 as LinkId;
            if event.token() == LISTENER {
                self.has_callers = true;
                continue;
            }
            self.readable.insert(id);
            self.unflushed.extend(event.is_writable().then_some(id));
        }
        self.accept();
        std::mem::take(&mut self.readable).into_iter().for_each(|id| self.read(id));
        let now = Instant::now();
        for (id, _) in self.deadlines.extract_if(.., |_, deadline| *deadline <= now).collect::<Vec<_>>() {
            self.remove(id, LinkError::Broken("it does not answer".into()));
        }
        self.flush();
    }

    /// A handshake costs the game's thread some curve arithmetic, so their rate is bounded.
    fn accept(&mut self) {
        let (now, interval) = (Instant::now(), Duration::from_secs(1) / ACCEPTS_PER_SECOND);
        let earliest = now.checked_sub(interval * ACCEPTS_AT_ONCE).unwrap_or(now);
        while self.has_callers && self.next_accept <= now {
            let Some(listener) = &self.listener else { return };
            let caller = listener.accept();
            self.has_callers = !caller.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
            self.next_accept = self.next_accept.max(earliest) + interval;
            let Ok((stream, address)) = caller else { continue };
            if self.deadlines.len() >= HANDSHAKES_MAX
                && let Some((&oldest, _)) = self.deadlines.first_key_value()
            {
                self.remove(oldest, LinkError::Broken("too many are calling".into()));
            }
            if self.connections.len() < CONNECTIONS_MAX {
                _ = self.add(stream, SocketAddr::new(address.ip().to_canonical(), address.port()), false);
            }
        }
    }

    fn read(&mut self, id: LinkId) {
        let Some(one) = self.connections.get_mut(&id) else { return };
        if one.phase == Phase::Connecting {
            match (one.stream.take_error(), one.stream.peer_addr()) {
                (Ok(Some(error)) | Err(error), _) => return self.remove(id, error.into()),
                (_, Err(_)) => return,
                (_, Ok(_)) => _ = one.stream.set_nodelay(true),
            }
            one.phase = Phase::Handshake;
            self.unflushed.insert(id);
        }
        let count = match one.stream.read(&mut self.buffer) {
            Ok(0) => return self.remove(id, LinkError::Broken("it closed the connection".into())),
            Ok(count) => count,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return,
            Err(error) if error.kind() == ErrorKind::Interrupted => 0,
            Err(error) => return self.remove(id, error.into()),
        };
        self.traffic.received_bytes += count as u64;
        self.readable.insert(id);
        if one.phase == Phase::Closing {
            return;
        }
        let mut messages = Vec::new();
        let outcome = one.channel.handle_bytes(&self.buffer[..count], &mut messages);
        if one.phase == Phase::Handshake {
            self.unflushed.insert(id);
            if let Some((key, is_trusted)) = one.channel.remote() {
                one.phase = Phase::Open;
                self.deadlines.remove(&id);
                let remote = Remote { key, address: one.address, is_dialed: one.is_dialed, is_trusted };
                self.inputs.push_back(Input::Opened(id, remote));
            }
        }
        self.inputs.extend(messages.into_iter().map(|message| Input::Message(id, message)));
        if let Err(error) = outcome {
            self.report(id, error);
            self.close(id);
        }
    }
}

impl Drop for Tcp {
    /// A socket that is dropped with unread bytes is reset, which can cost the other side a goodbye.
    fn drop(&mut self) {
        let deadline = Instant::now() + LINGER_AT_EXIT;
        self.stop_listening();
        self.connections.retain(|_, one| one.phase == Phase::Closing);
        while !self.connections.is_empty() && Instant::now() < deadline {
            self.exchange(LINGER_AT_EXIT / 10);
        }
    }
}
