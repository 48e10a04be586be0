//! Encrypted links over TCP or over a game's transport. Handshakes and their limits are the same for both.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use crate::carrier::{Carrier, Readiness, Stream};
use crate::limits::{ACCEPTS_PER_SECOND, CONNECTIONS_MAX, HANDSHAKES_MAX, UNSENT_BYTES_MAX};
use crate::multiplex::{Multiplexer, TransportCarrier};
use crate::tcp::TcpCarrier;
use crate::{Address, Channel, Credentials, Input, LinkError, LinkId, Output, Remote};

/// How much is read from one connection before the others have their turn.
const READ_BYTES: usize = 1 << 16;
const ACCEPTS_AT_ONCE: u32 = 8;
/// How long a closed connection is kept, so that its last messages arrive.
const LINGER: Duration = Duration::from_secs(2);
const LINGER_AT_EXIT: Duration = Duration::from_millis(100);

/// All connections of one peer. It starts no threads, and works only while it is called.
pub struct Connections {
    carrier: Box<dyn Carrier>,
    credentials: Credentials,
    handshake_time: Duration,
    connections: BTreeMap<LinkId, Connection>,
    last_id: LinkId,
    ready: Readiness,
    /// The connections that are not open yet or are closing, and when each is given up.
    deadlines: BTreeMap<LinkId, Instant>,
    next_accept: Instant,
    inputs: VecDeque<Input>,
    buffer: Vec<u8>,
    traffic: Traffic,
}

/// The bytes that have been written to and read from the streams.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub sent_bytes: u64,
    pub received_bytes: u64,
}

struct Connection {
    stream: Box<dyn Stream>,
    channel: Channel,
    address: Address,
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

impl Connections {
    pub fn tcp(
        credentials: Credentials,
        listen: Option<SocketAddr>,
        handshake_time: Duration,
    ) -> io::Result<Self> {
        Ok(Self::new(Box::new(TcpCarrier::new(listen)?), credentials, handshake_time))
    }

    /// It fails with `AddrInUse` if it should listen and other connections already listen on the transport.
    pub fn over(
        credentials: Credentials,
        multiplexer: &Multiplexer,
        listens: bool,
        handshake_time: Duration,
    ) -> io::Result<Self> {
        Ok(Self::new(Box::new(TransportCarrier::new(multiplexer, listens)?), credentials, handshake_time))
    }

    fn new(carrier: Box<dyn Carrier>, credentials: Credentials, handshake_time: Duration) -> Self {
        Self {
            carrier,
            credentials,
            handshake_time,
            connections: BTreeMap::new(),
            last_id: 0,
            ready: Readiness::default(),
            deadlines: BTreeMap::new(),
            next_accept: Instant::now(),
            inputs: VecDeque::new(),
            buffer: vec![0; READ_BYTES],
            traffic: Traffic::default(),
        }
    }

    /// The socket on which it listens, if it has one.
    pub fn address(&self) -> Option<SocketAddr> {
        self.carrier.socket_address()
    }

    /// The port to announce to other peers, while it listens.
    pub fn port(&self) -> Option<u16> {
        self.carrier.port()
    }

    pub fn stop_listening(&mut self) {
        self.carrier.stop_listening();
        self.ready.can_accept = false;
    }

    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    pub fn poll_input(&mut self) -> Option<Input> {
        self.inputs.pop_front()
    }

    /// Nothing is written before the next [`Connections::flush`], so that messages share a packet.
    pub fn handle_output(&mut self, output: Output) {
        match output {
            Output::Dial(address) => {
                let id = self.next_id();
                match self.carrier.dial(id, address) {
                    Ok(stream) => self.add(id, stream, address, true),
                    Err(error) => self.inputs.push_back(Input::Unreachable(address, error.into())),
                }
            }
            Output::Send(id, bytes) => {
                let Some(one) = self.connections.get_mut(&id).filter(|one| one.phase == Phase::Open) else {
                    return;
                };
                one.channel.send(&bytes);
                self.ready.unflushed.insert(id);
                if one.channel.unsent_bytes() > UNSENT_BYTES_MAX {
                    self.remove(id, LinkError::Broken("it does not read".into()));
                }
            }
            Output::Close(id) => self.close(id),
        }
    }

    fn next_id(&mut self) -> LinkId {
        self.last_id += 1;
        self.last_id
    }

    fn add(&mut self, id: LinkId, stream: Box<dyn Stream>, address: Address, is_dialed: bool) {
        let channel = Channel::new(&self.credentials, is_dialed);
        self.connections
            .insert(id, Connection { stream, channel, address, is_dialed, phase: Phase::Connecting });
        self.deadlines.insert(id, Instant::now() + self.handshake_time);
    }

    fn close(&mut self, id: LinkId) {
        if let Some(one) = self.connections.get_mut(&id).filter(|one| one.phase != Phase::Closing) {
            one.phase = Phase::Closing;
            self.deadlines.insert(id, Instant::now() + LINGER);
            self.ready.unflushed.insert(id);
        }
    }

