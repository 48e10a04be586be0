//! Applies what the units of a parallel run asked for.

use modstep_core::{Failure, effect};
use modstep_world::World;

use crate::Program;
use crate::ids::ModId;
use crate::metering::usage::check_state;
use crate::program::{LinkedMod, Listing};
use crate::transaction::change::{self, Change};
use crate::transaction::new_rows;
use crate::transaction::output::{Batch, UnitOutput};
use crate::transaction::spare_pages::SparePages;
use crate::transaction::sums::Sums;
use crate::transaction::undo_log::UndoLog;

pub(crate) struct Commit<'a> {
    pub program: &'a Program,
    pub mod_id: ModId,
    pub world: &'a mut World,
    pub spare_pages: &'a SparePages,
    pub may_sleep: bool,
    /// Whether the system also ran for sleeping rows. Its changes to watched columns must then wake them.
    pub visits_sleepers: bool,
}

impl Commit<'_> {
    /// Applies all of a run's output, in unit order, or none of it.
    pub fn apply(&mut self, mut outputs: Vec<UnitOutput>, mut sums: Sums) -> Result<(), Failure> {
        let linked = &self.program.mods[self.mod_id];
        self.spawn(linked, &mut outputs)?;
        for output in &mut outputs {
            self.write_rows(linked, output);
        }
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
    fn spawn(&mut self, linked: &LinkedMod, outputs: &mut [UnitOutput]) -> Result<(), Failure> {
        let mut undo_log = UndoLog::default();
        for output in outputs {
            if let Err(full) = self.take_slots(linked, output, &mut undo_log) {
                undo_log.roll_back(self.world);
                return Err(full);
            }
        }
        check_state(self.program, self.mod_id, self.world).inspect_err(|_| undo_log.roll_back(self.world))
    }

    fn take_slots(
        &mut self,
        linked: &LinkedMod,
        output: &mut UnitOutput,
        undo_log: &mut UndoLog,
    ) -> Result<(), Failure> {
        let mut ids = Vec::new();
        for run in output.spawns.chunk_by(PartialEq::eq) {
            let listing = &linked.listings[run[0]];
            undo_log.spawn(self.world, listing, self.mod_id, run.len(), &mut output.slots)?;
            if let Some(table) = listing.table {
                ids.extend(output.slots[ids.len()..].iter().map(|slot| self.world[table].id(*slot)));
            }
        }
        if !ids.is_empty() {
            output.resolve(linked, &ids);
        }
        for batch in output.effects.iter().filter(|batch| batch.kind == effect::SEND) {
            let listing = &linked.listings[batch.subject];
            let start = output.slots.len();
            undo_log.spawn(self.world, listing, self.mod_id, batch.targets, &mut output.slots)?;
            let seats = &output.effect_cells[batch.start..][..batch.targets];
            new_rows::address(self.world, self.program, listing, &output.slots[start..], seats);
        }
        Ok(())
    }

    fn fill(&mut self, linked: &LinkedMod, output: &UnitOutput) {
        let mut slots = &output.slots[..];
        let mut spawn_cells = &output.spawn_cells[..];
        let mut fill = |listing: &Listing, rows: usize, cells: &[i64]| {
            let taken;
            (taken, slots) = slots.split_at(rows);
            new_rows::fill(self.world, linked, listing, taken, &cells[..rows * listing.layout.width()]);
        };
        for run in output.spawns.chunk_by(PartialEq::eq) {
            let listing = &linked.listings[run[0]];
            fill(listing, run.len(), spawn_cells);
            spawn_cells = &spawn_cells[run.len() * listing.layout.width()..];
        }
        for batch in output.effects.iter().filter(|batch| batch.kind == effect::SEND) {
            fill(
                &linked.listings[batch.subject],
                batch.targets,
                &output.effect_cells[batch.start + batch.targets..],
            );
        }
    }

    fn write_rows(&mut self, linked: &LinkedMod, output: &mut UnitOutput) {
        let retired = output.pages.drain(..).filter_map(|(column, page, cells)| {
            let place = linked.columns[column].place?;
            self.world[place.table].swap_page(place.column, page, cells)
        });
        self.spare_pages.retire(retired);
        for (column, slots, cells) in &output.scattered {
            if let Some(place) = linked.columns[*column].place {
                self.world[place.table].scatter(place.column, slots, cells);
                if self.visits_sleepers && linked.columns[*column].wakes {
                    for slot in slots {
                        self.world[place.table].wake(*slot);
                    }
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
            let Some(table) = linked.listings[batch.subject].table else { return };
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
                let product = change::combine(batch.kind, table.column(place.column).cell(slot), value[0]);
                table.set(place.column, slot, &[product])
            };
            if changed && bound.wakes {
                table.wake(slot);
            }
        }
    }
}
