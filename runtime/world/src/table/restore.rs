//! From a table to its image, and back.

use std::sync::Arc;

use super::life::is_out_of_generations;
use super::sleep::UNTIL_WOKEN;
use super::{CreatorRows, Table};
use crate::{Column, ColumnSchema, PAGE_ROWS, SLOTS_MAX, TableImage, TableKind, TableSchema, entity};

impl Table {
    /// Everything that a save holds of it, sharing its storage. It must be at a boundary.
    pub fn image(&self) -> TableImage {
        TableImage {
            schema: self.schema.clone(),
            names: self.names.clone(),
            extent: self.extent,
            peaks: self.holdings.iter().map(|holding| holding.peak).collect(),
            life: self.life.share(),
            sleep: self.sleep.share(),
            columns: self.columns.iter().map(|column| column.share()).collect(),
        }
    }

    /// The fingerprint of the table that gave `image`. Nothing that is rebuilt enters it.
    pub(crate) fn fingerprint_of(image: &TableImage) -> u64 {
        let TableImage { extent, peaks, life, sleep, columns, .. } = image.clone();
        let holdings = peaks.into_iter().map(|peak| CreatorRows { rows: 0, peak }).collect();
        Self { extent, life, sleep, columns, holdings, ..Self::new(TableSchema::default()) }.fingerprint()
    }

    /// The table that gave `image` just before step `next_step`, in a world of so many creators.
    /// An image may come from a file, so this checks all that the table relies on.
    pub(crate) fn restore(image: TableImage, next_step: u64, creators: usize) -> Result<Self, String> {
        let TableImage { schema, names, extent, peaks, life, sleep, columns } = image;
        let agrees = |(column, schema): (&Column, &ColumnSchema)| {
            *column.default == *schema.default && column.is_heap() == schema.ty.is_heap()
        };
        let widths_agree =
            columns.len() == schema.columns.len() && columns.iter().zip(&schema.columns).all(agrees);
        if !widths_agree || extent as usize > SLOTS_MAX || peaks.len() > creators {
            return Err("its size does not match its schema".into());
        }
        let mut table = Self { extent, life, sleep, columns, ..Self::new(Arc::unwrap_or_clone(schema)) };
        table.name_rows(names);
        for (creator, peak) in peaks.into_iter().enumerate() {
            table.holding_mut(creator).peak = peak;
        }
        if table.is_grid() {
            return table.restore_blocks(next_step).map(|()| table);
        }
        for page in 0..table.extent().div_ceil(PAGE_ROWS) {
            table.prepare_sleep(page);
        }
        for slot in 0..extent {
            table.restore_slot(slot, next_step, creators).map_err(|cause| format!("slot {slot} {cause}"))?;
        }
        table.check_rows()?;
        for (index, column) in table.indexes.iter_mut().zip(&table.columns) {
            if let Some(index) = index {
                index.fill(column, table.alive.iter());
            }
        }
        table.fill_keys();
        table.check_unique_keys()?;
        Ok(table)
    }

    fn restore_slot(&mut self, slot: u32, next_step: u64, creators: usize) -> Result<(), &'static str> {
        let life = self.life.cell(slot);
        let sleep = self.sleep.cell(slot);
        self.has_reused_slot |= life >> 32 > 1;
        let occupied = life as u32 != 0;
        if life < 0 || life as u32 as usize > creators || (occupied && life >> 32 == 0) {
            return Err("has an impossible generation or creator");
        }
        if sleep != 0 && !(occupied && self.sleeps) {
            return Err("sleeps, and cannot");
        }
        if !occupied {
            if !is_out_of_generations(life) {
                self.free.insert(slot);
            }
            return Ok(());
        }
        self.alive.insert(slot);
        if !self.schema.kind.is_message() {
            self.generations.set_alive(slot, entity::generation(life));
        }
        self.holding_mut(self.creator(slot)).rows += 1;
        match sleep {
            0 if self.sleeps => self.awake.insert(slot),
            0 | UNTIL_WOKEN => {}
            due if due > 0 && due as u64 >= next_step => {
                self.timers.start(slot, due as u64, next_step.saturating_sub(1));
            }
            _ => return Err("has a timer that ended in the past"),
        }
        Ok(())
    }

    fn check_rows(&self) -> Result<(), String> {
        let rows = self.alive.len();
        let extent = self.extent();
        let as_its_kind_needs = match self.schema.kind {
            TableKind::Singleton => rows == 1 && extent == 1,
            TableKind::Prototype => {
                rows == extent && rows == self.slots_by_name.len() && rows == self.names.len()
            }
            _ => self.names.is_empty(),
        };
        if !as_its_kind_needs || (extent > 0 && self.life.cell(self.extent - 1) == 0) {
            return Err(format!("it cannot have {rows} rows in {extent} slots"));
        }
        // A spawn relies on finding defaults in the slot that it takes.
        let spare = self.extent..extent.next_multiple_of(PAGE_ROWS) as u32;
        let free_rows_are_blank = self.stored().enumerate().all(|(position, column)| {
            let is_blank = |slot| column.holds(slot, column.default_value());
            let mut later_pages =
                (extent.div_ceil(PAGE_ROWS)..column.pages.len()).filter(|page| column.page(*page).is_some());
            later_pages
                .all(|page| (page * PAGE_ROWS..(page + 1) * PAGE_ROWS).all(|slot| is_blank(slot as u32)))
                && spare.clone().all(is_blank)
                && (position == 0 || self.free.iter().all(is_blank))
        });
        if free_rows_are_blank { Ok(()) } else { Err("a free slot holds a value".into()) }
    }
}
