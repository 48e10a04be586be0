//! A linear memory that can be emptied and shrunk, so that one memory serves instance after instance.
//!
//! Wasmtime's own memories only grow, and its pool resets them cheaply only on Linux.

#![allow(unsafe_code)]

mod system;

use std::io;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use wasmtime::{LinearMemory, MemoryCreator, MemoryType};

use self::system::Reservation;

/// Up to this size, a used memory is zeroed by hand, which is much faster than faulting its pages in again.
const RESIDENT_BYTES: usize = 4 << 20;

/// The bytes of a memory, between two guard regions. Every byte past `size` is inaccessible and zero.
struct Region {
    reservation: Reservation,
    guard: usize,
    capacity: usize,
    size: usize,
}

impl Region {
    fn new(capacity: usize, guard: usize) -> io::Result<Self> {
        let bytes = capacity.checked_add(2 * guard).ok_or(io::ErrorKind::OutOfMemory)?;
        Ok(Self { reservation: Reservation::new(bytes)?, guard, capacity, size: 0 })
    }

    fn base(&self) -> *mut u8 {
        self.reservation.address(self.guard)
    }

    fn grow_to(&mut self, size: usize) -> io::Result<()> {
        if size <= self.capacity {
            self.reservation.allow(self.guard + self.size..self.guard + size)?;
            self.size = size;
            return Ok(());
        }
        // Only code with bounds checks has so little capacity, and that code expects its memory to move.
        let mut larger = Self::new(size.max(self.capacity.saturating_mul(2)), self.guard)?;
        larger.grow_to(size)?;
        // SAFETY: the two reservations are distinct, and each has at least `self.size` accessible bytes.
        unsafe { larger.base().copy_from_nonoverlapping(self.base(), self.size) };
        *self = larger;
        Ok(())
    }

    fn trim(&mut self) -> io::Result<()> {
        if self.size > RESIDENT_BYTES {
            self.reservation.discard(self.guard + RESIDENT_BYTES..self.guard + self.size)?;
            self.size = RESIDENT_BYTES;
        }
        Ok(())
    }

    fn reset(&mut self, size: usize) -> io::Result<()> {
        self.trim()?;
        // SAFETY: these bytes are accessible, and the caller of `Resettable::reset` knows that nothing uses them.
        unsafe { self.base().write_bytes(0, self.size) };
        if size > self.size {
            return self.grow_to(size);
        }
        self.reservation.forbid(self.guard + size..self.guard + self.size)?;
        self.size = size;
        Ok(())
    }
}

/// One memory. Wasmtime holds one handle to it, and a slot another.
#[derive(Clone)]
pub(crate) struct Resettable(Arc<Shared>);

struct Shared {
    region: Mutex<Region>,
    /// Copies of the region's address and size. Every import reads them, and wasmtime takes long to find its own.
    base: AtomicPtr<u8>,
    size: AtomicUsize,
}

impl Resettable {
    fn new(region: Region) -> Self {
        let base = AtomicPtr::new(region.base());
        let size = AtomicUsize::new(region.size);
        Self(Arc::new(Shared { region: Mutex::new(region), base, size }))
    }

    fn region(&self) -> MutexGuard<'_, Region> {
        self.0.region.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut Region) -> io::Result<()>) -> io::Result<()> {
        let mut region = self.region();
        let result = change(&mut region);
        self.0.base.store(region.base(), Relaxed);
        self.0.size.store(region.size, Relaxed);
        result
    }

    /// The memory's bytes as they are now.
    ///
    /// # Safety
    ///
    /// While the result lives, nothing else may use the memory, and no guest code may run in its store.
    #[inline(always)]
    pub unsafe fn bytes<'a>(&self) -> &'a mut [u8] {
        // SAFETY: these bytes are accessible and initialised, and the caller is their only user.
        unsafe { std::slice::from_raw_parts_mut(self.0.base.load(Relaxed), self.0.size.load(Relaxed)) }
    }

    /// Zeroes the memory, and gives it this size.
    ///
    /// # Safety
    ///
    /// Nothing may be using the memory. Wasmtime keeps a copy of its address and size, so nothing may use it
    /// afterwards either until wasmtime has read them again. After an error, it must not be used at all.
    pub unsafe fn reset(&self, size: usize) -> io::Result<()> {
        self.change(|region| region.reset(size))
    }

    /// Gives most of a large memory back to the system.
    ///
    /// # Safety
    ///
    /// The memory must not be used again before it is [reset](Self::reset).
    pub unsafe fn trim(&self) -> io::Result<()> {
        self.change(Region::trim)
    }
}

// SAFETY: the first `size` bytes are accessible and zero when they are added. The rest of the capacity and the guard
// after it are inaccessible. The base moves only when the memory grows past its capacity, or in `reset`.
unsafe impl LinearMemory for Resettable {
    fn byte_size(&self) -> usize {
        self.0.size.load(Relaxed)
    }

    fn byte_capacity(&self) -> usize {
        self.region().capacity
    }

    fn grow_to(&mut self, size: usize) -> wasmtime::Result<()> {
        Ok(self.change(|region| region.grow_to(size))?)
    }

    fn as_ptr(&self) -> *mut u8 {
        self.0.base.load(Relaxed)
    }
}

/// Makes the memories that an engine's modules define, and keeps a handle to each until it is claimed.
#[derive(Default)]
pub(crate) struct Creator(Mutex<Vec<Resettable>>);

impl Creator {
    /// The handle to the new memory that starts at this address.
    pub fn claim(&self, base: *mut u8) -> Option<Resettable> {
        let mut unclaimed = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let position = unclaimed.iter().position(|memory| memory.as_ptr() == base)?;
        Some(unclaimed.swap_remove(position))
    }
}

// SAFETY: each memory is new, zeroed, and has the reservation and the guard that wasmtime asks for.
unsafe impl MemoryCreator for Creator {
    fn new_memory(
        &self,
        _: MemoryType,
        minimum: usize,
        _maximum: Option<usize>,
        reserved_bytes: Option<usize>,
        guard_bytes: usize,
    ) -> Result<Box<dyn LinearMemory>, String> {
        let mut region =
            Region::new(reserved_bytes.unwrap_or(0), guard_bytes).map_err(|error| error.to_string())?;
        region.grow_to(minimum).map_err(|error| error.to_string())?;
        let memory = Resettable::new(region);
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(memory.clone());
        Ok(Box::new(memory))
    }
}
