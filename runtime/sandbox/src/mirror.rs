//! Copies of the columns that a run reads often, from which the adapter of `get` answers without calling the host.
//!
//! A parallel system cannot change the world while it runs, so a copy stays right for the whole run. Whether a column
//! is copied depends on timing. That is harmless, because both ways give the same answer for the same fuel.

#![allow(unsafe_code)]

use std::mem::offset_of;
use std::num::NonZeroU64;
use std::ptr::NonNull;

use modstep_core::Host;

use crate::abi::HOST_MEMORY_PAGES;
use crate::abi::mirror::{DIRECTORY, ENTRIES, Entry, GENERATIONS, ROWS_MAX, VALUES, entry_position};
use crate::limits::PAGE_BYTES;

/// A column is not considered for fewer calls than this.
const CALLS_MIN: u32 = 32;
/// Copying this many rows takes about as long as one call of the host. So copies at most double the cost of the calls.
const ROWS_A_CALL: usize = 64;

/// The part of the host's memory that follows the thresholds.
#[repr(C)]
struct Area {
    directory: [Entry; ENTRIES],
    values: [i64; ROWS_MAX],
    generations: [u8; ROWS_MAX],
}

const _: () = assert!(offset_of!(Area, values) == VALUES - DIRECTORY);
const _: () = assert!(offset_of!(Area, generations) == GENERATIONS - DIRECTORY);
const _: () = assert!(DIRECTORY + size_of::<Area>() <= HOST_MEMORY_PAGES as usize * PAGE_BYTES as usize);

pub(crate) struct Mirrors {
    area: NonNull<Area>,
    /// The run that the copies are for.
    run: Option<NonZeroU64>,
    /// For each entry of the directory, a column and how often the host has been asked for it.
    calls: [(u64, u32); ENTRIES],
    /// A bit for each entry that the run has touched.
    touched: u64,
    rows_used: usize,
}

impl Mirrors {
    /// # Safety
    ///
    /// `host_memory` must be the address of a zeroed memory of [`HOST_MEMORY_PAGES`]
    /// pages that outlives the result and never moves. Only the guests of the store that holds the result may use it.
    pub unsafe fn new(host_memory: NonNull<u8>) -> Self {
        // SAFETY: the offset is inside that memory.
        let area = unsafe { host_memory.add(DIRECTORY) }.cast();
        Self { area, run: None, calls: [(0, 0); ENTRIES], touched: 0, rows_used: 0 }
    }

    fn area(&mut self) -> &mut Area {
        // SAFETY: no guest runs while its store's data is borrowed, and other threads write only the thresholds.
        unsafe { self.area.as_mut() }
    }

    /// Forgets all copies, unless they were made for this same run. It must precede every call of a guest.
    #[inline]
    pub fn begin(&mut self, run: Option<NonZeroU64>) {
        if run.is_some() && run == self.run {
            return;
        }
        self.run = run;
        self.rows_used = 0;
        while self.touched != 0 {
            let position = self.touched.trailing_zeros() as usize;
            self.touched &= self.touched - 1;
            self.calls[position] = (0, 0);
            self.area().directory[position] = Entry::default();
        }
    }

    /// Counts a call that asks the host for one entity's cell, and copies the column once that is worth it.
    #[inline(always)]
    pub fn count_call(&mut self, source: u64, host: &dyn Host) {
        let position = entry_position(source);
        self.touched |= 1 << position;
        let (counted_source, calls) = &mut self.calls[position];
        *calls = if *counted_source == source { calls.wrapping_add(1) } else { 1 };
        *counted_source = source;
        let calls = *calls;
        if calls >= CALLS_MIN && calls.is_power_of_two() {
            self.copy(source, calls, host);
        }
    }

    #[cold]
    fn copy(&mut self, source: u64, calls: u32, host: &dyn Host) {
        let position = entry_position(source);
        let Some(column) = host.frozen_column(source) else { return };
        let first_row = self.rows_used;
        let is_free = self.area().directory[position].slots == 0;
        if !is_free || column.slots / ROWS_A_CALL > calls as usize || column.slots > ROWS_MAX - first_row {
            return;
        }
        self.rows_used += column.slots;
        let area = self.area();
        let rows = first_row..first_row + column.slots;
        host.copy_column(source, &mut area.values[rows.clone()], &mut area.generations[rows]);
        area.directory[position] =
            Entry { source, price: column.price, first_row: first_row as u32, slots: column.slots as u32 };
    }
}
