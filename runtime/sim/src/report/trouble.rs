//! Failures of the local computer, and how they are told apart from a mod's faults.

use std::fmt;

use modstep_core::{Failure, FaultKind};

/// A failure of this computer, such as a failed allocation. The other peers did not have it, so this peer
/// cannot continue the game with them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble(pub String);

/// Why a mod faulted.
pub(crate) struct FaultCause {
    pub kind: FaultKind,
    /// The first line is the cause, and any further lines are a backtrace.
    pub text: String,
}

impl FaultCause {
    /// The cause of a failure, or an error if the mod is not to blame for it.
    pub fn of(failure: Failure) -> Result<Self, Trouble> {
        match failure {
            Failure::Fault(kind, text) => Ok(Self { kind, text }),
            Failure::Trouble(cause) => Err(Trouble(cause)),
        }
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
