//! Internal to modstep: a game in lockstep over a network.
//!
//! The `modstep` crate re-exports everything here except [`internal`], as `modstep::session`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod adapter;
mod attachment;
mod background;
mod commands;
mod event;
mod evidence;
pub mod internal;
mod key;
mod lineup;
mod lobby;
mod participant;
mod problems;
mod rules;
mod running;

pub use event::{Desync, Event, Member, Presence};
pub use key::{Key, PublicKey};
pub use lobby::Lobby;
pub use participant::Participant;
pub use rules::{Pacing, PauseRule, Rules};
pub use running::Session;
