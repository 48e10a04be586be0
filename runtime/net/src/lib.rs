//! Internal to modstep: the lobby and the lockstep protocol, and the connections that carry them.
//!
//! A [`Peer`] has no sockets, threads or clock. Its owner passes in messages and the time through the
//! `handle_*` methods, and takes out messages and events through the `poll_*` methods. It sees the simulation
//! through [`Game`]. docs/formats/protocol.md specifies the messages.

#![forbid(unsafe_code)]
#![deny(clippy::float_arithmetic)]

mod address;
mod carrier;
mod channel;
mod checkpoints;
mod codec;
mod connections;
mod driver;
mod event;
mod follow;
mod game;
mod host;
mod inbox;
mod key;
mod ledger;
pub mod limits;
mod links;
mod lobby_client;
mod log;
mod message;
mod multiplex;
mod name;
mod node;
mod outbox;
mod peer;
mod request_error;
mod rules;
mod seek;
mod stepping;
mod tcp;
mod transfer;
mod transport;
mod turn;

pub use address::Address;
pub use channel::{Channel, Credentials, LinkError, PROTOCOL_VERSION};
pub use connections::{Connections, Traffic};
pub use driver::Driver;
pub use event::{Desync, Diagnosis, Ending, Event, Refusal};
pub use game::{Action, Evidence, Game, HashQuery, HashReply, Location, Pending, SeatAction, Stepped};
pub use host::HostAction;
pub use key::{PublicKey, SecretKey};
pub use ledger::{Change, Entry, Ledger, Member, Order, Pause, Player, Presence, Term};
pub use links::{Input, LinkId, Output, Remote};
pub use lobby_client::{LobbyClient, LobbyError};
pub use message::{GameInfo, Join, Message, RoleStatus, SeatRequest, Status};
pub use multiplex::Multiplexer;
pub use name::check_name;
pub use node::Config;
pub use peer::Peer;
pub use request_error::RequestError;
pub use rules::{Pacing, PauseRule, Rules, Timing};
pub use transport::{Incoming, PeerId, Transport};
pub use turn::{Body, Turn};
