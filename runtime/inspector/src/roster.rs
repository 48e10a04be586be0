//! The inspector beside a network game, which it can watch but not command.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use crate::session::{self, Event, Presence, Session};
use crate::{Game, Problems, Standing};
use modstep_game::internal::PackInternals;

use super::board::{Desync, Player, Status};
use super::inspector::{Inspector, PageOptions};
use crate::cli::terminal::Terminal;

const STATUS_INTERVAL: Duration = Duration::from_millis(250);
const DESYNCS_KEPT: usize = 16;

pub struct Spectator<'a> {
    address: SocketAddr,
    language: &'a str,
    terminal: &'a Terminal,
    /// There is none until the world has arrived.
    inspector: Option<Inspector>,
    desyncs: Vec<Desync>,
    next_status_at: Instant,
}

impl<'a> Spectator<'a> {
    pub fn new(address: SocketAddr, language: &'a str, terminal: &'a Terminal) -> Self {
        Self {
            address,
            language,
            terminal,
            inspector: None,
            desyncs: Vec::new(),
            next_status_at: Instant::now(),
        }
    }

    /// Call it after every poll, with what that gave. It fails only if the page cannot start.
    pub fn after_poll(&mut self, session: &Session, event: Option<&Event>) -> Result<(), Problems> {
        if let Some(Event::Desync(desync) | Event::Diagnosed(desync)) = event {
            self.note_desync(desync);
        }
        let Some(game) = session.game() else { return Ok(()) };
        let inspector = match &mut self.inspector {
            Some(inspector) => inspector,
            None => {
                let options = PageOptions { is_local: false, language: self.language.into(), folder: None };
                let inspector = Inspector::listen(self.address, options, game, self.terminal)?;
                self.terminal.announce(inspector.url());
                self.inspector.insert(inspector)
            }
        };
        match event {
            Some(Event::Stepped { commands, report, .. }) => inspector.after_step(game, commands, report),
            Some(Event::Loaded) => inspector.begin(game)?,
            _ => {}
        }
        if Instant::now() >= self.next_status_at {
            self.next_status_at = Instant::now() + STATUS_INTERVAL;
            inspector.show(game, Status { desyncs: self.desyncs.clone(), ..status(session, game) });
        }
        inspector.offer(game);
        Ok(())
    }

    /// The diagnosis takes the place of the first word of it.
    fn note_desync(&mut self, desync: &session::Desync) {
        let text = desync.to_string();
        let details: Vec<_> = text.lines().skip(1).map(str::trim).collect();
        let (step, player) = (desync.step, desync.outliers.join(", "));
        self.desyncs.retain(|old| (old.step, &old.player) != (step, &player));
        self.desyncs.push(Desync { step, player, report: details.join("\n") });
        self.desyncs.drain(..self.desyncs.len().saturating_sub(DESYNCS_KEPT));
    }
}

fn status(session: &Session, game: &Game) -> Status {
    let (lags, host) = (BTreeMap::from_iter(session.lags()), session.host().map(|host| host.number));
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
