//! Internal to modstep: the lobby and the lockstep protocol, and a TCP driver.
//!
//! A [`Peer`] has no sockets, threads or clock: `handle_*` feeds it, and `poll_*` takes out what it wants
//! sent and what has happened. It sees the simulation through [`Game`]. docs/formats/protocol.md
//! describes what it says.

#![forbid(unsafe_code)]
#![deny(clippy::float_arithmetic)]

mod channel;
mod checkpoints;
mod codec;
mod driver;
mod event;
mod follow;
mod game;
mod host;
mod key;
mod ledger;
pub mod limits;
mod links;
mod lobby_client;
mod log;
mod message;
mod node;
mod outbox;
mod peer;
mod rules;
mod seek;
mod tcp;
mod transfer;
mod turn;

pub use channel::{Channel, Credentials, LinkError, PROTOCOL_VERSION};
pub use driver::Driver;
pub use event::{Desync, Diagnosis, Ending, Event, Refusal};
pub use game::{Action, Evidence, Game, HashQuery, HashReply, Location, Pending, SeatAction};
pub use host::{HostAction, check_name};
pub use key::{PublicKey, SecretKey};
pub use ledger::{Change, Entry, Ledger, Member, Order, Pause, Player, Presence, Term};
pub use links::{Input, LinkId, Output, Remote};
pub use lobby_client::LobbyClient;
pub use message::{GameInfo, Join, Message, RoleStatus, SeatRequest, Status};
pub use node::Config;
pub use peer::Peer;
pub use rules::{Pacing, PauseRule, Rules};
pub use tcp::{Tcp, Traffic};
pub use turn::{Body, Turn};
