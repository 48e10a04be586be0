//! What the host decides about a game.

use std::time::Duration;

use modstep_net as net;

use modstep_game::Pack;

/// The pace of a pack that names none, whose steps are days.
const DAYS_PER_SECOND: u32 = 10;
const CUT_AFTER: Duration = Duration::from_secs(5);

/// The rules of a session. Every peer has them, and they outlast a change of host.
#[derive(Clone, Debug, Eq)]
#[non_exhaustive]
pub struct Rules {
    /// How many steps after it is given a command runs: 1 to 240, and 2 at first. Under [`Pacing::Strict`]
    /// the game keeps its speed only if they last longer than the slowest round trip.
    ///
    /// At first the host [adapts](Rules::adapt_delay) it. Changing this field fixes the delay, and
    /// [`Rules::fix_delay`] does so even at the value that it already has.
    pub delay_steps: u32,
    /// The delay adapts as long as `delay_steps` has this value, so that a change of that field fixes it.
    adapting_delay_steps: Option<u32>,
    /// How long one mod may take in one step, by the host's clock, before the host cuts its run short: 5 seconds at
    /// first. A cut is a fault of that mod on every peer. With `None`, only [`Session::cut`](crate::Session::cut) and a
    /// host that leaves make cuts.
    pub cut_after: Option<Duration>,
    /// Who sets the pace.
    pub pacing: Pacing,
    /// Who may pause.
    pub pause: PauseRule,
    /// How long the game waits for a dropped player before the AI takes the seat: 30 seconds at first.
    pub drop_wait: Duration,
    /// Steps a second, or `None` for as many as the peers can. At first it is the pack's pace, or else 10.
    pub speed: Option<u32>,
    /// The steps a second at most while [`Rules::speed_cap_condition`] holds.
    pub speed_cap: Option<u32>,
    /// A bool column of a singleton, as `mod.table.column`. A column's name alone means that column of
    /// any singleton; at first it is `caps_speed`.
    pub speed_cap_condition: String,
    /// Whether a player takes over when the host is gone. If not, all wait for its return. `None` means
    /// yes if the first host has a seat, and no for a dedicated server.
    pub hands_over: Option<bool>,
    /// Whether the game stands still while no player is there.
    pub pauses_when_empty: bool,
    /// Whether peers without a seat may join.
    pub admits_observers: bool,
    /// The most players and observers, with the host: 1,024 at most, and at first.
    pub members_max: u32,
    /// The game starts once this many players are seated: none at first. With `None` it waits for
    /// [`Session::start`](crate::Session::start).
    pub start_players: Option<u32>,
    /// The game ends when the world has run this many steps.
    pub last_step: Option<u64>,
}

/// Who sets the pace of a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pacing {
    /// The slowest player: a step waits for everyone's commands. It suits a few dozen players at most.
    Strict,
    /// The host: a command that comes late runs in a later step.
    Host,
}

/// Who may pause a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PauseRule {
    /// Any player pauses and resumes.
    Anyone,
    /// Only the host does.
    HostOnly,
    /// Any player does, but only the host lifts the host's pause.
    HostPrevails,
}

/// The usual rules, at 10 steps a second.
impl Default for Rules {
    fn default() -> Self {
        let timing = net::Timing { adapts_delay: true, ..net::Timing::default() };
        Self {
            speed: Some(DAYS_PER_SECOND),
            hands_over: None,
            cut_after: Some(CUT_AFTER),
            ..Self::of(&net::Rules::default(), timing)
        }
    }
}

/// Two fixed delays of the same length are equal, however they came to be fixed.
impl PartialEq for Rules {
    fn eq(&self, other: &Self) -> bool {
        let rest = |rules: &Self| (rules.adapts_delay(), rules.cut_after, rules.drop_wait, rules.hands_over);
        self.to_net(false) == other.to_net(false)
            && self.speed_cap_condition == other.speed_cap_condition
            && rest(self) == rest(other)
    }
}

impl Rules {
    /// The usual rules, at the pack's pace.
    pub fn new(pack: &Pack) -> Self {
        Self { speed: Some(pack.steps_per_second().unwrap_or(DAYS_PER_SECOND)), ..Self::default() }
    }

    /// Whether the host adapts the delay to the players' round trips.
    pub fn adapts_delay(&self) -> bool {
        self.adapting_delay_steps == Some(self.delay_steps)
    }

    /// Lets the host raise the delay as far as the players' round trips need, up to one second, and lower it again, down
    /// to 2 steps. A new session begins with [`Rules::delay_steps`], and one that is under way with the delay in force.
    pub fn adapt_delay(&mut self) {
        self.adapting_delay_steps = Some(self.delay_steps);
    }

    /// Sets [`Rules::delay_steps`], and keeps the host from adapting it.
    pub fn fix_delay(&mut self, steps: u32) {
        self.delay_steps = steps;
        self.adapting_delay_steps = None;
    }

    pub(crate) fn of(rules: &net::Rules, timing: net::Timing) -> Self {
        Self {
            delay_steps: rules.delay_steps,
            adapting_delay_steps: timing.adapts_delay.then_some(rules.delay_steps),
            cut_after: timing.cut_after_ms.map(|ms| Duration::from_millis(ms.into())),
            pacing: if rules.pacing == net::Pacing::Strict { Pacing::Strict } else { Pacing::Host },
            pause: match rules.pause {
                net::PauseRule::Anyone => PauseRule::Anyone,
                net::PauseRule::HostOnly => PauseRule::HostOnly,
                net::PauseRule::HostPrevails => PauseRule::HostPrevails,
            },
            drop_wait: Duration::from_millis(rules.drop_wait_ms.into()),
            speed: rules.speed,
            speed_cap: rules.speed_cap.as_ref().map(|(_, cap)| *cap),
            speed_cap_condition: rules.speed_cap.as_ref().map_or("caps_speed", |(name, _)| name).into(),
            hands_over: Some(rules.hands_over),
            pauses_when_empty: rules.pauses_when_empty,
            admits_observers: rules.admits_observers,
            members_max: rules.members_max,
            start_players: rules.start_players,
            last_step: rules.last_step,
        }
    }

    pub(crate) fn timing(&self) -> net::Timing {
        net::Timing {
            adapts_delay: self.adapts_delay(),
            cut_after_ms: self.cut_after.map(|limit| limit.as_millis().try_into().unwrap_or(u32::MAX)),
        }
    }

    pub(crate) fn to_net(&self, hands_over_by_default: bool) -> net::Rules {
        net::Rules {
            delay_steps: self.delay_steps,
            pacing: if self.pacing == Pacing::Strict { net::Pacing::Strict } else { net::Pacing::Host },
            pause: match self.pause {
                PauseRule::Anyone => net::PauseRule::Anyone,
                PauseRule::HostOnly => net::PauseRule::HostOnly,
                PauseRule::HostPrevails => net::PauseRule::HostPrevails,
            },
            drop_wait_ms: self.drop_wait.as_millis().try_into().unwrap_or(u32::MAX),
            speed: self.speed,
            speed_cap: self.speed_cap.map(|cap| (self.speed_cap_condition.clone(), cap)),
            hands_over: self.hands_over.unwrap_or(hands_over_by_default),
            pauses_when_empty: self.pauses_when_empty,
            admits_observers: self.admits_observers,
            members_max: self.members_max,
            start_players: self.start_players,
            last_step: self.last_step,
        }
    }
}
