//! Runs of panels, views and trial commands for one viewer.
//!
//! They borrow the world for reading, and have a [`StepContext`] of their own. So they share nothing that can change
//! with the game's steps.

use std::sync::Arc;

use modstep_core::{FaultKind, Quota, Quotas};
use modstep_world::World;

use super::StepContext;
use super::trial::Trials;
use super::view::ReadOutput;
use crate::execution::call::{Access, Scratch};
use crate::execution::tile::Tile;
use crate::execution::totals::RunTotals;
use crate::metering::{Allowance, Usage};
use crate::report::trouble::FaultCause;
use crate::transaction::sums::Sums;
use crate::{Fault, LogLine, PanelOutline, Program, Report, Shape, Trouble, ViewerState};

/// A panel runs for every frame, so it has only this part of its mod's `unit_fuel`.
const FUEL_DIVISOR: u64 = 10;

/// Call its methods on one of the [`Workers`](crate::Workers), whose stacks are large enough for a mod.
pub struct ViewerRunner(StepContext);

impl ViewerRunner {
    pub fn new(program: Arc<Program>) -> Self {
        Self(StepContext::new(program, true))
    }

    /// Whether its mod is running, and nothing that replaces it is.
    pub fn is_active(&self, panel: &PanelOutline, world: &World) -> bool {
        self.0.is_active(&self.0.program.systems[panel.system_id], world)
    }

    /// The fuel for one run of a panel, and again for the trials of its buttons.
    pub fn fuel(&self, panel: &PanelOutline) -> u64 {
        self.0.program.mods[panel.mod_id].spec.quotas[Quota::UnitFuel] / FUEL_DIVISOR
    }

    /// Runs a panel in a fresh instance, and gives its output unchecked. If it has a table, `slot` is a living row.
    pub fn run_panel(
        &self,
        panel: &PanelOutline,
        slot: u32,
        state: &ViewerState<'_>,
        world: &World,
        log: &mut Vec<LogLine>,
    ) -> Result<Result<Vec<i64>, Fault>, Trouble> {
        let context = &self.0;
        let mut quotas = context.program.mods[panel.mod_id].quotas;
        if quotas[Quota::UnitFuel] != Quotas::UNLIMITED {
            quotas[Quota::UnitFuel] = self.fuel(panel);
        }
        let tables = world.slice();
        let allowance = Allowance::for_step(&quotas, &Usage::default());
        let Some((mut run, code)) = context.run(panel.system_id, allowance, &tables) else {
            return Ok(Ok(Vec::new()));
        };
        run.viewer = Some(state);
        let mut scratch = context.spares.scratch.take();
        let Scratch { buffers, outcome, .. } = &mut scratch;
        let access = Access::Shared(&tables, &mut Sums::default());
        run.call(&mut *code.instance(), access, &[Tile::of(vec![slot])], buffers, outcome);
        let mut totals = RunTotals::default();
        let result = totals.count(&run, outcome).map(|()| std::mem::take(&mut outcome.ui_output));
        totals.note_log(&run, world.step, log);
        context.spares.scratch.put(scratch);
        let mut cause = match result {
            Ok(output) => return Ok(Ok(output)),
            Err(failed) => FaultCause::of(failed.failure)?,
        };
        if cause.kind == FaultKind::OutOfFuel {
            let fuel = allowance.unit_fuel();
            let reason = format!("it ran out of fuel (a panel has {fuel}, a tenth of `unit_fuel`)");
            cause.text.replace_range(..cause.text.find('\n').unwrap_or(cause.text.len()), &reason);
        }
        let fault = Fault::new(&context.program, world, panel.mod_id, &panel.name, &cause);
        Ok(Err(fault.in_callee(&context.program, world, totals.calls.fault)))
    }

    /// The fault of a panel whose output is wrong or too large.
    pub fn fault(&self, panel: &PanelOutline, world: &World, kind: FaultKind, text: String) -> Fault {
        Fault::new(&self.0.program, world, panel.mod_id, &panel.name, &FaultCause { kind, text })
    }

    /// Runs the view systems over an area: left, top, right and bottom.
    pub fn draw(
        &self,
        world: &World,
        area: [i64; 4],
        state: &ViewerState<'_>,
        read_output: &mut ReadOutput<'_>,
    ) -> Result<(Vec<Shape>, Report), Trouble> {
        self.0.draw(world, area, state, read_output)
    }

    /// Copies the world, so that commands can be tried.
    pub fn trials(&self, world: &World) -> Trials<'_> {
        Trials::new(&self.0, world)
    }
}
