//! Measures what a game's systems cost.

mod quota_peaks;
mod report;
mod step;
mod trace;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::time::{Duration, Instant};

use modstep_game::internal::{GameInternals, PackInternals};
use modstep_game::{Fault, Game, Pack, Report};
use modstep_mods::{Problem, ProblemKind, Problems};
use modstep_sim::{CallCost, Cost};

use crate::run_log::FAULTS_KEPT;
use quota_peaks::QuotaPeaks;
pub use report::Profile;
use report::{CallFigures, SystemFigures, WorstStep};
use step::{StepCost, SystemStep, milliseconds};
use trace::Trace;

/// Records what consecutive steps of one game cost. It runs no steps itself, so it works with a session too.
///
/// ```no_run
/// # fn measure(game: &mut modstep::Game) -> Result<(), modstep::Problems> {
/// let mut profiler = modstep::tools::Profiler::new(game);
/// for _ in 0..365 {
///     let report = game.step(&[])?;
///     profiler.record(game, &report)?;
/// }
/// println!("{}", profiler.finish(game)?);
/// # Ok(())
/// # }
/// ```
///
/// It can start at any step. Means then cover only the recorded steps, but the peaks of single runs cover the
/// whole time since the game was started or loaded.
pub struct Profiler {
    game_id: u64,
    pack: Pack,
    first_step: u64,
    steps: u64,
    /// Each system's running totals when profiling began.
    first_costs: Vec<Cost>,
    /// The same after the last recorded step.
    last_costs: Vec<Cost>,
    first_call_costs: Vec<CallCost>,
    total_time: Duration,
    worst_step: WorstStep,
    quota_peaks: QuotaPeaks,
    faults: Vec<Fault>,
    trace: Option<Trace>,
}

impl Profiler {
    /// Starts with the game's next step.
    pub fn new(game: &Game) -> Self {
        let costs = game.simulation().costs();
        Self {
            game_id: game.id(),
            pack: game.pack().clone(),
            first_step: game.world().step(),
            steps: 0,
            first_costs: costs.to_vec(),
            last_costs: costs.to_vec(),
            first_call_costs: game.simulation().call_costs(),
            total_time: Duration::ZERO,
            worst_step: WorstStep::default(),
            quota_peaks: QuotaPeaks::new(game.pack().mods().len()),
            faults: game.setup_report().faults.clone(),
            trace: None,
        }
    }

    /// The same, and it writes each run of each system to a file in the Trace Event format, which Perfetto opens.
    ///
    /// # Errors
    ///
    /// If the file cannot be created.
    pub fn with_trace(game: &Game, path: impl AsRef<Path>) -> Result<Self, Problems> {
        Ok(Self { trace: Some(Trace::create(path.as_ref())?), ..Self::new(game) })
    }

    /// Records the step that the game has just run, which gave this report.
    ///
    /// # Errors
    ///
    /// [`ProblemKind::InvalidInput`] if a step was left out, or if the game was replaced or reloaded. Also if
    /// the trace cannot be written.
    pub fn record(&mut self, game: &Game, report: &Report) -> Result<(), Problems> {
        self.check_game(game, self.steps + 1)?;
        let simulation = game.simulation();
        let systems = simulation.program().outline().into_iter().map(|system| SystemStep {
            name: system.name,
            mod_id: system.mod_id,
            before: self.last_costs[system.id.index()],
            after: simulation.costs()[system.id.index()],
        });
        let step = StepCost {
            step: self.first_step + self.steps,
            started: game.last_step_started().unwrap_or_else(Instant::now),
            time: game.last_step_time(),
            systems: systems.filter(|system| system.after.runs > system.before.runs).collect(),
        };
        self.steps += 1;
        self.last_costs.copy_from_slice(simulation.costs());
        self.total_time += step.time;
        self.quota_peaks.record(simulation, &step);
        if milliseconds(step.time) > self.worst_step.ms {
            self.worst_step = worst_step(&step);
        }
        self.faults.extend_from_slice(&report.faults);
        self.faults.truncate(FAULTS_KEPT);
        if let Some(trace) = &mut self.trace {
            trace.record(&step)?;
        }
        Ok(())
    }

    /// Completes the trace, if there is one, and gives the figures.
    ///
    /// # Errors
    ///
    /// The same as for [`Profiler::record`].
    pub fn finish(self, game: &Game) -> Result<Profile, Problems> {
        self.check_game(game, self.steps)?;
        let systems = self.system_figures();
        let calls = self.call_figures(game);
        if let Some(trace) = self.trace {
            trace.finish()?;
        }
        Ok(Profile {
            steps: self.steps,
            step_ms_mean: milliseconds(self.total_time) / self.steps.max(1) as f64,
            systems,
            calls,
            quotas: self.quota_peaks.finish(game.simulation()),
            worst_step: self.worst_step,
            faults: self.faults,
        })
    }

    /// Checks that this is the game that profiling began with, and that it has run so many steps since.
    fn check_game(&self, game: &Game, steps: u64) -> Result<(), Problem> {
        if game.id() == self.game_id && game.world().step() - self.first_step == steps {
            return Ok(());
        }
        Err(Problem::new("the profiler has missed a step, or this is another game")
            .with_kind(ProblemKind::InvalidInput)
            .with_fix("record every step, and start a new profiler after a load or a reload"))
    }

    fn call_figures(&self, game: &Game) -> Vec<CallFigures> {
        let key = |cost: &CallCost| (cost.caller.clone(), cost.callee.clone());
        let first: BTreeMap<_, _> =
            self.first_call_costs.iter().map(|cost| (key(cost), (cost.calls, cost.fuel))).collect();
        let figures = game.simulation().call_costs().into_iter().map(|cost| {
            let (calls, fuel) = first.get(&key(&cost)).copied().unwrap_or_default();
            let fuel_mean = (cost.fuel - fuel) / self.steps.max(1);
            CallFigures { caller: cost.caller, callee: cost.callee, calls: cost.calls - calls, fuel_mean }
        });
        figures.filter(|figures| figures.calls > 0).collect()
    }

    fn system_figures(&self) -> Vec<SystemFigures> {
        let systems = self.pack.program().outline().into_iter().filter(|system| !system.role.has_viewer());
        let systems = systems.filter(|system| !system.role.is_function() && !system.role.is_data());
        let figures = systems.map(|system| {
            let last = self.last_costs[system.id.index()];
            // Setup systems and migrations ran once, before profiling began.
            let is_setup = system.role.prepares();
            let first = if is_setup { Cost::default() } else { self.first_costs[system.id.index()] };
            let steps = if is_setup { 1 } else { self.steps.max(1) };
            SystemFigures {
                system: system.name.to_owned(),
                when: if system.role.is_scheduled() { system.stage } else { system.role.word() }.to_owned(),
                runs: last.runs - first.runs,
                rows_mean: (last.rows - first.rows) / steps,
                fuel_mean: (last.fuel - first.fuel) / steps,
                fuel_peak: last.run_fuel_max,
                ms_mean: milliseconds(last.time - first.time) / steps as f64,
                ms_peak: milliseconds(last.run_time_max),
            }
        });
        figures.collect()
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profiler").field("steps", &self.steps).finish_non_exhaustive()
    }
}

fn worst_step(step: &StepCost<'_>) -> WorstStep {
    let mut systems: Vec<_> =
        step.systems.iter().map(|system| (system.name.to_owned(), milliseconds(system.time()))).collect();
    systems.sort_by(|a, b| b.1.total_cmp(&a.1));
    systems.truncate(3);
    WorstStep { step: step.step, ms: milliseconds(step.time), systems }
}
