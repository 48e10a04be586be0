//! Carries a grid's blocks into a grid that may have another size.

use modstep_world::{PAGE_ROWS, Table, TableImage, TableSchema};

/// The blocks of `old` that are within the new bounds, in the same order and without values. They are all awake.
pub(super) fn blocks_within(old: &Table, schema: &TableSchema, step: u64) -> Table {
    let mut new = Table::new(schema.clone());
    let mut blocks: Vec<_> = old.existing_blocks().collect();
    blocks.sort_unstable_by_key(|(_, page)| *page);
    for (block, _) in blocks {
        if !block.area().intersection(new.bounds()).is_empty() {
            new.add_block(block, step);
        }
    }
    new
}

/// The old and the new slot of each square that both grids have, unless those are the same for all of them.
pub(super) fn moved_slots(old: &Table, new: &Table) -> Option<Vec<(u32, u32)>> {
    let pair = |slot| Some((slot, new.slot_at(old.square_in(slot)?)?));
    (old.bounds() != new.bounds()).then(|| old.alive().iter().filter_map(pair).collect())
}

/// How many squares that hold a value are outside the new bounds.
pub(super) fn lost_squares(old: &Table, new: &TableImage) -> u64 {
    let Some(bounds) = new.schema.grid.map(|shape| shape.bounds()) else { return 0 };
    let columns = || (0..old.schema().columns.len()).map(|column| old.column(column));
    let mut lost = 0;
    for (block, page) in old.existing_blocks() {
        let area = block.area();
        if area.intersection(bounds) != area {
            let outside = area.squares().filter(|square| !bounds.contains(*square));
            let slots = outside.map(|square| (page * PAGE_ROWS + area.position(square)) as u32);
            lost += slots
                .filter(|slot| columns().any(|column| !column.holds(*slot, column.default_value())))
                .count();
        }
    }
    lost as u64
}
