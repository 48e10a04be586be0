//! The operating system's calls for address space. All ranges are multiples of 64 KiB.

#![allow(unsafe_code)]

use std::io;
use std::ops::Range;
use std::ptr::NonNull;

/// Address space that this value owns. It starts out inaccessible, and holds zeros.
pub(super) struct Reservation {
    start: NonNull<u8>,
    bytes: usize,
}

// SAFETY: the address space belongs to the process and not to a thread, and nothing else owns it.
unsafe impl Send for Reservation {}

impl Reservation {
    pub fn new(bytes: usize) -> io::Result<Self> {
        let start = NonNull::new(calls::reserve(bytes)?.cast()).ok_or_else(io::Error::last_os_error)?;
        Ok(Self { start, bytes })
    }

    pub fn address(&self, offset: usize) -> *mut u8 {
        assert!(offset <= self.bytes);
        self.start.as_ptr().wrapping_add(offset)
    }

    /// Makes a range readable and writable.
    pub fn allow(&mut self, range: Range<usize>) -> io::Result<()> {
        self.apply(range, calls::allow)
    }

    /// Makes a range inaccessible. It keeps its contents and its physical memory.
    pub fn forbid(&mut self, range: Range<usize>) -> io::Result<()> {
        self.apply(range, calls::forbid)
    }

    /// Makes a range inaccessible, and gives its physical memory back. It then holds zeros again.
    pub fn discard(&mut self, range: Range<usize>) -> io::Result<()> {
        self.apply(range, calls::discard)
    }

    fn apply(&mut self, range: Range<usize>, call: calls::Call) -> io::Result<()> {
        assert!(range.end <= self.bytes);
        if range.is_empty() {
            return Ok(());
        }
        // SAFETY: the range is within this reservation, which hands out no references, only raw pointers.
        unsafe { call(self.address(range.start).cast(), range.len()) }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: this is the whole reservation, and it is released only here.
        _ = unsafe { calls::release(self.start.as_ptr().cast(), self.bytes) };
    }
}

/// Each unsafe function needs a range that the caller has reserved, and to which no reference exists.
#[cfg(unix)]
mod calls {
    use std::ffi::c_void;
    use std::io::Result;

    use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};

    pub type Call = unsafe fn(*mut c_void, usize) -> Result<()>;

    #[cfg(any(target_os = "linux", target_os = "android"))]
    const PRIVATE: MapFlags = MapFlags::PRIVATE.union(MapFlags::NORESERVE);
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    const PRIVATE: MapFlags = MapFlags::PRIVATE;

    pub fn reserve(bytes: usize) -> Result<*mut c_void> {
        // SAFETY: the system chooses the address, so no existing mapping is touched.
        Ok(unsafe { mm::mmap_anonymous(std::ptr::null_mut(), bytes, ProtFlags::empty(), PRIVATE) }?)
    }

    pub unsafe fn allow(start: *mut c_void, bytes: usize) -> Result<()> {
        // SAFETY: the caller owns the range.
        Ok(unsafe { mm::mprotect(start, bytes, MprotectFlags::READ | MprotectFlags::WRITE) }?)
    }

    pub unsafe fn forbid(start: *mut c_void, bytes: usize) -> Result<()> {
        // SAFETY: the caller owns the range.
        Ok(unsafe { mm::mprotect(start, bytes, MprotectFlags::empty()) }?)
    }

    pub unsafe fn discard(start: *mut c_void, bytes: usize) -> Result<()> {
        // SAFETY: the caller owns the range, which the new mapping replaces.
        unsafe { mm::mmap_anonymous(start, bytes, ProtFlags::empty(), PRIVATE | MapFlags::FIXED) }?;
        Ok(())
    }

    pub unsafe fn release(start: *mut c_void, bytes: usize) -> Result<()> {
        // SAFETY: the caller owns the range.
        Ok(unsafe { mm::munmap(start, bytes) }?)
    }
}

/// Each unsafe function needs a range that the caller has reserved, and to which no reference exists.
#[cfg(windows)]
mod calls {
    use std::ffi::c_void;
    use std::io::{Error, Result};

    use windows_sys::Win32::System::Memory::{
        MEM_COMMIT, MEM_DECOMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_NOACCESS, PAGE_READWRITE, VirtualAlloc,
        VirtualFree, VirtualProtect,
    };

    pub type Call = unsafe fn(*mut c_void, usize) -> Result<()>;

    fn check(has_succeeded: bool) -> Result<()> {
        if has_succeeded { Ok(()) } else { Err(Error::last_os_error()) }
    }

    pub fn reserve(bytes: usize) -> Result<*mut c_void> {
        // SAFETY: the system chooses the address, so no existing mapping is touched.
        let start = unsafe { VirtualAlloc(std::ptr::null(), bytes, MEM_RESERVE, PAGE_NOACCESS) };
        check(!start.is_null()).map(|()| start)
    }

    pub unsafe fn allow(start: *mut c_void, bytes: usize) -> Result<()> {
        // SAFETY: the caller owns the range. Pages that are already committed keep their contents.
        check(!unsafe { VirtualAlloc(start, bytes, MEM_COMMIT, PAGE_READWRITE) }.is_null())?;
        // SAFETY: the caller owns the range, which is now committed.
        check(unsafe { VirtualProtect(start, bytes, PAGE_READWRITE, &mut 0) } != 0)
    }

    pub unsafe fn forbid(start: *mut c_void, bytes: usize) -> Result<()> {
        // SAFETY: the caller owns the range.
        check(unsafe { VirtualProtect(start, bytes, PAGE_NOACCESS, &mut 0) } != 0)
    }

    pub unsafe fn discard(start: *mut c_void, bytes: usize) -> Result<()> {
        // SAFETY: the caller owns the range.
        check(unsafe { VirtualFree(start, bytes, MEM_DECOMMIT) } != 0)
    }

    pub unsafe fn release(start: *mut c_void, _bytes: usize) -> Result<()> {
        // SAFETY: the caller owns the reservation that starts here.
        check(unsafe { VirtualFree(start, 0, MEM_RELEASE) } != 0)
    }
}
