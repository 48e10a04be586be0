//! `modstep diff`, for two saves.

use std::fmt::Write;
use std::path::Path;

use crate::{Problem, Problems, Snapshot, printable};
use modstep_game::internal::SnapshotInternals;
use modstep_mods::Compare;
use modstep_world::{CHUNK_ROWS, Difference, Part, Table, TableId, TableKind, World, entity};
use serde::Serialize;
use serde_json::json;

use crate::cli::answer::Answer;
use modstep_game::internal::{columns, thousands};

#[derive(Serialize)]
struct TableDifference {
    table: String,
    /// Its rows in each save, if it is there.
    rows: [Option<usize>; 2],
    /// The columns that only one save has.
    only: [Vec<String>; 2],
    /// How many values differ.
    count: u64,
    /// The first of them.
    values: Vec<ValueDifference>,
}

#[derive(Serialize)]
struct ValueDifference {
    chunk: usize,
    row: u32,
    entity: String,
    column: String,
    values: [String; 2],
    /// The mods that may write the column, or for a row's life those that made it.
    writers: Vec<String>,
}

struct Side {
    world: World,
    /// By number.
    creators: Vec<String>,
}

/// It shows up to `limit` values of each table, and fails if anything differs.
pub fn diff(paths: [&Path; 2], limit: usize) -> Result<Answer, Problems> {
    let mut problems = Problems::new();
    let [Some(a), Some(b)] = paths.map(|path| problems.keep(Snapshot::read(path))) else {
        return Err(problems);
    };
    let mod_set = modstep_mods::difference(a.identity(), b.identity(), Compare::Save);
    let mut sides = [Side::of(&a)?, Side::of(&b)?];
    let [ours, theirs] =
        sides.each_ref().map(|side| side.world.tables().iter().map(|table| table.schema().name.clone()));
    let names: Vec<String> = ours.chain(theirs.filter(|name| sides[0].world.find(name).is_none())).collect();
    let tables: Vec<_> =
        names.into_iter().filter_map(|name| compare(name, &mut sides, mod_set.is_empty(), limit)).collect();

    let (seeds, steps) = (sides.each_ref().map(|side| side.world.seed), [a.step(), b.step()]);
    let fingerprints = [a.fingerprint(), b.fingerprint()];
    let same = fingerprints[0] == fingerprints[1] && mod_set.is_empty();
    let json = json!({
        "same": same,
        "steps": steps,
        "seeds": seeds.map(|seed| seed.to_string()),
        "fingerprints": fingerprints,
        "differences": mod_set,
        "tables": tables,
    });
    if same {
        return Ok(Answer::new(
            format!("The same world: step {}, fingerprint {}", steps[0], fingerprints[0]),
            json,
        ));
    }
    let heads = [0, 1].map(|at| {
        let facts = format!("seed {}, step {}, fingerprint {}", seeds[at], steps[at], fingerprints[at]);
        vec![["here", "there"][at].into(), printable(&paths[at].to_string_lossy()), facts]
    });
    let mut text = columns(&heads, &[]);
    mod_set.mismatches.iter().for_each(|mismatch| _ = writeln!(text, "- {}", mismatch.message));
    tables.iter().for_each(|table| text += &table.text());
    Ok(Answer::new(text, json).failing(Problem::new("the saves differ")))
}

fn compare(
    name: String,
    sides: &mut [Side; 2],
    has_same_mods: bool,
    limit: usize,
) -> Option<TableDifference> {
    let tables = sides.each_ref().map(|side| side.world.find(&name));
    let rows = [0, 1].map(|at| tables[at].map(|table| sides[at].world[table].alive().len()));
    let mut found =
        TableDifference { table: name, rows, only: Default::default(), count: 0, values: Vec::new() };
    let [Some(ours), Some(theirs)] = tables else { return Some(found) };
    let [a, b] = sides;
    let mut first = Vec::new();
    let mut note = |slots, parts| {
        found.count += 1;
        first.extend((first.len() < limit).then_some((slots, parts)));
    };
    let has_same_hash = a.world[ours].fingerprint() == b.world[theirs].fingerprint();
    let is_alike = has_same_mods && a.world[ours].schema() == b.world[theirs].schema();
    if is_alike {
        a.world[ours]
            .differences(&mut b.world[theirs])
            .for_each(|Difference { slot, part }| note([slot; 2], [part; 2]));
    } else {
        compare_by_name([(a, ours), (b, theirs)], note);
        found.only = [only_in(&a.world[ours], &b.world[theirs]), only_in(&b.world[theirs], &a.world[ours])];
    }
    found.values =
        first.into_iter().map(|(slots, parts)| describe([(a, ours), (b, theirs)], slots, parts)).collect();
    let differs =
        found.count > 0 || found.only.iter().any(|only| !only.is_empty()) || is_alike && !has_same_hash;
    differs.then_some(found)
}

fn only_in(table: &Table, other: &Table) -> Vec<String> {
    let (schema, other) = (table.schema(), other.schema());
    let columns = schema.columns.iter().enumerate();
    let lone = columns.filter(|(_, column)| other.column(&column.owner, &column.name).is_none());
    lone.map(|(at, _)| schema.label(at)).collect()
}

