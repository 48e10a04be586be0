//! Spare pages. A dense write fills a new page and retires the old one at every step, and taking
//! those from the allocator would mean a page fault for each.

use std::sync::{Mutex, MutexGuard, PoisonError};

use modstep_world::{PAGE_ROWS, Page};

/// A call takes this many pages at a time, because taking the lock waits for the processor to finish writing
/// the previous page.
const BATCH_PAGES: usize = 16;

/// Pages that are one cell wide and that nothing else refers to.
#[derive(Default)]
pub(crate) struct SparePages(Mutex<Vec<Page>>);

/// The spare pages that one call has reserved. Dropping it returns those that are left.
pub(crate) struct PageSupply<'a> {
    spare: &'a SparePages,
    reserved: Vec<Page>,
}

impl SparePages {
    pub fn supply(&self) -> PageSupply<'_> {
        PageSupply { spare: self, reserved: Vec::new() }
    }

    pub fn retire(&self, pages: impl Iterator<Item = Page>) {
        let mut pages = pages.filter(|page| page.len() == PAGE_ROWS && !page.is_shared()).peekable();
        if pages.peek().is_some() {
            self.lock().extend(pages);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Page>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PageSupply<'_> {
    /// A page for values of this width. Its cells may hold old data.
    pub fn take(&mut self, width: usize) -> Page {
        if width == 1 && self.reserved.is_empty() {
            let mut spare = self.spare.lock();
            let kept = spare.len().saturating_sub(BATCH_PAGES);
            self.reserved.extend(spare.drain(kept..));
        }
        let page = self.reserved.pop_if(|_| width == 1);
        page.unwrap_or_else(|| std::iter::repeat_n(0, width * PAGE_ROWS).collect())
    }

    pub fn prefetch_next(&self) {
        if let Some(page) = self.reserved.last() {
            page.prefetch();
        }
    }
}

impl Drop for PageSupply<'_> {
    fn drop(&mut self) {
        if !self.reserved.is_empty() {
            self.spare.lock().append(&mut self.reserved);
        }
    }
}
