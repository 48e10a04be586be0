//! Imports whose answers land in the caller's own cells, so that a call allocates nothing.
//!
//! The host asks `cabi_realloc` for the place of every list that it returns. During these calls, that function
//! hands out the caller's cells.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr;

thread_local! {
    static LENT_CELLS: Cell<*mut u8> = const { Cell::new(ptr::null_mut()) };
    /// A list of fewer bytes than this goes to `LENT_CELLS`. It is zero while nothing is lent.
    static LENT_LIMIT: Cell<usize> = const { Cell::new(0) };
}

/// The address and the length of a list that the host returns.
type ReturnedList = [usize; 2];

#[link(wasm_import_module = "modstep:sim/tables@1.1.0")]
unsafe extern "C" {
    #[link_name = "get"]
    fn import_get(source: u64, entities: *const i64, count: usize, list: *mut ReturnedList);
    #[link_name = "find"]
    fn import_find(column: u64, low: i64, high: i64, limit: u32, list: *mut ReturnedList);
}

#[link(wasm_import_module = "modstep:sim/rows@1.1.0")]
unsafe extern "C" {
    #[link_name = "next-row"]
    fn import_next_row(written: *const i64, count: usize, list: *mut ReturnedList);
}

#[link(wasm_import_module = "modstep:sim/calls@1.1.0")]
unsafe extern "C" {
    #[link_name = "call-function"]
    fn import_call_function(function: u64, arguments: *const i64, count: usize, list: *mut ReturnedList);
}

/// It takes the place of wit-bindgen's function, which is a weak symbol.
#[unsafe(no_mangle)]
unsafe extern "C" fn cabi_realloc(old: *mut u8, old_size: usize, align: usize, size: usize) -> *mut u8 {
    if size < LENT_LIMIT.get() {
        return LENT_CELLS.get();
    }
    // SAFETY: the canonical ABI passes a valid alignment, and an old block only if this function made it.
    let block = unsafe {
        match (old_size, size) {
            (0, 0) => ptr::without_provenance_mut(align),
            (0, _) => alloc::alloc(Layout::from_size_align_unchecked(size, align)),
            _ => alloc::realloc(old, Layout::from_size_align_unchecked(old_size, align), size),
        }
    };
    if block.is_null() {
        core::arch::wasm32::unreachable();
    }
    block
}

/// Makes a call whose answer fits in `answer`, and returns the length of that answer.
#[inline(always)]
fn answer_in(answer: &mut [i64], import: impl FnOnce(*mut ReturnedList)) -> usize {
    let mut list = MaybeUninit::uninit();
    LENT_LIMIT.set(size_of_val(answer) + 1);
    LENT_CELLS.set(answer.as_mut_ptr().cast());
    import(list.as_mut_ptr());
    LENT_LIMIT.set(0);
    // SAFETY: an import that returns has written the place of its list.
    let [_, length] = unsafe { list.assume_init() };
    length
}

/// Writes the entity, or zero if it is not alive, and then its cells.
#[inline(always)]
pub fn get_into(source: u64, entity: i64, answer: &mut [i64]) {
    // SAFETY: the host reads one entity, and writes the list and its place.
    answer_in(answer, |list| unsafe { import_get(source, &entity, 1, list) });
}

/// The first entity with this value, if there is one.
#[inline(always)]
pub fn find_first(column: u64, value: i64) -> Option<i64> {
    let mut answer = [0];
    // SAFETY: the host writes the list and its place.
    let length = answer_in(&mut answer, |list| unsafe { import_find(column, value, value, 1, list) });
    (length != 0).then_some(answer[0])
}

/// Hands back one row's cells, and says whether there is another row, which is then in `row`.
#[doc(hidden)]
#[inline(always)]
pub fn next_row_into(written: &[i64], row: &mut [i64]) -> bool {
    // SAFETY: the host reads these cells, and writes the list and its place.
    answer_in(row, |list| unsafe { import_next_row(written.as_ptr(), written.len(), list) }) != 0
}

/// Calls another mod's function, and says whether there is an answer, which is then in `answer`.
#[inline(always)]
pub fn call_function_into(function: u64, arguments: &[i64], answer: &mut [i64]) -> bool {
    // SAFETY: the host reads these cells, and writes the list and its place.
    answer_in(answer, |list| unsafe {
        import_call_function(function, arguments.as_ptr(), arguments.len(), list)
    }) != 0
}
