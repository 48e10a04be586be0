//! Commands that are tried on a copy of the world, with a bound on their fuel.

use modstep_core::FaultKind;
use modstep_world::World;

use super::{History, Quarantine, Step, StepContext};
use crate::ids::PerSystem;
use crate::report::Cost;
use crate::{Command, Trouble};

/// A copy of a world. Each trial is undone, so all of them see the same.
pub struct Trials<'a> {
    context: &'a StepContext,
    world: World,
    quarantine: Quarantine,
    costs: PerSystem<Cost>,
}

/// What would become of a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Forecast {
    Accepted,
    /// The reason is a locale key or plain text.
    Refused(String),
    /// The trial's fuel ran out.
    Unknown,
}

impl<'a> Trials<'a> {
    pub(super) fn new(context: &'a StepContext, world: &World) -> Self {
        let quarantine = Quarantine::read(&context.program, world);
        let costs = context.program.systems.map(|_| Cost::default());
        Self { context, world: world.fork(), quarantine, costs }
    }

    /// Tries a seat's command as if it were the only one in the next step, and takes what that cost from `fuel`.
    pub fn forecast(&mut self, seat: u32, command: &Command, fuel: &mut u64) -> Result<Forecast, Trouble> {
        let mut history = History::default();
        let mut step =
            Step::new(self.context, &mut self.world, &mut self.quarantine, &mut self.costs, &mut history);
        step.is_trial = true;
        let mut share = step.begin_seat(seat, &[]);
        share.trial_fuel = Some(*fuel);
        let verdict = step.apply_command(command, Some(&mut share), 0, false)?;
        drop(self.context.shortages.take());
        *fuel = fuel.saturating_sub(share.fuel_spent());
        let lacked_fuel =
            share.refused > 0 || step.report.faults.iter().any(|fault| fault.kind == FaultKind::OutOfFuel);
        step.thread.finish(self.context);
        Ok(match verdict {
            Ok(()) => Forecast::Accepted,
            Err(_) if lacked_fuel => Forecast::Unknown,
            Err(reason) => Forecast::Refused(reason),
        })
    }
}
