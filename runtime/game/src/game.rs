//! A running game.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use modstep_sim::{Halt, Simulation, Trouble};
use serde::{Serialize, Serializer};

use crate::pinned::PinnedImages;
use crate::{Command, CommandCost, Pack, Problem, Problems, Progress, Report, Standing, StepMonitor, World};

/// A world, and the pack that moves it.
pub struct Game {
    id: u64,
    pub(crate) pack: Pack,
    pub(crate) simulation: Simulation,
    pub(crate) pinned: PinnedImages,
    setup_report: Report,
    last_step_started: Option<Instant>,
    last_step_time: Duration,
}

/// A hash of the whole world. It prints as 16 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(pub u64);

/// Why a step did not run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StepError {
    /// This mod has faulted too often, and is essential or the pack's policy is to pause. The game goes on with a step
    /// whose commands include the host's `modstep.suspend` or `modstep.resume` for it.
    Paused(String),
    /// Trouble of this computer's, such as a failed allocation. No mod is blamed, and the game cannot go
    /// on: load a save, or join again.
    Trouble(String),
}

/// What one system has cost since the game was started or loaded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SystemCost {
    /// The system, as `mod.name`.
    pub system: String,
    /// Its mod.
    pub mod_name: String,
    /// Whether it ran before the first step, as a setup system or a migration.
    pub is_setup: bool,
    /// How often it had something to do.
    pub runs: u64,
    /// How many instances were started for it.
    pub instances: u64,
    /// The rows that it visited.
    pub rows: u64,
    /// The fuel that it used, which is the same on every computer. A native mod that is not metered uses none.
    pub fuel: u64,
    /// The most in one run.
    pub run_fuel_max: u64,
    /// The most in one work unit.
    pub unit_fuel_max: u64,
    /// The time that it took, by the clock.
    pub time: Duration,
    /// The longest run.
    pub run_time_max: Duration,
}

impl Pack {
    /// Makes a new world, and runs the mods' setup systems. A mod whose setup faults is stopped; see
    /// [`Game::setup_report`].
    ///
    /// # Errors
    ///
    /// This computer cannot run the setup, as when it is out of memory.
    pub fn start(&self, seed: u64) -> Result<Game, Problems> {
        let mut world = self.0.blank_world.clone();
        world.seed = seed;
        self.set_up(world)
    }

    pub(crate) fn set_up(&self, world: modstep_world::World) -> Result<Game, Problems> {
        let mut simulation = self.simulate(world);
        let report = simulation
            .set_up()
            .map_err(|trouble| Problem::new(format!("the game cannot start: {trouble}")))?;
        Ok(Game::new(self.clone(), simulation, report))
    }
}

