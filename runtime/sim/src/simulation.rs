//! A world, the program that advances it, and the threads that the program runs on.

use std::sync::Arc;

use modstep_world::{HashJob, TableId, World};
use rayon::ThreadPool;
use rayon::prelude::*;
use semver::Version;

use crate::ids::{ModId, PerSystem, SystemId};
use crate::memory::MemoryLimit;
use crate::metering;
use crate::program::System;
use crate::program::builtin::Standing;
use crate::report::{Cost, Report};
use crate::step::{History, Quarantine, Step, StepContext};
use crate::{CallCost, Command, CommandCost, Program, Role, Shape, StepMonitor, Trouble, ViewerState};

/// The fewest cells that are hashed in parallel. Hashing fewer takes less time than waking another thread.
const PARALLEL_HASH_CELLS: usize = 1 << 17;

/// Why a step did not run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    Trouble(Trouble),
    /// This mod has faulted too often, and the game waits for the host to suspend or resume it.
    Paused(String),
}

/// The threads on which simulations run. How many there are changes nothing but speed.
#[derive(Clone)]
pub struct Workers(Arc<ThreadPool>);

pub struct Simulation {
    context: StepContext,
    world: World,
    workers: Workers,
    quarantine: Quarantine,
    costs: PerSystem<Cost>,
    history: History,
    /// Once set, the world is half way through a step and must not be used.
    trouble: Option<Trouble>,
}

impl Workers {
    pub fn new(threads: usize, stack_bytes: usize) -> Result<Self, Trouble> {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads.max(1)).stack_size(stack_bytes);
        let pool = builder.thread_name(|number| format!("modstep-{number}")).build();
        pool.map(|pool| Self(Arc::new(pool)))
            .map_err(|error| Trouble(format!("cannot start threads: {error}")))
    }

    /// Runs `work` on one of the threads, so that what it shares out goes to the others.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.0.install(work)
    }

    /// Runs `work` on one of the threads, and does not wait for it. A caller that is one of them runs it at once,
    /// since there may be no other. `work` must not panic.
    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        if self.0.current_thread_index().is_some() { work() } else { self.0.spawn(work) }
    }
}

impl Simulation {
    /// `world` has the program's schemas. A blank one needs [`Simulation::set_up`] next.
    pub fn new(program: Arc<Program>, world: World, workers: Workers, may_sleep: bool) -> Self {
        assert!(program.fits(&world));
        let quarantine = Quarantine::read(&program, &world);
        let costs = program.systems.map(|_| Cost::default());
        Self {
            context: StepContext::new(program, may_sleep),
            world,
            workers,
            quarantine,
            costs,
            history: History::default(),
            trouble: None,
        }
    }

    /// Makes it trouble if the mods' state grows so much within a step that the game needs far more than this.
    pub fn limit_memory(&mut self, bytes: u64) {
        self.context.memory_limit = Some(MemoryLimit::new(self.program(), &self.world, bytes));
    }

    /// Fails if the game has a memory limit, and its next step could need more. The world stays whole.
    pub fn check_memory(&self) -> Result<(), Trouble> {
        let Some(limit) = &self.context.memory_limit else { return Ok(()) };
        limit.check_between_steps(self.program(), &self.world)
    }

    /// The most that one run holds of new values for its own rows, until it commits.
    pub fn buffered_bytes_max(&self) -> u64 {
        self.program().buffered_bytes_max(&self.world)
    }

    /// Runs every mod's setup systems, in load order.
    pub fn set_up(&mut self) -> Result<Report, Trouble> {
        self.enter_mods(&|_| None)
    }

    /// Brings each mod into the world, in load order: by its setup systems if it is new there, and
    /// otherwise by its migrations since the version that `previous` gives for its name.
    pub fn enter_mods(
        &mut self,
        previous: &(dyn Fn(&str) -> Option<Version> + Sync),
    ) -> Result<Report, Trouble> {
        let program = self.program();
        let versions = program.mods.map(|linked| previous(&linked.spec.name));
        let due = program.due_on_entry(previous).into_iter();
        let last_entered = |system: &System| Some(system.mod_id).filter(|_| system.role != Role::AfterSetup);
        let due: Vec<_> =
            due.map(|system_id| (system_id, last_entered(&program.systems[system_id]))).collect();
        self.with_step(|mut step| {
            step.refresh_stats();
            for (system_id, last) in due {
                let has_entered = |other| last.is_none_or(|last| other <= last) || versions[other].is_some();
                step.run_preparation(system_id, has_entered)?;
            }
            step.provide_seats()?;
            Ok(step.report)
        })
    }

