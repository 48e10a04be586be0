//! One column's cells, in pages that snapshots share until either side writes.
//!
//! The values of a *heap* column differ in length, and its pages are [`HeapPage`]s. Only the methods that take or give
//! one whole value are for such a column, unless they say otherwise.

use std::sync::Arc;

use crate::heap_page::{self, HeapPage};
use crate::slots::{Group, groups_by_page};
use crate::{CHUNK_ROWS, ColumnSchema, LEAF_ROWS, PAGE_ROWS, Page, Target};

#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) default: Arc<[i64]>,
    /// A page that is missing holds the default in every row.
    pub(crate) pages: Vec<Option<Page>>,
    pub(crate) hashes: Vec<ChunkHash>,
    pub(crate) is_heap: bool,
    /// In a heap column: the cells of all the values that are not the default.
    pub(crate) held_cells: u64,
    /// No value has been longer than this. It depends on history.
    pub(crate) length_bound: usize,
}

/// The cached hashes of one column in one chunk.
#[derive(Clone, Debug)]
pub(crate) struct ChunkHash {
    /// A bit for each leaf that was written to since it was hashed.
    pub stale: u128,
    pub leaves: Vec<u64>,
    pub hash: u64,
}

impl Column {
    /// A column in which every row holds `default`, which is at least one cell.
    pub fn new(default: &[i64]) -> Self {
        Self {
            default: default.into(),
            pages: Vec::new(),
            hashes: Vec::new(),
            is_heap: false,
            held_cells: 0,
            length_bound: default.len(),
        }
    }

    /// A column of any type, in which every row holds the default.
    pub fn of(schema: &ColumnSchema) -> Self {
        Self { is_heap: schema.ty.is_heap(), ..Self::new(&schema.default) }
    }

    /// The same cells, sharing their storage, without the cached hashes.
    pub fn share(&self) -> Self {
        Self { default: self.default.clone(), pages: self.pages.clone(), hashes: Vec::new(), ..*self }
    }

    #[inline]
    pub fn is_heap(&self) -> bool {
        self.is_heap
    }

    /// In a heap column: the cells of all the values that are not the default. It follows from the values alone.
    #[inline]
    pub fn held_cells(&self) -> u64 {
        self.held_cells
    }

    /// A length that no value exceeds. It depends on history, so it may only be used to skip work.
    #[inline]
    pub fn length_bound(&self) -> usize {
        self.length_bound
    }

    /// What a value adds to [`Column::held_cells`].
    #[inline]
    pub fn cells_to_hold(&self, value: &[i64]) -> usize {
        if *value == *self.default { 0 } else { value.len() }
    }

