//! What modstep's other crates and the project's tests need beyond the API. It may change in any release.

pub use crate::attachment::{attach_ledger, attached_bans, attached_ledger};
pub use crate::lobby::lobby_identity;
pub use crate::retention::prune;
