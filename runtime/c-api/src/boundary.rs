//! Checks the arguments that come from C, and writes the outputs that go there.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::NonNull;

use modstep::{Problem, ProblemKind, Problems};

/// Frees what a callback's `user_data` points to. It is called once, on any thread, when the callback will not be
/// called again. That is also the case if the function that was given it fails. It may be NULL.
pub type modstep_free_callback = Option<unsafe extern "C" fn(user_data: *mut c_void)>;

#[cold]
pub(crate) fn invalid(message: impl Into<String>) -> Problem {
    Problem::new(message).with_kind(ProblemKind::InvalidInput)
}

#[cold]
pub(crate) fn null(name: &str) -> Problems {
    invalid(format!("the argument `{name}` is NULL")).into()
}

/// A mod's text may hold a NUL, which would cut it short in C.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// The size of an owned text is stored before it, because C code may shorten the text, as `strtok` does.
const SIZE_BYTES: usize = size_of::<usize>();

fn allocate_text(text: &str) -> *mut c_char {
    let text = c_string(text);
    let size = SIZE_BYTES + text.as_bytes_with_nul().len();
    let block: Box<[u8]> = [&size.to_ne_bytes(), text.as_bytes_with_nul()].concat().into();
    Box::into_raw(block).cast::<c_char>().wrapping_add(SIZE_BYTES)
}

pub(crate) unsafe fn free_text(text: *mut c_char) {
    let block = text.cast::<u8>().sub(SIZE_BYTES);
    let size = block.cast::<usize>().read_unaligned();
    drop(Box::from_raw(std::ptr::slice_from_raw_parts_mut(block, size)));
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str, Problems> {
    optional_text(pointer, name)?.ok_or_else(|| null(name))
}

pub(crate) unsafe fn optional_text<'a>(
    pointer: *const c_char,
    name: &str,
) -> Result<Option<&'a str>, Problems> {
    if pointer.is_null() {
        return Ok(None);
    }
    let text = CStr::from_ptr(pointer).to_str();
    Ok(Some(text.map_err(|error| invalid(format!("the argument `{name}` is not UTF-8: {error}")))?))
}

#[inline]
pub(crate) unsafe fn array<'a, T>(pointer: *const T, length: usize, name: &str) -> Result<&'a [T], Problems> {
    if length == 0 {
        return Ok(&[]);
    }
    if pointer.is_null() {
        return Err(invalid(format!("the argument `{name}` is NULL, but its length is {length}")).into());
    }
    // A negative length that was cast to `size_t` ends up here.
    if length > isize::MAX as usize / size_of::<T>() {
        return Err(invalid(format!("the argument `{name}` cannot have a length of {length}")).into());
    }
    if !pointer.is_aligned() {
        return Err(invalid(format!("the argument `{name}` is not aligned for its type")).into());
    }
    Ok(std::slice::from_raw_parts(pointer, length))
}

/// A plain struct that is passed by its address.
pub(crate) unsafe fn value<T: Copy>(pointer: *const T, name: &str) -> Result<T, Problems> {
    if pointer.is_null() { Err(null(name)) } else { Ok(pointer.read_unaligned()) }
}

/// Where a result goes. It is checked before the work is done, and written after all else has succeeded.
pub(crate) struct Output<T>(NonNull<T>);

#[inline]
pub(crate) unsafe fn output<T>(pointer: *mut T, name: &str) -> Result<Output<T>, Problems> {
    optional_output(pointer).ok_or_else(|| null(name))
}

#[inline]
pub(crate) unsafe fn optional_output<T>(pointer: *mut T) -> Option<Output<T>> {
    NonNull::new(pointer).map(Output)
}

impl<T> Output<T> {
    #[inline]
    pub fn set(self, value: T) -> Result<(), Problems> {
        // SAFETY: Whoever made this promised that the pointer is valid for a write during the call.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }
}

impl Output<*mut c_char> {
    pub fn set_text(self, text: &str) -> Result<(), Problems> {
        self.set(allocate_text(text))
    }

    pub fn set_optional_text(self, text: Option<&str>) -> Result<(), Problems> {
        self.set(text.map_or(std::ptr::null_mut(), allocate_text))
    }

    pub fn set_json(self, value: &impl serde::Serialize) -> Result<(), Problems> {
        let json = serde_json::to_string(value);
        self.set_text(&json.map_err(|error| Problem::new(format!("cannot write JSON: {error}")))?)
    }
}

/// A callback's `user_data`, which is freed when this is dropped.
pub(crate) struct UserData {
    pointer: *mut c_void,
    free: modstep_free_callback,
}

// SAFETY: The header says on which threads each callback is called, and its author promises to allow that.
unsafe impl Send for UserData {}
// SAFETY: The same holds here.
unsafe impl Sync for UserData {}

impl UserData {
    pub unsafe fn new(pointer: *mut c_void, free: modstep_free_callback) -> Self {
        Self { pointer, free }
    }

    pub fn pointer(&self) -> *mut c_void {
        self.pointer
    }
}

impl Drop for UserData {
    fn drop(&mut self) {
        if let Some(free) = self.free {
            // SAFETY: The caller gave this function for this pointer, and nothing else calls it.
            unsafe { free(self.pointer) }
        }
    }
}
