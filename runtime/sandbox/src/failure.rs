//! Tells a mod's fault from this computer's trouble, and puts either into words.

use std::fmt::{self, Write};

use modstep_core::{Failure, FaultKind};
use wasmtime::{Error, FrameInfo, OutOfMemory, Trap, WasmBacktrace};

use crate::instrument::OVERFLOW;
use crate::names::Names;
use crate::refusal::printable;

/// An error of our own that ends a guest's call.
#[derive(Debug)]
pub(crate) enum Stop {
    /// What the host returned. It is passed on as it is.
    Host(Failure),
    Fault(String),
    Trouble(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Host(Failure::Fault(_, text) | Failure::Trouble(text))
        | Self::Fault(text)
        | Self::Trouble(text)) = self;
        f.write_str(text)
    }
}

impl std::error::Error for Stop {}

/// What was going on when an error came.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Instantiating,
    Calling,
}

/// A fault's first line is its cause, and any further lines are a backtrace.
pub(crate) fn explain(error: &Error, phase: Phase, names: &Names) -> Failure {
    let mut frames = error.downcast_ref::<WasmBacktrace>().map_or(&[][..], WasmBacktrace::frames);
    let mut reason = match (error.downcast_ref::<Stop>(), error.downcast_ref::<Trap>()) {
        (Some(Stop::Host(failure)), _) => return failure.clone(),
        (Some(Stop::Trouble(trouble)), _) => return Failure::Trouble(trouble.clone()),
        (Some(Stop::Fault(reason)), _) => reason.clone(),
        // The logical stack should have ended first, and on another CPU it may.
        (_, Some(Trap::StackOverflow)) => {
            return Failure::Trouble("a mod exhausted the native stack".to_owned());
        }
        (_, Some(&trap)) => match frames {
            [top, rest @ ..] if top.func_name() == Some(OVERFLOW) => {
                frames = rest;
                "stack overflow: its calls are nested too deeply".to_owned()
            }
            _ => trap_reason(trap),
        },
        // Until a start function runs, all that can go wrong but a trap is an allocation.
        _ if error.is::<OutOfMemory>() || (phase == Phase::Instantiating && frames.is_empty()) => {
            return Failure::Trouble(format!("there is no room to run a mod: {}", error.root_cause()));
        }
        // What remains is wasmtime's checks of pointers, lengths and text.
        _ => format!("it handed over a bad value: {}", printable(error.root_cause(), 200)),
    };
    append_backtrace(&mut reason, frames, names);
    let kind = match error.downcast_ref::<Trap>() {
        Some(Trap::OutOfFuel) => FaultKind::OutOfFuel,
        Some(_) => FaultKind::Crash,
        None if error.is::<Stop>() => FaultKind::Crash,
        None => FaultKind::InvalidCall,
    };
    Failure::Fault(kind, reason)
}

fn trap_reason(trap: Trap) -> String {
    match trap {
        Trap::OutOfFuel => return Stop::Host(Failure::out_of_fuel()).to_string(),
        Trap::UnreachableCodeReached => "it reached an `unreachable` instruction",
        Trap::MemoryOutOfBounds => "it reached outside its memory",
        Trap::TableOutOfBounds => "it reached outside its function table",
        Trap::IndirectCallToNull => "it called a null function pointer",
        Trap::BadSignature => "it called a function pointer of the wrong type",
        Trap::IntegerDivisionByZero => "it divided by zero",
        Trap::IntegerOverflow => "its division overflowed",
        Trap::CannotLeaveComponent => "it called an import from `cabi_realloc` or a post-return function",
        other => return format!("it stopped with a {other}"),
    }
    .to_owned()
}

fn append_backtrace(reason: &mut String, frames: &[FrameInfo], names: &Names) {
    let place = |frame: &FrameInfo| Some((frame.module().name()?.parse().ok()?, frame.func_index()));
    let places: Vec<(u32, u32)> = frames.iter().filter_map(place).collect();
    for repeats in places.chunk_by(|a, b| a == b) {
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
