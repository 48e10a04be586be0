//! One step: timers, commands, systems, and the boundary.

mod batches;
mod boundary;
mod commands;
mod context;
mod culprit;
mod cuts;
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
use crate::monitor::Party;
use crate::report::{Cost, Report};
use crate::{Command, Program, Trouble};
use cuts::Cut;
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
        let monitor = &self.context.monitor;
        monitor.begin_step(self.world.step);
        let result = self.advance(commands);
        self.report.cuts = monitor.end_step();
        self.thread.finish(self.context);
        result.and_then(|()| monitor.check_abandoned()).map(|()| self.report)
    }

    fn advance(&mut self, commands: &[Command]) -> Result<(), Trouble> {
        // Timers fire before the commands. No command can observe that, and a command that sets a timer needs
        // the timer wheel to be at the present step.
        let now = self.world.step;
        for table in self.world.tables_mut() {
            table.fire_timers(now);
        }
        let cuts = Cut::all_in(self.program, commands);
        for cut in cuts.iter().filter(|cut| !matches!(cut.party, Party::Seat(_))) {
            self.context.monitor.account(cut.party).cut(cut.run);
        }
        self.apply_commands(commands, &cuts)?;
        for batch in &self.program.batches {
            self.run_batch(&batch.groups)?;
        }
        self.expire_messages();
        self.boundary(|_| true);
        self.world.step += 1;
        Ok(())
    }
}
