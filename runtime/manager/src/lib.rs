//! Internal to modstep: choosing, fetching and installing mods from a game's own process.
//!
//! The `modstep` crate re-exports everything here, as `modstep::manager`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod edit;
mod installation;
mod manager;
mod mod_set;
mod repository;
mod summary;

pub use edit::{ChangeKind, Edit, ModChange};
pub use installation::{Installed, Verification};
pub use manager::Manager;
pub use mod_set::{Comparison, ModSet};
pub use modstep_mods::{Finding, FindingKind, Mismatch, MismatchKind, ModRequest, RelationKind};
pub use repository::{Release, RepositoryIndex};
pub use summary::{ModDetails, PackSummary, Relation};
