//! Cuts a system's rows into work units, and a unit into tiles. Both follow from the world alone.

use std::ops::Range;

use modstep_world::{Bitset, PAGE_ROWS, PageMask, slots_in};

use crate::cadence::Slice;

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

/// The rows that cross the boundary together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tile {
    pub slots: Vec<u32>,
    /// The page that holds them all, if no other tile has a row of it.
    pub page: Option<usize>,
}

impl Tile {
    pub fn of(slots: Vec<u32>) -> Self {
        Self { slots, page: None }
    }

    pub fn whole_page(&self) -> Option<usize> {
        self.page.filter(|_| self.slots.len() == PAGE_ROWS)
    }
}

impl Selection<'_> {
    /// The ranges of slots of the first `units_max` units. A unit of a page or more ends at a page's end.
    pub fn units(&self, unit_rows: usize, units_max: usize) -> Vec<Range<u32>> {
        let (mut units, mut start, mut rows) = (Vec::new(), 0, 0);
        let mut take = |first_slot: u32, count: usize| {
            if rows + count > unit_rows {
                units.push(start..first_slot);
                (start, rows) = (first_slot, 0);
            }
            rows += count;
            units.len() < units_max
        };
        let is_complete = self.set.pages_from(0).all(|page| match unit_rows {
            PAGE_ROWS.. => take((page * PAGE_ROWS) as u32, self.count(page)),
            _ => slots_in(page, &self.mask(page)).all(|slot| take(slot, 1)),
        });
        if is_complete && rows > 0 {
            units.push(start..u32::MAX);
        }
        units
    }

    /// The tiles of one unit. `by_page` says that no page is split between units or tiles.
    pub fn tiles(&self, unit: &Range<u32>, tile_rows: usize, by_page: bool) -> Vec<Tile> {
        let mut tiles: Vec<Tile> = Vec::new();
        let pages = self.set.pages_from(unit.start as usize / PAGE_ROWS);
        for page in pages.take_while(|page| page * PAGE_ROWS < unit.end as usize) {
            let (mask, count, first) = (self.mask(page), self.count(page), (page * PAGE_ROWS) as u32);
            if by_page && count >= DENSE_ROWS {
                let mut slots = Vec::with_capacity(count);
                match count {
                    PAGE_ROWS => slots.extend(first..first + PAGE_ROWS as u32),
                    _ => slots_in(page, &mask).for_each(|slot| slots.push(slot)),
                }
                tiles.push(Tile { slots, page: Some(page) });
                continue;
            }
            slots_in(page, &mask).filter(|slot| unit.contains(slot)).for_each(|slot| {
                match tiles.last_mut() {
                    Some(Tile { slots, page: None }) if slots.len() < tile_rows => slots.push(slot),
                    _ => tiles.push(Tile::of(vec![slot])),
                }
            });
        }
        tiles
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
            mask.iter_mut().zip(slice.mask(page)).for_each(|(word, turn)| *word &= turn);
        }
        let start = self.excluded.partition_point(|slot| (*slot as usize) < page * PAGE_ROWS);
        for slot in self.excluded[start..].iter().take_while(|slot| **slot as usize / PAGE_ROWS == page) {
            mask[*slot as usize % PAGE_ROWS / 64] &= !(1 << (slot % 64));
        }
        mask
    }
}
