//! The world's schema: the runtime's tables, each mod's own, and then the columns that mods add.

use modstep_core::Quota;
use modstep_world::{ColumnSchema, PAGE_ROWS, TableId, TableKind, TableSchema, Type};

use super::{Linker, Mistake, grids, mistake};
use crate::plan::description::{ColumnText, TableText};
use crate::program::builtin::{self, SEATS, SETTINGS};
use crate::program::{ColumnId, LinkedSetting, LinkedTable};
use crate::{Mod, RUNTIME, Scope};

/// What marks the name of a table or column of a mod's earlier version.
pub(crate) const OLD: &str = "old:";

const ADDED_INDEXES_MAX: usize = 2;

impl TableText {
    pub(super) fn is_own(&self) -> bool {
        self.from.is_none()
    }
}

impl ColumnText {
    /// Its name in the world. An old column may have been followed by a new one of the same name, and
    /// by another old one of another type.
    pub(super) fn stored_name(&self) -> String {
        if self.old { format!("{OLD}{}:{}", self.name, self.ty) } else { self.name.clone() }
    }

    /// Whether this listing creates the column, rather than referring to one that exists.
    pub(super) fn declares(&self, table: &TableText) -> bool {
        self.added || self.old || (table.is_own() && self.from.is_none() && !self.setting)
    }
}

