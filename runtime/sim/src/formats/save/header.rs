//! How a save describes itself, and how much memory that description asks for.

use std::sync::Arc;

use modstep_world::{ColumnSchema, PAGE_ROWS, TableId, TableImage, TableSchema};
use serde::{Deserialize, Serialize};

use super::block::Span;

/// The memory that loading any save may use, however small the file is.
pub const FREE_BYTES: u64 = 32 << 20;
/// The further memory that loading may use for each byte of the file.
pub const EXPANSION_MAX: u64 = 256;
/// What a byte of the header counts as, since parsed JSON is larger than its text.
pub(super) const HEADER_WEIGHT: u64 = 32;
/// What a row's entry in an index, or its timer, counts as.
const ENTRY_BYTES: u64 = 32;
/// What a row's entry in a key counts as, which is about what the widest takes.
const KEY_BYTES: u64 = 192;

#[derive(Serialize, Deserialize)]
pub(super) struct Header<About> {
    pub about: About,
    pub seed: u64,
    pub step: u64,
    pub fingerprint: u64,
    pub tables: Vec<TableHeader>,
    pub attachments: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TableHeader {
    pub schema: TableSchema,
    pub names: Vec<String>,
    pub extent: u32,
    pub peaks: Vec<u32>,
}

impl TableHeader {
    pub fn of(table: &TableImage) -> Self {
        // Trailing zeros are dropped, because they depend on history, and equal worlds must give equal saves.
        let creators = table.peaks.iter().rposition(|peak| *peak > 0).map_or(0, |last| last + 1);
        Self {
            schema: Arc::unwrap_or_clone(table.schema.clone()),
            names: table.names.to_vec(),
            extent: table.extent,
            peaks: table.peaks[..creators].to_vec(),
        }
    }

    fn footprint(&self, creators: usize) -> u64 {
        let columns = &self.schema.columns;
        let cells = 2 + columns.iter().map(|column| column.default.len() as u64).sum::<u64>();
        let indexes =
            columns.iter().filter(|column| column.index || column.position.is_some()).count() as u64;
        let keys = self.schema.keys.len() as u64;
        let row_bytes =
            8 * cells + ENTRY_BYTES * (indexes + u64::from(self.schema.sleeps)) + KEY_BYTES * keys;
        let rows = u64::from(self.extent).next_multiple_of(PAGE_ROWS as u64);
        rows.saturating_mul(row_bytes).saturating_add(rows.min(1) * 8 * creators as u64)
    }
}

impl<About> Header<About> {
    /// The number of possible creators of rows: the runtime and each mod.
    pub fn creators(&self) -> usize {
        1 + self.tables.get(crate::program::builtin::MODS.0).map_or(0, |mods| mods.names.len())
    }

    /// Each block in order: its table, its position among the stored columns, that column's width unless it is a heap
    /// column, and its rows.
    pub fn blocks(&self) -> impl Iterator<Item = (TableId, usize, Option<usize>, Span)> {
        (0..).map(TableId).zip(&self.tables).flat_map(|(id, table)| {
            let width = |column: &ColumnSchema| (!column.ty.is_heap()).then_some(column.default.len());
            // The life and the sleep column come first.
            let widths = [Some(1); 2].into_iter().chain(table.schema.columns.iter().map(width));
            widths.enumerate().flat_map(move |(column, width)| {
                Span::all(table.extent, width.is_none()).map(move |span| (id, column, width, span))
            })
        })
    }

    /// The oldest version of the format that can hold it. An earlier release can then read all that it could play.
    pub fn format_version(&self) -> u32 {
        if self.tables.iter().any(|table| table.schema.needs_format_2()) { 2 } else { 1 }
    }

    /// The memory that the tables take when all their pages are allocated, without what their heap columns hold.
    pub fn footprint(&self) -> u64 {
        self.tables.iter().map(|table| table.footprint(self.creators())).fold(0, u64::saturating_add)
    }
}
