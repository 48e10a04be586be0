//! A transport that behaves like a platform's relay, in memory. It uses only the public API.
//!
//! Its messages are short, its queues fill up, it has no connections, and it drops messages to absent peers.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use modstep::session::{Endpoint, Incoming, PeerId, Transport};

const QUEUE_MESSAGES_MAX: usize = 48;

#[derive(Clone)]
pub struct Relay(Arc<Mutex<State>>);

#[derive(Default)]
pub struct State {
    message_bytes_max: usize,
    /// What waits for each peer that is online.
    queues: BTreeMap<PeerId, VecDeque<Incoming>>,
    /// Every message that has passed, one after another.
    pub carried: Vec<u8>,
    /// How often a message was refused because a queue was full.
    pub full_queues: usize,
    /// The next message to this peer is lost.
    pub loses_next_to: Option<PeerId>,
    /// While it is down, every call fails.
    pub is_down: bool,
}

struct Account {
    relay: Relay,
    id: PeerId,
}

impl Relay {
    pub fn new(message_bytes_max: usize) -> Self {
        Self(Arc::new(Mutex::new(State { message_bytes_max, ..State::default() })))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn transport(&self, id: PeerId) -> impl Transport + use<> {
        self.state().queues.entry(id).or_default();
        Account { relay: self.clone(), id }
    }

    pub fn log_in(&self, id: PeerId) -> Endpoint {
        Endpoint::new(self.transport(id)).unwrap()
    }

    /// Takes a peer offline. The other peers are told of it only if `is_announced`.
    pub fn cut_off(&self, id: PeerId, is_announced: bool) {
        let mut state = self.state();
        state.queues.remove(&id);
        if is_announced {
            for queue in state.queues.values_mut() {
                queue.push_back(Incoming::Disconnected(id));
            }
        }
    }
}

impl State {
    fn check_online(&self, id: PeerId) -> io::Result<()> {
        if self.is_down || !self.queues.contains_key(&id) {
            return Err(io::Error::other("the relay is out of reach"));
        }
        Ok(())
    }
}

impl Transport for Account {
    fn message_bytes_max(&self) -> usize {
        self.relay.state().message_bytes_max
    }

    fn send(&mut self, to: PeerId, message: &[u8]) -> io::Result<()> {
        let state = &mut *self.relay.state();
        assert!(message.len() <= state.message_bytes_max, "a message has {} bytes", message.len());
        state.check_online(self.id)?;
        let Some(queue) = state.queues.get_mut(&to) else { return Ok(()) };
        if queue.len() >= QUEUE_MESSAGES_MAX {
            state.full_queues += 1;
            return Err(io::ErrorKind::WouldBlock.into());
        }
        if state.loses_next_to.take_if(|victim| *victim == to).is_none() {
            queue.push_back(Incoming::Message(self.id, message.to_vec()));
            state.carried.extend(message);
        }
        Ok(())
    }

    fn receive(&mut self) -> io::Result<Option<Incoming>> {
        let mut state = self.relay.state();
        state.check_online(self.id)?;
        Ok(state.queues.get_mut(&self.id).and_then(VecDeque::pop_front))
    }
}
