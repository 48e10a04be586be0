//! Runs data systems, on a world that holds the prototypes so far.
//!
//! The data files are merged elsewhere, as values with names for references. Before each run the prototypes that have
//! changed are put into the draft, and after it the run's changes are given back in the same form. So a mod pays for
//! what changes in its turn, and not for all the prototypes.

mod run;

use std::collections::BTreeMap;
use std::sync::Arc;

use modstep_core::Value;
use modstep_world::{Hints, TableId, TableKind, Type, World};

pub use run::{DataEdit, DataFault, DataOutcome};

use crate::ids::{ModId, PerMod, SystemId};
use crate::metering::Usage;
use crate::program::builtin::{MODS, RUNTIME_CREATOR, SETTINGS};
use crate::program::record::{column_of, spellings};
use crate::step::StepContext;
use crate::{Program, Role};

/// The prototypes as data systems see them.
pub struct Draft {
    context: StepContext,
    world: World,
    /// What each mod's data systems have used, in both rounds together.
    spent: PerMod<Usage>,
    /// The prototypes that do not fit their tables so far, which systems do not see: each one's field, and its mistake.
    misfits: BTreeMap<(TableId, u32), (String, String)>,
}

/// A prototype that has changed.
pub struct DraftRow<'a> {
    pub table: &'a str,
    pub name: &'a str,
    /// `None` if it is deleted.
    pub fields: Option<Vec<(&'a str, &'a Value)>>,
}

/// One column of a prototype table, as data files see it.
pub struct PrototypeColumn<'a> {
    /// The names that a file may use for it, the shortest first.
    pub spellings: Vec<String>,
    pub ty: &'a Type,
    /// `None` if a prototype must give it.
    pub default: Option<Value>,
}

impl Program {
    /// The columns of each of the mods' prototype tables.
    pub fn prototype_columns(&self) -> BTreeMap<&str, Vec<PrototypeColumn<'_>>> {
        // A default refers to no row, so no table is needed to read it.
        let world = World::new(0, []);
        let tables =
            self.tables[MODS.0 + 1..].iter().filter(|table| table.schema.kind == TableKind::Prototype);
        let mut found = BTreeMap::new();
        for table in tables {
            let columns = table.schema.columns.iter().enumerate().map(|(at, column)| PrototypeColumn {
                spellings: spellings(table, at),
                ty: &column.ty,
                default: (!table.required[at]).then(|| world.decode(&column.ty, &column.default)),
            });
            found.insert(table.schema.name.as_str(), columns.collect());
        }
        found
    }

    /// A mod's data systems of one round, in the order in which they run, each with its name.
    pub fn data_systems(&self, mod_id: ModId, role: Role) -> Vec<(SystemId, &str)> {
        let first = self.first_system(mod_id).index();
        let own = self.systems.entries().skip(first).take_while(|(_, system)| system.mod_id == mod_id);
        let mut due: Vec<_> =
            own.filter(|(_, system)| system.role == role && system.replaced_by.is_empty()).collect();
        due.sort_by_key(|(_, system)| system.rank);
        due.into_iter().map(|(id, system)| (id, system.name.as_str())).collect()
    }
}

impl Draft {
    pub fn new(program: Arc<Program>) -> Self {
        let mut world = program.world_without_prototypes(0);
        // Runtime settings are outside the mod-set hash, so nothing that runs here may learn them.
        for (column, schema) in program.tables[SETTINGS.0].schema.columns.iter().enumerate() {
            world[SETTINGS].set(column, 0, &vec![0; schema.ty.width()]);
        }
        let spent = program.mods.map(|_| Usage::default());
        Self { context: StepContext::new(program, true), world, spent, misfits: BTreeMap::new() }
    }

    /// Takes in the prototypes that have changed. Those of a table that no mod declares are left out.
    pub fn update(&mut self, rows: &[DraftRow<'_>]) {
        let mut placed = Vec::new();
        for row in rows {
            let Some(table) = self.prototype_table(row.table) else { continue };
            let slot = self.world[table].reserve_name(row.name);
            if self.world[table].alive().contains(slot) {
                self.world[table].despawn(slot);
            }
            self.misfits.remove(&(table, slot));
            placed.extend(row.fields.as_ref().map(|fields| (table, slot, fields)));
        }
        self.settle();
        for (table, slot, fields) in placed {
            let values = fields.iter().map(|(field, value)| {
                self.encode(table, field, value).map_err(|message| (field.to_string(), message))
            });
            match values.collect::<Result<Vec<_>, _>>() {
                Ok(values) => {
                    self.world[table].spawn_reserved(slot, RUNTIME_CREATOR);
                    for (column, cells) in values {
                        self.world[table].set(column, slot, &cells);
                    }
                }
                Err(mistake) => _ = self.misfits.insert((table, slot), mistake),
            }
        }
        self.settle();
    }

    /// The prototypes that systems do not see: each one's table and name, a field that is wrong, and why.
    pub fn misfits(&self) -> impl Iterator<Item = [&str; 4]> {
        self.misfits.iter().map(|(&(table, slot), (field, message))| {
            let table = &self.world[table];
            [&*table.schema().name, &*table.names()[slot as usize], &**field, &**message]
        })
    }

    fn prototype_table(&self, name: &str) -> Option<TableId> {
        self.world.find(name).filter(|table| self.is_of_prototypes(*table))
    }

    fn is_of_prototypes(&self, table: TableId) -> bool {
        table != MODS && self.world[table].schema().kind == TableKind::Prototype
    }

    fn settle(&mut self) {
        for table in self.world.tables_mut() {
            table.settle();
        }
    }

    /// A field's column and cells. A reference to a prototype that is not there is no mistake yet.
    fn encode(&mut self, table: TableId, field: &str, value: &Value) -> Result<(usize, Vec<i64>), String> {
        let linked = &self.context.program.tables[table.0];
        let column = column_of(linked, field, &mut Hints::at_most(0))?;
        loop {
            let mut cells = Vec::new();
            let ty = &linked.schema.columns[column].ty;
            let Err(error) = self.world.encode_with_hints(ty, value, &mut cells, &mut Hints::at_most(0))
            else {
                return Ok((column, cells));
            };
            let Some(referred) = error.missing_row.and_then(|row| self.prototype_table(&row.0)) else {
                return Err(format!("`{field}{}`: {}", error.path, error.cause));
            };
            // Taking every text for a name needs one more attempt for each table, and not one for each reference.
            for_each_text(value, &mut |name| _ = self.world[referred].reserve_name(name));
        }
    }
}

fn for_each_text(value: &Value, visit: &mut impl FnMut(&str)) {
    match value {
        Value::Text(text) | Value::Number(text) => visit(text),
        Value::List(items) => items.iter().for_each(|item| for_each_text(item, visit)),
        Value::Record(fields) => fields.iter().for_each(|(_, value)| for_each_text(value, visit)),
        Value::None | Value::Bool(_) => {}
    }
}
