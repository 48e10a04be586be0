//! The changes that a work unit of a parallel system has buffered.

use modstep_core::effect;
use modstep_world::{Layout, Page};

use crate::program::LinkedMod;

/// Columns and listings are given by their positions in the [`LinkedMod`]. Everything here has been checked.
#[derive(Default)]
pub(crate) struct UnitOutput {
    /// A column, a page's number, and the page.
    pub pages: Vec<(usize, usize, Page)>,
    /// A column, slots, and their values.
    pub scattered: Vec<(usize, Vec<u32>, Vec<i64>)>,
    pub effects: Vec<Batch>,
    /// Each batch's targets and then its cells.
    pub effect_cells: Vec<i64>,
    /// The listing through which each row is spawned. The provisional reference -n means the nth.
    pub spawns: Vec<usize>,
    pub spawn_cells: Vec<i64>,
    /// The slots of those rows, once they have them, and then of the messages.
    pub slots: Vec<u32>,
}

/// One call of `emit`.
pub(crate) struct Batch {
    pub kind: u32,
    /// A column for the effects on cells, and otherwise a listing.
    pub subject: usize,
    pub start: usize,
    pub targets: usize,
    pub width: usize,
}

impl UnitOutput {
    /// Puts the ids of the new rows in place of provisional references.
    pub fn resolve(&mut self, linked: &LinkedMod, ids: &[i64]) {
        let mut cells = &mut self.spawn_cells[..];
        for layout in self.spawns.iter().map(|listing| &linked.listings[*listing].layout) {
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
            for target in targets {
                resolve_one(target, ids);
            }
            let layout = match batch.kind {
                effect::SET => &linked.columns[batch.subject].layout,
                effect::SEND => &linked.listings[batch.subject].layout,
                _ => continue,
            };
            resolve(layout, &mut cells[..batch.targets * batch.width], ids);
        }
    }
}

fn resolve(layout: &Layout, cells: &mut [i64], ids: &[i64]) {
    if !layout.references().is_empty() {
        for value in cells.chunks_exact_mut(layout.width()) {
            for (at, _) in layout.references() {
                resolve_one(&mut value[*at], ids);
            }
        }
    }
}

fn resolve_one(reference: &mut i64, ids: &[i64]) {
    if *reference < 0 {
        *reference = ids[!*reference as usize];
    }
}
