//! What the page shows of a network game: its players, what holds it up, and its desyncs.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use modstep_game::Standing;
use modstep_game::internal::PackInternals;
use modstep_session::{Event, Member, Presence, Session, Speed};

use crate::activity::{Activity, State};
use crate::board::{Desync, Player, Status};

const STATUS_INTERVAL: Duration = Duration::from_millis(250);
const DESYNCS_KEPT: usize = 16;
const NAMES_MAX: usize = 4;

pub struct Roster {
    desyncs: Vec<Desync>,
    agreed_step: Option<u64>,
    /// Why this peer is out of the game, while it is.
    absence: Option<Activity>,
    next_status_at: Instant,
}

impl Roster {
    pub fn new() -> Self {
        Self { desyncs: Vec::new(), agreed_step: None, absence: None, next_status_at: Instant::now() }
    }

    pub fn note(&mut self, session: &Session, event: &Event) {
        match event {
            Event::Desync(desync) | Event::Diagnosed(desync) => self.note_desync(desync),
            Event::Agreed { step, .. } => self.agreed_step = Some(*step),
            Event::HostLost => {
                let host = session.host().map(|host| format!(", {},", host.name)).unwrap_or_default();
                let cause =
                    format!("The host{host} is gone. Looking for it, or for a player who takes over.");
                self.absence = Some(Activity::new(State::Disconnected, cause));
            }
            Event::Downloading { bytes, total_bytes, .. } => {
                let percent = bytes.saturating_mul(100) / (*total_bytes).max(1);
                let cause = format!("Fetching the world from the host: {percent}%.");
                self.absence = Some(Activity::new(State::Waiting, cause));
            }
            Event::Ended(outcome) => {
                let problem = outcome.as_ref().err().and_then(|problems| problems.iter().next());
                let cause = problem.map(|problem| format!("The game has ended: {}.", problem.message()));
                self.absence = Some(Activity::new(State::Ended, cause.unwrap_or_default()));
                self.next_status_at = Instant::now();
            }
            Event::Admitted(_) | Event::NewHost(_) | Event::Loaded => self.absence = None,
            _ => {}
        }
    }

    /// A desync is reported twice. The second report has the cause, and replaces the first.
    fn note_desync(&mut self, desync: &modstep_session::Desync) {
        let text = desync.to_string();
        let details: Vec<_> = text.lines().skip(1).map(str::trim).collect();
        let player = desync.outliers.join(", ");
        self.desyncs.retain(|old| old.step != desync.step || old.player != player);
        self.desyncs.push(Desync { step: desync.step, player, report: details.join("\n") });
        self.desyncs.drain(..self.desyncs.len().saturating_sub(DESYNCS_KEPT));
    }

    /// Gives a new status a few times a second.
    pub fn status_if_due(&mut self, session: &Session) -> Option<Status> {
        if Instant::now() < self.next_status_at {
            return None;
        }
        self.next_status_at = Instant::now() + STATUS_INTERVAL;
        let pausing = session.game().and_then(|game| {
            let mut names = game.pack().mod_set().mods.iter().map(|one| one.name());
            names.find(|name| game.standing(name) == Some(Standing::Pausing))
        });
        Some(Status {
            is_paused: !session.is_started() || session.paused_by().is_some() || pausing.is_some(),
            speed: session.rules().map(|rules| Speed(rules.speed)),
            fingerprint: None,
            alert: pausing
                .map(|name| format!("the mod `{name}` keeps faulting; the host must suspend or resume it")),
            activity: self.absence.clone().unwrap_or_else(|| activity(session, pausing)),
            remote_host: session.host().filter(|_| !session.is_host()).map(|host| host.name),
            players: players(session),
            desyncs: self.desyncs.clone(),
            agreed_step: self.agreed_step,
        })
    }
}

fn players(session: &Session) -> Vec<Player> {
    let lags = BTreeMap::from_iter(session.lags());
    let host = session.host().map(|host| host.number);
    let players = session.members().into_iter().map(|member| Player {
        state: match member.presence {
            Presence::Present => (Some(member.number) == host).then_some("host"),
            Presence::Awaited => Some("dropped"),
            Presence::Away => Some("away"),
            _ => Some("left"),
        },
        lag_steps: lags.get(&member.number).copied(),
        seat: member.seat,
        name: member.name,
    });
    players.collect()
}

fn activity(session: &Session, pausing_mod: Option<&str>) -> Activity {
    let waiting = |cause: String| Activity::new(State::Waiting, cause);
    let members = session.members();
    let players_who_are = |presence: Presence| -> Vec<Member> {
        members.iter().filter(|one| one.seat.is_some() && one.presence == presence).cloned().collect()
    };
    let present = players_who_are(Presence::Present).len();
    let dropped = players_who_are(Presence::Awaited);
    let late = session.waiting_for();
    let rules = session.rules();
    if !session.is_started() {
        waiting(match rules.and_then(|rules| rules.start_players) {
            Some(wanted) => format!("Waiting for players: {present} of {wanted} are here."),
            None => "Waiting for the host to start the game.".into(),
        })
    } else if let Some(number) = session.paused_by() {
        let name = session.member(number).map(|member| format!("Paused by {}.", member.name));
        Activity::new(State::Paused, name.unwrap_or_default())
    } else if let Some(name) = pausing_mod {
        Activity::new(State::Paused, format!("Paused by the faults of {name}."))
    } else if !dropped.is_empty() {
        waiting(format!("Waiting for {} to reconnect.", names(&dropped)))
    } else if present == 0 && rules.is_some_and(|rules| rules.pauses_when_empty) {
        waiting("Waiting for a player to join.".into())
    } else if !late.is_empty() {
        waiting(format!("Waiting for {} to catch up.", names(&late)))
    } else {
        Activity::default()
    }
}

fn names(members: &[Member]) -> String {
    let first: Vec<_> = members.iter().take(NAMES_MAX).map(|member| member.name.as_str()).collect();
    match members.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}