impl Game {
    pub(crate) fn new(pack: Pack, simulation: Simulation, setup_report: Report) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            pack,
            simulation,
            pinned: PinnedImages::default(),
            setup_report,
            last_step_started: None,
            last_step_time: Duration::ZERO,
        }
    }

    fn trim_snapshots(&mut self) {
        let loader = &self.pack.0.loader;
        if let Err(error) = self.pinned.trim(&self.simulation, self.last_step_time, &loader.cache_folder) {
            let folder = crate::printable(&loader.cache_folder.to_string_lossy());
            loader.tell(Progress::Warning(&format!(
                "snapshots stay in memory, because they cannot be moved to {folder}: {error}"
            )));
        }
    }

    /// Runs one step. The host's commands are applied first, and then each seat's in the order given.
    ///
    /// # Errors
    ///
    /// A [`StepError`]. A mod's fault and a refused command are no errors, and are in the report.
    pub fn step(&mut self, commands: &[Command]) -> Result<Report, StepError> {
        self.trim_snapshots();
        let started = Instant::now();
        let outcome = self.simulation.step(commands);
        self.last_step_started = Some(started);
        self.last_step_time = started.elapsed();
        outcome.map_err(|halt| match halt {
            Halt::Paused(mod_name) => StepError::Paused(mod_name),
            Halt::Trouble(trouble) => trouble.into(),
        })
    }

    /// A handle with which another thread can see what this game's steps are running, and cut them short.
    pub fn monitor(&self) -> StepMonitor {
        self.simulation.monitor()
    }

    /// Why a command would be refused if it were sent now, or `None` if it would be carried out. Nothing
    /// changes, so one peer can ask alone: to grey out a button, say.
    ///
    /// # Errors
    ///
    /// [`StepError::Trouble`] if this computer cannot go on.
    pub fn try_command(&mut self, command: &Command) -> Result<Option<String>, StepError> {
        Ok(self.simulation.try_command(command)?)
    }

    /// The fingerprint of the world as it is now. It costs as much as has changed since the last.
    pub fn fingerprint(&mut self) -> Fingerprint {
        Fingerprint(self.simulation.fingerprint())
    }

    /// The tables, for reading.
    pub fn world(&self) -> World<'_> {
        World(self.simulation.world())
    }

    /// The pack that it runs.
    pub fn pack(&self) -> &Pack {
        &self.pack
    }

    /// The faults and the log of the setup systems.
    pub fn setup_report(&self) -> &Report {
        &self.setup_report
    }

    /// Whether a mod's systems run, if the pack has a mod of this name.
    pub fn standing(&self, mod_name: &str) -> Option<Standing> {
        let mod_id = self.simulation.program().find_mod(mod_name)?;
        Some(self.simulation.standing(mod_id))
    }

    /// What each system has cost: those of a step in the order in which they run, and then the others.
    pub fn costs(&self) -> Vec<SystemCost> {
        let costs = self.simulation.program().outline().into_iter().map(|outline| {
            let modstep_sim::Cost {
                runs,
                instances,
                rows,
                fuel,
                run_fuel_max,
                unit_fuel_max,
                time,
                run_time_max,
                ..
            } = *self.simulation.cost(outline.id);
            SystemCost {
                system: outline.name.to_owned(),
                mod_name: outline.name.split('.').next().unwrap_or_default().to_owned(),
                is_setup: outline.role.prepares(),
                runs,
                instances,
                rows,
                fuel,
                run_fuel_max,
                unit_fuel_max,
                time,
                run_time_max,
            }
        });
        costs.collect()
    }

    /// What the commands of each seat, and of each mod's AI, have cost in each veto and handler. It is the part of
    /// [`Game::costs`] that those systems' mods did not cause.
    pub fn command_costs(&self) -> Vec<CommandCost> {
        self.simulation.command_costs()
    }

    /// How long the last step took, by the clock. It serves where a session runs the steps.
    pub fn last_step_time(&self) -> Duration {
        self.last_step_time
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Serialize for Fingerprint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[doc(hidden)]
impl From<Trouble> for StepError {
    fn from(Trouble(cause): Trouble) -> Self {
        Self::Trouble(cause)
    }
}

impl fmt::Display for StepError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Paused(name) => write!(f, "the game is paused, since the mod `{name}` keeps faulting"),
            Self::Trouble(cause) => {
                write!(f, "this computer cannot go on, through no fault of a mod: {cause}")
            }
        }
    }
}

impl std::error::Error for StepError {}

impl From<StepError> for Problems {
    fn from(error: StepError) -> Self {
        let problem = Problem::new(error.to_string());
        match error {
            StepError::Paused(_) => problem
                .with_kind(crate::ProblemKind::ModFault)
                .with_fix("send the host's command `modstep.suspend` or `modstep.resume`")
                .into(),
            StepError::Trouble(_) => problem.into(),
        }
    }
}

/// The insides of a [`Game`], for modstep's other crates.
#[doc(hidden)]
pub trait GameInternals {
    /// Tells this game from every other one in the process, so that a watcher notices a replacement.
    fn id(&self) -> u64;
    /// When the last step began, if one has run.
    fn last_step_started(&self) -> Option<Instant>;
    /// The bytes that are in memory only because its snapshots have them.
    fn pinned_bytes(&self) -> u64;
    fn simulation(&self) -> &Simulation;
    fn simulation_mut(&mut self) -> &mut Simulation;
    fn into_simulation(self) -> Simulation;
}

impl GameInternals for Game {
    fn id(&self) -> u64 {
        self.id
    }

    fn last_step_started(&self) -> Option<Instant> {
        self.last_step_started
    }

    fn pinned_bytes(&self) -> u64 {
        self.pinned.bytes(self.simulation.world())
    }

    fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    fn simulation_mut(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    fn into_simulation(self) -> Simulation {
        self.simulation
    }
}