    pub fn step(&mut self, commands: &[Command]) -> Result<Report, Halt> {
        let is_decided = |name: &&str| commands.iter().any(|command| command.decides_on(name));
        if let Some(name) = self.pausing_mods().find(|name| !is_decided(name)) {
            return Err(Halt::Paused(name.to_owned()));
        }
        self.with_step(|step| step.run(commands)).map_err(Halt::Trouble)
    }

    /// Why a command would be refused if it were sent now, if it would. Nothing changes.
    pub fn try_command(&mut self, command: &Command) -> Result<Option<String>, Trouble> {
        let costs = self.costs.clone();
        let verdict = self.with_step(|mut step| step.try_command(command));
        self.costs = costs;
        Ok(verdict?.err())
    }

    fn with_step<T: Send>(
        &mut self,
        work: impl FnOnce(Step<'_>) -> Result<T, Trouble> + Send,
    ) -> Result<T, Trouble> {
        self.check_health()?;
        let Self { context, world, quarantine, costs, history, .. } = self;
        let result = self.workers.install(|| work(Step::new(context, world, quarantine, costs, history)));
        result.inspect_err(|trouble| self.trouble = Some(trouble.clone()))
    }

    /// Fails if local trouble has left the world half way through a step.
    pub fn check_health(&self) -> Result<(), Trouble> {
        self.trouble.clone().map_or(Ok(()), Err)
    }

    /// Runs the view systems over an area: left, top, right and bottom. They have no viewer, and their labels and
    /// images are dropped.
    pub fn draw(&self, area: [i64; 4]) -> Result<(Vec<Shape>, Report), Trouble> {
        self.check_health()?;
        let nobody = ViewerState { seat: 0, locals: &[], input: &area };
        self.workers.install(|| self.context.draw(&self.world, area, &nobody, &mut |_, _, _| Ok(())))
    }

    pub fn fingerprint(&mut self) -> u64 {
        let jobs = self.world.hash_jobs();
        if jobs.iter().map(HashJob::cells).sum::<usize>() >= PARALLEL_HASH_CELLS {
            self.workers.install(|| jobs.into_par_iter().for_each(HashJob::run));
        }
        self.world.fingerprint()
    }

    pub fn monitor(&self) -> StepMonitor {
        StepMonitor(self.context.monitor.clone())
    }

    pub fn program(&self) -> &Program {
        &self.context.program
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// Changing a cell through this desyncs the game, which is what a test of desyncs needs.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    pub fn into_world(self) -> World {
        self.world
    }

    /// What one system has cost so far.
    pub fn cost(&self, system_id: SystemId) -> &Cost {
        &self.costs[system_id]
    }

    /// What each system has cost so far, by [`SystemId::index`].
    pub fn costs(&self) -> &[Cost] {
        &self.costs
    }

    /// What each sender's commands have cost so far.
    pub fn command_costs(&self) -> Vec<CommandCost> {
        self.history.senders.report(self.program())
    }

    /// What each system has spent so far in the code of other mods.
    pub fn call_costs(&self) -> Vec<CallCost> {
        self.context.call_costs.report(self.program())
    }

    pub fn standing(&self, mod_id: ModId) -> Standing {
        Standing::of(&self.world, mod_id)
    }

    /// The entities that count towards its `rows` quota.
    pub fn rows(&self, mod_id: ModId) -> u64 {
        metering::rows(&self.program().mods[mod_id], mod_id, &self.world)
    }

    pub fn state_bytes(&self, mod_id: ModId) -> u64 {
        metering::state_bytes(self.program(), mod_id, &self.world)
    }

    /// The mods that the game waits for the host to suspend or resume.
    pub fn pausing_mods(&self) -> impl Iterator<Item = &str> {
        let mods = self.program().mod_ids().zip(self.program().mods());
        mods.filter(|(mod_id, _)| self.standing(*mod_id) == Standing::Pausing)
            .map(|(_, spec)| spec.name.as_str())
    }

    /// The systems that have so far changed this column, or with `None` the life or sleep of this table's rows.
    pub fn writers(&self, table: TableId, column: Option<usize>) -> Vec<&str> {
        let program = self.program();
        let systems = program.systems.iter().zip(self.context.write_history.iter());
        // Once steps have run, setup is too long ago to be of interest.
        let systems = systems.filter(|(system, _)| self.world.step == 0 || !system.role.prepares());
        let writers = systems.filter(|(system, write_history)| {
            write_history.includes(&program.mods[system.mod_id], table, column)
        });
        writers.map(|(system, _)| system.name.as_str()).collect()
    }
}
