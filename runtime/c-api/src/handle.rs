//! Opaque handles: pointers to a type that C cannot see into, which really point to a Rust value.

use modstep::Problems;

use crate::boundary::{Output, null};
use crate::status::guard;

/// An opaque type of the header.
pub(crate) trait Handle {
    /// What a pointer to it really points to.
    type Value;
}

#[inline]
pub(crate) unsafe fn shared<'a, H: Handle>(handle: *const H, name: &str) -> Result<&'a H::Value, Problems> {
    handle.cast::<H::Value>().as_ref().ok_or_else(|| null(name))
}

#[inline]
pub(crate) unsafe fn exclusive<'a, H: Handle>(
    handle: *mut H,
    name: &str,
) -> Result<&'a mut H::Value, Problems> {
    handle.cast::<H::Value>().as_mut().ok_or_else(|| null(name))
}

/// Drops the value of a handle that `Output::set_handle` made. A null is ignored, as in C's `free`.
pub(crate) unsafe fn free<H: Handle>(handle: *mut H) {
    guard(|| {
        if !handle.is_null() {
            drop(Box::from_raw(handle.cast::<H::Value>()));
        }
        Ok(())
    });
}

impl<H: Handle> Output<*mut H> {
    pub fn set_handle(self, value: H::Value) -> Result<(), Problems> {
        self.set(Box::into_raw(Box::new(value)).cast())
    }
}

impl<H: Handle> Output<*const H> {
    pub fn lend(self, value: &H::Value) -> Result<(), Problems> {
        self.set(std::ptr::from_ref(value).cast())
    }
}
