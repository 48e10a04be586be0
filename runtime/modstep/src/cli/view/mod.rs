//! `modstep view`, and the inspector page that other commands can offer too.

mod about;
mod board;
mod inspector;
mod routes;
mod scene;
mod side;
mod spectator;

use std::net::SocketAddr;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use modstep::{Command, Game, Loader, Problems, Script, Snapshot, StepError};

pub use board::{Speed, Status};
pub use inspector::{Control, Inspector, PageOptions};
pub use spectator::Spectator;

use crate::answer::Answer;
use crate::options::{EngineArguments, PackArguments, PlayArguments, parse_listen};
use crate::summary::{Happenings, Refusal, summarise};
use crate::terminal::Terminal;

/// The pace of a pack that names none, whose steps are days.
const DAYS_PER_SECOND: NonZero<u32> = NonZero::new(10).unwrap();
/// How long the loop may leave the inspector waiting for a glance.
const NAP: Duration = Duration::from_millis(10);
/// A game that has fallen further behind than this does not hurry to catch up.
const ARREARS_MAX: Duration = Duration::from_millis(100);
const QUEUED_MAX: usize = 64;

/// Run a pack, and watch it in a web browser
#[derive(Args)]
#[command(after_help = "Example:\n  modstep view example-mods/packs/factory")]
pub struct View {
    #[command(flatten)]
    pub pack: PackArguments,
    /// Where to serve the page; port 0 is any that is free, and a port alone is on loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = parse_listen)]
    listen: SocketAddr,
    #[command(flatten)]
    play: PlayArguments,
    #[command(flatten)]
    engine: EngineArguments,
    /// Go on from this save, instead of making a new world
    #[arg(long, value_name = "SAVE", conflicts_with = "seed")]
    load: Option<PathBuf>,
    /// Steps a second [default: the pack's pace, or 10]
    #[arg(long, value_name = "N|max")]
    speed: Option<Speed>,
    /// Wait for the page to start the game
    #[arg(long)]
    paused: bool,
    /// End after N steps, and sum up the world
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// The language of notices and refusals
    #[arg(long, default_value = "en")]
    language: String,
    /// Read the page's files from this folder, to work on them without rebuilding
    #[arg(long, value_name = "DIR", hide = true)]
    page_folder: Option<PathBuf>,
}

/// A game that the page commands.
pub struct LocalRun {
    pub game: Game,
    pub inspector: Inspector,
    script: Script,
    speed: Speed,
    is_paused: bool,
    /// Steps that were asked for during a pause.
    steps_owed: u32,
    next_step_at: Instant,
    /// The page's commands, which go with the next step.
    queued: Vec<Command>,
    /// Why the last step did not run.
    halt: Option<String>,
    alert: Option<String>,
    /// Kept only by a run that ends, since it grows.
    happenings: Option<Happenings>,
    /// The step before which it ends, if it does.
    end: Option<u64>,
}

impl View {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let mut run = self.begin(terminal)?;
        while !run.is_over() {
            run.turn(terminal)?;
        }
        Ok(run.finish())
    }

    pub fn loader(&self, terminal: &Terminal) -> Loader {
        self.engine.apply(self.pack.loader(terminal))
    }

    /// Starts the game and its page, and says where that is.
    pub fn begin(self, terminal: &Terminal) -> Result<LocalRun, Problems> {
        let script = self.play.script()?;
        let pack = self.loader(terminal).load(&self.pack.pack)?;
        let game = match &self.load {
            Some(path) => pack.resume(&Snapshot::read(path)?)?,
            None => pack.start(self.play.seed)?,
        };
        let options = PageOptions { is_local: true, language: self.language, folder: self.page_folder };
        let inspector = Inspector::listen(self.listen, options, &game, terminal)?;
        let end = self.steps.map(|steps| game.world().step().saturating_add(steps));
        let mut run = LocalRun::new(game, inspector, script, self.speed, self.paused);
        for fault in &run.game.setup_report().faults {
            terminal.fault(fault, None);
        }
        run.happenings = end.map(|_| {
            let mut happenings = Happenings::default();
            run.game.setup_report().faults.iter().for_each(|fault| happenings.note_fault(fault.clone()));
            happenings
        });
        terminal.announce(run.inspector.url());
        Ok(LocalRun { end, ..run })
    }
}

impl LocalRun {
    pub fn new(
        game: Game,
        inspector: Inspector,
        script: Script,
        speed: Option<Speed>,
        is_paused: bool,
    ) -> Self {
        let pace = game.pack().steps_per_second().and_then(NonZero::new).unwrap_or(DAYS_PER_SECOND);
        let mut run = Self {
            game,
            inspector,
            script,
            speed: speed.unwrap_or(Speed::PerSecond(pace)),
            is_paused,
            steps_owed: 0,
            next_step_at: Instant::now(),
            queued: Vec::new(),
            halt: None,
            alert: None,
            happenings: None,
            end: None,
        };
        run.show_status();
        run
    }

