//! Freeing the texts and bytes that the library gives.

use std::ffi::c_char;

use crate::boundary::free_text;

/// Frees a text that the library gave through a `char **`. NULL is ignored.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_text_free(text: *mut c_char) {
    if !text.is_null() {
        free_text(text);
    }
}

/// Frees the bytes that modstep_snapshot_to_bytes gave, with the length that it gave. NULL is ignored.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_bytes_free(bytes: *mut u8, length: usize) {
    if !bytes.is_null() {
        drop(Box::from_raw(std::ptr::slice_from_raw_parts_mut(bytes, length)));
    }
}
