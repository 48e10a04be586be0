//! Sleep and wake, each O(1) and free of allocation.
//!
//! A slot's sleep cell is zero while it is awake, [`UNTIL_WOKEN`], or the step at which it wakes.
//! Sleeping and waking find what they need in bitsets, which stay in the cache, and only write that cell.

use super::Table;
use crate::{Bitset, PAGE_ROWS};

pub(super) const UNTIL_WOKEN: i64 = -1;

impl Table {
    /// The living rows that are not asleep.
    #[inline]
    pub fn awake(&self) -> &Bitset {
        if self.sleeps { &self.awake } else { &self.alive }
    }

    /// Puts an occupied slot of a table that sleeps to sleep during step `now`. A timer that is already
    /// due wakes it in the next step.
    #[inline]
    pub fn sleep(&mut self, slot: u32, until: Option<u64>, now: u64) {
        self.timers.cancel(slot);
        self.awake.remove(slot);
        let due = until.map(|step| step.max(now + 1).min(i64::MAX as u64));
        self.sleep.overwrite(slot, due.map_or(UNTIL_WOKEN, |step| step as i64));
        if let Some(due) = due {
            self.timers.start(slot, due, now);
        }
    }

    /// Wakes a slot, and cancels its timer.
    #[inline]
    pub fn wake(&mut self, slot: u32) {
        if !self.sleeps || self.awake.contains(slot) {
            return;
        }
        if self.alive.contains(slot) {
            self.awake.insert(slot);
        } else if self.sleep.cell(slot) == 0 {
            return;
        }
        self.timers.cancel(slot);
        self.sleep.overwrite(slot, 0);
    }

    /// Wakes the rows whose timers end at `now`. It must be called for every step, in order.
    pub fn fire_timers(&mut self, now: u64) {
        if !self.sleeps {
            return;
        }
        self.timers.advance(now, |slot| self.sleep.cell(slot) as u64);
        self.timers.fire(now, |slot| {
            self.sleep.overwrite(slot, 0);
            if self.alive.contains(slot) {
                self.awake.insert(slot);
            }
        });
    }

    /// Allocates all that the rows of a page need for sleeping.
    pub(super) fn prepare_sleep(&mut self, page: usize) {
        if self.sleeps {
            self.sleep.page_mut(page);
            self.awake.reserve((page + 1) * PAGE_ROWS);
            self.timers.reserve((page + 1) * PAGE_ROWS);
        }
    }
}
