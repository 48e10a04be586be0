//! Links keys, which are indexes over one or more columns, and the despawns that cascade through them.

use modstep_world::{KeySchema, TableId, TableKind, TableSchema, Type};

use super::{Linker, Mistake, mistake};
use crate::Mod;
use crate::plan::description::{ColumnText, TableText};
use crate::program::{Cascade, LinkedMod, Parameter};

/// The most `cascade` columns of one mod that refer to one table. Each costs a search for every despawn there.
const CASCADES_MAX: usize = 16;

impl Linker<'_> {
    /// Gives a table the keys of one of its listings. Its columns have been declared.
    pub(super) fn declare_keys(
        &mut self,
        spec: &Mod,
        table: TableId,
        text: &TableText,
    ) -> Result<(), Mistake> {
        let cascading: Vec<_> = text.columns.iter().filter(|column| column.cascade).collect();
        if text.keys.is_empty() && cascading.is_empty() {
            return Ok(());
        }
        if !text.is_own() {
            let fix = "remove `key`, `unique` and `cascade`; any mod can search the owner's keys";
            return mistake("only a table's owner gives it keys", fix);
        }
        let schema = &mut self.tables[table.0].schema;
        let position = |column: Option<&ColumnText>| {
            let column = column
                .filter(|column| !column.old && !column.stat)
                .and_then(|column| schema.column(&spec.name, &column.name));
            column.map_or_else(
                || {
                    mistake(
                        "a key has a column that is not one of its own, or is a stat or `old`",
                        "remove that column",
                    )
                },
                Ok,
            )
        };
        let mut keys = Vec::new();
        for key in &text.keys {
            let columns =
                key.columns.iter().map(|id| position(text.columns.iter().find(|column| column.id == *id)));
            keys.push(KeySchema {
                columns: columns.collect::<Result<_, _>>()?,
                unique: key.unique,
                cascade: false,
            });
        }
        for column in cascading {
            let column = position(Some(column))?;
            match keys.iter_mut().find(|key| key.columns.first() == Some(&column)) {
                Some(key) => key.cascade = true,
                None => keys.push(KeySchema { columns: vec![column], unique: false, cascade: true }),
            }
        }
        schema.keys = keys;
        if let Err(cause) = schema.verify_keys() {
            schema.keys.clear();
            return mistake(cause, "correct `key`, `unique` or `cascade`");
        }
        // A migration must be able to see the duplicates that it has to remove.
        for key in &mut schema.keys {
            key.unique &= !self.migrating;
        }
        self.check_cascades(spec, table)
    }

    /// Fails if a table's keys give its owner too many cascades to one table.
    fn check_cascades(&self, spec: &Mod, table: TableId) -> Result<(), Mistake> {
        for referent in referents(&self.tables[table.0].schema) {
            let own = self.tables.iter().filter(|linked| linked.schema.owner() == spec.name.as_str());
            let all = own.flat_map(|linked| referents(&linked.schema));
            if all.filter(|other| *other == referent).count() > CASCADES_MAX {
                return mistake(
                    format!(
                        "the mod has more than {CASCADES_MAX} `cascade` columns that refer to `{referent}`"
                    ),
                    "remove `cascade` from some, and despawn their rows on a despawn event",
                );
            }
        }
        Ok(())
    }

    pub(super) fn link_cascades(&self) -> Vec<Cascade> {
        let mut cascades = Vec::new();
        for (table, linked) in (0..).map(TableId).zip(&self.tables) {
            for (key, schema) in linked.schema.keys.iter().enumerate().filter(|(_, key)| key.cascade) {
                let column = schema.columns[0];
                if let Type::Ref(name) = &linked.schema.columns[column].ty
                    && let Some(&referent) = self.tables_by_name.get(name)
                    && self.tables[referent.0].schema.kind == TableKind::Entity
                {
                    cascades.push(Cascade { table, key, column, referent });
                }
            }
        }
        cascades
    }

    /// The tables with a unique key that a mod can spawn in or change.
    pub(super) fn unique_tables(&self, linked: &LinkedMod) -> Vec<TableId> {
        let written = linked.columns.iter().filter(|column| column.writable && column.is_unique);
        let mut tables: Vec<TableId> = written.filter_map(|column| Some(column.place?.table)).collect();
        let has_unique_key = |table: &&TableId| self.tables[table.0].schema.keys.iter().any(|key| key.unique);
        tables.extend(linked.spawns_in.iter().filter(has_unique_key));
        tables.sort_unstable();
        tables.dedup();
        tables
    }
}

/// The name of the table that each of a table's `cascade` columns refers to.
fn referents(schema: &TableSchema) -> impl Iterator<Item = &str> {
    let cascading = schema.keys.iter().filter(|key| key.cascade);
    cascading.filter_map(move |key| match &schema.columns[key.columns[0]].ty {
        Type::Ref(name) => Some(&name[..]),
        _ => None,
    })
}

/// A parallel run cannot be undone once its writes are applied, so they must not be able to make duplicates.
pub(super) fn refuse_parallel_writes(linked: &LinkedMod, parameters: &[Parameter]) -> Result<(), Mistake> {
    for parameter in parameters {
        if let Parameter::Write(column) | Parameter::Add { column, .. } = *parameter
            && linked.columns[column].is_unique
        {
            let label = &linked.columns[column].label;
            return mistake(format!("it changes `{label}`, which is in a unique key"), "make it `serial`");
        }
    }
    Ok(())
}
