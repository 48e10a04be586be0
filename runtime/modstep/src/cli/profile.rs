//! The subcommand `profile`.

use std::path::PathBuf;

use clap::Args;

use crate::cli::answer::Answer;
use crate::cli::options::{EngineArguments, PackArguments, PlayArguments, warn_of_saved_settings};
use crate::cli::output_path::{check_output, keep_apart};
use crate::cli::terminal::Terminal;
use crate::tools::Profiler;
use crate::{Problems, Snapshot};

/// Show what each system costs, and how close each mod comes to its quotas
#[derive(Args)]
#[command(after_help = "Example:\n  modstep profile example-mods/packs/realm --trace realm.json")]
pub struct Profile {
    #[command(flatten)]
    pack: PackArguments,
    /// How many steps to run
    #[arg(long, value_name = "N", default_value_t = 365, value_parser = clap::value_parser!(u64).range(1..))]
    steps: u64,
    #[command(flatten)]
    play: PlayArguments,
    #[command(flatten)]
    engine: EngineArguments,
    /// Go on from this save, instead of making a new world
    #[arg(long, value_name = "SAVE", conflicts_with = "seed")]
    load: Option<PathBuf>,
    /// Write each run of each system to a JSON trace, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

impl Profile {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        if let Some(trace) = &self.trace {
            for input in self.play.commands.iter().chain([&self.pack.pack]) {
                keep_apart(input, trace)?;
            }
            check_output(trace, None)?;
        }
        let script = self.play.script()?;
        let pack = self.engine.apply(self.pack.loader(terminal)).load(&self.pack.pack)?;
        let mut game = match &self.load {
            Some(save) => {
                warn_of_saved_settings(&self.pack.settings, &pack, terminal);
                pack.resume(&Snapshot::read(save)?)?
            }
            None => pack.start(self.play.seed)?,
        };
        let mut profiler = match &self.trace {
            Some(trace) => Profiler::with_trace(&game, trace)?,
            None => Profiler::new(&game),
        };
        let bar = terminal.steps_bar(self.steps);
        let first_step = game.world().step();
        for step in first_step..first_step.saturating_add(self.steps) {
            let report = game.step(script.at(step))?;
            profiler.record(&game, &report)?;
            bar.inc(1);
        }
        drop(bar);
        let profile = profiler.finish(&game)?;
        for fault in profile.faults() {
            terminal.fault(fault, None);
        }
        Ok(Answer::new(profile.to_string(), &profile))
    }
}