    /// Tells the peer that a connection has failed, if it needs to know.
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
        self.ready.readable.remove(&id);
    }

    /// Writes as much as each connection takes.
    pub fn flush(&mut self) {
        for id in std::mem::take(&mut self.ready.unflushed) {
            let Some(one) = self.connections.get_mut(&id).filter(|one| one.phase != Phase::Connecting) else {
                continue;
            };
            let unsent = one.channel.poll_bytes();
            let mut written = 0;
            while written < unsent.len() {
                match one.stream.write(&unsent[written..]) {
                    Ok(count @ 1..) => {
                        self.traffic.sent_bytes += count as u64;
                        written += count;
                    }
                    Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    // The stream is broken, but messages may have arrived before that. Reading delivers them, and
                    // then finds the end.
                    _ => {
                        written = unsent.len();
                        self.ready.readable.insert(id);
                    }
                }
            }
            unsent.drain(..written);
            if unsent.is_empty() && one.phase == Phase::Closing {
                one.stream.finish();
            }
        }
    }

    /// Flushes, waits up to `wait` for anything to happen, and reads a little from each connection. Call it only
    /// after all inputs have been taken, because nothing else limits their number.
    pub fn exchange(&mut self, wait: Duration) {
        self.flush();
        let wait = if !self.ready.readable.is_empty() || !self.inputs.is_empty() {
            Duration::ZERO
        } else if self.ready.can_accept {
            wait.min(self.next_accept.saturating_duration_since(Instant::now()))
        } else {
            wait
        };
        self.carrier.wait(wait, &mut self.ready);
        self.accept();
        // A socket shows that it has connected by becoming writable.
        let is_connecting =
            |id: &&LinkId| self.connections.get(id).is_some_and(|one| one.phase == Phase::Connecting);
        self.ready.readable.extend(self.ready.unflushed.iter().filter(is_connecting));
        for id in std::mem::take(&mut self.ready.readable) {
            self.read(id);
        }
        let now = Instant::now();
        let overdue: Vec<_> = self.deadlines.extract_if(.., |_, deadline| *deadline <= now).collect();
        for (id, _) in overdue {
            self.remove(id, LinkError::Broken("it does not answer".into()));
        }
        self.flush();
    }

    /// Each handshake takes some time for cryptography on the game's thread, so their rate is limited.
    fn accept(&mut self) {
        let now = Instant::now();
        let interval = Duration::from_secs(1) / ACCEPTS_PER_SECOND;
        let earliest = now.checked_sub(interval * ACCEPTS_AT_ONCE).unwrap_or(now);
        while self.ready.can_accept && self.next_accept <= now {
            let id = self.next_id();
            let incoming = self.carrier.accept(id);
            self.ready.can_accept =
                !incoming.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
            self.next_accept = self.next_accept.max(earliest) + interval;
            let Ok((stream, address)) = incoming else { continue };
            if self.deadlines.len() >= HANDSHAKES_MAX
                && let Some((&oldest, _)) = self.deadlines.first_key_value()
            {
                self.remove(oldest, LinkError::Broken("too many are calling".into()));
            }
            if self.connections.len() < CONNECTIONS_MAX {
                self.add(id, stream, address, false);
            }
        }
    }

    fn read(&mut self, id: LinkId) {
        let Some(one) = self.connections.get_mut(&id) else { return };
        if one.phase == Phase::Connecting {
            match one.stream.is_connected() {
                Ok(true) => one.phase = Phase::Handshake,
                Ok(false) => return,
                Err(error) => return self.remove(id, error.into()),
            }
            self.ready.unflushed.insert(id);
        }
        let count = match one.stream.read(&mut self.buffer) {
            Ok(0) => return self.remove(id, LinkError::Broken("it closed the connection".into())),
            Ok(count) => count,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return,
            Err(error) if error.kind() == ErrorKind::Interrupted => 0,
            Err(error) => return self.remove(id, error.into()),
        };
        self.traffic.received_bytes += count as u64;
        self.ready.readable.insert(id);
        if one.phase == Phase::Closing {
            return;
        }
        let mut messages = Vec::new();
        let outcome = one.channel.handle_bytes(&self.buffer[..count], &mut messages);
        if one.phase == Phase::Handshake {
            self.ready.unflushed.insert(id);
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

impl Drop for Connections {
    /// Waits briefly for the closing connections. A socket that is dropped with unread bytes is reset, and the
    /// other side may then lose our last message.
    fn drop(&mut self) {
        let deadline = Instant::now() + LINGER_AT_EXIT;
        self.stop_listening();
        self.connections.retain(|_, one| one.phase == Phase::Closing);
        while !self.connections.is_empty() && Instant::now() < deadline {
            self.exchange(LINGER_AT_EXIT / 10);
        }
    }
}
