//! Sleep and wake, each O(1) and free of allocation.
//!
//! A slot's sleep cell is zero while it is awake, [`UNTIL_WOKEN`], or the step at which it wakes.

use super::Table;
use crate::{Bitset, PAGE_ROWS};

pub(super) const UNTIL_WOKEN: i64 = -1;

impl Table {
    /// The living rows that are not asleep.
    #[inline]
    pub fn awake(&self) -> &Bitset {
        if self.schema.sleeps { &self.awake } else { &self.alive }
    }

    /// Puts an occupied slot of a table that sleeps to sleep during step `now`. A timer that is already
    /// due wakes it in the next step.
    pub fn sleep(&mut self, slot: u32, until: Option<u64>, now: u64) {
        self.wake(slot);
        self.awake.remove(slot);
        let due = until.map(|step| step.max(now + 1).min(i64::MAX as u64));
        self.sleep.set(slot, &[due.map_or(UNTIL_WOKEN, |step| step as i64)]);
        if let Some(due) = due {
            self.timers.start(slot, due, now);
        }
    }

    /// Wakes a slot, and cancels its timer.
    #[inline]
    pub fn wake(&mut self, slot: u32) {
        let state = self.sleep.cell(slot);
        if state != 0 {
            if state != UNTIL_WOKEN {
                self.timers.cancel(slot);
            }
            self.sleep.set(slot, &[0]);
            if self.alive.contains(slot) {
                self.awake.insert(slot);
            }
        }
    }

    /// Wakes the rows whose timers end at `now`. It must be called for every step, in order.
    pub fn fire_timers(&mut self, now: u64) {
        self.timers.advance(now, |slot| self.sleep.cell(slot) as u64);
        while let Some(slot) = self.timers.due(now) {
            self.wake(slot);
        }
    }

    /// Allocates all that the rows of a page need for sleeping.
    pub(super) fn prepare_sleep(&mut self, page: usize) {
        if self.schema.sleeps {
            self.sleep.page_mut(page);
            self.awake.reserve((page + 1) * PAGE_ROWS);
            self.timers.reserve((page + 1) * PAGE_ROWS);
        }
    }
}
