//! The most memory that a pack's games can need.

use std::fmt;

use modstep_os::physical_memory;
use modstep_sim::memory::{megabytes, name_largest, needed_bytes};
use serde::Serialize;

use crate::{Pack, Progress};

/// The memory that a game needs if every mod uses all that its quotas allow. A real game usually needs far less.
///
/// It prints as a sentence that names the largest mods, and serializes as `{"bytes", "mods": [{"name", "state_bytes"}]}`.
#[derive(Clone, Debug, Serialize)]
pub struct WorstCaseMemory {
    bytes: u64,
    mods: Vec<ModState>,
}

#[derive(Clone, Debug, Serialize)]
struct ModState {
    name: String,
    state_bytes: u64,
}

impl Pack {
    /// The memory that one of its games needs at worst. A built-in mod counts as if its quotas applied to it.
    pub fn worst_case_memory(&self) -> WorstCaseMemory {
        let program = &self.0.program;
        let states = program.mods().zip(program.state_bytes_max());
        let mods: Vec<_> =
            states.map(|(spec, state_bytes)| ModState { name: spec.name.clone(), state_bytes }).collect();
        let state_bytes = mods.iter().fold(0_u64, |sum, one| sum.saturating_add(one.state_bytes));
        let bytes = needed_bytes(state_bytes).saturating_add(program.step_bytes_max(self.0.loader.threads));
        WorstCaseMemory { bytes, mods }
    }

    /// Warns if it can need more memory than its games may take, or than this computer has.
    pub(crate) fn warn_of_memory(&self) {
        let loader = &self.0.loader;
        let (available, consequence) = match (loader.memory_limit, physical_memory()) {
            (Some(limit), _) => (limit, "The game stops if it outgrows the limit of"),
            (None, Some(physical)) => (physical, "This computer has"),
            (None, None) => return,
        };
        let worst_case = self.worst_case_memory();
        if worst_case.bytes > available {
            let fix = "`[quotas]` in pack.toml can lower `state_bytes`";
            loader.tell(Progress::Warning(&format!(
                "{worst_case} {consequence} {}; {fix}.",
                megabytes(available)
            )));
        }
    }
}

impl WorstCaseMemory {
    /// All of it: the world, its snapshots, a step's buffers, the mods' instances and the runtime itself.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

impl fmt::Display for WorstCaseMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let largest = name_largest(self.mods.iter().map(|one| (one.name.as_str(), one.state_bytes)));
        write!(f, "At worst this pack needs {} of memory. {largest}", megabytes(self.bytes))
    }
}
