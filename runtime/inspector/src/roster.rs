//! What the page shows of a network game: its players and its desyncs.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use modstep_game::internal::PackInternals;
use modstep_game::{Game, Standing};
use modstep_session::{Presence, Session};

use crate::board::{Desync, Player, Status};

const STATUS_INTERVAL: Duration = Duration::from_millis(250);
const DESYNCS_KEPT: usize = 16;

pub struct Roster {
    desyncs: Vec<Desync>,
    next_status_at: Instant,
}

impl Roster {
    pub fn new() -> Self {
        Self { desyncs: Vec::new(), next_status_at: Instant::now() }
    }

    /// A desync is reported twice. The second report has the cause, and replaces the first.
    pub fn note_desync(&mut self, desync: &modstep_session::Desync) {
        let text = desync.to_string();
        let details: Vec<_> = text.lines().skip(1).map(str::trim).collect();
        let player = desync.outliers.join(", ");
        self.desyncs.retain(|old| old.step != desync.step || old.player != player);
        self.desyncs.push(Desync { step: desync.step, player, report: details.join("\n") });
        self.desyncs.drain(..self.desyncs.len().saturating_sub(DESYNCS_KEPT));
    }

    /// Gives a new status a few times a second.
    pub fn status_if_due(&mut self, session: &Session, game: &Game) -> Option<Status> {
        if Instant::now() < self.next_status_at {
            return None;
        }
        self.next_status_at = Instant::now() + STATUS_INTERVAL;
        Some(Status { desyncs: self.desyncs.clone(), ..status(session, game) })
    }
}

fn status(session: &Session, game: &Game) -> Status {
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
    let mut names = game.pack().mod_set().mods.iter().map(|one| one.name());
    let pausing = names.find(|name| game.standing(name) == Some(Standing::Pausing));
    Status {
        is_paused: !session.is_started() || session.paused_by().is_some() || pausing.is_some(),
        alert: pausing
            .map(|name| format!("the mod `{name}` keeps faulting; the host must suspend or resume it")),
        players: players.collect(),
        ..Status::default()
    }
}
