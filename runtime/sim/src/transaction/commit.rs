//! Applies the changes that the units of a parallel run have buffered.

use std::collections::BTreeMap;

use modstep_core::{Failure, Quota, Quotas, effect};
use modstep_world::{Table, TableId, WorldSlice};

use crate::Program;
use crate::ids::ModId;
use crate::metering::check_state;
use crate::program::LinkedMod;
use crate::transaction::change::{self, Change};
use crate::transaction::grid_output::GridOutput;
use crate::transaction::output::{Batch, Scattered, UnitOutput};
use crate::transaction::send_order::SendClock;
use crate::transaction::spare_pages::SparePages;
use crate::transaction::stat_change::StatQueue;
use crate::transaction::sums::Sums;
use crate::transaction::undo_log::UndoLog;
use crate::transaction::{heap_growth, new_rows, unique};

/// The order in which effects are applied, as the WIT specifies it.
const EFFECT_ORDER: [u32; 6] =
    [effect::SLEEP, effect::SET, effect::MULTIPLY, effect::ADD, effect::WAKE, effect::DESPAWN];
/// The fewest changes that are handed to another thread. Applying fewer takes less time than that.
const THREAD_CHANGES_MIN: usize = 1_000;
/// A unit's writes to its own rows are freed as soon as they are applied, if they have so many cells.
const LARGE_OUTPUT_CELLS: usize = 1 << 19;

pub(crate) struct Commit<'a> {
    pub program: &'a Program,
    pub mod_id: ModId,
    pub spare_pages: &'a SparePages,
    pub stats: &'a StatQueue,
    pub may_sleep: bool,
    /// Whether the system also ran for sleeping rows. Its changes to watched columns must then wake them.
    pub visits_sleepers: bool,
    /// Whether other threads may help. While this one waits for them it may start other mods' code, so it
    /// must hold no instance.
    pub is_parallel: bool,
    /// Whether each spawn has been checked against the mod's room already.
    pub is_rationed: bool,
    pub send_clock: SendClock,
}

