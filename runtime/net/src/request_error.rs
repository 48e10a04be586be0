//! Errors from the requests that a peer's owner makes.

use std::fmt;

use crate::ledger::Player;

/// Why a [`Peer`](crate::Peer) did not accept a command, a pause or a host's action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RequestError {
    /// The peer's role or the rules forbid it.
    NotAllowed(&'static str),
    /// It cannot be done now, but may succeed later.
    NotReady(String),
    /// It exceeds a limit.
    TooLarge(String),
    NoSuchMember(Player),
    Invalid(String),
}

impl fmt::Display for RequestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAllowed(cause) => f.write_str(cause),
            Self::NotReady(cause) | Self::TooLarge(cause) | Self::Invalid(cause) => f.write_str(cause),
            Self::NoSuchMember(player) => write!(f, "there is no player {player}"),
        }
    }
}
