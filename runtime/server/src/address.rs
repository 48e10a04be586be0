//! Addresses as admins write them.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

use modstep_game::{Problem, ProblemKind};

/// Reads an address as the config file and the flags take it: `HOST:PORT`, or a port alone, which is on loopback.
///
/// # Errors
///
/// It is neither of those, or the host's name is not found.
pub fn parse_address(text: &str) -> Result<SocketAddr, Problem> {
    let on_loopback = text.parse().ok().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    let address = on_loopback.or_else(|| text.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6));
    address.ok_or_else(|| {
        Problem::new("write a port, or an address and a port like 0.0.0.0:7777")
            .with_kind(ProblemKind::InvalidInput)
    })
}
