//! `modstep join`.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use crate::session::{self, Event, Participant, Session};
use crate::{Pack, Problems, Script};
use clap::Args;

use crate::cli::answer::Answer;
use crate::cli::evidence;
use crate::cli::options::{EngineArguments, PackArguments, parse_listen};
use crate::cli::session::PeerArguments;
use crate::cli::terminal::Terminal;

/// Join a game as a headless player or observer
#[derive(Args)]
#[command(
    after_help = "Example:\n  modstep join localhost:7777 example-mods/packs/realm --name Ada --identity ada.key"
)]
pub struct Join {
    /// The host, as NAME:PORT
    #[arg(value_name = "ADDR")]
    address: String,
    #[command(flatten)]
    pack: PackArguments,
    /// What the others see
    #[arg(long, default_value = "player")]
    name: String,
    /// Ask for this seat [default: its own, or else the lowest free one]
    #[arg(long)]
    seat: Option<u32>,
    /// Watch without a seat
    #[arg(long, conflicts_with = "seat")]
    observer: bool,
    /// Take the host's mods and settings, fetching from it what is missing
    #[arg(long)]
    sync: bool,
    /// Where to listen, in case this peer has to take over [default: a free port]
    #[arg(long, value_name = "ADDR", value_parser = parse_listen)]
    listen: Option<SocketAddr>,
    /// How long to look for a host that is lost
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    patience: u64,
    #[command(flatten)]
    peer: PeerArguments,
    #[command(flatten)]
    engine: EngineArguments,
}

impl Join {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        self.peer.check_save()?;
        let script = self.peer.script()?;
        let joiner = self.peer.participant(&self.name)?.patience(Duration::from_secs(self.patience));
        let joiner = self.seat.into_iter().fold(joiner, Participant::seat);
        let joiner = self.listen.into_iter().fold(joiner, Participant::listen);
        let joiner = if self.observer { joiner.without_seat() } else { joiner };
        let mut session = self.enter(&joiner, &script, terminal)?;
        let mut attendant = self.peer.attendant(session.pack(), evidence::RETENTION, terminal)?;
        loop {
            match attendant.poll(&mut session)? {
                Some(Event::Ended(_)) if session.is_superseded() => {
                    terminal.note("The host has been upgraded or rolled back; joining again.");
                    session = self.enter(&joiner, &script, terminal)?;
                    attendant.turn_to(&session)?;
                }
                Some(Event::Ended(outcome)) => {
                    return Ok(attendant.conclude(&mut session, outcome.err().unwrap_or_default()));
                }
                Some(event) => attendant.witness.note(&session, event),
                None => {}
            }
        }
    }

    fn enter(&self, joiner: &Participant, script: &Script, terminal: &Terminal) -> Result<Session, Problems> {
        let mut session = joiner.clone().join(&self.load(terminal)?, &self.address)?;
        let seats: BTreeSet<u32> = script.iter().filter_map(|(_, command)| command.seat).collect();
        if self.observer {
            self.peer.commands.iter().for_each(|_| terminal.warn("an observer's commands are refused"));
        } else if seats.len() > 1 {
            terminal.note("The commands file names several seats; only those of this peer are sent.");
            session.play(script)?;
        } else {
            // The file is one player's, whichever seat that turns out to have.
            for (step, command) in script.iter() {
                let mut command = command.clone();
                command.seat = Some(0);
                session.send_at(step, &command)?;
            }
        }
        Ok(session)
    }

    fn load(&self, terminal: &Terminal) -> Result<Pack, Problems> {
        let pack = self.engine.apply(self.pack.loader(terminal)).load(&self.pack.pack)?;
        if !self.sync {
            return Ok(pack);
        }
        session::Lobby::ask(&self.address)?.sync(&pack, self.peer.password()?.as_deref())
    }
}
