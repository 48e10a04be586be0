//! A server's state folder. docs/formats/state.md specifies it.
//!
//! Only `state.json` says which era is played, so replacing that file is the whole of an upgrade, a rollback or
//! a restore. The installation follows it, at once or at the next start.

mod audit;
mod decisions;
mod era;
mod folder;
mod json_file;
mod layout;
mod recovery;
mod save_writer;
mod store;
mod syncer;
mod turn_log;

pub use audit::audit;
pub use decisions::Decisions;
pub use era::Era;
pub use folder::{Record, StateFolder};
pub use json_file::{UPDATE, read_json, write_json};
pub use layout::{ADMIN_ADDRESS, ADMIN_KEY, EVIDENCE, SERVER_KEY};
pub use recovery::Recovery;
pub use save_writer::{SavePolicy, Saved};
pub use store::StateStore;
