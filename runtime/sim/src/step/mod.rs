//! One step: timers, commands, systems, and the boundary.

mod batches;
mod boundary;
mod commands;
mod context;
mod faults;
mod quarantine;
mod runner;
mod runtime_commands;
mod systems;
mod view;

use modstep_world::World;

pub(crate) use context::StepContext;
pub(crate) use quarantine::Quarantine;

use crate::ids::{PerMod, PerSystem};
use crate::metering::Usage;
use crate::report::{Cost, Report};
use crate::{Command, Program, Trouble};
use runner::ThreadState;

pub(crate) struct Step<'a> {
    context: &'a StepContext,
    program: &'a Program,
    world: &'a mut World,
    quarantine: &'a mut Quarantine,
    costs: &'a mut PerSystem<Cost>,
    spent: PerMod<Usage>,
    thread: ThreadState<'a>,
    pub report: Report,
}

impl<'a> Step<'a> {
    pub fn new(
        context: &'a StepContext,
        world: &'a mut World,
        quarantine: &'a mut Quarantine,
        costs: &'a mut PerSystem<Cost>,
    ) -> Self {
        let program = &*context.program;
        let spent = program.mods.map(|_| Usage::default());
        let thread = ThreadState::new(context);
        Self { context, program, world, quarantine, costs, spent, thread, report: Report::default() }
    }

    pub fn run(mut self, commands: &[Command]) -> Result<Report, Trouble> {
        // Timers fire before the commands. No command can observe that, and a command that sets a timer needs
        // the timer wheel to be at the present step.
        let now = self.world.step;
        for table in self.world.tables_mut() {
            table.fire_timers(now);
        }
        self.apply_commands(commands)?;
        for batch in &self.program.batches {
            self.run_batch(&batch.groups)?;
        }
        self.expire_messages();
        self.boundary(|_| true);
        self.world.step += 1;
        self.thread.finish(self.context);
        Ok(self.report)
    }
}
