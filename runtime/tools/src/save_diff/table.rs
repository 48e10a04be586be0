//! Compares one table of two saves. Each array of two has the first save's part and then the second's.

use std::collections::BTreeSet;
use std::fmt;

use modstep_game::internal::{columns, thousands};
use modstep_mods::printable;
use modstep_world::{CHUNK_ROWS, Difference, PAGE_ROWS, Part, Table, TableKind, entity};
use serde::Serialize;

use super::side::{Side, SideTable};

#[derive(Clone, Debug, Serialize)]
pub struct TableDifference {
    table: String,
    /// Its number of rows in each save that has it.
    rows: [Option<usize>; 2],
    /// The columns that only one save has.
    only: [Vec<String>; 2],
    /// How many values differ.
    count: u64,
    /// The first of them.
    values: Vec<ValueDifference>,
    #[serde(skip)]
    is_grid: bool,
}

#[derive(Clone, Debug, Serialize)]
struct ValueDifference {
    chunk: usize,
    row: u32,
    entity: String,
    column: String,
    values: [String; 2],
    /// The mods that may write the column. If the row is alive in only one save, the mod that made it.
    writers: Vec<String>,
}

/// Where one value is in each save.
#[derive(Clone, Copy)]
struct Place {
    slots: [u32; 2],
    parts: [Part; 2],
}

/// A column that both saves have.
struct SharedColumn {
    positions: [usize; 2],
    /// Whether it holds numbers of one type in both, so that its cells can be compared directly.
    is_same_number: bool,
}

/// The differences in the table of this name, or `None` if there are none.
pub fn compare(
    name: String,
    sides: &mut [Side; 2],
    has_same_mods: bool,
    values_max: usize,
) -> Option<TableDifference> {
    let ids = sides.each_ref().map(|side| side.world.find(&name));
    let rows = [0, 1].map(|side| ids[side].map(|id| sides[side].world[id].alive().len()));
    let mut found = TableDifference {
        table: name,
        rows,
        only: Default::default(),
        count: 0,
        values: Vec::new(),
        is_grid: false,
    };
    let [Some(our_id), Some(their_id)] = ids else { return Some(found) };
    let [ours, theirs] = sides;

    let mut places = Vec::new();
    let mut record = |place| {
        found.count += 1;
        if places.len() < values_max {
            places.push(place);
        }
    };
    let has_same_hash = ours.world[our_id].fingerprint() == theirs.world[their_id].fingerprint();
    let has_same_layout = has_same_mods && ours.world[our_id].schema() == theirs.world[their_id].schema();
    // Two grids may have added the same blocks in another order.
    let are_grids = ours.world[our_id].is_grid() && theirs.world[their_id].is_grid();
    if has_same_layout && !are_grids {
        for Difference { slot, part } in ours.world[our_id].differences(&mut theirs.world[their_id]) {
            record(Place { slots: [slot; 2], parts: [part; 2] });
        }
    }
    let tables = [SideTable { side: ours, id: our_id }, SideTable { side: theirs, id: their_id }];
    if !has_same_layout || are_grids {
        match are_grids {
            true if has_same_layout && has_same_hash => {}
            true => compare_grids(tables, record),
            false => compare_by_name(tables, record),
        }
        let [our_table, their_table] = tables.map(SideTable::table);
        found.only = [columns_only_in(our_table, their_table), columns_only_in(their_table, our_table)];
    }
    found.values = places.into_iter().map(|place| describe(tables, place)).collect();
    found.is_grid = are_grids;
    let has_other_columns = found.only.iter().any(|only| !only.is_empty());
    let differs = found.count > 0 || has_other_columns || (has_same_layout && !has_same_hash);
    differs.then_some(found)
}

fn columns_only_in(table: &Table, other: &Table) -> Vec<String> {
    let columns = table.schema().columns.iter().enumerate();
    let missing = columns.filter(|(_, column)| other.schema().column(&column.owner, &column.name).is_none());
    missing.map(|(position, _)| table.schema().label(position)).collect()
}

