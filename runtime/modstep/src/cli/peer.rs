//! What `serve` and `join` share: a peer's flags, and its console.

use std::io::IsTerminal;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use clap::Args;

use crate::cli::answer::Answer;
use crate::cli::browser::{open_page, preferences_file};
use crate::cli::event_printer::EventPrinter;
use crate::cli::output_path::{check_output, keep_apart};
use crate::cli::prompt::{read_lines, run_line};
use crate::cli::terminal::Terminal;
use crate::server::parse_address;
use crate::session::{Event, Session};
use crate::tools::FileKind;
use crate::{Pack, Problem, Problems, Script};

/// How long a poll may wait, and so how long a typed line or a signal may.
pub const POLL_WAIT: Duration = Duration::from_millis(20);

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
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    pub view: Option<SocketAddr>,
    /// Play in the browser: open the page, and let it command this peer's seat
    #[arg(long)]
    pub play: bool,
    /// With --play, only print the page's URL
    #[arg(long, requires = "play")]
    no_open: bool,
    /// Keep rebound keys and the mods' local state here [default: in the user's configuration folder]
    #[arg(long, value_name = "FILE", requires = "play")]
    preferences: Option<PathBuf>,
    /// The language of notices and refusals
    #[arg(long, default_value = "en")]
    pub language: String,
    /// Print every log line, fault and refusal, without folding repeats or leaving out floods
    #[arg(long)]
    log_all: bool,
}

/// Reads the prompt and prints events. It outlasts a session, since a server's upgrade begins another.
pub struct Console<'a> {
    peer: &'a PeerArguments,
    terminal: &'a Terminal,
    lines: Option<Receiver<String>>,
    printer: EventPrinter<'a>,
}

impl PeerArguments {
    /// Checks `--save` at the start, because at the game's end it is too late to name another file.
    pub fn check_save(&self, key_file: Option<&Path>, password_file: Option<&Path>) -> Result<(), Problem> {
        let Some(save) = &self.save else { return Ok(()) };
        for input in [key_file, password_file, self.commands.as_deref()].into_iter().flatten() {
            keep_apart(input, save)?;
        }
        check_output(save, Some(FileKind::Save))
    }

    /// Where the page is served, if it is: `--view`, or else `configured`, or else for `--play` a free port.
    pub fn page_address(&self, configured: Option<SocketAddr>) -> Option<SocketAddr> {
        self.view.or(configured).or(self.play.then_some((Ipv4Addr::LOCALHOST, 0).into()))
    }

    /// A page that only watches keeps nothing.
    pub fn preferences_file(&self) -> Option<PathBuf> {
        preferences_file(self.preferences.as_ref()).filter(|_| self.play)
    }

    pub fn announce_page(&self, url: &str, terminal: &Terminal) {
        terminal.announce(url);
        if self.play && !self.no_open {
            open_page(url, terminal);
        }
    }

    pub fn script(&self) -> Result<Script, Problems> {
        self.commands.as_ref().map_or_else(|| Ok(Script::new()), Script::read)
    }
}

pub fn password_from_environment() -> Option<String> {
    std::env::var("MODSTEP_PASSWORD").ok().filter(|password| !password.is_empty())
}

/// The usual limit of 1,024 open files is less than a full game needs. If it cannot be raised, fewer peers get in.
pub fn allow_many_connections() {
    #[cfg(unix)]
    let _ = rlimit::increase_nofile_limit(4096);
}

impl<'a> Console<'a> {
    pub fn new(peer: &'a PeerArguments, pack: &Pack, terminal: &'a Terminal) -> Result<Self, Problems> {
        Ok(Self {
            peer,
            terminal,
            printer: EventPrinter::new(terminal, pack.locale(&peer.language)?, peer.log_all),
            lines: (peer.prompt || std::io::stdin().is_terminal()).then(read_lines),
        })
    }

    /// Carries out the lines that have been typed, and sums up the log's folded lines. Call it before each poll.
    pub fn attend(&mut self, session: &mut Session) {
        self.printer.limiter.summarise_if_due();
        for line in self.lines.iter().flat_map(Receiver::try_recv) {
            self.terminal.warn_of(run_line(session, line.trim(), self.terminal));
        }
    }

    pub fn note(&mut self, session: &Session, event: Event) -> Result<(), Problems> {
        if matches!(event, Event::Loaded) {
            // After an upgrade, the mods may be others.
            self.printer.locale = session.pack().locale(&self.peer.language)?;
        }
        self.printer.print(session, event);
        Ok(())
    }

    /// Writes `--save`, and sums up the game.
    pub fn finish(self, session: &mut Session, outcome: Result<(), Problems>) -> Answer {
        let mut problems = outcome.err().unwrap_or_default();
        if let Some(path) = &self.peer.save {
            problems.keep(self.save(session, path));
        }
        self.printer.summarise(session).failing(problems)
    }

    fn save(&self, session: &Session, path: &Path) -> Result<(), Problems> {
        if let Some(snapshot) = session.snapshot() {
            snapshot.write(path)?;
        } else if let Some(snapshot) = session.rescued_snapshot() {
            snapshot.write(path)?;
            let step = snapshot.step();
            self.terminal.warn(&format!(
                "a step would not end, so the save is of the last checkpoint, at step {step}"
            ));
        } else if session.has_abandoned_step() {
            let problem =
                Problem::new("there is no world to save, because a step would not end").in_file(path);
            return Err(problem.with_fix("go on from another peer's save, or from an earlier one").into());
        } else {
            self.terminal.warn("nothing is saved, because this peer has no world");
        }
        Ok(())
    }
}
