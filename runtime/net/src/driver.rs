//! Runs a peer with real connections and the real clock. It works only while it is polled.

use std::time::{Duration, Instant};

use crate::{Connections, Event, Game, Peer};

/// A long backlog of inputs is interrupted this often, so that heartbeats and answers go out.
const BACKLOG_TIME_MAX: Duration = Duration::from_millis(5);

/// A host that is behind schedule seals steps for this long before it writes, so that they share packets.
/// With many clients, writing is most of its work, so this lets it catch up.
const BATCH_TIME_MAX: Duration = Duration::from_millis(2);

pub struct Driver<G: Game> {
    pub peer: Peer<G>,
    pub connections: Connections,
    started: Instant,
    /// When the peer was last given the time.
    ticked: Instant,
    /// When the connections were last read.
    exchanged: Instant,
    /// Whether input was handled since the last tick. Input and ticks alternate, so that a flood of messages
    /// cannot stop the steps, and a fast game cannot stop the reading.
    has_read: bool,
}

impl<G: Game> Driver<G> {
    pub fn new(peer: Peer<G>, connections: Connections) -> Self {
        let now = Instant::now();
        Self { peer, connections, started: now, ticked: now, exchanged: now, has_read: true }
    }

    /// The next event, if one comes within `wait`. The messages that go with an event are sent only on the next
    /// call, so a server can write a turn to disk before any client sees it.
    pub fn poll(&mut self, wait: Duration) -> Option<Event<G>> {
        let called = Instant::now();
        let mut has_exchanged = false;
        loop {
            let event = self.peer.poll_event();
            if event.is_some() && !matches!(event, Some(Event::Ended(_))) {
                return event;
            }
            while let Some(output) = self.peer.poll_output() {
                self.connections.handle_output(output);
            }
            if event.is_some() {
                self.connections.flush();
                return event;
            }
            if self.ticked.elapsed() >= BACKLOG_TIME_MAX && self.has_read {
                self.connections.flush();
                self.tick();
            } else if let Some(input) = self.connections.poll_input() {
                self.peer.handle_input(input);
                self.has_read = true;
            } else if self.has_read
                || self.peer.poll_wait().is_zero() && self.exchanged.elapsed() < BATCH_TIME_MAX
            {
                self.tick();
            } else if has_exchanged && called.elapsed() >= wait {
                self.connections.flush();
                return None;
            } else {
                let due = self.peer.poll_wait().saturating_sub(self.ticked.elapsed());
                self.connections.exchange(due.min(wait.saturating_sub(called.elapsed())));
                self.exchanged = Instant::now();
                self.ticked = self.exchanged;
                self.has_read = true;
                has_exchanged = true;
            }
        }
    }

    fn tick(&mut self) {
        self.ticked = Instant::now();
        self.has_read = false;
        self.peer.handle_time(self.ticked - self.started);
    }
}
