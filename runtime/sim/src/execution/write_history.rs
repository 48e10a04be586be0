//! Records which systems write which columns, so that a desync report can name them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use modstep_world::TableId;

use crate::program::LinkedMod;

/// The positions of those of a mod's listings and columns that are of one table.
pub(crate) struct TableItems {
    listings: Vec<usize>,
    columns: Vec<usize>,
}

impl LinkedMod {
    pub(crate) fn items_in(&self, table: TableId) -> TableItems {
        let listings: Vec<_> =
            (0..self.listings.len()).filter(|at| self.listings[*at].table == Some(table)).collect();
        let columns = listings.iter().flat_map(|at| self.listings[*at].columns.clone()).collect();
        TableItems { listings, columns }
    }
}

/// Which of its mod's columns, and the rows of which tables, a system has changed so far.
pub(crate) struct WriteHistory {
    columns: Box<[AtomicBool]>,
    listings: Box<[AtomicBool]>,
}

impl WriteHistory {
    pub fn new(linked: &LinkedMod) -> Self {
        let flags = |count| (0..count).map(|_| AtomicBool::new(false)).collect();
        Self { columns: flags(linked.columns.len()), listings: flags(linked.listings.len()) }
    }

    #[inline]
    pub fn column(&self, column: usize) {
        set_flag(&self.columns[column]);
    }

    #[inline]
    pub fn listing(&self, listing: usize) {
        set_flag(&self.listings[listing]);
    }

    /// Whether it has changed anything in a table.
    pub fn includes_any(&self, items: &TableItems) -> bool {
        items.listings.iter().any(|at| self.listings[*at].load(Relaxed))
            || items.columns.iter().any(|at| self.columns[*at].load(Relaxed))
    }

    /// Whether it has changed this column, or with `None` the life or sleep of this table's rows.
    pub fn includes(&self, linked: &LinkedMod, table: TableId, column: Option<usize>) -> bool {
        let mut listings = linked.listings.iter().zip(&self.listings);
        let mut columns = linked.columns.iter().zip(&self.columns).filter(|(_, flag)| flag.load(Relaxed));
        listings.any(|(listing, flag)| flag.load(Relaxed) && listing.table == Some(table))
            || columns.any(|(bound, _)| {
                bound.place.is_some_and(|place| {
                    place.table == table && column.map_or(bound.wakes, |at| at == place.column)
                })
            })
    }
}

/// Reads the flag before it writes, so that workers do not keep invalidating each other's cache line.
#[inline]
fn set_flag(flag: &AtomicBool) {
    if !flag.load(Relaxed) {
        flag.store(true, Relaxed);
    }
}
