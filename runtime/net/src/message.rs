//! The messages between peers. The order of variants and fields is the wire format.

use serde::{Deserialize, Serialize};

use crate::codec::{decode, encode};
use crate::limits::REQUEST_MESSAGES;
use crate::turn::Head;
use crate::{Address, Desync, Diagnosis, HashQuery, Order, PublicKey, Refusal, Term};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Message {
    /// Nothing has been sent for a while.
    Heartbeat,
    /// The sender's role. It is the first message on a link, and until a join it is sent again on each change.
    Status(Status),

    /// Asks for [`Message::GameInfo`]. It needs no password.
    RequestInfo,
    GameInfo(GameInfo),
    /// Asks for the mod at this place in the load order.
    Fetch(u32),

    Join(Join),
    /// The link closes after this.
    Refused(Refusal),
    /// The receiver is this member from this turn on.
    Admitted {
        player: u32,
        turn: u64,
    },
    Goodbye,

    /// A download of so many bytes follows.
    Begin(u64),
    Piece(Vec<u8>),
    /// So many bytes of the download have arrived.
    Received(u64),
    /// The next download is the world that goes with this encoded ledger.
    Save {
        ledger: Vec<u8>,
        fingerprint: u64,
    },
    /// The save is verified and loaded.
    Loaded,

    /// An encoded [`Turn`](crate::Turn).
    Turn(Vec<u8>),
    /// The sender has run this turn, and sent all its commands for the steps within the delay from there.
    Progress(u64),
    Order(Order),
    Pause(bool),
    /// Why a request was not carried out.
    Denied(String),

    Check {
        step: u64,
        #[serde(with = "postcard::fixint::le")]
        fingerprint: u64,
    },
    Agreed(u64),
    /// A check has failed. The outliers and the host's counterpart in the search keep their evidence.
    Desync {
        desync: Desync,
        keeps_evidence: bool,
    },
    HashQuery(HashQuery),
    Hashes(Vec<u64>),
    /// The host's world is wrong, so it asks for the world in the receiver's evidence.
    RequestWorld,
    Diagnosis(Diagnosis),

    /// The host measures the round trip. It is answered at once, also during a step.
    Ping,
    Pong {
        is_stepping: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// The game that the sender has a world of.
    pub game: Option<u64>,
    pub port: Option<u16>,
    pub role_status: RoleStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RoleStatus {
    Hosting {
        term: Term,
        players: u32,
    },
    Following {
        host: PublicKey,
        address: Address,
    },
    /// It has no host. Without a world it has no head either, and votes for whoever has one.
    Seeking {
        head: Option<Head>,
        vote: Option<PublicKey>,
    },
    Leaving,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GameInfo {
    pub identity: Vec<u8>,
    pub step: u64,
    pub players: u32,
    pub is_started: bool,
    pub has_password: bool,
    pub shares_mods: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Join {
    /// Its engine and mods, as the game describes them.
    pub identity: Vec<u8>,
    pub name: String,
    pub seat_request: SeatRequest,
    pub port: Option<u16>,
    /// The end of its log, if it has a world.
    pub head: Option<Head>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SeatRequest {
    Any,
    Seat(u32),
    NoSeat,
}

impl Message {
    /// How many messages it counts as in the rate limit, given its encoded length.
    pub(crate) fn cost(&self, bytes: usize) -> u64 {
        match self {
            Self::RequestInfo | Self::Join(_) | Self::Pause(_) => REQUEST_MESSAGES,
            Self::Piece(_) => 1,
            _ => 1 + bytes as u64 / 4096,
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        decode(bytes)
    }
}
