//! Measuring the round trip to one client.

use std::collections::VecDeque;
use std::time::Duration;

const SAMPLES_KEPT: usize = 8;

#[derive(Default)]
pub struct RoundTrip {
    ping: Ping,
    /// The latest measurements, the newest last.
    samples: VecDeque<Duration>,
}

/// The last ping, and when it was sent. There is only one at a time, so it needs no number.
#[derive(Default)]
enum Ping {
    #[default]
    None,
    Sent(Duration),
    /// The clock is not read while messages are handled, so the answer is timed a moment later.
    Answered(Duration),
    Timed(Duration),
}

impl RoundTrip {
    /// Times an answer that has arrived. It returns true if the next ping must be sent now.
    pub fn advance(&mut self, now: Duration, interval: Duration) -> bool {
        if let Ping::Answered(sent) = self.ping {
            self.ping = Ping::Timed(sent);
            self.samples.push_back(now - sent);
            self.samples.drain(..self.samples.len().saturating_sub(SAMPLES_KEPT));
        }
        let is_due = match self.ping {
            Ping::None => true,
            Ping::Timed(sent) => now >= sent + interval,
            Ping::Sent(_) | Ping::Answered(_) => false,
        };
        if is_due {
            self.ping = Ping::Sent(now);
        }
        is_due
    }

    pub fn handle_pong(&mut self) {
        if let Ping::Sent(sent) = self.ping {
            self.ping = Ping::Answered(sent);
        }
    }

    /// The second longest of the latest round trips. That allows for jitter, and ignores a single stall.
    pub fn estimate(&self) -> Option<Duration> {
        let mut samples = Vec::from(self.samples.clone());
        samples.sort_unstable();
        samples.into_iter().nth_back(1)
    }
}
