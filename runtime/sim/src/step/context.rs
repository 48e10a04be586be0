//! What stays the same from step to step, and is shared with the worker threads.

use std::sync::{Arc, OnceLock};

use modstep_core::{Code, DiceKey};
use modstep_world::{Tables, WorldSlice};

use super::shortages::ShortageNotes;
use crate::execution::call::{Run, Spares};
use crate::execution::write_history::WriteHistory;
use crate::ids::{ModId, PerMod, PerSystem, SystemId};
use crate::memory::MemoryLimit;
use crate::metering::Allowance;
use crate::monitor::Monitor;
use crate::program::{LinkedMod, System};
use crate::report::calls::CallCosts;
use crate::transaction::stat_change::StatQueue;
use crate::{Program, Trouble};

pub(crate) struct StepContext {
    pub program: Arc<Program>,
    pub monitor: Arc<Monitor>,
    pub memory_limit: Option<MemoryLimit>,
    pub spares: Spares,
    pub shortages: ShortageNotes,
    pub stat_changes: StatQueue,
    pub call_costs: CallCosts,
    /// Each mod with its added columns blocked, once it has been past its `state_bytes`.
    pub blocked_mods: PerMod<OnceLock<LinkedMod>>,
    pub write_history: PerSystem<WriteHistory>,
    /// If this is false, every row runs in every step. That reveals a mod that forgot to wake a row.
    pub may_sleep: bool,
}

impl StepContext {
    pub fn new(program: Arc<Program>, may_sleep: bool) -> Self {
        let write_history = program.systems.map(|system| WriteHistory::new(&program.mods[system.mod_id]));
        let monitor = Arc::new(Monitor::new(program.clone()));
        let blocked_mods = program.mods.map(|_| OnceLock::new());
        Self {
            program,
            monitor,
            memory_limit: None,
            spares: Spares::default(),
            shortages: ShortageNotes::default(),
            stat_changes: StatQueue::default(),
            call_costs: CallCosts::default(),
            blocked_mods,
            write_history,
            may_sleep,
        }
    }

    /// Prepares a run of a system, and gives its mod's code.
    #[inline(always)]
    pub fn run(
        &self,
        system_id: SystemId,
        allowance: Allowance,
        world: &WorldSlice<'_>,
    ) -> Option<(Run<'_>, &dyn Code)> {
        let system = &self.program.systems[system_id];
        let linked = &self.program.mods[system.mod_id];
        let code = linked.spec.code.as_deref()?;
        let dice_key = DiceKey::new(world.seed, world.step, &linked.spec.name);
        let run = Run {
            program: &self.program,
            linked,
            system,
            allowance: allowance.with_rows(linked, system.mod_id, world),
            // Setup shares its step's number with the step that follows, but must not share its rolls.
            dice_key: if system.role.prepares() { dice_key.within(u64::MAX) } else { dice_key },
            spares: &self.spares,
            write_history: &self.write_history[system_id],
            write_histories: &self.write_history,
            sender: None,
            viewer: None,
            account: None,
            frozen_run: None,
            room: None,
            threads: rayon::current_num_threads(),
        };
        Some((run, code))
    }

    /// Fails if a mod's state takes the game far past its memory limit.
    #[inline]
    pub fn check_memory(&self, mod_id: ModId, world: &impl Tables) -> Result<(), Trouble> {
        let Some(limit) = &self.memory_limit else { return Ok(()) };
        let mut grown = self.program.mods[mod_id]
            .callees
            .iter()
            .filter(|_| self.program.mods[mod_id].writes_through_calls());
        grown.try_for_each(|callee| limit.check_within_step(&self.program, *callee, world))?;
        limit.check_within_step(&self.program, mod_id, world)
    }

    /// Whether its mod is running, and nothing that replaces it is.
    #[inline]
    pub fn is_active(&self, system: &System, world: &impl Tables) -> bool {
        self.program.is_active(system, world)
    }
}
