//! What each system has spent in the code of other mods, and which of that code failed.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use modstep_core::Quota;

use crate::Program;
use crate::ids::SystemId;

/// What one system's calls of one function, veto or handler have cost so far. The fuel is part of the caller's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallCost {
    /// The system whose run made the calls, directly or not, as `mod.name`.
    pub caller: String,
    pub callee: String,
    pub calls: u64,
    /// It includes that of the calls which the callee made.
    pub fuel: u64,
}

/// The number of calls and their fuel, by caller and callee. Mods that run side by side add to it.
#[derive(Default)]
pub(crate) struct CallCosts(Mutex<Totals>);

type Totals = BTreeMap<(SystemId, SystemId), (u64, u64)>;

impl CallCosts {
    #[inline]
    pub fn add(&self, caller: SystemId, tallies: &[CallTally]) {
        for tally in tallies {
            let mut totals = self.lock();
            let (calls, fuel) = totals.entry((caller, tally.callee)).or_default();
            *calls += tally.calls;
            *fuel = fuel.saturating_add(tally.fuel);
        }
    }

    pub fn report(&self, program: &Program) -> Vec<CallCost> {
        let name = |id: SystemId| program.systems[id].name.clone();
        let totals = self.lock();
        let costs = totals.iter().map(|(&(caller, callee), &(calls, fuel))| CallCost {
            caller: name(caller),
            callee: name(callee),
            calls,
            fuel,
        });
        costs.collect()
    }

    fn lock(&self) -> MutexGuard<'_, Totals> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What became of the calls of a work unit, or of a whole run.
#[derive(Default)]
pub(crate) struct CallRecord {
    /// In order of callee.
    pub tallies: Vec<CallTally>,
    /// Set if the failure is not the caller's own.
    pub fault: Option<CalleeFault>,
    /// How many commands it has run. It gives each its own dice.
    pub commands: u64,
}

/// The calls of one function, veto or handler that returned.
#[derive(Clone, Copy)]
pub(crate) struct CallTally {
    pub callee: SystemId,
    pub calls: u64,
    pub fuel: u64,
}

/// A failure in code that a run called, or tried to call.
#[derive(Clone, Copy)]
pub(crate) struct CalleeFault {
    pub callee: SystemId,
    pub cause: CalleeCause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CalleeCause {
    Faulted,
    Suspended,
    /// Its mod has too little of this quota for its rows.
    NoRoom(Quota),
}

impl CallRecord {
    pub fn clear(&mut self) {
        self.tallies.clear();
        self.fault = None;
        self.commands = 0;
    }

    #[inline]
    pub fn tally(&mut self, callee: SystemId) -> &mut CallTally {
        let position =
            self.tallies.binary_search_by_key(&callee, |tally| tally.callee).unwrap_or_else(|position| {
                self.tallies.insert(position, CallTally { callee, calls: 0, fuel: 0 });
                position
            });
        &mut self.tallies[position]
    }

    /// Counts the next unit of a run.
    #[inline]
    pub fn add(&mut self, unit: &Self) {
        for theirs in &unit.tallies {
            let ours = self.tally(theirs.callee);
            ours.calls += theirs.calls;
            ours.fuel = ours.fuel.saturating_add(theirs.fuel);
        }
        self.fault = unit.fault;
    }
}
