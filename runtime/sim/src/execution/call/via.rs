//! Following a column of references for all the rows of a tile.

use modstep_world::{Column, Layout, TableId, Target, WorldSlice};

use crate::execution::tile::Tile;
use crate::program::ColumnId;

/// The targets of the column of references that was followed last. A system often reads several values
/// through one reference and adds through it too, and this lets it check each reference only once.
#[derive(Default)]
pub(super) struct ResolvedReferences {
    via: Option<ColumnId>,
    ids: Vec<i64>,
    targets: Vec<Target>,
}

impl ResolvedReferences {
    /// Clears the cache. It must be called whenever the current rows change.
    #[inline]
    pub fn forget(&mut self) {
        self.via = None;
    }

    pub fn follow(
        &mut self,
        world: &WorldSlice<'_>,
        via: ColumnId,
        table: TableId,
        tile: &Tile,
    ) -> &[Target] {
        if self.via.replace(via) != Some(via) {
            self.targets.clear();
            let ids = world[via.table].column(via.column);
            world[table].resolve(tile.values(ids, &mut self.ids), &mut self.targets);
        }
        &self.targets
    }
}

/// Appends each target's value, or zeros if it is not alive. With `flagged`, a cell before it says which.
pub(super) fn fetch(
    values: &Column,
    layout: &Layout,
    extent: usize,
    targets: &[Target],
    flagged: bool,
    cells: &mut Vec<i64>,
) {
    let slots = targets.iter().map(|target| target.living());
    match (layout.is_one_cell(), flagged) {
        (true, false) => values.fetch(targets, extent, cells),
        (true, true) => {
            cells.extend(slots.flat_map(|slot| slot.map_or([0, 0], |slot| [1, values.cell(slot)])))
        }
        (false, _) => slots.for_each(|slot| {
            cells.extend(flagged.then_some(i64::from(slot.is_some())));
            match slot {
                Some(slot) => values.append(slot, cells),
                None => cells.resize(cells.len() + layout.width(), 0),
            }
        }),
    }
}
