//! The host as a sandboxed mod sees it.

use std::cell::Cell;
use std::panic::{self, PanicHookInfo};

use modstep_core::LAST_WORDS;

pub use super::bindings::modstep::sim::calls::{call_function, run_command};
pub use super::bindings::modstep::sim::effects::{emit, refuse, spawn};
pub use super::bindings::modstep::sim::game::{dice_key, has_mod, log, step};
pub use super::bindings::modstep::sim::grids::{change_area, read_area};
pub use super::bindings::modstep::sim::keys::find_by_key;
pub use super::bindings::modstep::sim::prototypes::{add as add_prototype, name as prototype_name};
pub use super::bindings::modstep::sim::rows::{next_row, next_tile, read, write};
pub use super::bindings::modstep::sim::stats::{breakdown, modify};
pub use super::bindings::modstep::sim::tables::{find, get, named, scan, sum, within};
pub use super::bindings::modstep::sim::ui::{input, local, output, viewer};
pub use super::in_place::{call_function_into, find_first, get_into, next_row_into};

thread_local! {
    static PREPARED: Cell<bool> = const { Cell::new(false) };
}

/// Installs the panic hook, once for each instance. The hook has no size, so nothing is allocated.
#[doc(hidden)]
#[inline]
pub fn prepare() {
    if !PREPARED.replace(true) {
        panic::set_hook(Box::new(report_panic));
    }
}

/// Calls a service. Only native code needs the size of the result, since here an error ends the run.
#[doc(hidden)]
#[inline(always)]
pub fn call_service(service: u64, arguments: &[i64], _result_cells: usize) -> Vec<i64> {
    super::bindings::modstep::sim::game::call(service, arguments)
}

fn report_panic(panic: &PanicHookInfo) {
    let message = panic.payload_as_str().unwrap_or("no message");
    let (file, line) = panic.location().map_or(("", 0), |place| (place.file(), place.line()));
    log(LAST_WORDS, &format!("panicked at {file}:{line}: {message}"));
}
