//! The imports for native code. They go to the host of this thread's run, or else to the test world.
//!
//! A sandboxed mod is stopped when the host returns an error. Native code could only be stopped by unwinding,
//! which would end a process that is built with `panic = "abort"`. So the first error is kept, the system
//! finishes its current row or tile, and the run then ends with that error. The host drops all that it did.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::NonNull;

use modstep_core::{Failure, FaultKind, Host};

use super::test_grid::GridColumn;
use super::test_world;
use crate::table::any::Table;

/// A system that makes this many calls after an error is probably in a loop that only the error would have
/// ended. Its calls then get no answers, and where unwinding is possible, it is stopped that way.
const CALLS_AFTER_ERROR_MAX: u32 = 1 << 20;

/// One run's connection to its host.
struct Connection<'a> {
    host: &'a mut dyn Host,
    first_error: Option<Failure>,
    calls_after_error: u32,
}

type ConnectionPointer = Option<NonNull<Connection<'static>>>;

thread_local! {
    /// It is set only while `run_with_host` is running, and is empty while a call is using it.
    static CONNECTION: Cell<ConnectionPointer> = const { Cell::new(None) };
}

/// Puts back what `CONNECTION` held, also on a panic.
struct Restore(ConnectionPointer);

impl Drop for Restore {
    fn drop(&mut self) {
        CONNECTION.set(self.0);
    }
}

/// Runs a system, and sends its calls to `host`. Returns the host's first error, or else the system's panic.
pub fn run_with_host(host: &mut dyn Host, system: impl FnOnce()) -> Result<(), Failure> {
    let mut connection = Connection { host, first_error: None, calls_after_error: 0 };
    let restore = Restore(CONNECTION.replace(Some(NonNull::from(&mut connection).cast())));
    let result = catch_unwind(AssertUnwindSafe(system));
    drop(restore);
    if let Some(error) = connection.first_error {
        return Err(error);
    }
    result.map_err(|payload| {
        let literal = payload.downcast_ref::<&str>().copied();
        let message = literal.or(payload.downcast_ref::<String>().map(String::as_str));
        Failure::Fault(FaultKind::Crash, format!("panicked: {}", message.unwrap_or("no message")))
    })
}

/// Gives a singleton that a unit test uses its row, which a game always has.
#[inline]
pub fn provide_singleton<T: Table>() {
    if is_detached() && !test_world::WORLD.with_borrow(|world| world.has_rows(T::ID)) {
        test_world::insert(&T::default());
    }
}

/// Whether calls go to the test world.
pub fn is_detached() -> bool {
    CONNECTION.get().is_none()
}

/// Tells the test world the columns of a grid that a unit test uses.
pub fn provide_grid<G: Table>(size: Option<(i64, i64)>) {
    if !is_detached() {
        return;
    }
    let mut defaults = vec![0; G::CELLS];
    G::default().to_cells(&mut defaults);
    let mut defaults = crate::values::Reader(&defaults);
    for column in G::LAYOUT {
        let blank = GridColumn::new(defaults.take(column.cells), size);
        test_world::WORLD.with_borrow_mut(|world| _ = world.grid_columns.entry(column.id).or_insert(blank));
    }
}

/// Tells the test world the columns of a table that a unit test searches by a key.
pub fn provide_keys<T: Table>() {
    if is_detached() {
        test_world::WORLD.with_borrow_mut(|world| world.declare_keyed(T::ID, T::LAYOUT));
    }
}

/// What becomes of a call once the run has had an error.
#[derive(Clone, Copy, PartialEq, Eq)]
enum AfterError {
    /// It is still made, so that the system sees true answers and does not panic on false ones.
    Continue,
    /// It is not made. This ends the loop over rows.
    Skip,
}

impl Connection<'_> {
    /// Makes a call, and returns `None` if the host has no answer to it.
    #[inline]
    fn call<R>(
        &mut self,
        after_error: AfterError,
        call: impl Fn(&mut dyn Host) -> Result<R, Failure>,
    ) -> Option<R> {
        let mut can_succeed = true;
        if self.first_error.is_none() {
            let error = match call(self.host) {
                Ok(answer) => return Some(answer),
                Err(error) => self.first_error.insert(error),
            };
            // A call that only lacked fuel or quota is made again, for its true answer.
            can_succeed = matches!(error, Failure::Fault(FaultKind::OutOfFuel | FaultKind::QuotaExceeded, _));
        }
        self.calls_after_error = self.calls_after_error.saturating_add(1);
        if self.calls_after_error >= CALLS_AFTER_ERROR_MAX || !self.host.continue_after_error() {
            if cfg!(panic = "unwind") {
                resume_unwind(Box::new(()));
            }
            return None;
        }
        if can_succeed && after_error == AfterError::Continue { call(self.host).ok() } else { None }
    }
}

#[inline]
fn call_host<R>(after_error: AfterError, call: impl Fn(&mut dyn Host) -> Result<R, Failure>) -> Option<R> {
    let taken = Restore(CONNECTION.take());
    let Some(mut connection) = taken.0 else { return Some(test_world::with(call)) };
    // SAFETY: `run_with_host` is further up this thread's stack, and does not touch its connection until the
    // system returns. The pointer has been taken out of `CONNECTION`, so this is its only use.
    unsafe { connection.as_mut() }.call(after_error, call)
}

/// Declares each import, with what it returns when the host has no answer: nothing is alive, and nothing is found.
macro_rules! imports {
    ($($after_error:ident fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty = $no_answer:expr;)*) => {$(
        #[doc(hidden)]
        pub fn $name($($parameter: $type),*) -> $result {
            let call = |host: &mut dyn Host| host.$name($($parameter),*).map(Into::into);
            call_host(AfterError::$after_error, call).unwrap_or_else(|| $no_answer)
        }
    )*};
}

