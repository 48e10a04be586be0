//! The rows that cross the boundary together, and how their values are copied out and back.

use std::ops::Range;

use modstep_world::{Column, PAGE_ROWS, PageMask, Table, runs_in, slots_in};

/// A page with at most this many rows not to visit is copied run by run, which beats row by row.
const GAPS_MAX: usize = PAGE_ROWS / 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Tile {
    pub slots: Vec<u32>,
    /// The page that holds them all, if no other tile has a row of it.
    pub page: Option<usize>,
    /// Its rows as runs of consecutive rows in that page. It is empty if the runs would be short.
    runs: Vec<Range<usize>>,
    /// The page that is likely to be wanted next, which is fetched while the mod works on this one.
    next_page: Option<usize>,
}

/// The tiles of one unit. Clearing the list keeps the memory of its tiles.
#[derive(Default)]
pub(crate) struct TileList {
    tiles: Vec<Tile>,
    /// The tiles from this position on are spare.
    len: usize,
}

impl TileList {
    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn tiles(&self) -> &[Tile] {
        &self.tiles[..self.len]
    }

    pub fn bytes(&self) -> usize {
        self.tiles.iter().map(|tile| size_of::<Tile>() + 4 * tile.slots.capacity()).sum()
    }

    /// Appends a tile that has the rows of one page to itself.
    pub fn push_page(&mut self, page: usize, mask: &PageMask, rows: usize, next_page: Option<usize>) {
        let tile = self.push_empty();
        tile.page = Some(page);
        tile.next_page = next_page;
        tile.slots.reserve(rows);
        if PAGE_ROWS - rows > GAPS_MAX {
            return slots_in(page, mask).for_each(|slot| tile.slots.push(slot));
        }
        tile.runs = runs_in(mask);
        let first = (page * PAGE_ROWS) as u32;
        for run in &tile.runs {
            tile.slots.extend(first + run.start as u32..first + run.end as u32);
        }
    }

    /// Appends a row to the last tile if that is sparse and has room, and otherwise to a new tile.
    #[inline]
    pub fn push_row(&mut self, slot: u32, tile_rows: usize) {
        match self.tiles.get_mut(self.len.wrapping_sub(1)) {
            Some(Tile { slots, page: None, .. }) if slots.len() < tile_rows => slots.push(slot),
            _ => self.push_empty().slots.push(slot),
        }
    }

    fn push_empty(&mut self) -> &mut Tile {
        if self.len == self.tiles.len() {
            self.tiles.push(Tile::default());
        }
        let tile = &mut self.tiles[self.len];
        self.len += 1;
        tile.slots.clear();
        tile.runs.clear();
        tile.page = None;
        tile.next_page = None;
        tile
    }
}

impl Tile {
    pub fn of(slots: Vec<u32>) -> Self {
        Self { slots, ..Self::default() }
    }

    /// A column's values for these rows. If they fill a page, that page is returned. Otherwise they are
    /// copied to `room`.
    #[inline]
    pub fn values<'a>(&self, column: &'a Column, room: &'a mut Vec<i64>) -> &'a [i64] {
        room.clear();
        self.prefetch_next(column);
        match (self.page.and_then(|page| column.page(page)), column.width()) {
            _ if column.is_heap() => column.gather(&self.slots, room),
            (Some(page), _) if self.slots.len() == PAGE_ROWS => return page,
            (Some(page), width) if !self.runs.is_empty() => {
                for run in &self.runs {
                    room.extend_from_slice(&page[run.start * width..run.end * width]);
                }
            }
            _ => column.gather(&self.slots, room),
        }
        room
    }

    #[inline]
    pub fn prefetch_next(&self, column: &Column) {
        if let Some(page) = self.next_page {
            column.prefetch(page);
        }
    }

    pub fn append_ids(&self, table: &Table, ids: &mut Vec<i64>) {
        if let Some(page) = self.next_page {
            table.prefetch_ids(page);
        }
        let first = (self.page.unwrap_or(0) * PAGE_ROWS) as u32;
        for run in &self.runs {
            table.append_ids(first + run.start as u32..first + run.end as u32, ids);
        }
        if self.runs.is_empty() {
            table.gather_ids(&self.slots, ids);
        }
    }

    /// Whether a column already has these values for these rows.
    pub fn is_unchanged(&self, column: &Column, mut values: &[i64]) -> bool {
        let width = column.width();
        match self.page.map(|page| column.page(page)) {
            Some(None) if width == 1 => values.iter().all(|cell| *cell == column.default_value()[0]),
            Some(Some(page)) if !self.runs.is_empty() => self.runs.iter().all(|run| {
                let new;
                (new, values) = values.split_at(run.len() * width);
                page[run.start * width..run.end * width] == *new
            }),
            _ => {
                self.slots.iter().zip(values.chunks_exact(width)).all(|(slot, new)| column.holds(*slot, new))
            }
        }
    }

    /// Makes `page` a copy of `old` in which these rows have new values.
    pub fn merge(&self, old: &[i64], mut values: &[i64], page: &mut [i64]) {
        let width = page.len() / PAGE_ROWS;
        let mut done = 0;
        for Range { start, end } in self.runs.iter().map(|run| run.start * width..run.end * width) {
            let new;
            (new, values) = values.split_at(end - start);
            page[done..start].copy_from_slice(&old[done..start]);
            page[start..end].copy_from_slice(new);
            done = end;
        }
        page[done..].copy_from_slice(&old[done..]);
        if !self.runs.is_empty() {
            return;
        }
        for (slot, value) in self.slots.iter().zip(values.chunks_exact(width)) {
            match value {
                [cell] => page[*slot as usize % PAGE_ROWS] = *cell,
                _ => page[*slot as usize % PAGE_ROWS * width..][..width].copy_from_slice(value),
            }
        }
    }
}
