//! How addresses are encoded in turns and ledgers, which users have stored.

use std::net::SocketAddr;

use modstep_net::{Address, PeerId};

#[test]
fn an_address_is_encoded_as_a_socket_address() {
    let cases = [
        ("192.0.2.1:7777", None),
        ("[2001:db8::1]:7777", None),
        ("[::]:0", Some(PeerId(0))),
        ("[1::2]:0", Some(PeerId(1 << 112 | 2))),
    ];
    for (text, peer) in cases {
        let socket: SocketAddr = text.parse().unwrap();
        let address = peer.map_or(Address::Socket(socket), Address::Peer);
        let stored = postcard::to_allocvec(&socket).unwrap();
        assert_eq!(postcard::to_allocvec(&address).unwrap(), stored);
        assert_eq!(postcard::from_bytes::<Address>(&stored).unwrap(), address);
    }
}
