//! Which pages an image has to itself, and so keeps in memory.

use std::ops::Range;

use crate::{Column, TableId, World, WorldImage};

/// A page of a world: its table, its position among the table's stored columns, and its number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PageId {
    pub table: TableId,
    pub column: usize,
    pub page: usize,
}

impl Column {
    /// A column that shares these pages with this one, and has no others.
    pub fn share_pages(&self, pages: Range<usize>) -> Self {
        let mut part =
            Self { is_heap: self.is_heap, length_bound: self.length_bound, ..Self::new(&self.default) };
        part.pages.resize(pages.start, None);
        part.pages.extend(self.pages.iter().take(pages.end).skip(pages.start).cloned());
        part.held_cells = pages.map(|page| self.held_in(page)).sum();
        part
    }

    /// The bytes of the pages that are allocated.
    fn page_bytes(&self) -> u64 {
        self.pages.iter().flatten().map(|page| 8 * page.len() as u64).sum()
    }

    fn shares_page(&self, other: &Self, page: usize) -> bool {
        self.page(page).map(<[i64]>::as_ptr) == other.page(page).map(<[i64]>::as_ptr)
    }
}

impl World {
    /// The bytes of the pages that are allocated.
    pub fn page_bytes(&self) -> u64 {
        self.tables().iter().flat_map(|table| table.stored()).map(Column::page_bytes).sum()
    }
}

impl WorldImage {
    /// The bytes of the pages that are allocated.
    pub fn page_bytes(&self) -> u64 {
        self.tables.iter().flat_map(|table| table.stored()).map(Column::page_bytes).sum()
    }

    /// Visits each page that it shares with neither the world that gave it nor a later image of that world.
    pub fn visit_own_pages(
        &self,
        world: &World,
        later: Option<&Self>,
        mut visit: impl FnMut(PageId, &[i64]),
    ) {
        for (table, (ours, live)) in (0..).map(TableId).zip(self.tables.iter().zip(world.tables())) {
            let mut later = later.into_iter().flat_map(|later| later.tables[table.0].stored());
            for (column, (ours, live)) in ours.stored().zip(live.stored()).enumerate() {
                let later = later.next().unwrap_or(live);
                for page in 0..ours.pages.len() {
                    if let Some(cells) = ours.page(page)
                        && !ours.shares_page(live, page)
                        && !ours.shares_page(later, page)
                    {
                        visit(PageId { table, column, page }, cells);
                    }
                }
            }
        }
    }

    /// Drops a page. The image is incomplete until that is put back.
    pub fn release_page(&mut self, PageId { table, column, page }: PageId) {
        let column = self.tables[table.0].stored_mut(column);
        column.held_cells -= column.held_in(page);
        column.pages[page] = None;
    }
}
