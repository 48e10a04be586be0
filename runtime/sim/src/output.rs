//! What a work unit of a parallel system asks for, and how a run's units are committed.

use modstep_core::{Failure, effect};
use modstep_world::{Layout, Page, World};

use crate::Program;
use crate::journal::{self, Change, Journal};
use crate::pages::SparePages;
use crate::program::{LinkedMod, View};
use crate::sums::Sums;
use crate::usage::check_state;

/// Columns and views are given by their positions in the [`LinkedMod`]. Everything here has been checked.
#[derive(Default)]
pub(crate) struct Output {
    /// A column, a page's number, and the page.
    pub pages: Vec<(usize, usize, Page)>,
    /// A column, slots, and their values.
    pub scattered: Vec<(usize, Vec<u32>, Vec<i64>)>,
    pub effects: Vec<Batch>,
    /// Each batch's targets and then its cells.
    pub effect_cells: Vec<i64>,
    /// The view through which each row is spawned. The provisional reference -n means the nth.
    pub spawns: Vec<usize>,
    pub spawn_cells: Vec<i64>,
    /// The slots of those rows, once they have them, and then of the messages.
    slots: Vec<u32>,
}

/// One call of `emit`.
pub(crate) struct Batch {
    pub kind: u32,
    /// A column for the effects on cells, and otherwise a view.
    pub subject: usize,
    pub start: usize,
    pub targets: usize,
    pub width: usize,
}

pub(crate) struct Commit<'a> {
    pub program: &'a Program,
    pub owner: usize,
    pub world: &'a mut World,
    pub spare_pages: &'a SparePages,
    pub may_sleep: bool,
    /// Whether the system ran for sleeping rows too, which its changes to watched columns wake.
    pub visits_sleepers: bool,
}

