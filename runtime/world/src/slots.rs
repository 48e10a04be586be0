//! Lists of slots. Rows that are spawned, written or despawned together are usually next to each other, and
//! a run of consecutive slots can be handled with one operation on a slice.

use std::ops::Range;

use crate::PAGE_ROWS;

/// Whether each slot is higher than the one before.
pub(crate) fn is_ascending(slots: &[u32]) -> bool {
    // Without an early exit, the compiler can compare several slots at a time.
    let pairs = slots.iter().zip(slots.get(1..).unwrap_or_default());
    pairs.fold(true, |all, (slot, next)| all & (slot < next))
}

/// Slots of one page.
pub(crate) enum Group<'a> {
    Consecutive(Range<u32>),
    Scattered(&'a [u32]),
}

impl Group<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Consecutive(slots) => slots.len(),
            Self::Scattered(slots) => slots.len(),
        }
    }
}

/// Divides a list into groups that each lie in one page, and keeps its order. Gives each group's page too.
#[inline]
pub(crate) fn groups_by_page(mut slots: &[u32]) -> impl Iterator<Item = (usize, Group<'_>)> {
    std::iter::from_fn(move || {
        let first = *slots.first()?;
        let page = first as usize / PAGE_ROWS;
        let run = &slots[..slots.len().min(PAGE_ROWS - first as usize % PAGE_ROWS)];
        let end = first + run.len() as u32;
        if run.last() == Some(&(end - 1)) && is_ascending(run) {
            slots = &slots[run.len()..];
            return Some((page, Group::Consecutive(first..end)));
        }
        let count = slots.iter().take_while(|slot| **slot as usize / PAGE_ROWS == page).count();
        Some((page, Group::Scattered(slots.split_off(..count)?)))
    })
}
