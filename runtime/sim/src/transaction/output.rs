//! The changes that a work unit of a parallel system has buffered.

use std::ops::Range;

use modstep_core::effect;
use modstep_world::{Layout, Page};

use crate::program::{LinkedMod, Listing};
use crate::transaction::grid_output::GridOutput;
use crate::transaction::stat_change::StatChange;

/// Columns and listings are given by their positions in the [`LinkedMod`]. Everything here has been checked.
#[derive(Default)]
pub(crate) struct UnitOutput {
    /// A column, a page's number, and the page.
    pub pages: Vec<(usize, usize, Page)>,
    pub scattered: Vec<Scattered>,
    pub scattered_slots: Vec<u32>,
    pub scattered_cells: Vec<i64>,
    pub effects: Vec<Batch>,
    /// Each batch's targets and then its cells.
    pub effect_cells: Vec<i64>,
    /// The listing through which each row is spawned. The provisional reference -n means the nth.
    pub spawns: Vec<usize>,
    pub spawn_cells: Vec<i64>,
    /// The slots of those rows, once they have them, and then of the messages.
    pub slots: Vec<u32>,
    pub stat_changes: Vec<StatChange>,
    pub grids: GridOutput,
}

/// New values for some of the system's own rows, in one column.
pub(crate) struct Scattered {
    pub column: usize,
    /// Positions in [`UnitOutput::scattered_slots`].
    pub slots: Range<usize>,
    /// Positions in [`UnitOutput::scattered_cells`].
    pub cells: Range<usize>,
    /// Whether each value is a length and then only so many of its first cells. It has no references then.
    pub has_starts: bool,
}

/// One call of `emit`.
pub(crate) struct Batch {
    pub kind: u32,
    /// A column for the effects on cells, and otherwise a listing.
    pub subject: usize,
    pub start: usize,
    pub targets: usize,
    /// How many cells follow the targets.
    pub cells: usize,
}

impl UnitOutput {
    pub fn clear(&mut self) {
        let Self {
            pages,
            scattered,
            scattered_slots,
            scattered_cells,
            effects,
            effect_cells,
            spawns,
            spawn_cells,
            slots,
            stat_changes,
            grids,
        } = self;
        *stat_changes = Vec::new();
        pages.clear();
        scattered.clear();
        scattered_slots.clear();
        scattered_cells.clear();
        effects.clear();
        effect_cells.clear();
        spawns.clear();
        spawn_cells.clear();
        slots.clear();
        grids.clear();
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let cells =
            self.scattered_cells.capacity() + self.effect_cells.capacity() + self.spawn_cells.capacity();
        let slots = self.scattered_slots.capacity() + self.slots.capacity();
        let page_cells: usize = self.pages.iter().map(|(_, _, page)| page.len()).sum();
        let batches = self.effects.capacity() + self.scattered.capacity();
        8 * (cells + page_cells + self.spawns.capacity())
            + 4 * slots
            + size_of::<Batch>() * batches
            + self.grids.bytes()
    }

    /// Whether it spawns any entity or sends any message.
    pub fn has_new_rows(&self) -> bool {
        !self.spawns.is_empty() || self.effects.iter().any(|batch| batch.kind == effect::SEND)
    }

    /// Buffers new values for some rows of a column. `append` adds their slots and their cells to the two lists.
    /// Returns the number of rows.
    #[inline]
    pub fn scatter(&mut self, column: usize, append: impl FnOnce(&mut Vec<u32>, &mut Vec<i64>)) -> usize {
        let first_slot = self.scattered_slots.len();
        let first_cell = self.scattered_cells.len();
        append(&mut self.scattered_slots, &mut self.scattered_cells);
        let slots = first_slot..self.scattered_slots.len();
        let cells = first_cell..self.scattered_cells.len();
        let rows = slots.len();
        if rows > 0 {
            self.scattered.push(Scattered { column, slots, cells, has_starts: false });
        }
        rows
    }

