//! Searches by a key, which is an index over one or more columns.

use modstep_core::Failure;
use modstep_world::{KeySchema, TableSchema};

use super::{Call, check_length, fault, pay};
use crate::program::price;

/// The key of exactly these columns, or else the first that begins with them.
fn key_for(schema: &TableSchema, columns: &[usize]) -> Option<usize> {
    let exact = schema.keys.iter().position(|key| key.columns == columns);
    exact.or_else(|| schema.keys.iter().position(|key| key.columns.starts_with(columns)))
}

impl Call<'_> {
    pub(super) fn search_key(
        &mut self,
        source: u64,
        column_ids: &[i64],
        values: &[i64],
        limit: u32,
    ) -> Result<&[i64], Failure> {
        self.pay(price::SEARCH + values.len() as u64 * price::CELL)?;
        let source = self.source(source)?;
        let name = &source.listing.name;
        if !(1..=KeySchema::CELLS_MAX).contains(&column_ids.len()) {
            return fault(format_args!("it searched `{name}` by {} columns", column_ids.len()));
        }
        let mut columns = [usize::MAX; KeySchema::CELLS_MAX];
        let columns = &mut columns[..column_ids.len()];
        let mut width = 0;
        for (id, column) in column_ids.iter().zip(&mut *columns) {
            let (_, bound) = self.column(id.cast_unsigned())?;
            if self.run.linked.listings[bound.listing].name != *name {
                return fault(format_args!(
                    "it searched `{name}` by `{}`, which is in another table",
                    bound.label
                ));
            }
            width += bound.layout.width();
            *column = bound.place.map_or(usize::MAX, |place| place.column);
        }
        check_length(name, values, width)?;
        self.buffers.answer.clear();
        let Some(table) = source.listing.table.filter(|_| !columns.contains(&usize::MAX)) else {
            return Ok(&[]);
        };
        let rows = &self.access.world()[table];
        let Some(key) = key_for(rows.schema(), columns) else {
            let label =
                rows.schema().key_label(&KeySchema { columns: columns.into(), ..KeySchema::default() });
            return fault(format_args!(
                "it searched `{name}` by {label}, and no `key` or `unique` begins so"
            ));
        };
        let each = (1 + source.columns.len() as u64) * price::LOOKUP + source.width as u64 * price::CELL;
        let answer = &mut self.buffers.answer;
        let mut count = 0;
        let mut cells = 0;
        let mut paid = Ok(());
        for slot in rows.find_by_key(key, values).take(limit as usize) {
            let heap_cells = source.heap_cells(rows, slot);
            count += 1;
            cells += source.width + heap_cells;
            paid = pay(&mut self.fuel, each + heap_cells as u64 * price::CELL);
            if paid.is_err() || cells > self.cells_max {
                break;
            }
            source.append(rows, slot, rows.id(slot), answer);
        }
        self.outcome.searched.add(Some(table), rows, count);
        paid?;
        self.check_answer(cells)?;
        Ok(&self.buffers.answer)
    }
}