impl Commit<'_> {
    /// Applies all of a run's output, in unit order, or none of it.
    pub fn apply(
        &self,
        mut world: WorldSlice<'_>,
        outputs: &mut [&mut UnitOutput],
        sums: Sums,
    ) -> Result<(), Failure> {
        if outputs.iter().any(|output| output.has_new_rows() || output.grids.has_changes()) {
            self.spawn(&mut world, outputs)?;
        } else {
            self.check_heap(&world, outputs)?;
        }
        for output in outputs.iter_mut() {
            self.stats.append(&mut output.stat_changes);
        }
        for output in outputs.iter_mut().filter(|output| !output.pages.is_empty()) {
            self.swap_pages(&mut world, output);
        }
        for output in outputs.iter_mut().filter(|output| output.scattered_cells.len() >= LARGE_OUTPUT_CELLS) {
            self.write_and_release(&mut world, output);
        }
        if self.is_parallel {
            let counts = self.count_changes(outputs, &sums);
            self.apply_in_parallel(world, outputs, sums, &counts);
        } else {
            self.apply_changes(world, outputs, sums);
        }
        Ok(())
    }

    fn linked(&self) -> &LinkedMod {
        &self.program.mods[self.mod_id]
    }

    #[inline]
    fn check_heap(&self, world: &WorldSlice<'_>, outputs: &[&mut UnitOutput]) -> Result<(), Failure> {
        if self.linked().heap_payers.is_empty() {
            return Ok(());
        }
        heap_growth::check(self.program, self.linked(), world, outputs)
    }

    /// Takes the new rows' slots and the new blocks of grids, puts ids in place of provisional references, and checks that
    /// there is room for all of the output. Nothing after this can fail.
    fn spawn(&self, world: &mut WorldSlice<'_>, outputs: &mut [&mut UnitOutput]) -> Result<(), Failure> {
        let mut undo_log = UndoLog::default();
        undo_log.send_clock = self.send_clock;
        let taken = outputs.iter_mut().try_for_each(|output| self.take_slots(world, output, &mut undo_log));
        let result = taken.and_then(|()| {
            if self.is_rationed { Ok(()) } else { check_state(self.program, self.mod_id, world) }
        });
        let result = result.and_then(|()| self.check_heap(world, outputs));
        let result = result.and_then(|()| self.check_unique_keys(world, outputs));
        result.inspect_err(|_| undo_log.roll_back(world))
    }

    /// Only spawns can make duplicates in a parallel run. Filling those rows early does no harm.
    fn check_unique_keys(
        &self,
        world: &mut WorldSlice<'_>,
        outputs: &[&mut UnitOutput],
    ) -> Result<(), Failure> {
        if self.linked().unique_tables.is_empty() {
            return Ok(());
        }
        for output in outputs {
            self.fill_new_rows(world, output);
        }
        if unique::count(self.linked(), &*world) == 0 {
            return Ok(());
        }
        let freed = self.free_keys_of_despawns(world, outputs);
        let result = unique::check(self.linked(), &*world);
        if result.is_err() {
            for (table, slot) in freed {
                world[table].enter_keys(&[slot]);
            }
        }
        result
    }

    /// Takes the rows that the run despawns out of their keys ahead of time, and returns those that were in them.
    fn free_keys_of_despawns(
        &self,
        world: &mut WorldSlice<'_>,
        outputs: &[&mut UnitOutput],
    ) -> Vec<(TableId, u32)> {
        let mut freed = Vec::new();
        for output in outputs {
            for batch in output.effects.iter().filter(|batch| batch.kind == effect::DESPAWN) {
                let Some(table) = self.table_of(batch).filter(|table| world.can_write(*table)) else {
                    continue;
                };
                let (targets, _) = output.batch(batch);
                for &target in targets {
                    if let Some(slot) = world[table].existing(target)
                        && world[table].leave_keys(slot)
                    {
                        freed.push((table, slot));
                    }
                }
            }
        }
        freed
    }

    fn take_slots(
        &self,
        world: &mut WorldSlice<'_>,
        output: &mut UnitOutput,
        undo_log: &mut UndoLog,
    ) -> Result<(), Failure> {
        let linked = self.linked();
        let mut ids = Vec::new();
        for run in output.spawns.chunk_by(PartialEq::eq) {
            let listing = &linked.listings[run[0]];
            undo_log.spawn(world, listing, self.mod_id, run.len(), &mut output.slots)?;
            if let Some(table) = listing.table {
                ids.extend(output.slots[ids.len()..].iter().map(|slot| world[table].id(*slot)));
            }
        }
        if !ids.is_empty() {
            output.resolve(linked, &ids);
        }
        for batch in output.effects.iter().filter(|batch| batch.kind == effect::SEND) {
            let listing = &linked.listings[batch.subject];
            let start = output.slots.len();
            undo_log.spawn(world, listing, self.mod_id, batch.targets, &mut output.slots)?;
            let seats = &output.effect_cells[batch.start..][..batch.targets];
            new_rows::address(world, self.program, listing, &output.slots[start..], seats, undo_log);
        }
        if self.is_rationed {
            Ok(())
        } else {
            let is_limited = linked.quotas[Quota::StateBytes] != Quotas::UNLIMITED;
            output.grids.add_blocks(self.program, self.mod_id, is_limited, world, undo_log)
        }
    }

    fn swap_pages(&self, world: &mut WorldSlice<'_>, output: &mut UnitOutput) {
        let retired = output.pages.drain(..).filter_map(|(column, page, cells)| {
            let place = self.linked().columns[column].place?;
            world[place.table].swap_page(place.column, page, cells)
        });
        self.spare_pages.retire(retired);
    }

    /// Writing copies the pages that a snapshot shares. If all the buffers were kept until the end, the memory would
    /// hold a table three times.
    #[cold]
    fn write_and_release(&self, world: &mut WorldSlice<'_>, output: &mut UnitOutput) {
        self.write_rows(world, output);
        output.scattered.clear();
        output.scattered_cells = Vec::new();
    }

    /// The table that a batch of effects changes.
    fn table_of(&self, batch: &Batch) -> Option<TableId> {
        match batch.kind {
            effect::SET | effect::MULTIPLY | effect::ADD => {
                Some(self.linked().columns[batch.subject].place?.table)
            }
            _ => self.linked().listings[batch.subject].table,
        }
    }

    /// About how many changes each table gets, in the order of the tables.
    fn count_changes(&self, outputs: &[&mut UnitOutput], sums: &Sums) -> Vec<(TableId, usize)> {
        let effects = outputs.iter().flat_map(|output| &output.effects);
        let effects = effects.filter_map(|batch| Some((self.table_of(batch)?, batch.targets)));
        let writes = outputs.iter().flat_map(|output| &output.scattered);
        // Writing one of the system's own rows is several times as fast as an effect.
        let writes = writes.filter_map(|write| {
            Some((self.linked().columns[write.column].place?.table, write.slots.len() / 4))
        });
        let mut counts = BTreeMap::new();
        for (table, count) in effects.chain(writes).chain(sums.counts()) {
            *counts.entry(table).or_default() += count;
        }
        counts.into_iter().collect()
    }

    /// Divides the tables among threads. Each change touches one table, and each table gets its changes in the
    /// usual order, so the division cannot affect the result.
    fn apply_in_parallel(
        &self,
        world: WorldSlice<'_>,
        outputs: &[&mut UnitOutput],
        mut sums: Sums,
        counts: &[(TableId, usize)],
    ) {
        let total = |counts: &[(TableId, usize)]| counts.iter().map(|(_, count)| count).sum::<usize>();
        let smaller_part = |split: &usize| total(&counts[..*split]).min(total(&counts[*split..]));
        let best_split = (1..counts.len()).max_by_key(smaller_part);
        let Some(split) = best_split.filter(|split| smaller_part(split) >= THREAD_CHANGES_MIN) else {
            return self.apply_changes(world, outputs, sums);
        };
        let (table, _) = counts[split];
        let (first_tables, later_tables) = world.split_at(table);
        let later_sums = sums.split_off(table);
        rayon::join(
            || self.apply_in_parallel(first_tables, outputs, sums, &counts[..split]),
            || self.apply_in_parallel(later_tables, outputs, later_sums, &counts[split..]),
        );
    }

    /// Applies the changes to those tables that `world` can write.
    fn apply_changes(&self, mut world: WorldSlice<'_>, outputs: &[&mut UnitOutput], mut sums: Sums) {
        for output in outputs {
            self.write_rows(&mut world, output);
            // A new page was copied before the new rows in it had their slots, so they are filled after the swap.
            if !output.slots.is_empty() {
                self.fill_new_rows(&mut world, output);
            }
        }
        if outputs.iter().any(|output| !output.effects.is_empty()) {
            for kind in EFFECT_ORDER {
                for output in outputs {
                    self.apply_effects(&mut world, output, kind, &mut sums);
                }
            }
        }
        sums.apply(&mut world);
        if outputs.iter().any(|output| !output.grids.is_empty()) {
            GridOutput::apply_all(outputs.iter().map(|output| &output.grids), &mut world);
        }
    }

    fn write_rows(&self, world: &mut WorldSlice<'_>, output: &UnitOutput) {
        for Scattered { column, slots, cells, has_starts } in &output.scattered {
            let bound = &self.linked().columns[*column];
            let Some(place) = bound.place.filter(|place| world.can_write(place.table)) else { continue };
            let table = &mut world[place.table];
            let slots = &output.scattered_slots[slots.clone()];
            let cells = &output.scattered_cells[cells.clone()];
            if *has_starts {
                table.scatter_starts(place.column, slots, cells);
            } else if bound.layout.is_heap() {
                for (slot, value) in slots.iter().zip(bound.layout.values(cells)) {
                    table.set(place.column, *slot, value);
                }
            } else {
                table.scatter(place.column, slots, cells);
            }
            if self.visits_sleepers && bound.wakes {
                for &slot in slots {
                    table.wake(slot);
                }
            }
        }
    }

    fn fill_new_rows(&self, world: &mut WorldSlice<'_>, output: &UnitOutput) {
        let linked = self.linked();
        output.visit_new_rows(linked, |listing, slots, cells| {
            if listing.table.is_some_and(|table| world.can_write(table)) {
                new_rows::fill(world, linked, listing, slots, cells);
            }
        });
    }

    /// Applies one unit's effects of one kind. Additions only go into `sums`.
    fn apply_effects(&self, world: &mut WorldSlice<'_>, output: &UnitOutput, kind: u32, sums: &mut Sums) {
        let now = world.step;
        for batch in output.effects.iter().filter(|batch| batch.kind == kind) {
            let Some(table) = self.table_of(batch).filter(|table| world.can_write(*table)) else { continue };
            let table = &mut world[table];
            let (targets, cells) = output.batch(batch);
            if matches!(kind, effect::SET | effect::MULTIPLY | effect::ADD) {
                self.change_cells(table, batch, targets, cells, sums);
                continue;
            }
            let width = usize::from(kind == effect::SLEEP);
            for (at, &target) in targets.iter().enumerate() {
                if let Some(slot) = table.existing(target) {
                    Change::of(kind, &cells[at * width..]).apply(table, slot, now, self.may_sleep);
                }
            }
        }
    }

    fn change_cells(
        &self,
        table: &mut Table,
        batch: &Batch,
        targets: &[i64],
        cells: &[i64],
        sums: &mut Sums,
    ) {
        let bound = &self.linked().columns[batch.subject];
        let Some(place) = bound.place else { return };
        if batch.kind == effect::ADD {
            let amounts =
                targets.iter().zip(cells).filter_map(|(id, amount)| Some((table.existing(*id)?, *amount)));
            return sums.of(place).extend(amounts, table.extent());
        }
        for (&target, value) in targets.iter().zip(bound.layout.values(cells)) {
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
