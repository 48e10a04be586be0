//! Internal to modstep: choosing, fetching and installing mods from a game's own process.
//!
//! The `modstep` crate re-exports everything here, as `modstep::manager`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod bisect;
mod edit;
mod installation;
mod manager;
mod mod_set;
mod outdated;
mod repository;
mod search;
mod summary;

pub use bisect::Bisection;
pub use edit::{ChangeKind, Edit, ModChange};
pub use installation::{Installed, Verification};
pub use manager::Manager;
pub use mod_set::{Comparison, ModSet};
pub use modstep_mods::{Finding, FindingKind, Mismatch, MismatchKind, ModRequest, RelationKind, SigningKey};
pub use outdated::{Outdated, OutdatedMod};
pub use repository::{Release, RepositoryIndex};
pub use search::SearchResults;
pub use summary::{ModDetails, PackSummary, Relation};
