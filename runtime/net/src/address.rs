//! Where a peer can be reached.

use std::fmt;
use std::net::{Ipv6Addr, SocketAddr};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::transport::PeerId;

/// The port that a peer announces when it listens on a game's transport. No TCP listener has this port.
pub const TRANSPORT_PORT: u16 = 0;

/// Messages, turns and saves hold an address as a socket address. A peer id is encoded as the IPv6 address with
/// the same 128 bits, and `TRANSPORT_PORT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    Socket(SocketAddr),
    Peer(PeerId),
}

impl Address {
    /// Where a peer listens, if it has dialed us from this address and has announced `port`.
    pub fn with_port(self, port: u16) -> Self {
        match self {
            Self::Socket(address) => Self::Socket(SocketAddr::new(address.ip(), port)),
            Self::Peer(_) => self,
        }
    }

    /// This address as we must dial it, if the peer at `source` told us of it. A loopback address that another
    /// computer gave means that computer.
    pub fn reported_by(self, source: Self) -> Self {
        match (self, source) {
            (Self::Socket(address), Self::Socket(source))
                if address.ip().is_loopback() && !source.ip().is_loopback() =>
            {
                Self::Socket(SocketAddr::new(source.ip(), address.port()))
            }
            _ => self,
        }
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        Self::Socket(address)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Socket(address) => address.fmt(f),
            Self::Peer(id) => write!(f, "peer {id}"),
        }
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let address = match *self {
            Self::Socket(address) => address,
            Self::Peer(PeerId(id)) => SocketAddr::from((Ipv6Addr::from_bits(id), TRANSPORT_PORT)),
        };
        address.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match SocketAddr::deserialize(deserializer)? {
            SocketAddr::V6(address) if address.port() == TRANSPORT_PORT => {
                Self::Peer(PeerId(address.ip().to_bits()))
            }
            address => Self::Socket(address),
        })
    }
}
