//! The host's side of [`abi`](crate::abi): each import is forwarded to the [`Host`] of the call in progress.
//!
//! Lists are read where they lie in the guest's memory, and answers are copied straight from the host's buffer.
//! A store's data must be `'static`, and the host is not, which is the reason for the `unsafe` here.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ptr::NonNull;

use modstep_core::{Failure, Host};
use wasmtime::{Extern, Func, Result, Store};

use crate::abi::{GET, INLINE_CELLS};
use crate::canonical::{self, Text, cells};
use crate::describe;
use crate::failure::Stop;
use crate::limiter::Limiter;
use crate::memory::Resettable;
use crate::mirror::Mirrors;

/// The guest counts its fuel in a signed number, and an interrupt needs a threshold above any amount.
const GUEST_FUEL_MAX: u64 = 1 << 62;

type Caller<'a> = wasmtime::Caller<'a, State>;

/// The data of a store.
#[derive(Default)]
pub(crate) struct State {
    /// Set only during [`with_host`].
    host: Option<NonNull<dyn Host>>,
    /// The answer of the last import. It borrows from the host, so it is cleared before the host is used again.
    answer: Option<NonNull<[i64]>>,
    /// The fuel that the guest was last given.
    given_fuel: i64,
    pub mirrors: Option<Mirrors>,
    pub limiter: Limiter,
    pub description: Option<String>,
}

// SAFETY: the host and the answer are followed only during the `with_host` that set them, and on its thread. The
// mirrors point into the store, which moves between threads with them.
unsafe impl Send for State {}

/// Runs guest code on the host's fuel, with its imports going to the host. `call` gets the fuel, and returns the rest.
///
/// A call that ends with no fuel left has run out.
pub(crate) fn with_host(
    store: &mut Store<State>,
    host: &mut dyn Host,
    call: impl FnOnce(&mut Store<State>, i64) -> Result<i64>,
) -> Result<()> {
    let state = store.data_mut();
    let fuel = state.settle(host, state.given_fuel)?;
    if let Some(mirrors) = &mut state.mirrors {
        mirrors.begin(host.frozen_run());
    }
    // SAFETY: only the lifetime changes. The pointer is followed only by imports, which run only within `call`,
    // while `host` is borrowed and otherwise unused. Should `call` panic, no guest code runs in this store until
    // this function has replaced the pointer.
    let erased = unsafe {
        std::mem::transmute::<NonNull<dyn Host + '_>, NonNull<dyn Host>>(NonNull::from(&mut *host))
    };
    state.host = Some(erased);
    let fuel_left = call(store, fuel);
    let state = store.data_mut();
    state.host = None;
    state.settle(host, fuel_left?).map(drop)
}

impl State {
    /// Takes what the guest has used from the host's fuel, and returns the amount that the guest may go on with.
    ///
    /// The price of an import reaches the guest only at the next settlement, because the host must not be touched
    /// while its answer is borrowed. The guest can overrun by that much, and is stopped then.
    #[inline(always)]
    fn settle(&mut self, host: &mut dyn Host, guest_fuel: i64) -> Result<i64> {
        self.answer = None;
        let used = self.given_fuel.abs_diff(guest_fuel) + std::mem::take(&mut self.limiter.unpaid_fuel);
        let fuel = host.fuel();
        *fuel = fuel.saturating_sub(used);
        if *fuel == 0 {
            return Err(Stop::host(Failure::out_of_fuel()));
        }
        self.given_fuel = GUEST_FUEL_MAX.min(*fuel).cast_signed();
        Ok(self.given_fuel)
    }

    /// Begins an import. It gives the host, and the fuel to return to the guest.
    #[inline(always)]
    fn enter(&mut self, guest_fuel: i64) -> Result<(&mut dyn Host, i64)> {
        let mut host = self.host.expect("guests run only within `with_host`");
        self.answer = None;
        // SAFETY: `with_host` keeps the host alive and unused. The only other thing that could borrow from it is the
        // answer, which is now cleared. The result borrows `self`, so there is only one at a time.
        let host = unsafe { host.as_mut() };
        let fuel = self.settle(host, guest_fuel)?;
        Ok((host, fuel))
    }
}

/// An import's view of the guest's memory.
#[derive(Clone)]
struct Imports(Resettable);

/// The fuel, the number of cells, and the first [`INLINE_CELLS`] of them.
type List = (i64, u32, i64, i64, i64, i64);

