//! What the server and the project's tests need beyond the API. It may change in any release.

pub use crate::attachment::{attach_ledger, attached_ledger};
pub use crate::retention::prune;
