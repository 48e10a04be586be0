//! A page of a column whose values differ in length.
//!
//! It is one block of cells like any other page, so snapshots share it and move it to a file in the same way. The block
//! has a header, an entry for each row, and then the values in the order in which they were written. A value that grows
//! moves to the end, and the page is packed again when that is full or too much of it is unused. Where a value lies
//! depends on history, so nothing outside this file may learn of it.

use crate::{PAGE_ROWS, Page, Type};

/// The cell that says where the last value ends.
const END: usize = 0;
/// The cell that says how many cells the values take together.
const HELD: usize = 1;
/// Where the entries start. An entry is a value's start times 2³² plus its length, or zero for the default.
const ENTRIES: usize = 2;
const VALUES: usize = ENTRIES + PAGE_ROWS;
/// The least room that is kept spare, so that a page with few values is not packed at every write.
const SPARE_MIN: usize = PAGE_ROWS / 8;

const _: () = assert!(2 * PAGE_ROWS as u64 * Type::VALUE_CELLS_MAX as u64 <= u32::MAX as u64);

/// Reads the cells of such a page.
#[derive(Clone, Copy)]
pub struct HeapPage<'a>(pub(crate) &'a [i64]);

impl<'a> HeapPage<'a> {
    /// A page with these values in its first rows. An empty one stands for the default.
    pub fn build<'v>(values: impl Iterator<Item = &'v [i64]> + Clone) -> Page {
        let held: usize = values.clone().map(<[i64]>::len).sum();
        // With a quarter to spare, each cell that is written pays for copying five.
        let mut page: Page = std::iter::repeat_n(0, VALUES + held + held / 4 + SPARE_MIN).collect();
        let cells = page.make_mut();
        let mut end = VALUES;
        for (row, value) in values.enumerate() {
            place(cells, row, end, value);
            end += value.len();
        }
        cells[END] = end as i64;
        cells[HELD] = held as i64;
        page
    }

    /// A row's value. It is empty if the row holds the default.
    #[inline]
    pub fn stored(self, row: usize) -> &'a [i64] {
        let entry = self.0[ENTRIES + row];
        &self.0[(entry >> 32) as usize..][..entry as u32 as usize]
    }

    /// The cells of the values that are not the default.
    #[inline]
    pub fn held_cells(self) -> usize {
        self.0[HELD] as usize
    }
}

/// Gives a row a value, or the default if `value` is empty.
pub(crate) fn store(page: &mut Page, row: usize, value: &[i64]) {
    let old_length = HeapPage(page).stored(row).len();
    let held = HeapPage(page).held_cells() - old_length + value.len();
    let old_end = page[END] as usize;
    let start = if value.len() <= old_length { (page[ENTRIES + row] >> 32) as usize } else { old_end };
    let end = old_end.max(start + value.len());
    let is_wasteful = page.len() - VALUES > held + held / 2 + 2 * SPARE_MIN;
    if end > page.len() || is_wasteful {
        let old = HeapPage(page);
        *page = HeapPage::build((0..PAGE_ROWS).map(|at| if at == row { value } else { old.stored(at) }));
        return;
    }
    let cells = page.make_mut();
    place(cells, row, start, value);
    cells[END] = if held == 0 { VALUES } else { end } as i64;
    cells[HELD] = held as i64;
}

#[inline]
fn place(cells: &mut [i64], row: usize, start: usize, value: &[i64]) {
    cells[start..][..value.len()].copy_from_slice(value);
    cells[ENTRIES + row] = if value.is_empty() { 0 } else { (start as i64) << 32 | value.len() as i64 };
}
