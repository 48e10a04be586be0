//! The view pass: read-only systems over a rectangle of the world, gathered into one draw list.

use modstep_world::{Bitset, World};

use crate::program::Subject;
use crate::report::{Fault, Report, Shape};
use crate::rows::Selection;
use crate::step::Fixtures;
use crate::tally::Tally;
use crate::usage::{Allowance, Usage};
use crate::{Role, Trouble};

impl Fixtures {
    /// The shapes by layer, then in load order, then in the order of their rows. A system that faults
    /// draws nothing, and is reported but not recorded: what one player looks at must not enter the world.
    pub(crate) fn draw(&self, world: &World, area: [i64; 4]) -> Result<(Vec<Shape>, Report), Trouble> {
        let (mut shapes, mut report) = (Vec::new(), Report::default());
        let mut spent = vec![Usage::default(); self.program.mods.len()];
        for (position, system) in self.program.systems.iter().enumerate() {
            if system.role != Role::View || !self.is_active(system, world) {
                continue;
            }
            let allowance =
                Allowance::for_step(&self.program.mods[system.owner].spec.quotas, &spent[system.owner]);
            let Some((run, code)) = self.run(position, allowance, world) else { continue };
            let rows = rows_in(world, system.subject, area);
            let selection = Selection { set: &rows, slice: None, excluded: &[] };
            let (outcomes, _) = run.fan_out(code, world, &selection, &run.units(&selection));
            let (mut tally, drawn_before) = (Tally::default(), shapes.len());
            let result = outcomes.into_iter().try_for_each(|mut outcome| {
                tally.count(&run, &mut outcome).map(|()| shapes.append(&mut outcome.shapes))
            });
            spent[system.owner].add_all(&tally.usage);
            tally.note_log(&run, world.step, &mut report.log);
            if let Err(failed) = result {
                shapes.truncate(drawn_before);
                let reason = Trouble::unless_fault(failed.failure)?;
                report.faults.push(Fault::new(&self.program, world, system.owner, position, &reason));
            }
        }
        shapes.sort_by_key(|shape| shape.layer);
        Ok((shapes, report))
    }
}

/// A table without a position is everywhere.
fn rows_in(world: &World, subject: Subject, area: [i64; 4]) -> Bitset {
    match subject {
        Subject::Absent => Bitset::default(),
        Subject::Nothing => Bitset::from_iter([0]),
        Subject::Table(table) if world[table].schema().position_column().is_none() => {
            world[table].alive().clone()
        }
        Subject::Table(table) => {
            let mut slots = Vec::new();
            let Ok(()) = world[table].within(area, &mut slots, |_| Ok::<_, std::convert::Infallible>(()));
            slots.into_iter().collect()
        }
    }
}