/// Under other mods the same cells may mean something else, so hashes say nothing, and values are compared.
fn compare_by_name(sides: [(&Side, TableId); 2], mut note: impl FnMut([u32; 2], [Part; 2])) {
    let [ours, theirs] = sides.map(|(side, table)| &side.world[table]);
    let shared = ours.schema().columns.iter().enumerate().filter_map(|(at, column)| {
        let other = theirs.schema().column(&column.owner, &column.name)?;
        Some((at, other, column.ty == theirs.schema().columns[other].ty && column.ty.is_number()))
    });
    let shared: Vec<_> = shared.collect();
    for slots in pair_rows(ours, theirs) {
        let differs = |parts: [Part; 2]| {
            let [here, there] = [0, 1].map(|at| sides[at].0.show(sides[at].1, slots[at], parts[at]));
            here != there
        };
        let both_live = ours.alive().contains(slots[0]) && theirs.alive().contains(slots[1]);
        let columns = shared.iter().filter(|&&(our, their, is_number)| match is_number {
            _ if !both_live => false,
            true => ours.column(our).cell(slots[0]) != theirs.column(their).cell(slots[1]),
            false => differs([our, their].map(Part::Column)),
        });
        let states = [[Part::Life; 2], [Part::Sleep; 2]].into_iter().filter(|parts| differs(*parts));
        states
            .chain(columns.map(|&(our, their, _)| [our, their].map(Part::Column)))
            .for_each(|parts| note(slots, parts));
    }
}

/// Entities are paired by slot, and prototypes by name. One that a table lacks gets a free slot there.
fn pair_rows(ours: &Table, theirs: &Table) -> Vec<[u32; 2]> {
    if [ours, theirs].iter().any(|table| table.schema().kind != TableKind::Prototype) {
        return (0..ours.extent().max(theirs.extent()) as u32).map(|slot| [slot; 2]).collect();
    }
    let names = ours.names().iter().chain(theirs.names().iter().filter(|name| ours.named(name).is_none()));
    let slot = |table: &Table, name| table.named(name).map_or(table.extent() as u32, entity::slot);
    names.map(|name| [slot(ours, name), slot(theirs, name)]).collect()
}

fn describe(sides: [(&Side, TableId); 2], slots: [u32; 2], parts: [Part; 2]) -> ValueDifference {
    let tables = sides.map(|(side, table)| &side.world[table]);
    let mut writers: Vec<String> = match parts[0] {
        Part::Column(column) => {
            let column = &tables[0].schema().columns[column];
            if column.writers.is_empty() { vec![column.owner.clone()] } else { column.writers.clone() }
        }
        Part::Sleep => vec![tables[0].schema().owner().into()],
        Part::Life => {
            (0..2).filter_map(|at| sides[at].0.creator(sides[at].1, slots[at])).map(String::from).collect()
        }
    };
    writers.dedup();
    let shown = (0..2).find(|at| tables[*at].alive().contains(slots[*at])).unwrap_or(0);
    let (living, slot) = (tables[shown], slots[shown]);
    ValueDifference {
        chunk: slot as usize / CHUNK_ROWS,
        row: slot,
        entity: living.names().get(slot as usize).cloned().unwrap_or_else(|| entity::label(living.id(slot))),
        column: parts[0].label(tables[0].schema()),
        values: [0, 1].map(|at| sides[at].0.show(sides[at].1, slots[at], parts[at])),
        writers,
    }
}

impl Side {
    fn of(snapshot: &Snapshot) -> Result<Self, Problem> {
        let mods = snapshot.mods().into_iter().map(|one| one.name);
        let creators = [modstep_sim::RUNTIME.to_owned()].into_iter().chain(mods).collect();
        Ok(Self { world: snapshot.restored()?.clone(), creators })
    }

    fn creator(&self, table: TableId, slot: u32) -> Option<&str> {
        let table = &self.world[table];
        table.alive().contains(slot).then(|| self.creators.get(table.creator(slot)).map(String::as_str))?
    }

    fn show(&self, table: TableId, slot: u32, part: Part) -> String {
        match (part, self.world[table].names().get(slot as usize), self.creator(table, slot)) {
            (Part::Life, Some(name), _) => format!("the prototype {name}"),
            (Part::Life, None, None) if self.world[table].schema().kind == TableKind::Prototype => {
                "absent".into()
            }
            (Part::Life, None, Some(creator)) => {
                format!("alive as {}, made by {creator}", entity::label(self.world[table].id(slot)))
            }
            _ => self.world.show(table, slot, part),
        }
    }
}

impl TableDifference {
    fn text(&self) -> String {
        let name = printable(&self.table);
        let mut text = match self.rows {
            [Some(rows), None] => return format!("\n{name}: only here, with {} rows\n", thousands(rows)),
            [None, Some(rows)] => return format!("\n{name}: only there, with {} rows\n", thousands(rows)),
            _ => format!("\n{name}: values that differ: {}\n", thousands(self.count)),
        };
        for (only, side) in self.only.iter().zip(["here", "there"]).filter(|(only, _)| !only.is_empty()) {
            _ = writeln!(text, "  columns only {side}: {}", printable(&only.join(", ")));
        }
        if self.count == 0 && self.only.iter().all(Vec::is_empty) {
            text += "  only the most rows that its mods have had in it differs\n";
        }
        let mut rows = vec![
            ["Chunk", "Row", "Entity", "Column", "Here", "There", "Written by"].map(String::from).into(),
        ];
        rows.extend(self.values.iter().map(
            |ValueDifference { chunk, row, entity, column, values, writers }| {
                let cells = [
                    &chunk.to_string(),
                    &row.to_string(),
                    entity,
                    column,
                    &values[0],
                    &values[1],
                    &writers.join(", "),
                ];
                Vec::from(cells.map(|cell| printable(cell)))
            },
        ));
        if self.values.is_empty() { text } else { text + &columns(&rows, &[0, 1]) }
    }
}
