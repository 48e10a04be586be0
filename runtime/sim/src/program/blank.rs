//! A world as it is before any system has run: singletons, settings and prototypes.

use modstep_core::Value;
use modstep_world::{Hints, TableId, TableKind, World, suggestion};

use crate::Program;
use crate::program::builtin::{MODS, RUNTIME_CREATOR};
use crate::program::record::encode_record;

/// How many errors say what may have been meant. Each hint reads thousands of names, and one deleted prototype can cause
/// thousands of errors.
const HINTS_MAX: usize = 100;

/// The prototypes of one table, in order: each one's name and a record of its fields.
#[derive(Clone, Debug)]
pub struct Prototypes {
    pub table: String,
    pub rows: Vec<(String, Value)>,
}

/// Why data does not fit the table that it is for.
#[derive(Clone, Debug)]
pub struct DataError {
    pub table: String,
    /// Its position among the table's.
    pub prototype: Option<usize>,
    pub field: Option<String>,
    pub message: String,
    /// The table and the name of the row, if the data refers to a row that is not there.
    pub missing_row: Option<Box<(String, String)>>,
}

impl Program {
    /// A world with its singletons and its row for each mod, which are not alive yet.
    pub(crate) fn world_without_prototypes(&self, seed: u64) -> World {
        let mut world = World::new(seed, self.schemas().cloned());
        let singletons =
            world.tables_mut().iter_mut().filter(|table| table.schema().kind == TableKind::Singleton);
        for table in singletons {
            table.spawn(RUNTIME_CREATOR);
        }
        name_rows(&mut world, MODS, self.mods().take(self.simulated_mods()).map(|spec| spec.name.clone()));
        world
    }

    pub fn blank_world(&self, seed: u64, data: &[Prototypes]) -> Result<World, Vec<DataError>> {
        let mut world = self.world_without_prototypes(seed);
        let mut errors = Vec::new();
        let mut hints = Hints::at_most(HINTS_MAX);

        // Every prototype has its name before any is read, so that they can refer to each other.
        let mut known = Vec::new();
        for Prototypes { table: name, rows } in data {
            match world
                .find(name)
                .filter(|table| *table != MODS && world[*table].schema().kind == TableKind::Prototype)
            {
                Some(table) => {
                    name_rows(&mut world, table, rows.iter().map(|(name, _)| name.clone()));
                    known.push((table, rows));
                }
                None => {
                    let tables =
                        self.schemas().skip(MODS.0 + 1).filter(|schema| schema.kind == TableKind::Prototype);
                    let hint = suggestion(name, tables.map(|schema| schema.name.as_str()));
                    let message = format!("no mod declares prototypes of `{}`; {hint}", name.escape_debug());
                    errors.push(DataError {
                        table: name.clone(),
                        prototype: None,
                        field: None,
                        message,
                        missing_row: None,
                    });
                }
            }
        }
        for table in world.tables_mut() {
            table.settle();
        }
        for (table, rows) in known {
            for (slot, (_, record)) in (0..).zip(rows) {
                match encode_record(&world, &self.tables[table.0], record, &mut hints) {
                    Ok(values) => {
                        for (column, value) in values {
                            world[table].set(column, slot, &value);
                        }
                    }
                    Err(found) => errors.extend(found.into_iter().map(|error| DataError {
                        table: world[table].schema().name.clone(),
                        prototype: Some(slot as usize),
                        field: error.field,
                        message: error.message,
                        missing_row: error.missing_row,
                    })),
                }
            }
        }
        if errors.is_empty() { Ok(world) } else { Err(errors) }
    }
}

fn name_rows(world: &mut World, table: TableId, names: impl Iterator<Item = String>) {
    world[table].name_rows(names.collect::<Vec<_>>().into());
    for _ in 0..world[table].names().len() {
        world[table].spawn(RUNTIME_CREATOR);
    }
}
