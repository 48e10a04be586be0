//! The parts from which `#[function]` builds the two sides of a call.

use crate::host;
use crate::values::{Reader, Writer, with_cells};

/// Calls another mod's function, and gives `None` if that is absent.
///
/// The arguments come with the number of their cells. The results come with their least number of cells, and whether
/// there can be more.
#[doc(hidden)]
#[inline(always)]
pub fn call_function<R>(
    function: u64,
    (argument_cells, write_arguments): (usize, impl FnOnce(&mut Writer<'_>)),
    (result_cells, is_heap, read_results): (usize, bool, impl FnOnce(&mut Reader<'_>) -> R),
) -> Option<R> {
    with_cells(argument_cells, |arguments| {
        write_arguments(&mut Writer(arguments));
        if is_heap {
            return Some(read_results(&mut Reader(host::call_function(function, arguments).get(1..)?)));
        }
        with_cells(1 + result_cells, |answer| {
            host::call_function_into(function, arguments, answer)
                .then(|| read_results(&mut Reader(&answer[1..])))
        })
    })
}

/// Fails a unit test that has not stubbed a function. In a game, only native code that has had an error gets here.
#[doc(hidden)]
#[inline(always)]
#[track_caller]
pub fn refuse_if_detached(_message: &str) {
    #[cfg(not(target_arch = "wasm32"))]
    assert!(!host::is_detached(), "{_message}");
}

/// Reads the row of a function that has been called. It is `None` only for native code that has had an error.
#[doc(hidden)]
#[inline(always)]
pub fn take_arguments<R>(cells: usize, is_heap: bool, read: impl FnOnce(&mut Reader<'_>) -> R) -> Option<R> {
    if is_heap {
        let row = host::next_row(&[]);
        return (!row.is_empty()).then(|| read(&mut Reader(&row)));
    }
    with_cells(cells, |row| host::next_row_into(&[], row).then(|| read(&mut Reader(row))))
}

#[doc(hidden)]
#[inline(always)]
pub fn give_results(cells: usize, write: impl FnOnce(&mut Writer<'_>)) {
    with_cells(cells, |results| {
        write(&mut Writer(results));
        host::next_row_into(results, &mut []);
    });
}
