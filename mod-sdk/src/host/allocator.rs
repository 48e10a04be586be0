//! A cheap allocator in front of the standard one.
//!
//! Every list that the host returns is an allocation, and the standard allocator would spend more fuel
//! on a small one than the call costs. It would also grow the memory of each fresh instance, which is a
//! system call. So small blocks come from a fixed arena, with a free list for each power of two.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::ptr;

use modstep_core::LAST_WORDS;

#[cfg(target_feature = "atomics")]
compile_error!("a mod has one thread: build it without the `atomics` feature");

/// Room for a tile of a dozen columns, and its effects.
const ARENA_BYTES: usize = 160 << 10;
const BLOCK_BYTES_MIN: usize = 16;
const BLOCK_BYTES_MAX: usize = 32 << 10;

#[repr(C, align(16))]
struct Arena {
    bytes: UnsafeCell<MaybeUninit<[u8; ARENA_BYTES]>>,
    used: Cell<usize>,
    /// The first free block of each size, by its logarithm. Each begins with the address of the next.
    free: [Cell<*mut u8>; usize::BITS as usize],
}

// SAFETY: without atomics, a wasm module has one thread.
unsafe impl Sync for Arena {}

#[global_allocator]
static ARENA: Arena = Arena {
    bytes: UnsafeCell::new(MaybeUninit::uninit()),
    used: Cell::new(0),
    free: [const { Cell::new(ptr::null_mut()) }; _],
};

/// The logarithm of the least block size that holds `size` bytes.
#[inline(always)]
fn class(size: usize) -> usize {
    (usize::BITS - (size.wrapping_sub(1) | (BLOCK_BYTES_MIN - 1)).leading_zeros()) as usize % 32
}

impl Arena {
    #[inline(always)]
    fn holds(&self, block: *mut u8) -> bool {
        block.addr().wrapping_sub(self.bytes.get().addr()) < ARENA_BYTES
    }
}

fn reporting_failure(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        super::log(LAST_WORDS, "it ran out of memory; the quota `memory_bytes` sets how much it has");
    }
    block
}

// SAFETY: a block is cut from the arena once, is a multiple of 16 bytes long and so aligned to 16, and is
// at any time either in use or on the free list of its size. Everything else goes to `System`.
unsafe impl GlobalAlloc for Arena {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() <= BLOCK_BYTES_MAX && layout.align() <= BLOCK_BYTES_MIN {
            let class = class(layout.size());
            let block = self.free[class].get();
            if !block.is_null() {
                // SAFETY: `dealloc` wrote an address at the start of this free block.
                self.free[class].set(unsafe { block.cast::<*mut u8>().read() });
                return block;
            }
            let start = self.used.get();
            if start + (1 << class) <= ARENA_BYTES {
                self.used.set(start + (1 << class));
                return self.bytes.get().cast::<u8>().wrapping_add(start);
            }
        }
        // SAFETY: the caller's promises are the same.
        reporting_failure(unsafe { System.alloc(layout) })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if self.holds(block) {
            let next = self.free[class(layout.size())].replace(block);
            // SAFETY: the block is no longer in use, and is large and aligned enough for an address.
            unsafe { block.cast::<*mut u8>().write(next) };
        } else {
            // SAFETY: a block outside the arena came from `System`.
            unsafe { System.dealloc(block, layout) };
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !self.holds(block) {
            // SAFETY: a block outside the arena came from `System`.
            return reporting_failure(unsafe { System.realloc(block, layout, size) });
        }
        if class(size) == class(layout.size()) {
            return block;
        }
        // SAFETY: the caller promises that the new layout is valid, and two live blocks never overlap.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
