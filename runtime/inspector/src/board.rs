//! What the game's loop has posted for the page. All of it is bounded.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use modstep_game::{Fault, Fingerprint, Game, Locale, Pack, Report, Standing, StepMonitor};
use serde::Serialize;

use crate::about::About;
use crate::activity::Activity;
use modstep_session::Speed;

const SAMPLES_KEPT: usize = 240;
/// This many of each kind are kept, so that a mod that logs a lot cannot push a fault out of the list.
const MESSAGES_KEPT: usize = 100;
const TEXT_BYTES_MAX: usize = 2000;

/// The state of the game's loop.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Status {
    pub is_paused: bool,
    pub speed: Option<Speed>,
    /// The world's fingerprint, during a pause of a game that the page commands.
    pub fingerprint: Option<Fingerprint>,
    /// Something that needs a person, shown across the top of the page.
    pub alert: Option<String>,
    /// The page gets it by way of [`Activity::after`].
    #[serde(skip)]
    pub activity: Activity,
    /// The host's name, if that is another peer.
    pub remote_host: Option<String>,
    pub players: Vec<Player>,
    pub desyncs: Vec<Desync>,
    /// How many steps had run at the last check that this peer passed.
    pub agreed_step: Option<u64>,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Player {
    pub name: String,
    /// `None` for an observer.
    pub seat: Option<u32>,
    /// One word, or `None` for a player who is present and is not the host.
    pub state: Option<&'static str>,
    /// Only the host knows this.
    pub lag_steps: Option<u64>,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Desync {
    pub step: u64,
    pub player: String,
    /// What differed, in lines.
    pub report: String,
}

/// What some consecutive steps cost in all.
#[derive(Serialize)]
pub struct Sample {
    /// How many steps had run at its end.
    pub step: u64,
    pub steps: u64,
    /// For each of [`About`]'s systems.
    pub fuel: Vec<u64>,
    pub nanos: Vec<u64>,
    /// The parts of those that others caused.
    pub commands: Vec<CommandSample>,
    /// The time of the whole steps, including the runtime's own work.
    pub total_nanos: u64,
    pub longest_nanos: u64,
    pub faults: usize,
}

/// What the commands of a seat, or of another mod's AI, cost in one veto or handler.
#[derive(Serialize)]
pub struct CommandSample {
    /// The mod's name, or `seat 3`.
    pub sender: String,
    pub system: String,
    pub fuel: u64,
    pub nanos: u64,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Fault,
    Log,
    Notice,
    Command,
}

#[derive(Serialize)]
pub struct Message {
    pub step: u64,
    pub kind: Kind,
    /// A system, a mod, a notice's key or a command.
    pub source: String,
    pub text: String,
    pub is_bad: bool,
    /// For a fault: `mod.table slot:generation`.
    pub entity: Option<String>,
    pub backtrace: Vec<String>,
    /// For the outcome of an order from a page: that order's number.
    pub ticket: Option<u64>,
    /// For a notice to the page's own seat or to all, and for the refusal of an order: what to tell the player.
    pub for_player: Option<String>,
}

/// Something posted, and its place in the order of all posts.
#[derive(Serialize)]
pub struct Post<T> {
    serial: u64,
    #[serde(flatten)]
    content: T,
}

/// One game that the page shows.
#[derive(Clone)]
pub struct Shown {
    pub pack: Pack,
    pub locale: Locale,
    pub monitor: StepMonitor,
}

pub struct Board {
    pub about: Arc<About>,
    pub shown: Shown,
    /// The seat that the page plays.
    pub seat: Option<u32>,
    /// When the last step ended, or the game last had a reason to stand still.
    pub moved_at: Instant,
    pub status: Arc<Status>,
    pub step: u64,
    /// For each of the simulation's mods.
    pub standings: Vec<Option<Standing>>,
    serial: u64,
    samples: VecDeque<Arc<Post<Sample>>>,
    messages: [VecDeque<Arc<Post<Message>>>; 4],
}

/// The board, as far as a page has not seen it. It shares its parts, so the loop never waits for JSON.
pub struct News {
    pub seat: Option<u32>,
    pub still: Duration,
    pub monitor: StepMonitor,
    pub about: Arc<About>,
    pub status: Arc<Status>,
    pub step: u64,
    pub standings: Vec<Option<Standing>>,
    pub serial: u64,
    pub samples: Vec<Arc<Post<Sample>>>,
    pub messages: Vec<Arc<Post<Message>>>,
}

impl Shown {
    pub fn of(game: &Game, locale: &Locale) -> Self {
        Self { pack: game.pack().clone(), locale: locale.clone(), monitor: game.monitor() }
    }
}

impl Board {
    pub fn new(about: About, shown: Shown) -> Self {
        Self {
            shown,
            seat: None,
            moved_at: Instant::now(),
            about: Arc::new(about),
            status: Arc::default(),
            step: 0,
            standings: Vec::new(),
            serial: 0,
            samples: VecDeque::new(),
            messages: Default::default(),
        }
    }

    /// Switches to another game. The samples are dropped, since it may have other systems.
    pub fn begin(&mut self, about: About, shown: Shown) {
        self.about = Arc::new(about);
        self.shown = shown;
        self.samples.clear();
    }

    pub fn post_sample(&mut self, content: Sample) {
        self.serial += 1;
        keep(&mut self.samples, Post { serial: self.serial, content }, SAMPLES_KEPT);
    }

    pub fn post(&mut self, content: Message) {
        self.serial += 1;
        keep(&mut self.messages[content.kind as usize], Post { serial: self.serial, content }, MESSAGES_KEPT);
    }

    pub fn news(&self, seen: u64) -> News {
        let mut messages: Vec<_> =
            self.messages.iter().flatten().filter(|post| post.serial > seen).cloned().collect();
        messages.sort_by_key(|post| post.serial);
        News {
            seat: self.seat,
            still: self.moved_at.elapsed(),
            monitor: self.shown.monitor.clone(),
            about: self.about.clone(),
            status: self.status.clone(),
            step: self.step,
            standings: self.standings.clone(),
            serial: self.serial,
            samples: self.samples.iter().filter(|post| post.serial > seen).cloned().collect(),
            messages,
        }
    }
}

fn keep<T>(posts: &mut VecDeque<Arc<T>>, post: T, count_max: usize) {
    if posts.len() == count_max {
        posts.pop_front();
    }
    posts.push_back(Arc::new(post));
}

impl Message {
    pub fn new(step: u64, kind: Kind, source: &str, text: &str, is_bad: bool) -> Self {
        Self {
            step,
            kind,
            source: shorten(source),
            text: shorten(text),
            is_bad,
            entity: None,
            backtrace: Vec::new(),
            ticket: None,
            for_player: None,
        }
    }

    /// Trouble of the inspector's own.
    pub fn warning(step: u64, source: &str, text: &str) -> Self {
        Self::new(step, Kind::Log, source, text, true)
    }

    pub fn telling_player(self, text: Option<&str>) -> Self {
        Self { for_player: text.map(shorten), ..self }
    }

    pub fn of_fault(fault: &Fault) -> Self {
        Self {
            entity: fault.row(),
            backtrace: fault.backtrace.iter().take(32).map(|frame| shorten(frame)).collect(),
            ..Self::new(fault.step, Kind::Fault, &fault.system, &fault.explanation(), true)
        }
    }

    /// As many of a report's log lines and faults as the board would keep.
    pub fn of_report(report: &Report) -> impl Iterator<Item = Self> {
        let log = report.log.iter().rev().take(MESSAGES_KEPT).rev();
        log.map(|line| Self::new(line.step, Kind::Log, &line.mod_name, &line.text, line.level >= 2))
            .chain(report.faults.iter().take(MESSAGES_KEPT).map(Self::of_fault))
    }
}

fn shorten(text: &str) -> String {
    match text.len() > TEXT_BYTES_MAX {
        true => format!("{}…", &text[..text.floor_char_boundary(TEXT_BYTES_MAX)]),
        false => text.to_owned(),
    }
}
