//! Services: functions of a game in C that mods can call.

use std::ffi::{c_char, c_void};

use modstep::{Fuel, Problem, ProblemKind, Problems, Service};

use crate::boundary::{UserData, array, modstep_free_callback, null, text};
use crate::handle::{Handle, exclusive};
use crate::loader::{change, modstep_loader};
use crate::status::{guard, modstep_status};

/// One call of a service, which is borrowed until its callback returns. If one of its functions fails, the mod that
/// called has a fault, and the callback should return.
pub struct modstep_call;

impl Handle for modstep_call {
    /// The handle is valid only during the callback, which these borrows outlive.
    type Value = Call<'static, 'static>;
}

pub(crate) struct Call<'a, 'b> {
    fuel: &'a mut Fuel<'b>,
    result: &'a mut Vec<i64>,
    failure: Option<String>,
}

/// Computes a service's result from the cells of its arguments, which are borrowed for the call. It is called on the
/// pack's threads, and on several at once. It must give the same result for the same arguments on every computer.
pub type modstep_service_callback = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        arguments: *const i64,
        length: usize,
        call: *mut modstep_call,
    ),
>;

unsafe fn answer(
    call: *mut modstep_call,
    body: impl FnOnce(&mut Call<'_, '_>) -> Result<(), Problems>,
) -> modstep_status {
    guard(|| {
        let call = exclusive(call, "call")?;
        body(call).inspect_err(|problems| {
            call.failure.get_or_insert_with(|| problems.iter().map(Problem::message).collect());
        })
    })
}

/// Offers mods a function of the game's. `signature` is TOML with the types of its arguments and its results, such as
/// "takes = ['fx', 'int']\ngives = ['fx']". A mistake in it is reported when a pack is loaded.
///
/// It takes over `user_data`. Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_loader_add_service(
    loader: *mut modstep_loader,
    name: *const c_char,
    signature: *const c_char,
    callback: modstep_service_callback,
    user_data: *mut c_void,
    free_user_data: modstep_free_callback,
) -> modstep_status {
    guard(|| {
        let user_data = UserData::new(user_data, free_user_data);
        let callback = callback.ok_or_else(|| null("callback"))?;
        let function = move |arguments: &[i64], fuel: &mut Fuel<'_>, result: &mut Vec<i64>| {
            let mut call = Call { fuel, result, failure: None };
            callback(user_data.pointer(), arguments.as_ptr(), arguments.len(), (&raw mut call).cast());
            call.failure.map_or(Ok(()), Err)
        };
        let service = Service::from_signature(text(name, "name")?, text(signature, "signature")?, function);
        change(exclusive(loader, "loader")?, |loader| loader.service(service))
    })
}

/// Pays from the mod's fuel for work that is about to be done. A unit should buy about a fifth of a nanosecond, and the
/// price must follow from the arguments alone. MODSTEP_MOD_FAULT means that the fuel has run out.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_call_pay(call: *mut modstep_call, fuel: u64) -> modstep_status {
    answer(call, |call| {
        call.fuel.pay(fuel).map_err(|cause| Problem::new(cause).with_kind(ProblemKind::ModFault).into())
    })
}

/// Appends cells to the result. A result that does not fit the signature is the game's mistake, and fails the step.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_call_give(
    call: *mut modstep_call,
    cells: *const i64,
    length: usize,
) -> modstep_status {
    answer(call, |call| {
        call.result.extend_from_slice(array(cells, length, "cells")?);
        Ok(())
    })
}

/// Refuses the arguments, which is a fault of the mod that called.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_call_fail(call: *mut modstep_call, reason: *const c_char) -> modstep_status {
    answer(call, |call| {
        call.failure.get_or_insert(text(reason, "reason")?.into());
        Ok(())
    })
}
