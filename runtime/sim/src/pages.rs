//! Spare pages. A dense write fills a new page and retires the old one at every step, and taking
//! those from the allocator would mean a page fault for each.

use std::sync::{Mutex, PoisonError};

use modstep_world::{PAGE_ROWS, Page};

/// Pages that are one cell wide and that nothing else refers to.
#[derive(Default)]
pub(crate) struct SparePages(Mutex<Vec<Page>>);

impl SparePages {
    /// A page that holds these cells.
    pub fn copy_of(&self, cells: &[i64]) -> Page {
        let spare = if cells.len() == PAGE_ROWS { self.lock().pop() } else { None };
        let Some(mut page) = spare else { return cells.into() };
        page.make_mut().copy_from_slice(cells);
        page
    }

    pub fn retire(&self, pages: impl Iterator<Item = Page>) {
        self.lock().extend(pages.filter(|page| page.len() == PAGE_ROWS && !page.is_shared()));
    }

    fn lock(&self) -> std::sync::MutexGuard<'_, Vec<Page>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
