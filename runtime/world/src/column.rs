//! One column's cells, in pages that snapshots share until either side writes.

use crate::{CHUNK_ROWS, LEAF_ROWS, PAGE_ROWS, Page, Target};

#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) default: Box<[i64]>,
    /// A page that is missing holds the default in every row.
    pub(crate) pages: Vec<Option<Page>>,
    pub(crate) hashes: Vec<ChunkHash>,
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
        Self { default: default.into(), pages: Vec::new(), hashes: Vec::new() }
    }

    /// The same cells, sharing their storage, without the cached hashes.
    pub fn share(&self) -> Self {
        Self { default: self.default.clone(), pages: self.pages.clone(), hashes: Vec::new() }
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

    /// Appends one row's value to `cells`.
    #[inline]
    pub fn append(&self, slot: u32, cells: &mut Vec<i64>) {
        if self.width() == 1 { cells.push(self.cell(slot)) } else { cells.extend_from_slice(self.get(slot)) }
    }

    /// Appends the values of `slots`, which are distinct and in order, to `cells`.
    #[inline]
    pub fn gather(&self, slots: &[u32], cells: &mut Vec<i64>) {
        let (Some(&first), Some(&last)) = (slots.first(), slots.last()) else { return };
        if self.width() > 1 {
            return slots.iter().for_each(|&slot| cells.extend_from_slice(self.get(slot)));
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

    #[inline]
    pub fn holds(&self, slot: u32, value: &[i64]) -> bool {
        match value {
            [cell] => self.cell(slot) == *cell,
            _ => self.get(slot) == value,
        }
    }

    /// Stores a value, and says whether that changed anything.
    #[inline]
    pub fn set(&mut self, slot: u32, value: &[i64]) -> bool {
        let changes = !self.holds(slot, value);
        if changes {
            let (page, row) = (slot as usize / PAGE_ROWS, slot as usize % PAGE_ROWS);
            store(self.page_mut(page), row, value);
            self.mark_stale(page, 1 << (row / LEAF_ROWS));
        }
        changes
    }

    /// Stores a value in each of `slots`. Each starts `stride` cells after the one before.
    #[inline]
    pub(crate) fn scatter(&mut self, slots: &[u32], values: &[i64], stride: usize) {
        let mut values = values.chunks(stride);
        self.update(slots, |_, value| match (value, values.next().expect("a value for each slot")) {
            ([cell], new) => *cell = new[0],
            (value, new) => value.copy_from_slice(&new[..value.len()]),
        });
    }

    /// Changes the value of each of `slots`. It is fastest when those of one page are together.
    #[inline]
    pub(crate) fn update(&mut self, slots: &[u32], mut change: impl FnMut(u32, &mut [i64])) {
        let width = self.width();
        for run in runs_by_page(slots) {
            let page = run[0] as usize / PAGE_ROWS;
            let cells = self.page_mut(page);
            let mut leaves = 0;
            for &slot in run {
                let row = slot as usize % PAGE_ROWS;
                match width {
                    1 => change(slot, std::slice::from_mut(&mut cells[row])),
                    _ => change(slot, &mut cells[row * width..][..width]),
                }
                leaves |= 1 << (row / LEAF_ROWS);
            }
            self.mark_stale(page, leaves);
        }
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

    /// Gives each of `slots` the default. A page that this would not change stays shared, and hashed.
    pub(crate) fn reset(&mut self, slots: &[u32]) {
        let default = self.default.clone();
        for run in runs_by_page(slots) {
            if run.iter().any(|slot| !self.holds(*slot, &default)) {
                self.update(run, |_, value| store(value, 0, &default));
            }
        }
    }

    /// Puts a whole page in place, and gives back the one that it replaces.
    pub fn swap_page(&mut self, page: usize, cells: Page) -> Option<Page> {
        assert_eq!(cells.len(), PAGE_ROWS * self.width());
        self.mark_stale(page, u8::MAX);
        Self::entry(&mut self.pages, page).replace(cells)
    }

    /// The page for writing: allocated if it was missing, and copied if a snapshot shares it.
    #[inline]
    pub(crate) fn page_mut(&mut self, page: usize) -> &mut [i64] {
        let cells = Self::entry(&mut self.pages, page);
        cells.get_or_insert_with(|| self.default.repeat(PAGE_ROWS).into()).make_mut()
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
fn runs_by_page(slots: &[u32]) -> impl Iterator<Item = &[u32]> {
    slots.chunk_by(|a, b| *a as usize / PAGE_ROWS == *b as usize / PAGE_ROWS)
}

#[inline]
fn store(page: &mut [i64], row: usize, value: &[i64]) {
    match value {
        [cell] => page[row] = *cell,
        _ => page[row * value.len()..][..value.len()].copy_from_slice(value),
    }
}
