//! The events that a peer reports to its owner.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::limits::{NAME_CHARACTERS_MAX, RESYNCS_MAX};
use crate::{Address, Change, Evidence, Game, LinkError, Location, Player, Term};

pub enum Event<G: Game> {
    /// A turn has been applied. A host sends the turn only after this event is taken, so it can be stored first.
    Turn {
        term: Term,
        number: u64,
        chain: u64,
        bytes: Vec<u8>,
    },
    /// A step has run. The world stays as the step left it until the next `handle_*` call.
    Stepped(G::Report),
    Changed(Change),
    /// The world has been replaced by another peer's.
    Loaded,
    Downloading {
        bytes: u64,
        total_bytes: u64,
    },
    /// This peer takes part as this member.
    Admitted(Player),
    /// This peer has no host, and looks for one.
    HostLost,
    /// A command or request of this peer's was not carried out.
    Denied(String),
    /// This peer has refused a joiner. In `reason`, "here" means this peer.
    TurnedAway {
        name: String,
        address: Address,
        reason: String,
    },
    /// This peer's world was the right one at this check.
    Agreed(u64),
    Desync(Desync),
    Evidence(Arc<Evidence<G::Snapshot>>),
    Diagnosis(Diagnosis),
    /// The last event.
    Ended(Ending),
}

/// A check has failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Desync {
    pub step: u64,
    /// The names of the first peers whose worlds were wrong.
    pub outliers: [Option<String>; 8],
    pub is_host_wrong: bool,
}

/// What the search for a desync's cause has found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnosis {
    pub desync: Desync,
    /// The step whose result first differs when both sides replay, if one does.
    pub first_bad_step: Option<u64>,
    pub location: Location,
    pub entity: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The game has reached its last step, or the host has ended it.
    Over,
    Left,
    Refused(Refusal),
    /// No host was found in time. The value is the last failed attempt to reach one.
    NoHost(Option<(Address, LinkError)>),
    Trouble(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    /// The value is the host's identity, from which the joiner computes the differences.
    Mismatch(Vec<u8>),
    NeedsPassword,
    BadName,
    Banned,
    NotAllowed,
    Full,
    NoObservers,
    NoSuchSeat(u32),
    SeatTaken(u32),
    HoldsSeat(u32),
    KeyInUse,
    Kicked,
    KeepsDesyncing,
    NotShared,
    NotHosting,
    AnotherGame,
    Over,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mismatch(_) => f.write_str("the engine or the mods differ"),
            Self::NeedsPassword => f.write_str("the game has a password"),
            Self::BadName => {
                write!(f, "a name has 1 to {NAME_CHARACTERS_MAX} characters, and no control characters")
            }
            Self::Banned => f.write_str("this key is banned"),
            Self::NotAllowed => f.write_str("this key is not on the host's list"),
            Self::Full => f.write_str("the game is full"),
            Self::NoObservers => f.write_str("the game admits no observers"),
            Self::NoSuchSeat(seat) => write!(f, "the game has no seat {seat}"),
            Self::SeatTaken(seat) => write!(f, "seat {seat} belongs to another key"),
            Self::HoldsSeat(seat) => write!(f, "this key holds seat {seat}, so it cannot observe"),
            Self::KeyInUse => f.write_str("another peer is in the game with the same key"),
            Self::Kicked => f.write_str("the host has removed this peer"),
            Self::KeepsDesyncing => write!(f, "this peer's world still differs after {RESYNCS_MAX} resyncs"),
            Self::NotShared => f.write_str("the host does not share its mods"),
            Self::NotHosting => f.write_str("the peer at this address is not the host"),
            Self::AnotherGame => f.write_str("the host now runs another game"),
            Self::Over => f.write_str("the game is over"),
        }
    }
}