imports! {
    Skip fn next_tile() -> u32 = 0;
    Skip fn next_row(written: &[i64]) -> Vec<i64> = Vec::new();
    Continue fn read(parameter: u32) -> Vec<i64> = Vec::new();
    Continue fn write(parameter: u32, cells: &[i64]) -> () = ();
    Continue fn get(source: u64, entities: &[i64]) -> Vec<i64> = vec![0; entities.len()];
    Continue fn scan(source: u64, start: u32, limit: u32) -> Vec<i64> = Vec::new();
    Continue fn find(column: u64, low: i64, high: i64, limit: u32) -> Vec<i64> = Vec::new();
    Continue fn sum(source: u64, by: Option<u64>) -> Vec<i64> = if by.is_some() { Vec::new() } else { vec![0] };
    Continue fn named(table: u64, name: &str) -> i64 = 0;
    Continue fn find_by_key(source: u64, columns: &[i64], values: &[i64], limit: u32) -> Vec<i64> = Vec::new();
    Continue fn emit(effect: u32, subject: u64, targets: &[i64], cells: &[i64]) -> () = ();
    Continue fn spawn(table: u64, cells: &[i64]) -> i64 = 0;
    Continue fn refuse(reason: &str) -> () = ();
    Continue fn step() -> u64 = 0;
    Continue fn dice_key() -> u64 = 0;
    Continue fn has_mod(name: &str) -> bool = false;
    Continue fn prototype_name(table: u64, prototype: i64) -> Vec<i64> = vec![0];
    Continue fn add_prototype(table: u64, original: i64, cells: &[i64], name: &str) -> i64 = 0;
    Continue fn log(level: u8, text: &str) -> () = ();
    Continue fn viewer() -> i64 = 0;
    Continue fn local(local: u64) -> Vec<i64> = Vec::new();
    Continue fn input() -> Vec<i64> = Vec::new();
    Continue fn output(instructions: &[i64]) -> () = ();
    Skip fn call_function(function: u64, arguments: &[i64]) -> Vec<i64> = Vec::new();
    Skip fn run_command(command: u64, cells: &[i64]) -> Vec<i64> = vec![0];
    Skip fn modify(column: u64, target: i64, kind: u32, amount: i64, until: i64, name: &str) -> () = ();
    Continue fn breakdown(column: u64, target: i64) -> Vec<i64> = Vec::new();
}

/// Copies an answer to the start of `cells`, and returns its length.
#[inline(always)]
fn copy_answer(answer: &[i64], cells: &[Cell<i64>]) -> usize {
    cells.iter().zip(answer).for_each(|(cell, value)| cell.set(*value));
    answer.len()
}

/// Writes the entity, or zero if it is not alive, and then its cells. `answer` must hold zeros.
#[inline]
pub fn get_into(source: u64, entity: i64, answer: &mut [i64]) {
    let answer = Cell::from_mut(answer).as_slice_of_cells();
    call_host(AfterError::Continue, |host| Ok(copy_answer(host.get(source, &[entity])?, answer)));
}

/// The first entity with this value, if there is one.
#[inline]
pub fn find_first(column: u64, value: i64) -> Option<i64> {
    call_host(AfterError::Continue, |host| Ok(host.find(column, value, value, 1)?.first().copied()))?
}

/// Hands back one row's cells, and says whether there is another row, which is then in `row`.
#[doc(hidden)]
#[inline]
pub fn next_row_into(written: &[i64], row: &mut [i64]) -> bool {
    let row = Cell::from_mut(row).as_slice_of_cells();
    let length = call_host(AfterError::Skip, |host| Ok(copy_answer(host.next_row(written)?, row)));
    length.is_some_and(|length| length != 0)
}

/// Calls another mod's function, and says whether there is an answer, which is then in `answer`.
#[inline]
pub fn call_function_into(function: u64, arguments: &[i64], answer: &mut [i64]) -> bool {
    let answer = Cell::from_mut(answer).as_slice_of_cells();
    let length =
        call_host(AfterError::Skip, |host| Ok(copy_answer(host.call_function(function, arguments)?, answer)));
    length.is_some_and(|length| length != 0)
}

pub fn within(table: u64, left: i64, top: i64, right: i64, bottom: i64) -> Vec<i64> {
    let call = |host: &mut dyn Host| host.within(table, [left, top, right, bottom]).map(Into::into);
    call_host(AfterError::Continue, call).unwrap_or_default()
}

pub fn read_area(column: u64, left: i64, top: i64, width: u32, height: u32) -> Vec<i64> {
    let call = |host: &mut dyn Host| host.read_area(column, [left, top], [width, height]).map(Into::into);
    call_host(AfterError::Continue, call).unwrap_or_default()
}

pub fn change_area(effect: u32, subject: u64, left: i64, top: i64, width: u32, height: u32, cells: &[i64]) {
    call_host(AfterError::Continue, |host| {
        host.change_area(effect, subject, [left, top], [width, height], cells)
    });
}

/// Calls a service whose result has `result_cells` cells. They are zeros if the service returns an error.
#[doc(hidden)]
pub fn call_service(service: u64, arguments: &[i64], result_cells: usize) -> Vec<i64> {
    let call = |host: &mut dyn Host| host.call(service, arguments).map(Into::into);
    call_host(AfterError::Continue, call).unwrap_or_else(|| vec![0; result_cells])
}