    /// Buffers new starts for the values of some rows of a column. An empty one changes nothing.
    pub fn scatter_starts<'a>(&mut self, column: usize, rows: impl Iterator<Item = (u32, &'a [i64])>) {
        let changed = self.scatter(column, |slots, cells| {
            for (slot, start) in rows.filter(|(_, start)| !start.is_empty()) {
                slots.push(slot);
                cells.push(start.len() as i64);
                cells.extend_from_slice(start);
            }
        });
        if let Some(last) = self.scattered.last_mut().filter(|_| changed > 0) {
            last.has_starts = true;
        }
    }

    /// The targets and the cells of one of its batches.
    #[inline]
    pub fn batch(&self, batch: &Batch) -> (&[i64], &[i64]) {
        self.effect_cells[batch.start..][..batch.targets + batch.cells].split_at(batch.targets)
    }

    /// Visits each group of new rows with its listing, its slots and its cells, once they have their slots.
    #[inline]
    pub fn visit_new_rows<'a>(
        &'a self,
        linked: &'a LinkedMod,
        mut visit: impl FnMut(&'a Listing, &'a [u32], &'a [i64]),
    ) {
        let mut slots = &self.slots[..];
        let mut take_slots = |count: usize| slots.split_off(..count).unwrap_or_default();
        let mut spawn_cells = &self.spawn_cells[..];
        for run in self.spawns.chunk_by(PartialEq::eq) {
            let listing = &linked.listings[run[0]];
            let cells;
            (cells, spawn_cells) = spawn_cells.split_at(listing.layout.measure_many(run.len(), spawn_cells));
            visit(listing, take_slots(run.len()), cells);
        }
        for batch in self.effects.iter().filter(|batch| batch.kind == effect::SEND) {
            visit(&linked.listings[batch.subject], take_slots(batch.targets), self.batch(batch).1);
        }
    }

    /// Puts the ids of the new rows in place of provisional references.
    pub fn resolve(&mut self, linked: &LinkedMod, ids: &[i64]) {
        let mut cells = &mut self.spawn_cells[..];
        for layout in self.spawns.iter().map(|listing| &linked.listings[*listing].layout) {
            let row;
            (row, cells) = cells.split_at_mut(layout.measure(cells));
            resolve(layout, row, ids);
        }
        self.grids.visit_values(linked, |layout, cells| resolve(layout, cells, ids));
        for (column, _, page) in &mut self.pages {
            resolve(&linked.columns[*column].layout, page.make_mut(), ids);
        }
        for Scattered { column, cells, .. } in &self.scattered {
            resolve(&linked.columns[*column].layout, &mut self.scattered_cells[cells.clone()], ids);
        }
        for change in &mut self.stat_changes {
            resolve_one(&mut change.entity, ids);
        }
        for batch in &self.effects {
            let (targets, cells) = self.effect_cells[batch.start..].split_at_mut(batch.targets);
            for target in targets {
                resolve_one(target, ids);
            }
            let layout = match batch.kind {
                effect::SET => &linked.columns[batch.subject].layout,
                effect::SEND => &linked.listings[batch.subject].layout,
                _ => continue,
            };
            resolve(layout, &mut cells[..batch.cells], ids);
        }
    }
}

fn resolve(layout: &Layout, cells: &mut [i64], ids: &[i64]) {
    if layout.referred_tables().is_empty() {
        return;
    }
    if !layout.is_flat() {
        return resolve_by_walking(layout, cells, ids);
    }
    for value in cells.chunks_exact_mut(layout.width()) {
        for (at, _) in layout.references() {
            resolve_one(&mut value[*at], ids);
        }
    }
}

fn resolve_by_walking(layout: &Layout, cells: &mut [i64], ids: &[i64]) {
    let mut provisional = Vec::new();
    let walked = layout.walk(layout.values(cells).count(), cells, &mut |at, _| {
        if cells[at] < 0 {
            provisional.push(at);
        }
        Ok(())
    });
    walked.expect("the values were checked when they were buffered");
    for at in provisional {
        resolve_one(&mut cells[at], ids);
    }
}

fn resolve_one(reference: &mut i64, ids: &[i64]) {
    if *reference < 0 {
        *reference = ids[!*reference as usize];
    }
}