/// Under other mods the same cells may have another meaning, so this compares values and not hashes.
fn compare_by_name(tables: [SideTable<'_>; 2], mut record: impl FnMut(Place)) {
    let [ours, theirs] = tables.map(SideTable::table);
    let shared_columns = shared_columns(ours, theirs);
    for slots in pair_rows(ours, theirs) {
        let text_differs =
            |parts: [Part; 2]| tables[0].show(slots[0], parts[0]) != tables[1].show(slots[1], parts[1]);
        for parts in [[Part::Life; 2], [Part::Sleep; 2]] {
            if text_differs(parts) {
                record(Place { slots, parts });
            }
        }
        if !ours.alive().contains(slots[0]) || !theirs.alive().contains(slots[1]) {
            continue;
        }
        compare_values(tables, &shared_columns, slots, &mut record);
    }
}

/// Pairs squares by their coordinates. A square that a grid lacks is paired with an unused slot, which holds defaults.
fn compare_grids(tables: [SideTable<'_>; 2], mut record: impl FnMut(Place)) {
    let grids = tables.map(SideTable::table);
    let shared_columns = shared_columns(grids[0], grids[1]);
    let blocks: BTreeSet<_> =
        grids.iter().flat_map(|grid| grid.existing_blocks()).map(|(block, _)| block).collect();
    for block in blocks {
        let pages = grids.map(|grid| grid.page_of(block));
        let first =
            [0, 1].map(|side| pages[side].map_or(grids[side].extent(), |page| page * PAGE_ROWS) as u32);
        if pages.contains(&None) {
            record(Place { slots: first, parts: [Part::Life; 2] });
        } else if tables[0].show(first[0], Part::Sleep) != tables[1].show(first[1], Part::Sleep) {
            record(Place { slots: first, parts: [Part::Sleep; 2] });
        }
        for row in 0..PAGE_ROWS as u32 {
            compare_values(tables, &shared_columns, first.map(|slot| slot + row), &mut record);
        }
    }
}

fn compare_values(
    tables: [SideTable<'_>; 2],
    columns: &[SharedColumn],
    slots: [u32; 2],
    record: &mut impl FnMut(Place),
) {
    let [ours, theirs] = tables.map(SideTable::table);
    for SharedColumn { positions, is_same_number } in columns {
        let parts = positions.map(Part::Column);
        let differs = if *is_same_number {
            ours.column(positions[0]).cell(slots[0]) != theirs.column(positions[1]).cell(slots[1])
        } else {
            tables[0].show(slots[0], parts[0]) != tables[1].show(slots[1], parts[1])
        };
        if differs {
            record(Place { slots, parts });
        }
    }
}

fn shared_columns(ours: &Table, theirs: &Table) -> Vec<SharedColumn> {
    let shared = ours.schema().columns.iter().enumerate().filter_map(|(our_position, column)| {
        let their_position = theirs.schema().column(&column.owner, &column.name)?;
        let is_same_number = column.ty.is_number() && column.ty == theirs.schema().columns[their_position].ty;
        Some(SharedColumn { positions: [our_position, their_position], is_same_number })
    });
    shared.collect()
}

/// Pairs entities by slot, and prototypes by name. A prototype that a table lacks is paired with an unused slot.
fn pair_rows(ours: &Table, theirs: &Table) -> Vec<[u32; 2]> {
    if [ours, theirs].iter().any(|table| table.schema().kind != TableKind::Prototype) {
        return (0..ours.extent().max(theirs.extent()) as u32).map(|slot| [slot; 2]).collect();
    }
    let names = ours.names().iter().chain(theirs.names().iter().filter(|name| ours.named(name).is_none()));
    let slot = |table: &Table, name| table.named(name).map_or(table.extent() as u32, entity::slot);
    names.map(|name| [slot(ours, name), slot(theirs, name)]).collect()
}

fn describe(tables: [SideTable<'_>; 2], Place { slots, parts }: Place) -> ValueDifference {
    let schema = tables[0].table().schema();
    let mut writers: Vec<String> = match parts[0] {
        Part::Column(position) => {
            let column = &schema.columns[position];
            if column.writers.is_empty() { vec![column.owner.clone()] } else { column.writers.clone() }
        }
        Part::Sleep => vec![schema.owner().into()],
        Part::Life => (0..2).filter_map(|side| tables[side].creator(slots[side])).map(String::from).collect(),
    };
    writers.dedup();
    // The row is named as it is in the first save in which it is alive.
    let shown_side = (0..2).find(|side| tables[*side].table().alive().contains(slots[*side])).unwrap_or(0);
    let table = tables[shown_side].table();
    let slot = slots[shown_side];
    ValueDifference {
        chunk: slot as usize / CHUNK_ROWS,
        row: slot,
        entity: table.label(slot),
        column: parts[0].label(schema),
        values: [0, 1].map(|side| tables[side].show(slots[side], parts[side])),
        writers,
    }
}

impl fmt::Display for TableDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = printable(&self.table);
        match self.rows {
            [Some(rows), None] => return writeln!(f, "\n{name}: only here, with {} rows", thousands(rows)),
            [None, Some(rows)] => return writeln!(f, "\n{name}: only there, with {} rows", thousands(rows)),
            _ => writeln!(f, "\n{name}: values that differ: {}", thousands(self.count))?,
        }
        for (only, side) in self.only.iter().zip(["here", "there"]).filter(|(only, _)| !only.is_empty()) {
            writeln!(f, "  columns only {side}: {}", printable(&only.join(", ")))?;
        }
        if self.count == 0 && self.only.iter().all(Vec::is_empty) {
            let cause = match self.is_grid {
                true => "the order in which its blocks were added",
                false => "the most rows that its mods have had in it",
            };
            writeln!(f, "  only {cause} differs")?;
        }
        if self.values.is_empty() {
            return Ok(());
        }
        let mut rows = vec![
            ["Chunk", "Row", "Entity", "Column", "Here", "There", "Written by"].map(String::from).into(),
        ];
        for ValueDifference { chunk, row, entity, column, values: [here, there], writers } in &self.values {
            let cells =
                [&chunk.to_string(), &row.to_string(), entity, column, here, there, &writers.join(", ")];
            rows.push(cells.map(|cell| printable(cell)).into());
        }
        f.write_str(&columns(&rows, &[0, 1]))
    }
}
