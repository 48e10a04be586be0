//! What `serve` and `join` share: a peer's options, its prompt, and those who follow its events.

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use crate::session::{Event, Key, Participant, Session};
use crate::{Pack, Problem, Problems, Script};
use clap::Args;

use crate::cli::answer::Answer;
use crate::cli::evidence::Evidence;
use crate::cli::file_kind::FileKind;
use crate::cli::options::parse_listen;
use crate::cli::output_path::{check_output, keep_apart};
use crate::cli::prompt::{obey, read_lines};
use crate::cli::retention::Retention;
use crate::cli::terminal::Terminal;
use crate::cli::view::Spectator;
use crate::cli::witness::Witness;

/// Who this peer is, and what it does.
#[derive(Args)]
pub struct PeerArguments {
    /// Its key, which gets it its seat back; made if absent [default: a new key, not kept]
    #[arg(long, value_name = "FILE")]
    pub identity: Option<PathBuf>,
    /// A file whose first line is the game's password [default: $MODSTEP_PASSWORD]
    #[arg(long, value_name = "FILE")]
    pub password_file: Option<PathBuf>,
    /// JSON Lines of {"step", "seat", "command", "args"}
    #[arg(long, value_name = "FILE")]
    pub commands: Option<PathBuf>,
    /// How long another peer may be silent before it counts as dropped [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=3600))]
    pub timeout: Option<u64>,
    /// As the host, send the mods to those who join with --sync
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub share_mods: Option<bool>,
    /// Save the world and its seats at the end
    #[arg(long, value_name = "SAVE")]
    save: Option<PathBuf>,
    /// Keep a save and a replay of each desync here
    #[arg(long, value_name = "DIR")]
    pub evidence: Option<PathBuf>,
    /// Read commands from stdin even if it is not a terminal
    #[arg(long)]
    prompt: bool,
    /// Serve the inspector page here, and print its URL; a port alone is on loopback
    #[arg(long, value_name = "ADDR", value_parser = parse_listen)]
    pub view: Option<SocketAddr>,
    /// The language of notices and refusals
    #[arg(long, default_value = "en")]
    language: String,
}

/// The prompt, the page and the witness. They outlast a session, since a server's upgrade begins another.
pub struct Attendant<'a> {
    peer: &'a PeerArguments,
    terminal: &'a Terminal,
    lines: Option<Receiver<String>>,
    spectator: Option<Spectator<'a>>,
    pub witness: Witness<'a>,
}

impl PeerArguments {
    pub fn password(&self) -> Result<Option<String>, Problems> {
        let Some(path) = &self.password_file else {
            return Ok(std::env::var("MODSTEP_PASSWORD").ok().filter(|password| !password.is_empty()));
        };
        let file = modstep_mods::read_text(path)?;
        let password = file.text().lines().next().filter(|line| !line.is_empty()).ok_or_else(|| {
            Problem::new("the password is empty").in_file(path).with_fix("write it on the file's first line")
        })?;
        Ok(Some(password.into()))
    }

    pub fn participant(&self, name: &str) -> Result<Participant, Problems> {
        // The usual limit of 1,024 open files is less than a full game needs. If it stays, fewer get in.
        #[cfg(unix)]
        let _ = rlimit::increase_nofile_limit(4096);
        let key = self.identity.as_ref().map_or_else(Key::generate, Key::read_or_create)?;
        let participant = Participant::new(key, name).share_mods(self.share_mods == Some(true));
        let participant =
            self.timeout.map(Duration::from_secs).into_iter().fold(participant, Participant::timeout);
        Ok(self.password()?.into_iter().fold(participant, Participant::password))
    }

    /// The save is written at the game's end, when it is too late to name another file.
    pub fn check_save(&self) -> Result<(), Problem> {
        let Some(save) = &self.save else { return Ok(()) };
        let mut inputs = [&self.identity, &self.password_file, &self.commands].into_iter().flatten();
        inputs.try_for_each(|input| keep_apart(input, save))?;
        check_output(save, Some(FileKind::Save))
    }

    pub fn script(&self) -> Result<Script, Problems> {
        self.commands.as_ref().map_or_else(|| Ok(Script::new()), Script::read)
    }

    /// `retention` is that of the evidence.
    pub fn attendant<'a>(
        &'a self,
        pack: &Pack,
        retention: Retention,
        terminal: &'a Terminal,
    ) -> Result<Attendant<'a>, Problems> {
        let evidence = self.evidence.clone().map(|folder| Evidence::new(folder, retention));
        Ok(Attendant {
            peer: self,
            terminal,
            witness: Witness::new(terminal, pack.locale(&self.language)?, evidence),
            lines: (self.prompt || std::io::stdin().is_terminal()).then(read_lines),
            spectator: self.view.map(|address| Spectator::new(address, &self.language, terminal)),
        })
    }
}

impl Attendant<'_> {
    /// Goes on with another session, which may have other mods.
    pub fn turn_to(&mut self, session: &Session) -> Result<(), Problems> {
        self.witness.locale = session.pack().locale(&self.peer.language)?;
        self.spectator.iter_mut().try_for_each(|page| page.after_poll(session, Some(&Event::Loaded)))
    }

    /// Obeys the prompt, and waits a moment for an event. The caller passes that on to the witness.
    pub fn poll(&mut self, session: &mut Session) -> Result<Option<Event>, Problems> {
        for line in self.lines.iter().flat_map(Receiver::try_recv) {
            if let Err(problems) = obey(session, line.trim(), self.terminal) {
                problems.iter().for_each(|problem| self.terminal.warn(&problem.to_string()));
            }
        }
        let event = session.poll(Duration::from_millis(20));
        self.spectator.iter_mut().try_for_each(|page| page.after_poll(session, event.as_ref()))?;
        Ok(event)
    }

    pub fn conclude(self, session: &mut Session, mut problems: Problems) -> Answer {
        let save = self.peer.save.as_ref().zip(session.snapshot());
        problems.keep(save.map(|(path, save)| save.write(path)).transpose());
        self.witness.summarise(session).failing(problems)
    }
}
