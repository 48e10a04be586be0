//! What the host decides about a game. Every peer holds it, and it changes only through the log.

use serde::{Deserialize, Serialize};

use crate::limits::{DELAY_STEPS_MAX, MEMBERS_MAX};

const CONDITION_BYTES_MAX: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    pub delay_steps: u32,
    pub pacing: Pacing,
    pub pause: PauseRule,
    /// How long the game waits for a dropped player before the AI takes the seat.
    pub drop_wait_ms: u32,
    /// Steps a second; `None` is as fast as the peers can.
    pub speed: Option<u32>,
    /// The name of a condition in the game, and the steps a second while it holds.
    pub speed_cap: Option<(String, u32)>,
    /// Whether a player takes over from a host that is gone. Otherwise all wait for its return.
    pub hands_over: bool,
    pub pauses_when_empty: bool,
    pub admits_observers: bool,
    pub members_max: u32,
    /// The game starts once this many players are seated; with `None`, when the host says so.
    pub start_players: Option<u32>,
    pub last_step: Option<u64>,
}

/// What the host decides by its own clock. It is apart from [`Rules`], whose encoding is fixed by stored games.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    /// Whether the host changes the delay to suit the players' round trips.
    pub adapts_delay: bool,
    /// The limit that the host gives to [`Game::poll_step`](crate::Game::poll_step).
    pub cut_after_ms: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pacing {
    /// A step waits for every player's packet.
    Strict,
    /// The host's clock alone decides, and a late command moves to a later step.
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PauseRule {
    Anyone,
    HostOnly,
    /// Anyone, but only the host lifts the host's pause.
    HostPrevails,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            delay_steps: 2,
            pacing: Pacing::Strict,
            pause: PauseRule::Anyone,
            drop_wait_ms: 30_000,
            speed: None,
            speed_cap: None,
            hands_over: true,
            pauses_when_empty: false,
            admits_observers: true,
            members_max: MEMBERS_MAX,
            start_players: Some(0),
            last_step: None,
        }
    }
}

impl Rules {
    pub fn check(&self) -> Result<(), String> {
        let (condition, cap) = self.speed_cap.as_ref().map_or(("", 1), |(name, cap)| (name, *cap));
        if !(1..=DELAY_STEPS_MAX).contains(&self.delay_steps) {
            Err(format!("the delay must be from 1 to {DELAY_STEPS_MAX} steps"))
        } else if self.speed == Some(0) || cap == 0 {
            Err("a speed must be at least 1 step a second; pause the game to stop it".into())
        } else if condition.len() > CONDITION_BYTES_MAX {
            Err(format!("the name of the speed cap's condition is longer than {CONDITION_BYTES_MAX} bytes"))
        } else if !(1..=MEMBERS_MAX).contains(&self.members_max) {
            Err(format!("a game holds from 1 to {MEMBERS_MAX} peers"))
        } else {
            Ok(())
        }
    }
}
