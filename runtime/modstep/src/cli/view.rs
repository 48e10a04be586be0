//! `view`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::cli::answer::Answer;
use crate::cli::browser::{open_page, preferences_file};
use crate::cli::options::{EngineArguments, PackArguments, PlayArguments, warn_of_saved_settings};
use crate::cli::terminal::Terminal;
use crate::inspector::{LocalRun, Options, Step};
use crate::server::parse_address;
use crate::session::Speed;
use crate::tools::RunLog;
use crate::{Locale, Migration, Pack, Problems, Script, Snapshot, StepError};

const POLL_WAIT: Duration = Duration::from_millis(10);

/// Run a pack, and watch it in a web browser
#[derive(Args)]
#[command(after_help = "Example:\n  modstep view example-mods/packs/factory")]
pub struct View {
    #[command(flatten)]
    pack: PackArguments,
    /// Where to serve the page; port 0 is any that is free, and a port alone is on loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = parse_address)]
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
    /// Open the page in the browser
    #[arg(long)]
    open: bool,
    /// Keep rebound keys and the mods' local state here [default: in the user's configuration folder]
    #[arg(long, value_name = "FILE")]
    preferences: Option<PathBuf>,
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

/// A game that runs under the page's control, and prints what happens in it.
pub struct Viewing {
    pub run: LocalRun,
    language: String,
    locale: Locale,
    script: Script,
    /// With `--steps`, the step before which it ends.
    end: Option<u64>,
    /// Steps are recorded only with `--steps`, since it would otherwise grow without end.
    log: RunLog,
}

impl View {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let mut viewing = self.begin(terminal)?;
        while !viewing.is_over() {
            viewing.poll(terminal)?;
        }
        Ok(viewing.finish())
    }

    /// Starts the game and its page, and says where that is.
    pub fn begin(self, terminal: &Terminal) -> Result<Viewing, Problems> {
        let script = self.play.script()?;
        let pack = self.engine.apply(self.pack.loader(terminal)).load(&self.pack.pack)?;
        let game = match &self.load {
            Some(path) => {
                warn_of_saved_settings(&self.pack.settings, &pack, terminal);
                pack.resume(&Snapshot::read(path)?)?
            }
            None => pack.start(self.play.seed)?,
        };
        for fault in &game.setup_report().faults {
            terminal.fault(fault, None);
        }
        let end = self.steps.map(|steps| game.world().step().saturating_add(steps));
        let log = RunLog::new(&game);

        let mut options = Options::new().listen(self.listen).language(&self.language);
        if let Some(folder) = self.page_folder {
            options = options.page_folder(folder);
        }
        if let Some(file) = preferences_file(self.preferences.as_ref()) {
            options = options.preferences(file);
        }
        let mut run = LocalRun::new(game, &options)?;
        run.set_paused(self.paused);
        if let Some(speed) = self.speed {
            run.set_speed(speed);
        }
        terminal.announce(run.url());
        if self.open {
            open_page(run.url(), terminal);
        }
        Ok(Viewing { run, locale: pack.locale(&self.language)?, language: self.language, script, end, log })
    }
}

impl Viewing {
    pub fn is_over(&self) -> bool {
        self.end == Some(self.run.game().world().step())
    }

    /// Waits a moment, and runs a step if one is due.
    pub fn poll(&mut self, terminal: &Terminal) -> Result<(), Problems> {
        let step = self.run.game().world().step();
        let Step { commands, report, .. } = match self.run.poll(POLL_WAIT, self.script.at(step)) {
            Ok(Some(step)) => step,
            Ok(None) => return Ok(()),
            // With `--steps` this is an error instead, since there may be nobody at the page to decide.
            Err(error @ StepError::Paused(_)) if self.end.is_none() => {
                terminal.warn(&format!("{error}; suspend or resume it"));
                return Ok(());
            }
            Err(error) => return Err(error.into()),
        };
        for line in &report.log {
            terminal.log(line);
        }
        for fault in &report.faults {
            terminal.fault(fault, None);
        }
        if self.end.is_some() {
            self.log.record(&commands, &report, self.run.game().last_step_time(), &self.locale);
        }
        Ok(())
    }

    /// Carries the game over to another pack. After an error, nothing has changed.
    pub fn reload(&mut self, pack: &Pack) -> Result<Migration, Problems> {
        let locale = pack.locale(&self.language)?;
        let migration = self.run.game_mut().reload(pack)?;
        self.locale = locale;
        Ok(migration)
    }

    pub fn finish(mut self) -> Answer {
        let summary = self.log.finish(self.run.game_mut());
        Answer::new(summary.to_string(), &summary)
    }
}