impl Imports {
    #[inline(always)]
    fn split<'c>(&self, caller: &'c mut Caller<'_>) -> (&'c mut [u8], &'c mut State) {
        // SAFETY: the memory belongs to the caller's store, which the result borrows. So no guest code can run, and
        // nothing else can reach the memory.
        (unsafe { self.0.bytes() }, caller.data_mut())
    }

    /// An import that returns a number or nothing.
    #[inline(always)]
    fn value<T>(
        &self,
        mut caller: Caller<'_>,
        fuel: i64,
        ask: impl FnOnce(&mut dyn Host, &[u8]) -> Result<Result<T, Failure>>,
    ) -> Result<(i64, T)> {
        let (memory, state) = self.split(&mut caller);
        let (host, fuel) = state.enter(fuel)?;
        Ok((fuel, ask(host, memory)?.map_err(Stop::host)?))
    }

    #[inline(always)]
    fn nothing(
        &self,
        caller: Caller<'_>,
        fuel: i64,
        ask: impl FnOnce(&mut dyn Host, &[u8]) -> Result<Result<(), Failure>>,
    ) -> Result<i64> {
        Ok(self.value(caller, fuel, ask)?.0)
    }

    /// An import that returns a list, which stays with the host until [`Self::copy_answer`].
    #[inline(always)]
    fn list(
        &self,
        mut caller: Caller<'_>,
        fuel: i64,
        ask: impl for<'h> FnOnce(&'h mut dyn Host, &[u8]) -> Result<Result<&'h [i64], Failure>>,
    ) -> Result<List> {
        let (memory, state) = self.split(&mut caller);
        let (host, fuel) = state.enter(fuel)?;
        let answer = ask(host, memory)?.map_err(Stop::host)?;
        let [a, b, c, d]: [i64; INLINE_CELLS] =
            std::array::from_fn(|cell| answer.get(cell).copied().unwrap_or(0));
        // The quota `query_cells` keeps answers far below this. The adapter and `copy_answer` are safe with any length.
        let length = u32::try_from(answer.len()).unwrap_or(u32::MAX);
        let answer = NonNull::from(answer);
        state.answer = Some(answer);
        Ok((fuel, length, a, b, c, d))
    }

    #[inline(always)]
    fn get(&self, mut caller: Caller<'_>, fuel: i64, source: u64, at: u32, length: u32) -> Result<List> {
        let state = caller.data_mut();
        if let (1, Some(mirrors), Some(host)) = (length, &mut state.mirrors, state.host) {
            state.answer = None;
            // SAFETY: as in `State::enter`.
            mirrors.count_call(source, unsafe { host.as_ref() });
        }
        self.list(caller, fuel, |host, memory| Ok(host.get(source, cells(memory, at, length)?)))
    }

    fn copy_answer(&self, mut caller: Caller<'_>, address: u32, result: u32) -> Result<()> {
        let (memory, state) = self.split(&mut caller);
        // An answer from a mirror gets here only with a bad address, which is refused whatever the cells are.
        let answer = state.answer.take().unwrap_or(NonNull::from(&[][..]));
        // SAFETY: the host has not been used since it lent this, or `state.answer` would be empty.
        canonical::store_cells(memory, address, unsafe { answer.as_ref() }, result)
    }

    fn take_description(&self, mut caller: Caller<'_>, result: u32, encoding: u32) -> Result<()> {
        let (memory, state) = self.split(&mut caller);
        let [address, length] = canonical::returned_text(memory, result)?;
        let description = Text::at(memory, address, length, encoding)?;
        if description.encoded_bytes() > describe::BYTES_MAX {
            return Err(Stop::host(describe::too_long()));
        }
        state.description = Some(description.decode()?.into_owned());
        Ok(())
    }
}

fn text(memory: &[u8], address: u32, length: u32, encoding: u32) -> Result<Cow<'_, str>> {
    Text::at(memory, address, length, encoding)?.decode()
}

