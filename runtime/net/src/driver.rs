//! Runs a peer with real connections and the real clock. It works only while it is polled.

use std::time::{Duration, Instant};

use crate::{Connections, Event, Game, Peer};

/// A long backlog of inputs is interrupted this often, so that heartbeats and answers go out.
const BACKLOG_TIME_MAX: Duration = Duration::from_millis(5);

/// A host that is behind schedule seals steps for this long before it writes, so that they share packets.
/// With many clients, writing is most of its work, so this lets it catch up.
const BATCH_TIME_MAX: Duration = Duration::from_millis(2);

/// While a step runs, the connections are served this often.
const STEP_SLICE: Duration = Duration::from_millis(2);

pub struct Driver<G: Game> {
    pub peer: Peer<G>,
    pub connections: Connections,
    /// How long a step may hold up a poll. After that the step goes on while the polls return.
    pub block_max: Duration,
    /// When the step in progress began.
    step_began: Option<Instant>,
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
        Self {
            peer,
            connections,
            block_max: Duration::MAX,
            step_began: None,
            started: now,
            ticked: now,
            exchanged: now,
            has_read: true,
        }
    }

    /// The next event, if one comes within `wait`. The messages that go with an event are sent only on the next
    /// call, so a server can write a turn to disk before any client sees it. It gives no event during a step.
    pub fn poll(&mut self, wait: Duration) -> Option<Event<G>> {
        let called = Instant::now();
        let mut has_exchanged = false;
        loop {
            self.step_began = self.peer.is_stepping().then(|| self.step_began.unwrap_or_else(Instant::now));
            let event = if self.peer.is_stepping() { None } else { self.peer.poll_event() };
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
            } else if let Some(began) = self.step_began {
                let left =
                    self.block_max.saturating_sub(began.elapsed()).max(wait.saturating_sub(called.elapsed()));
                if self.peer.game_mut().wait_for_step(left.min(STEP_SLICE)) {
                    self.tick();
                } else if has_exchanged && left.is_zero() {
                    self.connections.flush();
                    return None;
                } else {
                    self.exchange(Duration::ZERO);
                    has_exchanged = true;
                }
            } else if has_exchanged && called.elapsed() >= wait {
                self.connections.flush();
                return None;
            } else {
                let due = self.peer.poll_wait().saturating_sub(self.ticked.elapsed());
                self.exchange(due.min(wait.saturating_sub(called.elapsed())));
                has_exchanged = true;
            }
        }
    }

    /// How long the step in progress has lasted.
    pub fn step_time(&self) -> Option<Duration> {
        self.step_began.map(|began| began.elapsed())
    }

    fn exchange(&mut self, wait: Duration) {
        self.connections.exchange(wait);
        self.exchanged = Instant::now();
        self.ticked = self.exchanged;
        self.has_read = true;
    }

    fn tick(&mut self) {
        self.ticked = Instant::now();
        self.has_read = false;
        self.peer.handle_time(self.ticked - self.started);
    }
}
