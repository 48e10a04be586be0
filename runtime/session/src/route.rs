//! The choice between TCP and a game's transport.

use std::fmt::Display;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use modstep_game::{Problem, ProblemKind, printable};
use modstep_net::{Connections, Credentials};

use crate::Endpoint;

/// How many of a host name's addresses are tried.
const ADDRESSES_MAX: usize = 8;

/// What a peer's connections run over, and whether it accepts incoming ones.
pub(crate) enum Route {
    Tcp { listen: Option<SocketAddr> },
    Transport { endpoint: Endpoint, listens: bool },
}

impl Route {
    pub fn open(&self, credentials: Credentials, handshake_time: Duration) -> Result<Connections, Problem> {
        match self {
            Self::Tcp { listen } => Connections::tcp(credentials, *listen, handshake_time).map_err(|error| {
                let action =
                    listen.map_or("use the network".into(), |address| format!("listen on {address}"));
                Problem::new(format!("cannot {action}: {error}"))
                    .with_kind(error.kind().into())
                    .with_fix("name a free port, at an address of this computer")
            }),
            Self::Transport { endpoint, listens } => {
                Connections::over(credentials, &endpoint.0, *listens, handshake_time).map_err(|error| {
                    Problem::new(format!("cannot use the transport: {error}"))
                        .with_kind(ProblemKind::Busy)
                        .with_fix("leave the other game first")
                })
            }
        }
    }
}

/// Looks up a host and port. The result has at least one address, and those of IPv4 come first.
pub(crate) fn resolve(address: impl ToSocketAddrs + Display) -> Result<Vec<SocketAddr>, Problem> {
    let failed = |cause: &dyn Display, kind| {
        Problem::new(format!("cannot find `{}`: {cause}", printable(&address.to_string())))
            .with_kind(kind)
            .with_fix("write a host and a port, like localhost:7777")
    };
    let found = address.to_socket_addrs().map_err(|error| match error.kind() {
        std::io::ErrorKind::InvalidInput => failed(&error, ProblemKind::InvalidInput),
        _ => failed(&error, ProblemKind::Network),
    })?;
    let mut found: Vec<_> = found.take(ADDRESSES_MAX).collect();
    if found.is_empty() {
        return Err(failed(&"it has no address", ProblemKind::Network));
    }
    found.sort_by_key(SocketAddr::is_ipv6);
    Ok(found)
}
