//! Whether the game is moving, and if not, who or what is the cause.

use std::time::Duration;

use modstep_game::RunningSystem;
use serde::Serialize;

/// A game that should be running and has made no step for this long is no longer called live.
const STILL_MAX: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Live,
    Paused,
    /// For players to come, to come back, or to catch up.
    Waiting,
    /// In a slow step.
    Busy,
    /// No step comes, and nobody has said why.
    Stalled,
    /// From the host.
    Disconnected,
    Ended,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Activity {
    pub state: State,
    /// A sentence, or nothing if the state says all.
    pub cause: String,
}

impl Default for Activity {
    fn default() -> Self {
        Self::new(State::Live, "")
    }
}

impl Activity {
    pub fn new(state: State, cause: impl Into<String>) -> Self {
        Self { state, cause: cause.into() }
    }

    /// What the game's loop last reported, unless the time since the last step shows that this is out of date. The
    /// loop itself cannot say so, since it may be stuck. `source` is whoever the steps come from.
    pub fn after(&self, still: Duration, running: Option<RunningSystem>, source: Option<&str>) -> Self {
        if let Some(running) = running.filter(|running| running.step_time >= STILL_MAX) {
            let seconds = running.step_time.as_secs();
            return Self::new(
                State::Busy,
                format!("This step has taken {seconds} s, and is in {}.", running.system),
            );
        }
        if self.state != State::Live || still < STILL_MAX {
            return self.clone();
        }
        let seconds = still.as_secs();
        let cause = match source {
            Some(host) => format!("The host, {host}, has sent no step for {seconds} s."),
            None => format!("The game has made no step for {seconds} s."),
        };
        Self::new(State::Stalled, cause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_game_that_should_be_running_stalls() {
        let [short, long] = [1, 7].map(Duration::from_secs);
        assert!(Activity::default().after(short, None, Some("Ada")).state == State::Live);
        let stalled = Activity::default().after(long, None, Some("Ada"));
        assert!(stalled == Activity::new(State::Stalled, "The host, Ada, has sent no step for 7 s."));
        assert!(Activity::new(State::Paused, "").after(long, None, None).state == State::Paused);
    }
}
