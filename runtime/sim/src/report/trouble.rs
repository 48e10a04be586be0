//! What goes wrong through no mod's fault.

use std::fmt;

use modstep_core::Failure;

/// Trouble of this computer's, such as a failed allocation. The other peers did not have it, so this
/// one cannot go on with them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble(pub String);

impl Trouble {
    /// The reason for a fault.
    pub(crate) fn unless_fault(failure: Failure) -> Result<String, Self> {
        match failure {
            Failure::Fault(reason) => Ok(reason),
            Failure::Trouble(cause) => Err(Self(cause)),
        }
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