impl Commit<'_> {
    /// Applies all of a run's output, in unit order, or none of it.
    pub fn apply(&mut self, mut outputs: Vec<Output>, mut sums: Sums) -> Result<(), Failure> {
        let linked = &self.program.mods[self.owner];
        self.spawn(linked, &mut outputs)?;
        outputs.iter_mut().for_each(|output| self.write_rows(linked, output));
        // A new page was copied before the new rows in it had their slots, so they are filled after it.
        outputs.iter().for_each(|output| self.fill(linked, output));
        for kind in [effect::SLEEP, effect::SET, effect::MULTIPLY, effect::ADD, effect::WAKE, effect::DESPAWN]
        {
            for output in &outputs {
                for batch in output.effects.iter().filter(|batch| batch.kind == kind) {
                    let (targets, cells) = output.effect_cells[batch.start..].split_at(batch.targets);
                    self.apply_batch(linked, batch, targets, cells, &mut sums);
                }
            }
        }
        sums.apply(self.world);
        Ok(())
    }

    /// Takes the new rows' slots, which is the only part that can fail, and puts their ids in place of
    /// provisional references.
    fn spawn(&mut self, linked: &LinkedMod, outputs: &mut [Output]) -> Result<(), Failure> {
        let mut journal = Journal::default();
        for output in outputs {
            if let Err(full) = self.take_slots(linked, output, &mut journal) {
                journal.roll_back(self.world);
                return Err(full);
            }
        }
        check_state(self.program, self.owner, self.world).inspect_err(|_| journal.roll_back(self.world))
    }

    fn take_slots(
        &mut self,
        linked: &LinkedMod,
        output: &mut Output,
        journal: &mut Journal,
    ) -> Result<(), Failure> {
        let mut ids = Vec::new();
        for run in output.spawns.chunk_by(PartialEq::eq) {
            let view = &linked.views[run[0]];
            journal.spawn(self.world, view, self.owner, run.len(), &mut output.slots)?;
            if let Some(table) = view.table {
                ids.extend(output.slots[ids.len()..].iter().map(|slot| self.world[table].id(*slot)));
            }
        }
        if !ids.is_empty() {
            output.resolve(linked, &ids);
        }
        for batch in output.effects.iter().filter(|batch| batch.kind == effect::SEND) {
            let (view, start) = (&linked.views[batch.subject], output.slots.len());
            journal.spawn(self.world, view, self.owner, batch.targets, &mut output.slots)?;
            let seats = &output.effect_cells[batch.start..][..batch.targets];
            journal::address(self.world, self.program, view, &output.slots[start..], seats);
        }
        Ok(())
    }

    fn fill(&mut self, linked: &LinkedMod, output: &Output) {
        let (mut slots, mut spawn_cells) = (&output.slots[..], &output.spawn_cells[..]);
        let mut fill = |view: &View, rows: usize, cells: &[i64]| {
            let taken;
            (taken, slots) = slots.split_at(rows);
            journal::fill(self.world, linked, view, taken, &cells[..rows * view.width]);
        };
        for run in output.spawns.chunk_by(PartialEq::eq) {
            let view = &linked.views[run[0]];
            fill(view, run.len(), spawn_cells);
            spawn_cells = &spawn_cells[run.len() * view.width..];
        }
        for batch in output.effects.iter().filter(|batch| batch.kind == effect::SEND) {
            fill(
                &linked.views[batch.subject],
                batch.targets,
                &output.effect_cells[batch.start + batch.targets..],
            );
        }
    }

    fn write_rows(&mut self, linked: &LinkedMod, output: &mut Output) {
        let retired = output.pages.drain(..).filter_map(|(column, page, cells)| {
            let place = linked.columns[column].place?;
            self.world[place.table].swap_page(place.column, page, cells)
        });
        self.spare_pages.retire(retired);
        for (column, slots, cells) in &output.scattered {
            if let Some(place) = linked.columns[*column].place {
                self.world[place.table].scatter(place.column, slots, cells);
                if self.visits_sleepers && linked.columns[*column].wakes {
                    slots.iter().for_each(|slot| self.world[place.table].wake(*slot));
                }
            }
        }
    }

    fn apply_batch(
        &mut self,
        linked: &LinkedMod,
        batch: &Batch,
        targets: &[i64],
        cells: &[i64],
        sums: &mut Sums,
    ) {
        let values = (0..).map(|target| &cells[target * batch.width..][..batch.width]);
        if !matches!(batch.kind, effect::SET | effect::MULTIPLY | effect::ADD) {
            let Some(table) = linked.views[batch.subject].table else { return };
            for (&target, value) in targets.iter().zip(values) {
                if let Some(slot) = self.world[table].existing(target) {
                    Change::of(batch.kind, value).apply(self.world, table, slot, self.may_sleep);
                }
            }
            return;
        }
        let bound = &linked.columns[batch.subject];
        let Some(place) = bound.place else { return };
        let table = &mut self.world[place.table];
        if batch.kind == effect::ADD {
            let amounts =
                targets.iter().zip(cells).filter_map(|(id, amount)| Some((table.existing(*id)?, *amount)));
            return sums.of(place).extend(amounts, table.extent());
        }
        for (&target, value) in targets.iter().zip(values) {
            let Some(slot) = table.existing(target) else { continue };
            let changed = if batch.kind == effect::SET {
                table.set(place.column, slot, value)
            } else {
                let product = journal::combine(batch.kind, table.column(place.column).cell(slot), value[0]);
                table.set(place.column, slot, &[product])
            };
            if changed && bound.wakes {
                table.wake(slot);
            }
        }
    }
}

impl Output {
    fn resolve(&mut self, linked: &LinkedMod, ids: &[i64]) {
        let mut cells = &mut self.spawn_cells[..];
        for layout in self.spawns.iter().map(|view| &linked.views[*view].layout) {
            let row;
            (row, cells) = cells.split_at_mut(layout.width());
            resolve(layout, row, ids);
        }
        for (column, _, page) in &mut self.pages {
            resolve(&linked.columns[*column].layout, page.make_mut(), ids);
        }
        for (column, _, cells) in &mut self.scattered {
            resolve(&linked.columns[*column].layout, cells, ids);
        }
        for batch in &self.effects {
            let (targets, cells) = self.effect_cells[batch.start..].split_at_mut(batch.targets);
            targets.iter_mut().for_each(|target| resolve_one(target, ids));
            let layout = match batch.kind {
                effect::SET => &linked.columns[batch.subject].layout,
                effect::SEND => &linked.views[batch.subject].layout,
                _ => continue,
            };
            resolve(layout, &mut cells[..batch.targets * batch.width], ids);
        }
    }
}

fn resolve(layout: &Layout, cells: &mut [i64], ids: &[i64]) {
    if !layout.references().is_empty() {
        for value in cells.chunks_exact_mut(layout.width()) {
            layout.references().iter().for_each(|(at, _)| resolve_one(&mut value[*at], ids));
        }
    }
}

fn resolve_one(reference: &mut i64, ids: &[i64]) {
    if *reference < 0 {
        *reference = ids[!*reference as usize];
    }
}
