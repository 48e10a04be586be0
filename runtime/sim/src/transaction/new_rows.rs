//! The values of rows that have just been spawned or sent.

use modstep_world::{TableKind, WorldSlice};

use crate::Program;
use crate::program::{LinkedMod, ListedColumn, Listing};
use crate::transaction::undo_log::UndoLog;

/// Gives rows that were just spawned through `listing` the cells that the mod handed over.
pub(crate) fn fill(
    world: &mut WorldSlice<'_>,
    linked: &LinkedMod,
    listing: &Listing,
    slots: &[u32],
    cells: &[i64],
) {
    fill_columns(world, linked, listing, slots, cells);
    if let Some(table) = listing.table {
        world[table].enter_keys(slots);
    }
}

fn fill_columns(
    world: &mut WorldSlice<'_>,
    linked: &LinkedMod,
    listing: &Listing,
    slots: &[u32],
    mut cells: &[i64],
) {
    if listing.layout.is_heap() {
        for (slot, bound, value) in values(linked, listing, slots, cells) {
            if let Some(place) = bound.place {
                world[place.table].set(place.column, slot, value);
            }
        }
        return;
    }
    for ListedColumn { place, layout, is_locked, .. } in &linked.columns[listing.columns.clone()] {
        if let Some(place) = place.filter(|_| !is_locked) {
            world[place.table].fill(place.column, slots, cells, listing.layout.width());
        }
        cells = &cells[layout.width()..];
    }
}

/// Each value that the rows in `slots` get from the cells that the mod handed over, with its slot and its column.
pub(crate) fn values<'a>(
    linked: &'a LinkedMod,
    listing: &'a Listing,
    slots: &'a [u32],
    mut cells: &'a [i64],
) -> impl Iterator<Item = (u32, &'a ListedColumn, &'a [i64])> {
    let columns = &linked.columns[listing.columns.clone()];
    let places = slots.iter().flat_map(move |slot| columns.iter().map(move |bound| (*slot, bound)));
    places.filter_map(move |(slot, bound)| {
        let value = cells.split_off(..bound.layout.measure(cells))?;
        (!bound.is_locked).then_some((slot, bound, value))
    })
}

/// Gives notices or commands their seats, and their places in the step's sequence.
pub(crate) fn address(
    world: &mut WorldSlice<'_>,
    program: &Program,
    listing: &Listing,
    slots: &[u32],
    seats: &[i64],
    undo_log: &mut UndoLog,
) {
    let Some((table, column)) = listing.table.and_then(|table| Some((table, program.tables[table.0].seat?)))
    else {
        return;
    };
    world[table].fill(column, slots, seats, 1);
    if listing.kind == TableKind::Command {
        let sent = undo_log.count_commands(world, slots.len()) as i64;
        let sequence: Vec<i64> = (sent + 1 - slots.len() as i64..=sent).collect();
        world[table].fill(column + 1, slots, &sequence, 1);
    } else {
        undo_log.send_clock.stamp(&mut world[table], slots);
    }
}