    /// A page of a heap column, unless all its rows hold the default.
    #[inline]
    pub fn heap_page(&self, page: usize) -> Option<HeapPage<'_>> {
        self.page(page).map(HeapPage).filter(|page| page.held_cells() > 0)
    }

    /// What a page adds to [`Column::held_cells`].
    pub(crate) fn held_in(&self, page: usize) -> u64 {
        if self.is_heap { self.heap_page(page).map_or(0, HeapPage::held_cells) as u64 } else { 0 }
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.default.len()
    }

    #[inline]
    pub fn default_value(&self) -> &[i64] {
        &self.default
    }

    /// The page's cells, unless all its rows still hold the default.
    #[inline]
    pub fn page(&self, page: usize) -> Option<&[i64]> {
        self.pages.get(page)?.as_deref()
    }

    #[inline]
    pub fn get(&self, slot: u32) -> &[i64] {
        let width = self.width();
        let slot = slot as usize;
        match self.page(slot / PAGE_ROWS) {
            Some(page) if self.is_heap => match HeapPage(page).stored(slot % PAGE_ROWS) {
                [] => &self.default,
                value => value,
            },
            Some(page) => &page[slot % PAGE_ROWS * width..][..width],
            None => &self.default,
        }
    }

    /// The value of a column that is one cell wide.
    #[inline]
    pub fn cell(&self, slot: u32) -> i64 {
        match self.page(slot as usize / PAGE_ROWS) {
            Some(page) => page[slot as usize % PAGE_ROWS],
            None => self.default[0],
        }
    }

    /// Copies the values of the first rows, in a column that is one cell wide.
    pub fn copy_cells(&self, cells: &mut [i64]) {
        for (page, cells) in cells.chunks_mut(PAGE_ROWS).enumerate() {
            match self.page(page) {
                Some(page) => cells.copy_from_slice(&page[..cells.len()]),
                None => cells.fill(self.default[0]),
            }
        }
    }

    /// Appends one row's value to `cells`.
    #[inline(always)]
    pub fn append(&self, slot: u32, cells: &mut Vec<i64>) {
        // A call of `memcpy` takes longer than copying a few cells.
        match *self.get(slot) {
            [a] => cells.push(a),
            [a, b] => cells.extend([a, b]),
            [a, b, c] => cells.extend([a, b, c]),
            ref value => cells.extend_from_slice(value),
        }
    }

    /// Appends the values of `slots`, which are distinct and in order, to `cells`. It is for any column.
    #[inline]
    pub fn gather(&self, slots: &[u32], cells: &mut Vec<i64>) {
        let (Some(&first), Some(&last)) = (slots.first(), slots.last()) else { return };
        if self.width() > 1 || self.is_heap {
            return slots.iter().for_each(|&slot| self.append(slot, cells));
        }
        match self.page(first as usize / PAGE_ROWS).and_then(<[i64]>::first_chunk::<PAGE_ROWS>) {
            Some(page) if first as usize / PAGE_ROWS == last as usize / PAGE_ROWS => match slots.len() {
                PAGE_ROWS => cells.extend_from_slice(page),
                _ => cells.extend(slots.iter().map(|&slot| page[slot as usize % PAGE_ROWS])),
            },
            _ => cells.extend(slots.iter().map(|&slot| self.cell(slot))),
        }
    }

    /// Appends each target's value, or zero if it is not alive. The column is one cell wide, in a table of
    /// so many slots.
    pub fn fetch(&self, targets: &[Target], extent: usize, cells: &mut Vec<i64>) {
        const FEW_PAGES: usize = 64;
        const TARGETS_MIN: usize = 64;
        let page = |page: usize| self.page(page)?.first_chunk::<PAGE_ROWS>();
        let is_small = extent <= FEW_PAGES * PAGE_ROWS && targets.len() >= TARGETS_MIN;
        let Some(first) =
            page(0).filter(|_| is_small && (0..extent.div_ceil(PAGE_ROWS)).all(|at| page(at).is_some()))
        else {
            return cells
                .extend(targets.iter().map(|target| target.living().map_or(0, |slot| self.cell(slot))));
        };
        // Most tables that others refer to are small. With an array of all their pages, no row needs a
        // branch.
        let pages: [_; FEW_PAGES] = std::array::from_fn(|at| page(at).unwrap_or(first));
        cells.extend(targets.iter().map(|target| {
            let cell = pages[target.0 as usize / PAGE_ROWS % FEW_PAGES][target.0 as usize % PAGE_ROWS];
            if target.living().is_some() { cell } else { 0 }
        }));
    }

    /// Asks the processor to fetch a page, which it does while it gets on with other work.
    #[inline]
    pub fn prefetch(&self, page: usize) {
        if let Some(Some(page)) = self.pages.get(page) {
            page.prefetch();
        }
    }

    /// Asks the processor to fetch one row's value.
    #[inline]
    pub fn prefetch_row(&self, slot: u32) {
        if let Some(page) = self.page(slot as usize / PAGE_ROWS) {
            crate::page::prefetch_cell(page, slot as usize % PAGE_ROWS * self.width());
        }
    }

    #[inline(always)]
    pub fn holds(&self, slot: u32, value: &[i64]) -> bool {
        match value {
            _ if self.is_heap => self.get(slot) == value,
            [cell] => self.cell(slot) == *cell,
            _ => self.get(slot).iter().zip(value).all(|(old, new)| old == new),
        }
    }

    /// Stores a value, and says whether that changed anything.
    #[inline]
    pub fn set(&mut self, slot: u32, value: &[i64]) -> bool {
        let changes = !self.holds(slot, value);
        if changes {
            let (page, row) = (slot as usize / PAGE_ROWS, slot as usize % PAGE_ROWS);
            match self.is_heap {
                true => self.store_in_heap(page, row, value),
                false => store(self.page_mut(page), row, value),
            }
            self.mark_stale(page, 1 << (row / LEAF_ROWS));
        }
        changes
    }

    #[inline(never)]
    fn store_in_heap(&mut self, page: usize, row: usize, value: &[i64]) {
        let value = &value[..self.cells_to_hold(value)];
        self.length_bound = self.length_bound.max(value.len());
        self.held_cells -= self.held_in(page);
        let cells =
            Self::entry(&mut self.pages, page).get_or_insert_with(|| HeapPage::build(std::iter::empty()));
        heap_page::store(cells, row, value);
        self.held_cells += self.held_in(page);
    }

    /// Stores the value of a column that is one cell wide. It does not read the old value, so the processor
    /// need not wait for that to arrive in the cache.
    #[inline(always)]
    pub(crate) fn overwrite(&mut self, slot: u32, cell: i64) {
        let (page, row) = (slot as usize / PAGE_ROWS, slot as usize % PAGE_ROWS);
        self.page_mut(page)[row] = cell;
        self.mark_stale(page, 1 << (row / LEAF_ROWS));
    }

    /// Stores a value in each of `slots`. Each starts `stride` cells after the one before.
    #[inline]
    pub(crate) fn scatter(&mut self, slots: &[u32], values: &[i64], stride: usize) {
        let width = self.width();
        let mut start = 0;
        self.update_runs(slots, |_, cells| {
            let values = &values[start..];
            if let [cell] = cells {
                *cell = values[0];
                start += stride;
            } else if width == 1 {
                for (row, cell) in cells.iter_mut().enumerate() {
                    *cell = values[row * stride];
                }
                start += cells.len() * stride;
            } else {
                for (value, new) in cells.chunks_exact_mut(width).zip(values.chunks(stride)) {
                    value.copy_from_slice(&new[..width]);
                    start += stride;
                }
            }
        });
    }

    /// Changes the cell of each of `slots`, in a column that is one cell wide.
    #[inline]
    pub(crate) fn update(&mut self, slots: &[u32], mut change: impl FnMut(&mut i64)) {
        self.update_runs(slots, |_, cells| cells.iter_mut().for_each(&mut change));
    }

    /// Changes the values of `slots`. `change` gets the first slot and the cells of one or more consecutive rows.
    #[inline]
    pub(crate) fn update_runs(&mut self, slots: &[u32], mut change: impl FnMut(u32, &mut [i64])) {
        let width = self.width();
        for (page, group) in groups_by_page(slots) {
            let cells = self.page_mut(page);
            let mut leaves = 0;
            match group {
                Group::Consecutive(slots) => {
                    let first = slots.start as usize % PAGE_ROWS;
                    let last = first + slots.len() - 1;
                    change(slots.start, &mut cells[first * width..(last + 1) * width]);
                    leaves = (u8::MAX << (first / LEAF_ROWS)) & (u8::MAX >> (7 - last / LEAF_ROWS));
                }
                Group::Scattered(slots) => {
                    for &slot in slots {
                        let row = slot as usize % PAGE_ROWS;
                        match width {
                            1 => change(slot, std::slice::from_mut(&mut cells[row])),
                            _ => change(slot, &mut cells[row * width..][..width]),
                        }
                        leaves |= 1 << (row / LEAF_ROWS);
                    }
                }
            }
            self.mark_stale(page, leaves);
        }
    }

    /// One more than the highest slot below `end` whose cell is not zero, in a column whose default is zero.
    pub(crate) fn end_of_nonzero_cells(&self, end: u32) -> u32 {
        let last_in = |page: usize| {
            let rows = (end as usize - page * PAGE_ROWS).min(PAGE_ROWS);
            let row = self.page(page)?[..rows].iter().rposition(|cell| *cell != 0)?;
            Some((page * PAGE_ROWS + row) as u32)
        };
        (0..(end as usize).div_ceil(PAGE_ROWS)).rev().find_map(last_in).map_or(0, |slot| slot + 1)
    }

    /// Adds an amount to each of the first slots, saturating.
    pub(crate) fn add_all(&mut self, amounts: &[i64]) {
        for (leaf, amounts) in amounts.chunks(LEAF_ROWS).enumerate() {
            if amounts.iter().any(|amount| *amount != 0) {
                let (page, row) = (leaf * LEAF_ROWS / PAGE_ROWS, leaf * LEAF_ROWS % PAGE_ROWS);
                let cells = self.page_mut(page)[row..].iter_mut();
                for (cell, amount) in cells.zip(amounts) {
                    *cell = cell.saturating_add(*amount);
                }
                self.mark_stale(page, 1 << (row / LEAF_ROWS));
            }
        }
    }

    /// Gives each of `slots` the default, in any column. A page that this would not change stays shared, and hashed.
    pub(crate) fn reset(&mut self, slots: &[u32]) {
        let default = self.default.clone();
        if self.is_heap {
            for &slot in slots {
                self.set(slot, &default);
            }
            return;
        }
        let mut rest = slots;
        for (page, group) in groups_by_page(slots) {
            let slots = rest.split_off(..group.len()).unwrap_or_default();
            if self.page(page).is_some() && slots.iter().any(|slot| !self.holds(*slot, &default)) {
                self.update_runs(slots, |_, cells| match *default {
                    [cell] => cells.fill(cell),
                    _ => cells
                        .chunks_exact_mut(default.len())
                        .for_each(|value| value.copy_from_slice(&default)),
                });
            }
        }
    }

    /// Puts a whole page in place, in any column, and gives back the one that it replaces.
    pub fn swap_page(&mut self, page: usize, cells: Page) -> Option<Page> {
        if self.is_heap {
            self.held_cells = self.held_cells - self.held_in(page) + HeapPage(&cells).held_cells() as u64;
            let lengths = (0..PAGE_ROWS).map(|row| HeapPage(&cells).stored(row).len());
            self.length_bound = lengths.fold(self.length_bound, usize::max);
        } else {
            assert_eq!(cells.len(), PAGE_ROWS * self.width());
        }
        self.mark_stale(page, u8::MAX);
        Self::entry(&mut self.pages, page).replace(cells)
    }

    /// Frees the pages from this one on, so that their rows hold the default.
    pub(crate) fn drop_pages_from(&mut self, first: usize) {
        for page in first..self.pages.len() {
            self.mark_stale(page, u8::MAX);
        }
        self.pages.truncate(first);
    }

    /// The page for writing: allocated if it was missing, and copied if a snapshot shares it.
    #[inline]
    pub(crate) fn page_mut(&mut self, page: usize) -> &mut [i64] {
        if self.page(page).is_none() {
            self.allocate(page);
        }
        self.pages[page].as_mut().expect("the page has been allocated").make_mut()
    }

    #[cold]
    fn allocate(&mut self, page: usize) {
        *Self::entry(&mut self.pages, page) = Some(self.default.repeat(PAGE_ROWS).into());
    }

    #[inline]
    fn entry(pages: &mut Vec<Option<Page>>, page: usize) -> &mut Option<Page> {
        if page >= pages.len() {
            pages.resize(page + 1, None);
        }
        &mut pages[page]
    }

    #[inline]
    fn mark_stale(&mut self, page: usize, leaves: u8) {
        let first_row = page * PAGE_ROWS;
        if let Some(chunk) = self.hashes.get_mut(first_row / CHUNK_ROWS) {
            chunk.stale |= u128::from(leaves) << (first_row % CHUNK_ROWS / LEAF_ROWS);
        }
    }
}

#[inline]
fn store(page: &mut [i64], row: usize, value: &[i64]) {
    match value {
        [cell] => page[row] = *cell,
        _ => page[row * value.len()..][..value.len()].copy_from_slice(value),
    }
}
