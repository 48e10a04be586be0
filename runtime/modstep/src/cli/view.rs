//! `modstep view`, and the inspector page that other commands can offer too.

mod about;
mod board;
mod inspector;
mod local_run;
mod routes;
mod scene;
mod shared;
mod side;
mod spectator;

use std::net::SocketAddr;
use std::path::PathBuf;

use crate::{Loader, Problems, Snapshot};
use clap::Args;

use inspector::{Inspector, PageOptions};
pub use local_run::LocalRun;
pub use spectator::Spectator;

use crate::cli::answer::Answer;
use crate::cli::options::{
    EngineArguments, PackArguments, PlayArguments, parse_listen, warn_of_saved_settings,
};
use crate::cli::speed::Speed;
use crate::cli::terminal::Terminal;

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
        if self.load.is_some() {
            warn_of_saved_settings(&self.pack.settings, &pack, terminal);
        }
        let game = match &self.load {
            Some(path) => pack.resume(&Snapshot::read(path)?)?,
            None => pack.start(self.play.seed)?,
        };
        let options = PageOptions { is_local: true, language: self.language, folder: self.page_folder };
        let inspector = Inspector::listen(self.listen, options, &game, terminal)?;
        game.setup_report().faults.iter().for_each(|fault| terminal.fault(fault, None));
        let run = LocalRun::new(game, inspector, script, self.speed, self.paused);
        terminal.announce(run.inspector.url());
        Ok(self.steps.into_iter().fold(run, LocalRun::ending_after))
    }
}
