//! Internal to modstep: a game in lockstep over a network.
//!
//! The `modstep` crate re-exports everything here except [`internal`], as `modstep::session`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod adapter;
mod attachment;
mod background;
mod commands;
mod compatibility;
mod counts;
mod display;
mod endpoint;
mod event;
mod evidence;
mod evidence_folder;
pub mod internal;
mod key;
mod lobby;
mod participant;
mod password;
mod problems;
mod retention;
mod route;
mod rules;
mod running;
mod speed;
mod step_job;
mod sync;

pub use counts::Counts;
pub use endpoint::Endpoint;
pub use event::{Desync, Event, Member, Presence};
pub use evidence_folder::EvidenceFolder;
pub use key::{Key, PublicKey};
pub use lobby::Lobby;
pub use modstep_net::{Incoming, PeerId, Transport};
pub use participant::Participant;
pub use password::read_password;
pub use retention::Retention;
pub use rules::{Pacing, PauseRule, Rules};
pub use running::Session;
pub use speed::Speed;
