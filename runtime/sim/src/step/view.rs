//! The view pass: read-only systems over a rectangle of the world, gathered into one draw list.

use modstep_core::{Failure, FaultKind, Quota};
use modstep_world::{Bitset, PAGE_ROWS, World};

use super::StepContext;
use crate::execution::selection::Selection;
use crate::execution::totals::RunTotals;
use crate::metering::{Allowance, Usage};
use crate::program::Subject;
use crate::program::price;
use crate::report::shape::Shape;
use crate::report::trouble::FaultCause;
use crate::report::{Fault, Report};
use crate::{ModId, Role, Trouble, ViewerState};

/// Takes all that one view system gave `ui.output`, and may add shapes. An error is a fault of that system.
pub(crate) type ReadOutput<'a> =
    dyn FnMut(ModId, &[i64], &mut Vec<Shape>) -> Result<(), (FaultKind, String)> + Send + 'a;

impl StepContext {
    /// The shapes by layer, then in load order, then in the order of their rows. A system that faults
    /// draws nothing, and is reported but not recorded: what one player looks at must not enter the world.
    pub(crate) fn draw(
        &self,
        world: &World,
        area: [i64; 4],
        viewer: &ViewerState<'_>,
        read_output: &mut ReadOutput<'_>,
    ) -> Result<(Vec<Shape>, Report), Trouble> {
        let mut shapes = Vec::new();
        let mut report = Report::default();
        let mut spent = self.program.mods.map(|_| Usage::default());
        for (system_id, system) in self.program.systems.entries() {
            if system.role != Role::View || !self.is_active(system, world) {
                continue;
            }
            let quotas = &self.program.mods[system.mod_id].quotas;
            let spent = &mut spent[system.mod_id];
            let rows = rows_in(world, system.subject, area, &Allowance::for_step(quotas, spent), spent);
            let Some((mut run, code)) =
                self.run(system_id, Allowance::for_step(quotas, spent), &world.slice())
            else {
                continue;
            };
            run.viewer = Some(viewer);
            let selection = Selection { set: &rows, slice: None, excluded: &[] };
            let mut units = Vec::new();
            run.units(&selection, &mut units);
            let (mut outcomes, _) = run.run_units(code, &world.slice(), &selection, &units);
            let mut totals = RunTotals::default();
            let drawn_before = shapes.len();
            let mut output = Vec::new();
            let counted = outcomes.iter_mut().try_for_each(|outcome| {
                totals.count(&run, outcome).map_err(|failed| failed.failure)?;
                shapes.append(&mut outcome.shapes);
                output.append(&mut outcome.ui_output);
                Ok(())
            });
            let result = counted.and_then(|()| {
                read_output(system.mod_id, &output, &mut shapes)
                    .map_err(|(kind, text)| Failure::Fault(kind, text))
            });
            run.recycle(outcomes);
            spent.add_all(&totals.usage);
            totals.note_log(&run, world.step, &mut report.log);
            if let Err(failure) = result {
                shapes.truncate(drawn_before);
                let cause = FaultCause::of(failure)?;
                let fault = Fault::new(&self.program, world, system.mod_id, &system.name, &cause);
                report.faults.push(fault.in_callee(&self.program, world, totals.calls.fault));
            }
        }
        shapes.sort_by_key(|shape| shape.layer);
        Ok((shapes, report))
    }
}

/// The rows that a view system runs for. All rows of a table without a position count as inside the area. If
/// the search runs out of fuel it returns one row, for which the system then faults.
fn rows_in(
    world: &World,
    subject: Subject,
    area: [i64; 4],
    allowance: &Allowance,
    spent: &mut Usage,
) -> Bitset {
    let mut fuel = allowance.left(Quota::StepFuel);
    let mut slots = Vec::new();
    let mut pay = |price: u64| {
        spent.add(Quota::StepFuel, price);
        fuel.checked_sub(price).map(|left| fuel = left).ok_or(())
    };
    let found = match subject {
        Subject::Absent => Ok(Bitset::default()),
        Subject::Nothing => Ok(Bitset::from_iter([0])),
        Subject::Table(table) if let Some(shape) = world[table].schema().grid => {
            let blocks = world[table].extent() / PAGE_ROWS;
            pay(blocks as u64 * price::ROW).map(|()| {
                let mut rows = Bitset::default();
                world[table]
                    .visit_blocks(shape.squares_under(area), |page, mask| rows.insert_page(page, mask));
                rows
            })
        }
        Subject::Table(table) if world[table].schema().position_column().is_none() => {
            pay(world[table].extent() as u64 / 8).map(|()| world[table].alive().clone())
        }
        Subject::Table(table) => {
            let charge = |is_search| pay(if is_search { price::SEARCH } else { price::NEARBY });
            world[table].within(area, &mut slots, charge).map(|()| slots.into_iter().collect())
        }
    };
    found.unwrap_or_else(|()| Bitset::from_iter([0]))
}
