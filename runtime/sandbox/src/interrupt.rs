//! Stops running guests from another thread.
//!
//! Every fuel check compares the fuel with a threshold in a page of its own, where it would otherwise compare with
//! zero. Raising the thresholds makes the next check fail. That needs no signal, and no further instruction.

#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use modstep_core::Interrupt;

use crate::abi::THRESHOLDS;

/// The address of one slot's thresholds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Thresholds(pub NonNull<[AtomicI64; THRESHOLDS]>);

// SAFETY: the address is followed only under the conditions of `Runs::watch`, and only for atomic accesses.
unsafe impl Send for Thresholds {}

struct Run {
    /// The address of its host's [`Interrupt`], which serves only as an identity.
    interrupt: usize,
    thresholds: Thresholds,
    is_interrupted: bool,
}

impl Run {
    fn set_thresholds(&self, value: i64) {
        // SAFETY: a `Run` exists only while its `Watch` does, so the page is alive. The host touches it only through
        // these atomics. A guest reads it with plain aligned loads, and either the old or the new value is fine there.
        for threshold in unsafe { self.thresholds.0.as_ref() } {
            threshold.store(value, Relaxed);
        }
    }
}

/// The instances whose runs can be interrupted. One stays here between its runs.
#[derive(Default)]
pub(crate) struct Runs(Mutex<Vec<Run>>);

impl Runs {
    fn lock(&self) -> MutexGuard<'_, Vec<Run>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets `interrupt` stop a run until the result is dropped. If it is already raised, the first check fails.
    ///
    /// # Safety
    ///
    /// The page of `thresholds` must stay alive until the result is dropped, and that must not be leaked.
    pub unsafe fn watch(&self, interrupt: &Interrupt, thresholds: Thresholds) -> Watch<'_> {
        let mut runs = self.lock();
        // Whoever raises it takes the lock afterwards, so either this sees the flag or that sees the run.
        let run = Run { interrupt: identity(interrupt), thresholds, is_interrupted: interrupt.is_raised() };
        if run.is_interrupted {
            run.set_thresholds(i64::MAX);
        }
        runs.push(run);
        Watch { runs: self, interrupt: identity(interrupt), thresholds }
    }

    pub fn interrupt(&self, interrupt: &Interrupt) {
        for run in self.lock().iter_mut() {
            if run.interrupt == identity(interrupt) && !run.is_interrupted {
                run.is_interrupted = true;
                run.set_thresholds(i64::MAX);
            }
        }
    }
}

fn identity(interrupt: &Interrupt) -> usize {
    std::ptr::from_ref(interrupt).addr()
}

pub(crate) struct Watch<'a> {
    runs: &'a Runs,
    interrupt: usize,
    thresholds: Thresholds,
}

impl Watch<'_> {
    /// Whether it can serve a further run under this interrupt, which saves that run the lock.
    #[inline]
    pub fn is_reusable_for(&self, interrupt: &Interrupt) -> bool {
        // SAFETY: the page is alive while the watch is, and this load is atomic.
        let is_untouched = unsafe { self.thresholds.0.as_ref() }[0].load(Relaxed) == 0;
        self.interrupt == identity(interrupt) && is_untouched && !interrupt.is_raised()
    }

    pub fn is_interrupted(&self) -> bool {
        self.runs.lock().iter().any(|run| run.thresholds == self.thresholds && run.is_interrupted)
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let mut runs = self.runs.lock();
        if let Some(position) = runs.iter().position(|run| run.thresholds == self.thresholds) {
            let run = runs.swap_remove(position);
            if run.is_interrupted {
                run.set_thresholds(0);
            }
        }
    }
}
