//! One step: timers, commands, systems, and the boundary.

mod boundary;
mod commands;
mod faults;
mod runtime_commands;
mod systems;
mod view;

use std::sync::Arc;

use modstep_core::{Code, DiceKey, Instance};
use modstep_world::World;

pub(crate) use faults::Quarantine;

use crate::execution::call::Run;
use crate::execution::write_history::WriteHistory;
use crate::ids::{ModId, PerMod, PerSystem, SystemId};
use crate::metering::usage::{Allowance, Usage};
use crate::program::System;
use crate::program::builtin::Standing;
use crate::report::{Cost, Report};
use crate::transaction::spare_pages::SparePages;
use crate::{Command, Program, Trouble};

/// What stays the same from step to step, and is shared with the workers.
pub(crate) struct StepContext {
    pub program: Arc<Program>,
    pub spare_pages: SparePages,
    pub write_history: PerSystem<WriteHistory>,
    /// If this is false, every row runs in every step. That reveals a mod that forgot to wake a row.
    pub may_sleep: bool,
}

pub(crate) struct Step<'a> {
    context: &'a StepContext,
    program: &'a Program,
    world: &'a mut World,
    quarantine: &'a mut Quarantine,
    costs: &'a mut PerSystem<Cost>,
    spent: PerMod<Usage>,
    /// A mod, and the instance that its consecutive runs of one unit share.
    shared: Option<(ModId, Box<dyn Instance + 'a>)>,
    pub report: Report,
}

impl StepContext {
    pub fn new(program: Arc<Program>, may_sleep: bool) -> Self {
        let write_history = program.systems.map(|system| WriteHistory::new(&program.mods[system.mod_id]));
        Self { program, spare_pages: SparePages::default(), write_history, may_sleep }
    }

    /// Prepares a run of a system, and gives its mod's code.
    pub fn run(
        &self,
        system_id: SystemId,
        allowance: Allowance,
        world: &World,
    ) -> Option<(Run<'_>, &dyn Code)> {
        let system = &self.program.systems[system_id];
        let linked = &self.program.mods[system.mod_id];
        let dice_key = DiceKey::new(world.seed, world.step, &linked.spec.name);
        let run = Run {
            program: &self.program,
            linked,
            system,
            allowance: allowance.with_rows(linked, system.mod_id, world),
            // Setup shares its step's number with the step that follows, but must not share its rolls.
            dice_key: if system.role.prepares() { dice_key.within(u64::MAX) } else { dice_key },
            spare_pages: &self.spare_pages,
            write_history: &self.write_history[system_id],
            sender: None,
            threads: rayon::current_num_threads(),
        };
        Some((run, linked.spec.code.as_deref()?))
    }

    /// Whether its mod is running, and nothing that replaces it is.
    pub fn is_active(&self, system: &System, world: &World) -> bool {
        let runs = |mod_id: ModId| Standing::of(world, mod_id) == Standing::Running;
        runs(system.mod_id)
            && !system.replaced_by.iter().any(|other| runs(self.program.systems[*other].mod_id))
    }
}

impl<'a> Step<'a> {
    pub fn new(
        context: &'a StepContext,
        world: &'a mut World,
        quarantine: &'a mut Quarantine,
        costs: &'a mut PerSystem<Cost>,
    ) -> Self {
        let program = &*context.program;
        let report = Report::default();
        let spent = program.mods.map(|_| Usage::default());
        Self { context, program, world, quarantine, costs, spent, shared: None, report }
    }

    pub fn run(mut self, commands: &[Command]) -> Result<Report, Trouble> {
        // Timers fire before the commands. No command can observe that, and a command that sets a timer needs
        // the timer wheel to be at the present step.
        let now = self.world.step;
        for table in self.world.tables_mut() {
            table.fire_timers(now);
        }
        self.apply_commands(commands)?;
        for &system in &self.program.schedule {
            self.run_scheduled(system)?;
        }
        self.expire_messages();
        self.boundary(|_| true);
        self.world.step += 1;
        Ok(self.report)
    }
}
