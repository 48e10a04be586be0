//! What modstep's other crates and the project's tests need beyond the API. It may change in any release.

pub use crate::compile::COMPILE_COMMAND;
pub use crate::game::GameInternals;
pub use crate::load::LoaderInternals;
pub use crate::pack::{PackInternals, PackSource, loaded_mod_info, mod_info, mod_list};
pub use crate::plan::{describe, empty_plan, refusals};
pub use crate::reader::{ReadOnlyGame, WorldReader};
pub use crate::search::{Found, Referrers, Search, names, referrers};
pub use crate::snapshot::SnapshotInternals;
pub use crate::text::{columns, section, thousands};