/// The functions that a flattened mod imports, in order. `memory` must be the one that the store's guests use.
pub(crate) fn functions(store: &mut Store<State>, memory: &Resettable) -> Vec<Extern> {
    let imports = Imports(memory.clone());

    /// Each line is the method of [`Imports`] for the kind of answer, the parameters, and the call of the host.
    macro_rules! forward {
        (|$host:ident, $memory:ident| { $($kind:ident($($parameter:ident: $ty:ty),*) => $call:expr;)* }) => {
            vec![$({
                let imports = imports.clone();
                Func::wrap(&mut *store, move |caller: Caller<'_>, fuel: i64, $($parameter: $ty),*| {
                    imports.$kind(caller, fuel, |$host, $memory| {
                        let _ = $memory;
                        Ok($call)
                    })
                })
            }),*]
        };
    }

    let mut functions = forward!(|host, memory| {
        value() => host.next_tile();
        list(parameter: u32) => host.read(parameter);
        nothing(parameter: u32, at: u32, length: u32) => host.write(parameter, cells(memory, at, length)?);
        list(at: u32, length: u32) => host.next_row(cells(memory, at, length)?);

        list(source: u64, start: u32, limit: u32) => host.scan(source, start, limit);
        list(column: u64, low: i64, high: i64, limit: u32) => host.find(column, low, high, limit);
        list(table: u64, left: i64, top: i64, right: i64, bottom: i64) => host.within(table, [left, top, right, bottom]);
        list(source: u64, has_by: u32, by: u64) => host.sum(source, canonical::option(has_by, by)?);
        value(table: u64, at: u32, length: u32, encoding: u32) => host.named(table, &text(memory, at, length, encoding)?);

        nothing(effect: u32, subject: u64, targets_at: u32, targets: u32, at: u32, length: u32) =>
            host.emit(effect, subject, cells(memory, targets_at, targets)?, cells(memory, at, length)?);
        value(table: u64, at: u32, length: u32) => host.spawn(table, cells(memory, at, length)?);
        nothing(at: u32, length: u32, encoding: u32) => host.refuse(&text(memory, at, length, encoding)?);

        value() => host.step();
        value() => host.dice_key();
        value(at: u32, length: u32, encoding: u32) => host.has_mod(&text(memory, at, length, encoding)?).map(u32::from);
        list(service: u64, at: u32, length: u32) => host.call(service, cells(memory, at, length)?);
        // The canonical ABI keeps only the low bits of a `u8`.
        nothing(level: u32, at: u32, length: u32, encoding: u32) => host.log(level as u8, &text(memory, at, length, encoding)?);

        value() => host.viewer();
        list(local: u64) => host.local(local);
        list() => host.input();
        nothing(at: u32, length: u32) => host.output(cells(memory, at, length)?);
        list(function: u64, at: u32, length: u32) => host.call_function(function, cells(memory, at, length)?);
        list(command: u64, at: u32, length: u32) => host.run_command(command, cells(memory, at, length)?);

        nothing(column: u64, target: i64, kind: u32, amount: i64, until: i64, at: u32, length: u32, encoding: u32) =>
            host.modify(column, target, kind, amount, until, &text(memory, at, length, encoding)?);
        list(column: u64, target: i64) => host.breakdown(column, target);

        list(table: u64, prototype: i64) => host.prototype_name(table, prototype);
        value(table: u64, original: i64, at: u32, length: u32, name_at: u32, name_length: u32, encoding: u32) =>
            host.add_prototype(table, original, cells(memory, at, length)?, &text(memory, name_at, name_length, encoding)?);
        list(column: u64, left: i64, top: i64, width: u32, height: u32) => host.read_area(column, [left, top], [width, height]);
        nothing(effect: u32, subject: u64, left: i64, top: i64, width: u32, height: u32, at: u32, length: u32) =>
            host.change_area(effect, subject, [left, top], [width, height], cells(memory, at, length)?);
        list(source: u64, columns_at: u32, columns: u32, at: u32, length: u32, limit: u32) =>
            host.find_by_key(source, cells(memory, columns_at, columns)?, cells(memory, at, length)?, limit);
    });
    let getter = imports.clone();
    let get =
        move |caller: Caller<'_>, fuel, source, at, length| getter.get(caller, fuel, source, at, length);
    functions.insert(GET, Func::wrap(&mut *store, get));
    let copier = imports.clone();
    functions.push(Func::wrap(&mut *store, move |caller: Caller<'_>, address, result| {
        copier.copy_answer(caller, address, result)
    }));
    functions.push(Func::wrap(store, move |caller: Caller<'_>, result, encoding| {
        imports.take_description(caller, result, encoding)
    }));
    functions.into_iter().map(Extern::Func).collect()
}