impl Linker<'_> {
    pub(super) fn declare_tables(&mut self) {
        for mut schema in builtin::schemas() {
            let columns = std::mem::take(&mut schema.columns);
            let table = self.add_table(schema, false);
            for column in columns {
                self.add_column(table, column, true, false);
            }
        }
        let stats = self.declare_modifier_tables();
        let plan = self.plan;
        let listings =
            || plan.mods.iter().flat_map(|spec| spec.description.tables.iter().map(move |text| (spec, text)));
        for (spec, text) in listings().filter(|(_, text)| text.is_own()) {
            let declared = self.declare_table(spec, text);
            self.note(spec, &format!("table `{}`", text.name), declared);
        }
        for spec in &plan.mods {
            self.declare_settings(spec);
        }
        // Owners' columns come first, so that a column's position does not depend on who adds others.
        let (own, foreign): (Vec<_>, Vec<_>) = listings().partition(|(_, text)| text.is_own());
        for (spec, text) in own.into_iter().chain(foreign) {
            // A table that cannot be found is reported when the mod's listings are bound.
            let Ok(Some(table)) = self.table(spec, &text.full_name(&spec.name)) else { continue };
            for column in text.columns.iter().filter(|column| column.declares(text)) {
                let declared = self.declare_column(spec, table, column);
                self.note(spec, &format!("column `{}.{}`", text.name, column.name), declared);
            }
            let declared = self.declare_keys(spec, table, text);
            self.note(spec, &format!("table `{}`", text.name), declared);
        }
        self.link_stats(stats);
        for table in (0..self.tables.len()).map(TableId) {
            self.finish_table(table);
        }
        for spec in &plan.mods {
            let checked = self.check_size(spec);
            self.note(spec, "its tables", checked);
        }
    }

    pub(super) fn add_table(&mut self, schema: TableSchema, locked: bool) -> TableId {
        let table = TableId(self.tables.len());
        self.tables_by_name.insert(schema.name.clone(), table);
        self.tables.push(LinkedTable { schema, locked, ..LinkedTable::default() });
        table
    }

    pub(super) fn add_column(
        &mut self,
        table: TableId,
        column: ColumnSchema,
        locked: bool,
        required: bool,
    ) -> ColumnId {
        let linked = &mut self.tables[table.0];
        linked.schema.columns.push(column);
        linked.locked_columns.push(locked);
        linked.required.push(required);
        ColumnId { table, column: linked.required.len() - 1 }
    }

    fn declare_table(&mut self, spec: &Mod, text: &TableText) -> Result<(), Mistake> {
        let name = text.full_name(&spec.name);
        let kind = text.kind.unwrap_or_default();
        refuse_client(spec)?;
        if self.tables_by_name.contains_key(&name) {
            return mistake(
                "it is declared twice",
                "rename one, or make it a listing with `from = \"self\"`",
            );
        }
        if text.sleeps && !matches!(kind, TableKind::Entity | TableKind::Singleton | TableKind::Grid) {
            return mistake(format!("a table of kind {} cannot sleep", kind.word()), "remove `sleeps`");
        }
        grids::check_shape(text, None)?;
        if self.migrating || !text.old {
            let schema =
                TableSchema { name, kind, sleeps: text.sleeps, grid: text.grid(), ..TableSchema::default() };
            self.add_table(schema, text.locked);
        }
        Ok(())
    }

    fn declare_settings(&mut self, spec: &Mod) {
        for setting in &spec.settings {
            let table = match setting.scope {
                Scope::Runtime if !spec.client => Some(SETTINGS),
                Scope::Seat if !spec.client => Some(SEATS),
                _ => None,
            };
            let place = table.map(|table| {
                let column = ColumnSchema::new(&spec.name, &setting.name, setting.ty.clone());
                self.add_column(table, ColumnSchema { default: setting.cells(), ..column }, true, false)
            });
            let name = format!("{}.{}", spec.name, setting.name);
            self.settings.push(LinkedSetting { name, spec: setting.clone(), place });
        }
    }

    fn declare_column(&mut self, spec: &Mod, table: TableId, text: &ColumnText) -> Result<(), Mistake> {
        refuse_client(spec)?;
        let schema = &self.tables[table.0].schema;
        let name = text.stored_name();
        let is_added = schema.owner() != spec.name;
        if let Some(existing) = schema.column(&spec.name, &name) {
            // Several listings of a table may each list the column that the mod adds.
            if (text.added || text.old) && schema.columns[existing].ty == text.ty {
                return Ok(());
            }
            return mistake("the mod already has a column or setting of this name here", "rename one");
        }
        grids::check_column(schema, text)?;
        if is_added && schema.kind.is_message() {
            return mistake(
                format!("no column can be added to a {}", schema.kind.word()),
                "declare your own",
            );
        }
        if (text.index || text.position.is_some()) && schema.kind.is_message() {
            return mistake(format!("a {} cannot be searched", schema.kind.word()), "remove its index");
        }
        if text.index && (!text.ty.is_one_cell() || text.position.is_some()) {
            return mistake("only a value of one cell can have an index", "remove `index`");
        }
        // A mod that spawns a row is not charged for the indexes that other mods added, so their number is
        // limited.
        let indexes = schema.columns.iter().filter(|column| column.index && column.owner == spec.name);
        if text.index && is_added && indexes.count() == ADDED_INDEXES_MAX {
            return mistake(
                format!("a mod adds at most {ADDED_INDEXES_MAX} indexes to another's table"),
                "remove `index`",
            );
        }
        if text.position.is_some_and(|side| !text.ty.is_point() || !(1..=1 << 30).contains(&side)) {
            return mistake(
                "a position is a point, on a grid whose squares are at least 1 wide",
                "make it so",
            );
        }
        if text.position.is_some() && (is_added || schema.position_column().is_some()) {
            return mistake("a table has one position, which its owner declares", "remove `position`");
        }
        if text.watch && !schema.sleeps {
            return mistake("it is watched, but its table never sleeps", "mark the table `sleeps`");
        }
        if text.total && !text.ty.is_number() {
            return mistake("only numbers have a total", "remove `total`");
        }
        let column = ColumnSchema {
            default: self.checked_default(&text.ty, text.default.as_deref())?,
            watch: text.watch,
            index: text.index,
            position: text.position,
            total: text.total,
            ..ColumnSchema::new(&spec.name, &name, text.ty.clone())
        };
        if self.migrating || !text.old {
            let required = text.default.is_none() && !is_added && !text.old && !text.ty.may_be_left_out();
            self.add_column(table, column, text.locked, required);
        }
        Ok(())
    }

    pub(super) fn checked_default(&self, ty: &Type, given: Option<&[i64]>) -> Result<Vec<i64>, Mistake> {
        let layout = self.layout([ty]);
        let default = given.map_or_else(|| vec![0; layout.width()], <[i64]>::to_vec);
        let mut refuse_reference = |at: usize, _| match default[at] {
            0 => Ok(()),
            _ => Err("it refers to an entity".into()),
        };
        let checked = match default.len() {
            cells if cells != layout.width() && !layout.is_heap() => {
                Err(format!("it has {cells} cells, and the type has {}", layout.width()))
            }
            cells if cells > Type::WIDTH_MAX => {
                Err(format!("it has {cells} cells, and the limit is {}", Type::WIDTH_MAX))
            }
            _ => layout.walk(1, &default, &mut refuse_reference),
        };
        checked.or_else(|cause| mistake(format!("its default is wrong: {cause}"), "correct the default"))?;
        Ok(default)
    }

    fn finish_table(&mut self, table: TableId) {
        for column in builtin::message_columns(self.tables[table.0].schema.kind) {
            let place = self.add_column(table, column, true, false);
            self.tables[table.0].seat.get_or_insert(place.column);
        }
        let linked = &mut self.tables[table.0];
        let schema = &linked.schema;
        // The life cell, and the sleep cell with its timer's links.
        let overhead = if schema.sleeps { 24 } else { 8 };
        linked.row_bytes = overhead + column_bytes(schema, schema.owner());
        linked.indexes = schema
            .columns
            .iter()
            .filter(|column| has_index(column) && column.owner == schema.owner())
            .count() as u64;
        linked.indexes += schema.keys.len() as u64;
        linked.row_bytes += schema.keys.iter().map(|key| key.row_bytes(schema)).sum::<u64>();
    }

    /// A table's first row takes a whole page, so a mod's tables must fit its quota with one row each.
    fn check_size(&self, spec: &Mod) -> Result<(), Mistake> {
        let mut tables: Vec<TableId> = spec
            .description
            .tables
            .iter()
            .filter_map(|text| self.tables_by_name.get(&text.full_name(&spec.name)).copied())
            .collect();
        tables.sort_unstable();
        tables.dedup();
        let mut bytes = 0;
        for schema in tables.iter().map(|table| &self.tables[table.0].schema) {
            let own = schema.columns.iter().filter(|column| column.owner == spec.name);
            let cells = own.map(|column| row_cells(schema, column)).sum::<usize>();
            let max = TableSchema::ROW_CELLS_MAX;
            if cells > max {
                let message =
                    format!("a row of `{}` takes {cells} cells, and the limit is {max}", schema.name);
                return mistake(message, "shorten its lists and texts, or split the table");
            }
            bytes += column_bytes(schema, &spec.name) * PAGE_ROWS as u64;
        }
        let quota = self.plan.enforced_quotas(spec)[Quota::StateBytes];
        if bytes > quota {
            let message = format!("they take {bytes} bytes with one row each, and `state_bytes` is {quota}");
            return mistake(message, "make them smaller, or ask for more under [quotas] in mod.toml");
        }
        Ok(())
    }
}

/// The cells that a column takes in every row. A setting's default is no part of the mod set, so in the runtime's tables
/// the length of a default must not count.
fn row_cells(schema: &TableSchema, column: &ColumnSchema) -> usize {
    if schema.owner() == RUNTIME { column.ty.width() } else { column.default.len() }
}

/// What one mod's columns take in each row of a table, with their indexes.
pub(super) fn column_bytes(schema: &TableSchema, owner: &str) -> u64 {
    let own = schema.columns.iter().filter(|column| column.owner == owner);
    own.map(|column| row_cells(schema, column) as u64 * 8 + if has_index(column) { 24 } else { 0 }).sum()
}

pub(super) fn has_index(column: &ColumnSchema) -> bool {
    column.index || column.position.is_some()
}

fn refuse_client(spec: &Mod) -> Result<(), Mistake> {
    if spec.client {
        return mistake("a client mod can have no state", "remove it, or `client = true` from mod.toml");
    }
    Ok(())
}
