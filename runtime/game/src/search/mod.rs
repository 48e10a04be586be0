//! Filtering and sorting a table's rows for a person. It is in this crate because the inspector's is not optimised.

mod filter;
mod order;

use std::collections::BTreeMap;

use modstep_world::Type;
use serde::Deserialize;

use crate::locale::Argument;
use crate::{Locale, Row, Table};

/// Which rows of a table are wanted, and in what order.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    /// Terms that must all hold, such as `size>500 home=Aldwick` or a word to look for.
    pub filter: String,
    /// The column to sort by. Without one, and among equals, rows are in the order of their slots.
    pub sort: Option<String>,
    /// Whether the largest come first.
    pub descending: bool,
    /// How many of the matching rows to skip.
    pub skip: usize,
    /// The id of a row. If it matches, its page is given whatever `skip` says.
    pub around: Option<String>,
}

/// One page of a search's result.
pub struct Found<'a> {
    /// The page's rows.
    pub rows: Vec<Row<'a>>,
    /// How many matching rows come before them.
    pub skipped: usize,
    /// How many rows match in all.
    pub total: usize,
}

/// The rows that refer to one row by one column.
pub struct Referrers<'a> {
    /// Their table.
    pub table: Table<'a>,
    /// The column's name.
    pub column: String,
    /// The first few.
    pub rows: Vec<Row<'a>>,
    /// How many there are.
    pub total: usize,
}

impl Search {
    /// Gives a page of at most `rows_max` rows, or says what is wrong with the search.
    pub fn run<'a>(&self, table: Table<'a>, locale: &Locale, rows_max: usize) -> Result<Found<'a>, String> {
        let slots = filter::matching(table, &self.filter, locale)?;
        let column = self.sort.as_deref().map(|name| filter::column(table, name)).transpose()?;
        let around = self.around.as_deref().and_then(|id| table.row(id)).map(Row::slot);
        let total = slots.len();
        let page = order::Page { descending: self.descending, skip: self.skip, around, rows_max };
        let (skipped, slots) = page.of(table, column, slots, locale);
        Ok(Found { rows: slots.into_iter().map(|slot| table.at(slot)).collect(), skipped, total })
    }
}

/// Everything that refers to a row, with at most `rows_max` rows for each column.
pub fn referrers<'a>(target: Row<'a>, rows_max: usize) -> Vec<Referrers<'a>> {
    let name = target.table().name();
    let id = target.table().stored().id(target.slot());
    let mut found = Vec::new();
    for table in target.table().world().tables() {
        for (position, column) in table.schema().columns.iter().enumerate() {
            if !column.ty.contains(&|ty| matches!(ty, Type::Ref(of) if of == name)) {
                continue;
            }
            let cells = table.stored().column(position);
            // A number can have the same bits as the id, so a value that has them is then decoded.
            let refers = |slot: &u32| {
                cells.get(*slot).contains(&id)
                    && (matches!(column.ty, Type::Ref(_))
                        || table.at(*slot).argument(position).any(&mut |part| {
                            matches!(part, Argument::Row(row) if row.slot() == target.slot() && row.table().name() == name)
                        }))
            };
            let mut slots = table.stored().alive().iter().filter(refers);
            let rows: Vec<_> = slots.by_ref().take(rows_max).map(|slot| table.at(slot)).collect();
            if !rows.is_empty() {
                let total = rows.len() + slots.count();
                found.push(Referrers { table, column: table.schema().label(position), rows, total });
            }
        }
    }
    found
}

/// The names of these rows and of all that they refer to, by table and id. A row without a name is left out.
pub fn names<'a>(rows: &[Row<'a>], locale: &Locale) -> BTreeMap<&'a str, BTreeMap<String, String>> {
    let mut names = BTreeMap::<_, BTreeMap<_, _>>::new();
    let mut note = |row: Row<'a>| {
        let id = row.id();
        let name = locale.name(row);
        if name != id && !name.is_empty() {
            names.entry(row.table().name()).or_default().insert(id, name);
        }
    };
    for row in rows {
        note(*row);
        for position in 0..row.table().schema().columns.len() {
            row.argument(position).any(&mut |part| {
                if let Argument::Row(other) = part {
                    note(*other);
                }
                false
            });
        }
    }
    names
}
