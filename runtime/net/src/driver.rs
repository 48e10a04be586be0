//! A peer on real sockets and the real clock, moved along by whoever polls it.

use std::time::{Duration, Instant};

use crate::{Event, Game, Peer, Tcp};

/// A long backlog of inputs is interrupted this often, so that heartbeats and answers go out.
const BACKLOG_TIME_MAX: Duration = Duration::from_millis(5);

pub struct Driver<G: Game> {
    pub peer: Peer<G>,
    pub tcp: Tcp,
    started: Instant,
    ticked: Instant,
    /// Reading and telling the time alternate, so that neither a flood nor a fast game starves the other.
    has_read: bool,
}

impl<G: Game> Driver<G> {
    pub fn new(peer: Peer<G>, tcp: Tcp) -> Self {
        Self { peer, tcp, started: Instant::now(), ticked: Instant::now(), has_read: true }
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
            } else if self.has_read {
                self.tick();
            } else if rounds > 0 && called.elapsed() >= wait {
                self.tcp.flush();
                return None;
            } else {
                let due = self.peer.poll_wait().saturating_sub(self.ticked.elapsed());
                self.tcp.exchange(due.min(wait.saturating_sub(called.elapsed())));
                (self.has_read, self.ticked, rounds) = (true, Instant::now(), rounds + 1);
            }
        }
    }

    fn tick(&mut self) {
        (self.ticked, self.has_read) = (Instant::now(), false);
        self.peer.handle_time(self.ticked - self.started);
    }
}
