//! `modstep profile`.

#[path = "../../../tools/src/profile/quota_peaks.rs"]
mod headroom;
#[path = "../../../tools/src/profile/trace.rs"]
mod trace;

use std::fmt::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::{Game, Problems, Snapshot};
use clap::Args;
use modstep_game::internal::{GameInternals, PackInternals};
use modstep_sim::{Cost, ModId};
use serde::Serialize;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::options::{EngineArguments, PackArguments, PlayArguments, warn_of_saved_settings};
use crate::cli::output_path::{check_output, keep_apart};
use crate::cli::summary::FAULTS_KEPT;
use crate::cli::terminal::Terminal;
use headroom::Headroom;
use modstep_game::internal::{columns, thousands};
use trace::Trace;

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

/// The means are over all steps, and the peaks are of one run.
#[derive(Serialize)]
struct SystemFigures {
    system: String,
    /// Its stage, or else its role.
    when: String,
    runs: u64,
    rows_mean: u64,
    fuel_mean: u64,
    fuel_peak: u64,
    ms_mean: f64,
    ms_peak: f64,
}

#[derive(Default, Serialize)]
struct WorstStep {
    step: u64,
    ms: f64,
    /// Its three slowest systems, and their milliseconds.
    systems: Vec<(String, f64)>,
}

/// What one system did in one step.
pub struct Spent<'a> {
    pub system: &'a str,
    pub mod_id: ModId,
    pub before: Cost,
    pub after: Cost,
}

impl Profile {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        if let Some(trace) = &self.trace {
            self.play
                .commands
                .iter()
                .chain([&self.pack.pack])
                .try_for_each(|input| keep_apart(input, trace))?;
            check_output(trace, None)?;
        }
        let script = self.play.script()?;
        let pack = self.engine.apply(self.pack.loader(terminal)).load(&self.pack.pack)?;
        if self.load.is_some() {
            warn_of_saved_settings(&self.pack.settings, &pack, terminal);
        }
        let mut trace = self.trace.as_deref().map(Trace::create).transpose()?;
        let mut game = match &self.load {
            Some(save) => pack.resume(&Snapshot::read(save)?)?,
            None => pack.start(self.play.seed)?,
        };
        let (outline, mut headroom) = (pack.program().outline(), Headroom::new(&pack));
        let (mut faults, mut worst, mut total) =
            (game.setup_report().faults.clone(), WorstStep::default(), Duration::ZERO);
        let (first_step, bar) = (game.world().step(), terminal.steps_bar(self.steps));
        for step in first_step..first_step.saturating_add(self.steps) {
            let (before, started) = (game.simulation().costs().to_vec(), Instant::now());
            faults.append(&mut game.step(script.at(step))?.faults);
            faults.truncate(FAULTS_KEPT);
            let (time, after) = (started.elapsed(), game.simulation().costs());
            let spent = outline.iter().map(|system| Spent {
                system: system.name,
                mod_id: system.mod_id,
                before: before[system.id.index()],
                after: after[system.id.index()],
            });
            let spent: Vec<_> = spent.filter(|spent| spent.after.runs > spent.before.runs).collect();
            trace.iter_mut().try_for_each(|trace| trace.step(step, started, time, &spent))?;
            headroom.note_step(&mut game, &spent);
            worst.consider(step, time, &spent);
            total += time;
            bar.inc(1);
        }
        drop(bar);
        trace.map(Trace::finish).transpose()?;
        faults.iter().for_each(|fault| terminal.fault(fault, None));

        let (systems, quotas, step_ms) =
            (figures(&mut game, self.steps), headroom.finish(&mut game), ms(total) / self.steps as f64);
        let mut text =
            format!("The schedule, with means over {} steps\n{}\n", thousands(self.steps), table(&systems));
        _ = writeln!(text, "The most of each quota that was used\n{}", headroom::table(&quotas));
        let slowest: Vec<_> = worst.systems.iter().map(|(system, ms)| format!("{system} {ms:.2}")).collect();
        _ = write!(
            text,
            "A step took {step_ms:.3} ms on average. The worst was step {}, at {:.2} ms",
            worst.step, worst.ms
        );
        text += &if slowest.is_empty() { ".".into() } else { format!(": {}.", slowest.join(", ")) };
        let json = json!({
            "steps": self.steps, "step_ms_mean": step_ms, "systems": systems, "quotas": quotas, "worst_step": worst, "faults": faults,
        });
        Ok(Answer::new(text, json))
    }
}

impl Spent<'_> {
    pub fn time(&self) -> Duration {
        self.after.time - self.before.time
    }
}

impl WorstStep {
    fn consider(&mut self, step: u64, time: Duration, spent: &[Spent<'_>]) {
        if ms(time) > self.ms {
            let mut systems: Vec<_> =
                spent.iter().map(|spent| (spent.system.to_owned(), ms(spent.time()))).collect();
            systems.sort_by(|a, b| b.1.total_cmp(&a.1));
            systems.truncate(3);
            *self = Self { step, ms: ms(time), systems };
        }
    }
}

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn figures(game: &mut Game, steps: u64) -> Vec<SystemFigures> {
    let simulation = game.simulation();
    let systems =
        simulation.program().outline().into_iter().filter(|system| system.role != modstep_sim::Role::View);
    let figures = systems.map(|system| {
        let cost = simulation.costs()[system.id.index()];
        let steps = if system.role.prepares() { 1 } else { steps };
        SystemFigures {
            system: system.name.to_owned(),
            when: if system.role.is_scheduled() { system.stage } else { system.role.word() }.to_owned(),
            runs: cost.runs,
            rows_mean: cost.rows / steps,
            fuel_mean: cost.fuel / steps,
            fuel_peak: cost.run_fuel_max,
            ms_mean: ms(cost.time) / steps as f64,
            ms_peak: ms(cost.run_time_max),
        }
    });
    figures.collect()
}

fn table(systems: &[SystemFigures]) -> String {
    let mut rows = vec![
        ["When", "System", "Runs", "Rows", "Fuel", "Peak fuel", "ms", "Peak ms"].map(String::from).into(),
    ];
    rows.extend(systems.iter().map(|it| {
        let counts = [it.runs, it.rows_mean, it.fuel_mean, it.fuel_peak].map(thousands);
        let times = [it.ms_mean, it.ms_peak].map(|ms| format!("{ms:.3}"));
        [it.when.clone(), it.system.clone()].into_iter().chain(counts).chain(times).collect()
    }));
    columns(&rows, &[2, 3, 4, 5, 6, 7])
}
