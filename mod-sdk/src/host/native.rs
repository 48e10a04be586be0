//! The host as native code sees it: the one that is lent to this thread, or else a test's stand-in.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::panic::resume_unwind;
use std::ptr::NonNull;

use modstep_core::{Failure, Host};

use super::test_world;

type HostPointer = Option<NonNull<&'static mut dyn Host>>;

thread_local! {
    /// Set only while `with_host` holds the host, and empty while a call is using it.
    static HOST: Cell<HostPointer> = const { Cell::new(None) };
}

/// Puts back what `HOST` held, also on a panic.
struct Restore(HostPointer);

impl Drop for Restore {
    fn drop(&mut self) {
        HOST.set(self.0);
    }
}

/// Sends this thread's calls to `host` while `body` runs.
pub fn with_host<R>(mut host: &mut dyn Host, body: impl FnOnce() -> R) -> R {
    let _restore = Restore(HOST.replace(Some(NonNull::from(&mut host).cast())));
    body()
}

/// A failure unwinds to `Export::run`, as a trap ends a sandboxed mod.
fn with<R>(call: impl FnOnce(&mut dyn Host) -> Result<R, Failure>) -> R {
    let taken = Restore(HOST.take());
    let Some(mut host) = taken.0 else { return test_world::with(call) };
    // SAFETY: `with_host` is further up this thread's stack and holds the borrow. The pointer has been taken
    // out of `HOST`, so this is its only use, and `call` cannot keep the reference.
    call(*unsafe { host.as_mut() }).unwrap_or_else(|failure| resume_unwind(Box::new(failure)))
}

macro_rules! imports {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[doc(hidden)]
        pub fn $name($($parameter: $type),*) -> $result {
            with(|host| host.$name($($parameter),*).map(Into::into))
        }
    )*};
}

imports! {
    fn next_tile() -> u32;
    fn read(parameter: u32) -> Vec<i64>;
    fn write(parameter: u32, cells: &[i64]) -> ();
    fn next_row(written: &[i64]) -> Vec<i64>;
    fn get(source: u64, entities: &[i64]) -> Vec<i64>;
    fn scan(source: u64, start: u32, limit: u32) -> Vec<i64>;
    fn find(column: u64, low: i64, high: i64, limit: u32) -> Vec<i64>;
    fn sum(source: u64, by: Option<u64>) -> Vec<i64>;
    fn named(table: u64, name: &str) -> i64;
    fn emit(effect: u32, subject: u64, targets: &[i64], cells: &[i64]) -> ();
    fn spawn(table: u64, cells: &[i64]) -> i64;
    fn refuse(reason: &str) -> ();
    fn step() -> u64;
    fn dice_key() -> u64;
    fn has_mod(name: &str) -> bool;
    fn call(service: u64, arguments: &[i64]) -> Vec<i64>;
    fn log(level: u8, text: &str) -> ();
}

pub fn within(table: u64, left: i64, top: i64, right: i64, bottom: i64) -> Vec<i64> {
    with(|host| host.within(table, [left, top, right, bottom]).map(Into::into))
}
