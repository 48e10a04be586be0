//! The rules of a hosted game, as flags or a config file give them.

use std::time::Duration;

use crate::Pack;
use crate::session::{Pacing, PauseRule, Rules};
use clap::{Args, ValueEnum};

use crate::cli::speed::Speed;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Rules")]
pub struct RuleArguments {
    /// Start when this many players are seated [default: 0]
    #[arg(long, value_name = "N")]
    pub players: Option<u32>,
    /// End the game after this many more steps
    #[arg(long, value_name = "N")]
    pub steps: Option<u64>,
    /// Steps a second [default: the pack's pace, or else 10]
    #[arg(long, value_name = "N|max")]
    pub speed: Option<Speed>,
    /// The steps a second at most while a mod raises the condition
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub speed_cap: Option<u32>,
    /// That condition: a bool column of a singleton [default: any that is named caps_speed]
    #[arg(long, value_name = "MOD.TABLE.COLUMN")]
    pub speed_cap_when: Option<String>,
    /// The steps from giving a command to running it [default: 2]
    #[arg(long, value_name = "STEPS", value_parser = clap::value_parser!(u32).range(1..=240))]
    pub delay: Option<u32>,
    /// Wait for no player: a late command runs in a later step
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub host_paced: Option<bool>,
    /// Who may pause [default: anyone]
    #[arg(long, value_enum)]
    pub pause: Option<Pause>,
    /// How long the game waits for a dropped player before the AI takes the seat [default: 30]
    #[arg(long, value_name = "SECONDS")]
    pub drop_wait: Option<u16>,
    /// Stand still while no player is there
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub pause_when_empty: Option<bool>,
    /// Let a player take over if this host is gone [default: only with --seat, and never with a state folder]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", conflicts_with = "lasting")]
    pub handover: Option<bool>,
    /// Admit peers without a seat [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub observers: Option<bool>,
    /// The most players and observers, with the host [default: 1024]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    pub members_max: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Pause {
    /// Any player pauses and resumes
    Anyone,
    /// Only the host does
    Host,
    /// Any player does, but only the host lifts the host's pause
    HostPrevails,
}

impl RuleArguments {
    /// These, and for what they leave open, the others.
    pub fn or(self, others: Self) -> Self {
        Self {
            players: self.players.or(others.players),
            speed: self.speed.or(others.speed),
            speed_cap: self.speed_cap.or(others.speed_cap),
            speed_cap_when: self.speed_cap_when.or(others.speed_cap_when),
            delay: self.delay.or(others.delay),
            host_paced: self.host_paced.or(others.host_paced),
            pause: self.pause.or(others.pause),
            drop_wait: self.drop_wait.or(others.drop_wait),
            pause_when_empty: self.pause_when_empty.or(others.pause_when_empty),
            observers: self.observers.or(others.observers),
            members_max: self.members_max.or(others.members_max),
            ..self
        }
    }

    /// All but the last step, which is known only once the world is.
    pub fn of(&self, pack: &Pack) -> Rules {
        let mut rules = Rules::new(pack);
        rules.start_players = self.players.or(rules.start_players);
        rules.speed = self.speed.map_or(rules.speed, |Speed(speed)| speed);
        rules.speed_cap = self.speed_cap;
        rules.speed_cap_condition = self.speed_cap_when.clone().unwrap_or(rules.speed_cap_condition);
        rules.delay_steps = self.delay.unwrap_or(rules.delay_steps);
        rules.pacing = if self.host_paced == Some(true) { Pacing::Host } else { Pacing::Strict };
        rules.pause = match self.pause {
            None | Some(Pause::Anyone) => PauseRule::Anyone,
            Some(Pause::Host) => PauseRule::HostOnly,
            Some(Pause::HostPrevails) => PauseRule::HostPrevails,
        };
        rules.drop_wait =
            self.drop_wait.map_or(rules.drop_wait, |seconds| Duration::from_secs(seconds.into()));
        rules.pauses_when_empty = self.pause_when_empty == Some(true);
        rules.hands_over = self.handover;
        rules.admits_observers = self.observers != Some(false);
        rules.members_max = self.members_max.unwrap_or(rules.members_max);
        rules
    }
}
