//! Moves a world's rows into the tables of another program, and records the data that is lost.

use std::collections::BTreeMap;
use std::sync::Arc;

use modstep_world::{
    Column, ColumnSchema, Table, TableImage, TableKind, TableSchema, World, WorldImage, entity,
};

use super::conversion::{Conversion, Worlds};
use super::{Loss, grid};
use crate::link::OLD;
use crate::program::builtin::RUNTIME_CREATOR;
use crate::{Program, RUNTIME};

pub(super) struct Transfer<'a> {
    pub from: &'a World,
    /// Its singletons and prototypes are those of the new mod set.
    pub blank: &'a World,
    /// The new number of each old creator.
    pub creators: &'a [usize],
    /// Whether a mod has migrations to run. They are then responsible for its `old` tables and columns.
    pub migrates: &'a dyn Fn(&str) -> bool,
    /// Whether the migrations have run. After that, dropping an `old` table or column is not a loss.
    pub has_migrated: bool,
    /// Whether any mod has changed. Its systems have then not seen the blocks of grids, so those wake.
    pub wakes_blocks: bool,
    pub losses: &'a mut Vec<Loss>,
}

impl<'a> Transfer<'a> {
    pub fn run(mut self, program: &Program) -> Result<World, String> {
        let creators = program.simulated_mods() + 1;
        let mut to = World::new(0, program.schemas().cloned());
        for table in to.tables_mut().iter_mut().filter(|table| table.schema().kind == TableKind::Prototype) {
            let names = self.rows_for(table.schema()).map_or(&[][..], Table::names);
            table.name_rows(names.to_vec().into());
            for _ in names {
                table.spawn(RUNTIME_CREATOR);
            }
        }
        let worlds = Worlds { from: self.from, to: &to };
        for table in self.from.tables().iter().filter(|table| counterpart(&to, table.schema()).is_none()) {
            self.note_dropped(table);
        }
        let tables = program.schemas().map(|schema| self.transfer_table(schema, worlds)).collect();
        World::restore(WorldImage { seed: self.from.seed, step: self.from.step, tables }, creators)
    }