    pub fn is_over(&self) -> bool {
        self.end == Some(self.game.world().step())
    }

    pub fn finish(mut self) -> Answer {
        summarise(&mut self.game, self.happenings.unwrap_or_default())
    }

    /// Goes on with another game, which may have other mods.
    pub fn replace_game(&mut self, game: Game) -> Result<(), Problems> {
        self.inspector.begin(&game)?;
        self.game = game;
        self.alert(None);
        Ok(())
    }

    /// Shows a notice on the page until the next, or with `None` takes it away.
    pub fn alert(&mut self, text: Option<String>) {
        self.alert = text;
        self.show_status();
    }

    /// Takes an order or waits a moment, and runs a step if one is due.
    pub fn turn(&mut self, terminal: &Terminal) -> Result<(), Problems> {
        let wait = self.time_to_step().map_or(NAP, |time| time.min(NAP));
        if let Some(order) = self.inspector.next_order(wait) {
            self.obey(order);
            self.show_status();
        }
        if self.time_to_step() == Some(Duration::ZERO) {
            self.step(terminal)?;
        }
        self.inspector.offer(&self.game);
        Ok(())
    }

    fn time_to_step(&self) -> Option<Duration> {
        match self.is_paused {
            true => (self.steps_owed > 0).then_some(Duration::ZERO),
            false => Some(self.next_step_at.saturating_duration_since(Instant::now())),
        }
    }

    fn obey(&mut self, order: Control) {
        match order {
            Control::Pause => (self.is_paused, self.steps_owed) = (true, 0),
            Control::Resume => (self.is_paused, self.next_step_at) = (false, Instant::now()),
            Control::Step => (self.is_paused, self.steps_owed) = (true, self.steps_owed.saturating_add(1)),
            Control::Speed(speed) => (self.speed, self.next_step_at) = (speed, Instant::now()),
            Control::Command(command) if self.has_room_for(&command) => self.queued.push(command),
            Control::Command(command) => {
                let reason = format!("{QUEUED_MAX} commands already wait for the next step");
                self.inspector.note_command(self.game.world().step(), &command, Some(&reason));
            }
        }
    }

    /// The host's commands are counted apart, since it may take one of those to end a pause.
    fn has_room_for(&self, command: &Command) -> bool {
        self.queued.iter().filter(|other| other.seat.is_some() == command.seat.is_some()).count() < QUEUED_MAX
    }

    fn step(&mut self, terminal: &Terminal) -> Result<(), Problems> {
        let (step, started) = (self.game.world().step(), Instant::now());
        let commands = [self.script.at(step), &self.queued].concat();
        self.steps_owed = self.steps_owed.saturating_sub(1);
        let report = match self.game.step(&commands) {
            Ok(report) => report,
            // A run that is to end by itself may have nobody at the page to decide on the mod.
            Err(error @ StepError::Paused(_)) if self.happenings.is_none() => {
                let halt = format!("{error}; suspend or resume it");
                terminal.warn(&halt);
                (self.halt, self.is_paused, self.steps_owed) = (Some(halt), true, 0);
                self.show_status();
                return Ok(());
            }
            Err(error) => return Err(error.into()),
        };
        self.queued.clear();
        self.inspector.after_step(&self.game, &commands, &report);
        report.log.iter().for_each(|line| terminal.log(line));
        report.faults.iter().for_each(|fault| terminal.fault(fault, None));
        if let Some(happenings) = &mut self.happenings {
            happenings.note_step(self.game.last_step_time());
            report.faults.into_iter().for_each(|fault| happenings.note_fault(fault));
            happenings.refusals.extend(commands.into_iter().zip(report.refusals).filter_map(
                |(command, reason)| {
                    let reason = self.inspector.locale().text(&reason?).to_owned();
                    Some(Refusal { step, seat: command.seat, command: command.name, reason })
                },
            ));
        }
        let earliest = started.checked_sub(ARREARS_MAX).unwrap_or(started);
        self.next_step_at = self.next_step_at.max(earliest) + self.speed.interval();
        if self.is_paused || self.halt.is_some() {
            self.halt = None;
            self.show_status();
        }
        Ok(())
    }

    fn show_status(&mut self) {
        let status = Status {
            is_paused: self.is_paused,
            speed: Some(self.speed),
            fingerprint: self.is_paused.then(|| self.game.fingerprint()),
            alert: self.halt.clone().or_else(|| self.alert.clone()),
            ..Status::default()
        };
        self.inspector.show(&self.game, status);
    }
}
