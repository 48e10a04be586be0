//! Cuts a system's rows into work units, and a unit into tiles. Both follow from the world alone.

use std::ops::Range;

use modstep_world::{Bitset, PAGE_ROWS, PageMask, slots_in};

use crate::execution::tile::TileList;
use crate::program::cadence::Slice;

/// A page with at least this many rows to visit is a tile of its own, and is replaced as a whole.
const DENSE_ROWS: usize = PAGE_ROWS / 4;

/// The rows that a system runs for.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    pub set: &'a Bitset,
    pub slice: Option<Slice>,
    /// In order.
    pub excluded: &'a [u32],
}

impl Selection<'_> {
    /// Fills `units` with the ranges of slots of the first `units_max` units. A unit of a page or more ends at a page's end.
    pub fn units(&self, unit_rows: usize, units_max: usize, units: &mut Vec<Range<u32>>) {
        units.clear();
        if self.slice.is_none() && self.excluded.is_empty() && self.set.len() <= unit_rows {
            if !self.set.is_empty() {
                units.push(0..u32::MAX);
            }
            return;
        }
        let mut start = 0;
        let mut rows = 0;
        let mut take = |first_slot: u32, count: usize| {
            if rows + count > unit_rows {
                units.push(start..first_slot);
                start = first_slot;
                rows = 0;
            }
            rows += count;
            units.len() < units_max
        };
        let is_complete = self.pages_from(0).all(|page| match unit_rows {
            PAGE_ROWS.. => take((page * PAGE_ROWS) as u32, self.count(page)),
            _ => slots_in(page, &self.mask(page)).all(|slot| take(slot, 1)),
        });
        if is_complete && rows > 0 {
            units.push(start..u32::MAX);
        }
    }

    /// Fills `tiles` with the tiles of one unit. `by_page` says that no page is split between units or tiles.
    pub fn tiles(&self, unit: &Range<u32>, tile_rows: usize, by_page: bool, tiles: &mut TileList) {
        tiles.clear();
        let mut pages = self.pages_from(unit.start as usize / PAGE_ROWS).peekable();
        while let Some(page) = pages.next_if(|page| page * PAGE_ROWS < unit.end as usize) {
            let mask = self.mask(page);
            let count = self.count(page);
            if by_page && count >= DENSE_ROWS {
                tiles.push_page(page, &mask, count, pages.peek().copied());
            } else {
                let slots = slots_in(page, &mask).filter(|slot| unit.contains(slot));
                slots.for_each(|slot| tiles.push_row(slot, tile_rows));
            }
        }
    }

    /// Fills `tiles` with the tiles of one unit of a grid: one for each block, however few of its rows are selected.
    pub fn blocks(&self, unit: &Range<u32>, tiles: &mut TileList) {
        tiles.clear();
        let mut pages = self.pages_from(unit.start as usize / PAGE_ROWS).peekable();
        while let Some(page) = pages.next_if(|page| page * PAGE_ROWS < unit.end as usize) {
            tiles.push_page(page, self.set.mask(page), self.set.count_in(page), pages.peek().copied());
        }
    }

    pub fn len(&self) -> usize {
        match self.slice {
            Some(_) => self.pages_from(0).map(|page| self.count(page)).sum(),
            None => self.set.len() - self.excluded.iter().filter(|slot| self.set.contains(**slot)).count(),
        }
    }

    fn pages_from(&self, first: usize) -> impl Iterator<Item = usize> {
        self.set.pages_from(first).filter(|page| self.slice.is_none_or(|slice| slice.may_touch(*page)))
    }

    fn count(&self, page: usize) -> usize {
        if self.slice.is_none() && self.excluded.is_empty() {
            return self.set.count_in(page);
        }
        self.mask(page).iter().map(|word| word.count_ones() as usize).sum()
    }

    fn mask(&self, page: usize) -> PageMask {
        let mut mask = *self.set.mask(page);
        if let Some(slice) = self.slice {
            for (word, turn) in mask.iter_mut().zip(slice.mask(page)) {
                *word &= turn;
            }
        }
        let start = self.excluded.partition_point(|slot| (*slot as usize) < page * PAGE_ROWS);
        for slot in self.excluded[start..].iter().take_while(|slot| **slot as usize / PAGE_ROWS == page) {
            mask[*slot as usize % PAGE_ROWS / 64] &= !(1 << (slot % 64));
        }
        mask
    }
}