    /// The table whose rows the new one has. Prototypes come from the mods' data, unless their table is `old`.
    fn rows_for(&self, schema: &TableSchema) -> Option<&'a Table> {
        let old = counterpart(self.from, schema);
        let fresh = counterpart(self.blank, schema);
        if schema.kind == TableKind::Prototype { fresh.or(old) } else { old.or(fresh) }
    }

    fn note_dropped(&mut self, table: &Table) {
        let schema = table.schema();
        let rows = table.alive().len() as u64;
        let is_state = !matches!(schema.kind, TableKind::Prototype | TableKind::Notice);
        if is_state && rows > 0 && !(self.has_migrated && (self.migrates)(schema.owner())) {
            self.losses.push(Loss::new(&schema.name, "the table is gone", rows));
        }
    }

    fn transfer_table(&mut self, schema: &TableSchema, worlds: Worlds<'_>) -> TableImage {
        let old = counterpart(self.from, schema);
        let fresh = counterpart(self.blank, schema);
        let blocks =
            old.filter(|old| old.is_grid()).map(|old| grid::blocks_within(old, schema, self.from.step));
        let mut image = match self.rows_for(schema) {
            _ if let Some(blocks) = &blocks => blocks.image(),
            Some(table) => self.with_new_creators(table),
            None => Table::new(schema.clone()).image(),
        };
        if let Some(old) = old.filter(|old| old.is_grid() && !self.wakes_blocks && old.schema() == schema) {
            image.sleep = old.image().sleep;
        }
        if !schema.sleeps {
            image.sleep = Column::new(&[0]);
        }
        let has_data = schema.kind == TableKind::Prototype && schema.owner() != RUNTIME;
        let data = fresh.filter(|_| has_data);
        let from_data = |column: &ColumnSchema| {
            data.and_then(|data| {
                Some(data.column(data.schema().column(&column.owner, &column.name)?).share())
            })
        };
        let blank = |column: &ColumnSchema| from_data(column).unwrap_or_else(|| Column::of(column));
        image.columns = schema.columns.iter().map(blank).collect();
        image.schema = Arc::new(schema.clone());
        let Some(old) = old else { return image };

        let moved = blocks.and_then(|blocks| grid::moved_slots(old, &blocks));
        if let lost @ 1.. = grid::lost_squares(old, &image) {
            self.losses.push(Loss::new(&schema.name, "the square is outside the grid's new size", lost));
        }
        let slots = moved.map_or_else(|| SlotMap::between(old, &image), SlotMap::Pairs);
        for (position, source) in old.schema().columns.iter().enumerate() {
            let (mut destinations, is_migrated) = self.destinations(source, schema, worlds);
            destinations.retain(|(column, _)| from_data(&schema.columns[*column]).is_none());
            let cells = old.column(position);
            let mut lost = BTreeMap::new();
            for (column, conversion) in &destinations {
                let is_old = schema.columns[*column].name.starts_with(OLD);
                let mut lose = |cause| *lost.entry(cause).or_default() += u64::from(is_old || !is_migrated);
                convert(cells, &slots, conversion, &mut image.columns[*column], &mut lose);
            }
            let cause = match schema.column(&source.owner, &source.name) {
                Some(new) => format!("its type changes from {} to {}", source.ty, schema.columns[new].ty),
                None => "the column is gone".into(),
            };
            if destinations.is_empty() && !(self.has_migrated && source.name.starts_with(OLD)) {
                // If the type changes, even the default value is lost, unless the old and new defaults are
                // both zero.
                let same_name = schema.column(&source.owner, &source.name).map(|new| &schema.columns[new]);
                let loses_default = same_name
                    .is_some_and(|new| new.default.iter().chain(&source.default).any(|cell| *cell != 0));
                let used =
                    old.alive().iter().filter(|slot| loses_default || !cells.holds(*slot, &source.default));
                lost.insert(&cause, used.count() as u64);
            }
            let subject = format!("{}.{}", schema.name, old.schema().label(position));
            let lost = lost
                .into_iter()
                .filter(|(_, count)| *count > 0 && !has_data && schema.kind != TableKind::Notice);
            self.losses.extend(lost.map(|(cause, count)| Loss::new(&subject, cause, count)));
        }
        image
    }

    /// The columns that receive the values of `source`: the column of the same name, and a column that a
    /// migration reads as `old`. The flag says whether there is such an `old` column.
    fn destinations(
        &self,
        source: &ColumnSchema,
        schema: &TableSchema,
        worlds: Worlds<'_>,
    ) -> (Vec<(usize, Conversion)>, bool) {
        let destination = |column: usize| {
            Some((column, Conversion::between(&source.ty, &schema.columns[column].ty, worlds)?))
        };
        let prefix = format!("{OLD}{}:", source.name);
        let mut marked_old: Vec<usize> = (0..schema.columns.len())
            .filter(|at| {
                schema.columns[*at].owner == source.owner && schema.columns[*at].name.starts_with(&prefix)
            })
            .collect();
        let same_name = schema.column(&source.owner, &source.name).and_then(destination);
        // An `old` column of another type may be meant for saves of another version, so it is used only if
        // nothing else fits.
        marked_old.retain(|at| same_name.is_none() || schema.columns[*at].ty == source.ty);
        marked_old.sort_by_key(|at| schema.columns[*at].ty != source.ty);
        let old_column =
            marked_old.into_iter().find_map(destination).filter(|_| (self.migrates)(&source.owner));
        let is_migrated = old_column.is_some();
        (same_name.into_iter().chain(old_column).collect(), is_migrated)
    }

    /// What a removed mod spawned in another's table stays, and is counted as the runtime's.
    fn with_new_creators(&self, table: &Table) -> TableImage {
        let mut image = table.image();
        let creator = |old: usize| self.creators.get(old).copied().unwrap_or(RUNTIME_CREATOR);
        for slot in table.alive().iter() {
            let life =
                entity::id(creator(table.creator(slot)) as u32 + 1, entity::generation(table.id(slot)));
            image.life.set(slot, &[life]);
        }
        let mut peaks = vec![0u32; self.creators.iter().max().map_or(1, |last| last + 1)];
        for (old, peak) in image.peaks.iter().enumerate() {
            peaks[creator(old)] = peaks[creator(old)].saturating_add(*peak);
        }
        TableImage { peaks, ..image }
    }
}

/// The table of the same name and kind.
fn counterpart<'a>(world: &'a World, schema: &TableSchema) -> Option<&'a Table> {
    world.find(&schema.name).map(|table| &world[table]).filter(|table| table.schema().kind == schema.kind)
}

/// Which slot of the new table each row of the old one has.
enum SlotMap<'a> {
    Same(&'a Table),
    Pairs(Vec<(u32, u32)>),
}

impl<'a> SlotMap<'a> {
    fn between(old: &'a Table, new: &TableImage) -> Self {
        if old.names() == &new.names[..] {
            return Self::Same(old);
        }
        let pairs =
            new.names.iter().zip(0..).filter_map(|(name, slot)| Some((entity::slot(old.named(name)?), slot)));
        Self::Pairs(pairs.collect())
    }
}

fn convert<'a>(
    from: &Column,
    slots: &SlotMap<'_>,
    conversion: &'a Conversion,
    to: &mut Column,
    lose: &mut impl FnMut(&'a str),
) {
    if matches!((slots, conversion), (SlotMap::Same(_), Conversion::Copy))
        && from.default_value() == to.default_value()
    {
        *to = from.share();
        return;
    }
    let mut value = Vec::new();
    let convert_row = |(old, new): (u32, u32)| {
        conversion.convert(from.get(old), to.default_value(), &mut value, lose);
        to.set(new, &value);
    };
    match slots {
        SlotMap::Same(table) => table.alive().iter().map(|slot| (slot, slot)).for_each(convert_row),
        SlotMap::Pairs(pairs) => pairs.iter().copied().for_each(convert_row),
    }
}
