//! Tunes the C library's allocator for a process that runs for months.

/// Makes freeing a large block give it back to the system at once.
///
/// Otherwise glibc keeps such blocks for the thread that allocated them. Pages of wide columns pass from thread to
/// thread, so the process would hold the peak of every thread together.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "no safe library calls `mallopt`")]
pub fn return_large_blocks() {
    // SAFETY: The call takes two numbers and no pointers, and glibc takes its own lock. A failure changes nothing.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        // Setting the first also freezes this one, at a size that would trim the heap in every step.
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
    }
}

/// Other allocators have no such setting.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn return_large_blocks() {}
