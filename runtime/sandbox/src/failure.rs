//! Tells a mod's fault from this computer's trouble, and puts either into words.

use std::fmt::{self, Write};

use modstep_core::{Failure, FaultKind};
use wasmtime::{Error, FrameInfo, Trap, WasmBacktrace};

use crate::abi::{self, TrapCause};
use crate::names::Names;

/// An error of our own that ends a guest's call.
#[derive(Debug)]
pub(crate) enum Stop {
    /// What the host returned. It is passed on as it is, without a backtrace.
    Host(Failure),
    Fault(FaultKind, String),
    Trouble(String),
}

impl Stop {
    /// The fault of a guest that passes a bad address, length or text.
    #[cold]
    pub fn bad_value(what: impl fmt::Display) -> Error {
        Self::Fault(FaultKind::InvalidCall, format!("it handed over a bad value: {what}")).into()
    }

    #[cold]
    pub fn host(failure: Failure) -> Error {
        Self::Host(failure).into()
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Host(Failure::Fault(_, text) | Failure::Trouble(text))
        | Self::Fault(_, text)
        | Self::Trouble(text)) = self;
        f.write_str(text)
    }
}

impl std::error::Error for Stop {}

/// Explains an error of a call. `cause` is what the guest recorded, which matters if it executed `unreachable`.
///
/// A fault's first line is its cause, and any further lines are a backtrace.
pub(crate) fn explain(error: &Error, cause: TrapCause, names: &Names) -> Failure {
    let (kind, mut reason) = match (error.downcast_ref::<Stop>(), error.downcast_ref::<Trap>()) {
        (Some(Stop::Host(failure)), _) => return failure.clone(),
        (Some(Stop::Trouble(trouble)), _) => return Failure::Trouble(trouble.clone()),
        (Some(Stop::Fault(kind, reason)), _) => (*kind, reason.clone()),
        // The logical stack should have ended first, and on another CPU it may.
        (_, Some(Trap::StackOverflow)) => {
            return Failure::Trouble("a mod exhausted the native stack".to_owned());
        }
        (_, Some(Trap::UnreachableCodeReached)) => explain_cause(cause),
        (_, Some(&trap)) => (FaultKind::Crash, explain_trap(trap)),
        // Every check of what a mod supplies is ours, so anything else is a failed allocation.
        (None, None) => return no_room(error),
    };
    let frames = error.downcast_ref::<WasmBacktrace>().map_or(&[][..], WasmBacktrace::frames);
    append_backtrace(&mut reason, frames, names);
    Failure::Fault(kind, reason)
}

pub(crate) fn no_room(error: &Error) -> Failure {
    Failure::Trouble(format!("there is no room to run a mod: {}", error.root_cause()))
}

fn explain_cause(cause: TrapCause) -> (FaultKind, String) {
    let (kind, reason) = match cause {
        TrapCause::FuelCheck => {
            return (FaultKind::OutOfFuel, Stop::Host(Failure::out_of_fuel()).to_string());
        }
        TrapCause::Unreachable => (FaultKind::Crash, "it reached an `unreachable` instruction"),
        TrapCause::StackOverflow => (FaultKind::Crash, "stack overflow: its calls are nested too deeply"),
        TrapCause::ForbiddenImport => {
            (FaultKind::InvalidCall, "it called an import from `cabi_realloc` or a post-return function")
        }
    };
    (kind, reason.to_owned())
}

fn explain_trap(trap: Trap) -> String {
    match trap {
        Trap::MemoryOutOfBounds => "it reached outside its memory",
        Trap::TableOutOfBounds => "it reached outside its function table",
        Trap::IndirectCallToNull => "it called a null function pointer",
        Trap::BadSignature => "it called a function pointer of the wrong type",
        Trap::IntegerDivisionByZero => "it divided by zero",
        Trap::IntegerOverflow => "its division overflowed",
        other => return format!("it stopped with a {other}"),
    }
    .to_owned()
}

fn append_backtrace(reason: &mut String, frames: &[FrameInfo], names: &Names) {
    let origins: Vec<(u32, u32)> =
        frames.iter().filter_map(|frame| abi::function_origin(frame.func_name()?)).collect();
    for repeats in origins.chunk_by(|a, b| a == b) {
        let (module, function) = repeats[0];
        _ = match names.get(module, function) {
            Some(name) => write!(reason, "\n  in {name}"),
            None => write!(reason, "\n  in function {function}"),
        };
        if repeats.len() > 1 {
            reason.push_str(" (repeatedly)");
        }
    }
}
