//! Sleeping and waking allocate nothing. This counts allocations, so it has a process to itself.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use modstep_world::{Table, TableSchema};

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller has made the promises that this needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn sleeping_waking_and_timers_allocate_nothing() {
    let mut table = Table::new(TableSchema { sleeps: true, ..TableSchema::default() });
    (0..50_000).for_each(|_| _ = table.spawn(0));
    table.settle();
    table.fingerprint();
    let before = ALLOCATIONS.get();
    assert!(before > 0, "allocations are counted");

    (0..50_000).for_each(|slot| table.sleep(slot, (slot % 2 == 0).then_some(u64::from(slot)), 0));
    assert!(table.awake().is_empty());
    (0..50_000).step_by(3).for_each(|slot| table.wake(slot));
    (1..50_000).for_each(|step| table.fire_timers(step));
    assert_eq!(table.awake().len(), (0..50_000).filter(|slot| slot % 2 == 0 || slot % 3 == 0).count());
    assert_eq!(ALLOCATIONS.get(), before);
}
