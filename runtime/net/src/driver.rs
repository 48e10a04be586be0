//! A peer on real sockets and the real clock, moved along by whoever polls it.

use std::time::{Duration, Instant};

use crate::{Event, Game, Peer, Tcp};

/// A long backlog of inputs is interrupted this often, so that heartbeats and answers go out.
const BACKLOG_TIME_MAX: Duration = Duration::from_millis(5);

/// A host that is behind its clock seals steps for this long before it writes, so that they share packets.
/// Writing is most of its work in a crowd, and this is how it catches up.
const BATCH_TIME_MAX: Duration = Duration::from_millis(2);

pub struct Driver<G: Game> {
    pub peer: Peer<G>,
    pub tcp: Tcp,
    started: Instant,
    ticked: Instant,
    exchanged: Instant,
    /// Reading and telling the time alternate, so that neither a flood nor a fast game starves the other.
    has_read: bool,
}

impl<G: Game> Driver<G> {
    pub fn new(peer: Peer<G>, tcp: Tcp) -> Self {
        let now = Instant::now();
        Self { peer, tcp, started: now, ticked: now, exchanged: now, has_read: true }
    }

    /// The next event, if one comes within `wait`. What caused it has not yet been sent to anyone.
    pub fn poll(&mut self, wait: Duration) -> Option<Event<G>> {
        let (called, mut rounds) = (Instant::now(), 0);
        loop {
            let event = self.peer.poll_event();
            if event.is_some() && !matches!(event, Some(Event::Ended(_))) {
                return event;
            }
            while let Some(output) = self.peer.poll_output() {
                self.tcp.handle_output(output);
            }
            if event.is_some() {
                self.tcp.flush();
                return event;
            }
            if self.ticked.elapsed() >= BACKLOG_TIME_MAX && self.has_read {
                self.tcp.flush();
                self.tick();
            } else if let Some(input) = self.tcp.poll_input() {
                self.peer.handle_input(input);
                self.has_read = true;
            } else if self.has_read
                || self.peer.poll_wait().is_zero() && self.exchanged.elapsed() < BATCH_TIME_MAX
            {
                self.tick();
            } else if rounds > 0 && called.elapsed() >= wait {
                self.tcp.flush();
                return None;
            } else {
                let due = self.peer.poll_wait().saturating_sub(self.ticked.elapsed());
                self.tcp.exchange(due.min(wait.saturating_sub(called.elapsed())));
                self.exchanged = Instant::now();
                (self.has_read, self.ticked, rounds) = (true, self.exchanged, rounds + 1);
            }
        }
    }

    fn tick(&mut self) {
        (self.ticked, self.has_read) = (Instant::now(), false);
        self.peer.handle_time(self.ticked - self.started);
    }
}
