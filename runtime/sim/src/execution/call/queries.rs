//! The calls that read tables.

use std::time::Instant;

use modstep_core::{Failure, Quota};
use modstep_world::{Column, Table, Type, entity};

use super::groups::{self, Grouping};
use super::{Call, fault, pay};
use crate::metering::price;
use crate::program::{Item, ListedColumn, Listing};
use crate::transaction::sums::clamp;

/// A column, or all the listed columns of a table.
struct Source<'a> {
    listing: &'a Listing,
    columns: &'a [ListedColumn],
    /// The cells of one row of the answer: the entity's id, and then its values.
    width: usize,
}

impl Source<'_> {
    #[inline]
    fn append(&self, table: &Table, slot: u32, id: i64, cells: &mut Vec<i64>) {
        cells.push(id);
        for bound in self.columns {
            match bound.place {
                Some(place) => table.column(place.column).append(slot, cells),
                None => cells.resize(cells.len() + bound.layout.width(), 0),
            }
        }
    }
}

impl<'a> Call<'a> {
    #[inline]
    fn source(&self, id: u64) -> Result<Source<'a>, Failure> {
        let linked = self.run.linked;
        if let Some(Item::Column(column)) = linked.item(id) {
            let bound = &linked.columns[column];
            let columns = std::slice::from_ref(bound);
            return Ok(Source {
                listing: &linked.listings[bound.listing],
                columns,
                width: 1 + bound.layout.width(),
            });
        }
        let listing = &linked.listings[self.listing(id)?];
        Ok(Source {
            listing,
            columns: &linked.columns[listing.columns.clone()],
            width: 1 + listing.layout.width(),
        })
    }

    fn cells_max(&self) -> usize {
        usize::try_from(self.run.allowance.left(Quota::QueryCells)).unwrap_or(usize::MAX)
    }

    fn check_answer(&mut self, cells: usize) -> Result<(), Failure> {
        self.outcome.query_cells_max = self.outcome.query_cells_max.max(cells);
        if cells <= self.cells_max() { Ok(()) } else { Err(self.run.allowance.exceeded(Quota::QueryCells)) }
    }

    pub(super) fn look_up(&mut self, source: u64, entities: &[i64]) -> Result<&[i64], Failure> {
        let source = self.source(source)?;
        self.check_answer(entities.len().saturating_mul(source.width))?;
        let each = (1 + source.columns.len() as u64) * price::LOOKUP + source.width as u64 * price::CELL;
        self.pay(entities.len() as u64 * each)?;
        self.answer.clear();
        let table = source.listing.table.map(|table| &self.access.world()[table]);
        for &id in entities {
            match table.and_then(|table| Some((table, table.living(id)?))) {
                Some((table, slot)) => source.append(table, slot, id, &mut self.answer),
                None => self.answer.resize(self.answer.len() + source.width, 0),
            }
        }
        Ok(&self.answer)
    }

    pub(super) fn scan_rows(&mut self, source: u64, start: u32, limit: u32) -> Result<&[i64], Failure> {
        let source = self.source(source)?;
        self.check_answer(source.width)?;
        let limit = (limit as usize).min(self.cells_max() / source.width);
        let each = (1 + source.columns.len() as u64) * price::ROW + source.width as u64 * price::CELL;
        self.answer.clear();
        let Some(table) = source.listing.table.map(|table| &self.access.world()[table]) else {
            return Ok(&[]);
        };
        pay(&mut self.fuel, price::SEARCH)?;
        for slot in table.alive().iter_from(start).take(limit) {
            pay(&mut self.fuel, each)?;
            source.append(table, slot, table.id(slot), &mut self.answer);
        }
        Ok(&self.answer)
    }

    pub(super) fn search_index(
        &mut self,
        column: u64,
        low: i64,
        high: i64,
        limit: u32,
    ) -> Result<&[i64], Failure> {
        let (_, bound) = self.column(column)?;
        let Some(place) = bound.place else { return Ok(&[]) };
        let limit = (limit as usize).min(self.cells_max().saturating_add(1));
        let table = &self.access.world()[place.table];
        if !table.schema().columns[place.column].index {
            return fault(format!("it searched `{}`, which has no index", bound.label));
        }
        pay(&mut self.fuel, price::SEARCH)?;
        self.answer.clear();
        for slot in table.find(place.column, low, high).take(limit) {
            pay(&mut self.fuel, price::LOOKUP)?;
            self.answer.push(table.id(slot));
        }
        self.check_answer(self.answer.len())?;
        Ok(&self.answer)
    }

    pub(super) fn search_area(&mut self, table: u64, area: [i64; 4]) -> Result<&[i64], Failure> {
        let listing = &self.run.linked.listings[self.listing(table)?];
        let Some(table) = listing.table.map(|table| &self.access.world()[table]) else { return Ok(&[]) };
        if table.schema().position_column().is_none() {
            return fault(format!("it searched an area of `{}`, which has no position", listing.name));
        }
        let mut slots = Vec::new();
        let charge = |is_search| pay(&mut self.fuel, if is_search { price::SEARCH } else { price::NEARBY });
        table.within(area, &mut slots, charge)?;
        self.answer.clear();
        table.gather_ids(&slots, &mut self.answer);
        self.check_answer(slots.len())?;
        Ok(&self.answer)
    }

    pub(super) fn add_up(&mut self, source: u64, by: Option<u64>) -> Result<&[i64], Failure> {
        let summed = match self.run.linked.item(source) {
            Some(Item::Column(_)) => Some(self.column(source)?.1),
            _ => None,
        };
        if let Some(bound) = summed.filter(|bound| !bound.ty.is_number()) {
            return fault(format!("it summed `{}`, which is not a number", bound.label));
        }
        let listing = self.source(source)?.listing;
        let by = by.map(|by| self.column(by)).transpose()?;
        let is_reference = |by: &ListedColumn| {
            matches!(by.ty, Type::Ref(_)) && self.run.linked.listings[by.listing].name == listing.name
        };
        if let Some((_, by)) = by.filter(|(_, by)| !is_reference(by)) {
            return fault(format!(
                "it grouped `{}` by `{}`, which is no reference of it",
                listing.name, by.label
            ));
        }
        self.answer.clear();
        let world = self.access.world();
        let Some(table) = listing.table.map(|table| &world[table]) else {
            return Ok(if by.is_some() { &[] } else { &[0] });
        };
        let rows = table.alive().len() as u64;
        let terms = match summed.map(|bound| bound.place) {
            Some(Some(place)) => table.column(place.column),
            // A count is a sum of ones, and a column of an absent mod holds zeros.
            other => &Column::new(&[i64::from(other.is_none())]),
        };
        let Some((_, by)) = by else {
            let total = || table.alive().iter().map(|slot| i128::from(terms.cell(slot))).sum();
            pay(&mut self.fuel, if summed.is_some() { rows * price::ROW } else { 0 })?;
            self.answer.push(if summed.is_some() { clamp(total()) } else { rows as i64 });
            return Ok(&self.answer);
        };
        let (Some(references), &[(_, Some(groups))]) = (by.place, by.layout.references()) else {
            return Ok(&[]);
        };
        let references = table.column(references.column);
        let groups = &world[groups];
        pay(&mut self.fuel, rows * price::LOOKUP + groups.extent() as u64 * price::ROW)?;
        let started = Instant::now();
        let partials = Grouping { table, terms, references, groups }.add_up(self.run.threads);
        self.outcome.shared_time += started.elapsed();
        let pairs = groups::combine(&partials).flat_map(|(slot, total)| [groups.id(slot), clamp(total)]);
        self.answer.extend(pairs);
        self.check_answer(self.answer.len())?;
        Ok(&self.answer)
    }

    pub(super) fn find_prototype(&mut self, table: u64, name: &str) -> Result<i64, Failure> {
        self.pay(price::SEARCH + name.len() as u64 * price::BYTE)?;
        let table = self.run.linked.listings[self.listing(table)?].table;
        Ok(table.and_then(|table| self.world()[table].named(name)).unwrap_or(entity::NONE))
    }
}
