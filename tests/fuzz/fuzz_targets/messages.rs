//! A message survives a round trip or is refused, and no series of them makes a host or a client panic.

#![no_main]

#[allow(dead_code)]
#[path = "../../../runtime/net/tests/net/toy.rs"]
mod toy;

use std::net::SocketAddr;
use std::time::Duration;

use modstep_net::{
    Channel, Config, Credentials, Input, Ledger, Message, Output, Peer, PublicKey, Remote, Rules,
    SeatRequest, SecretKey, Turn,
};
use toy::{IDENTITY, Toy};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(message) = Message::from_bytes(input) {
        assert_eq!(Message::from_bytes(&message.to_bytes()), Ok(message));
    }
    _ = (Turn::from_bytes(input), Ledger::from_bytes(input));
    _ = Channel::new(&Credentials { key: SecretKey([1; 32]), password: None }, false)
        .handle_bytes(input, &mut Vec::new());
    play(input);
});

/// A host and a client play. In between, the input's pieces come to either one as if from the other.
fn play(mut input: &[u8]) {
    // No socket is opened to it.
    let address = SocketAddr::from(([127, 0, 0, 1], 7000)).into();
    let config = |key| Config::new(PublicKey([key; 32]), "peer".into(), SeatRequest::Any, IDENTITY.into());
    let host = Peer::host(config(0), Toy::default(), Ledger::new(7, 25), [], Rules::default());
    let mut peers = [host.unwrap(), Peer::join(config(1), Toy::default(), Vec::new())];
    peers[0].game_mut().world.step = 25;
    for (at, peer) in (0..).zip(&mut peers) {
        let remote = Remote { key: PublicKey([1 - at; 32]), address, is_dialed: at == 1, is_trusted: true };
        peer.handle_input(Input::Opened(1, remote));
    }
    for round in 0..40 {
        if let [choice, length, rest @ ..] = input {
            let (message, rest) = rest.split_at(rest.len().min((*length).into()));
            if *length > 0 {
                peers[usize::from(choice & 1)].handle_input(Input::Message(1, message.into()));
            }
            input = rest;
        }
        for at in 0..2 {
            peers[at].handle_time(Duration::from_millis(round * 300));
            while peers[at].poll_event().is_some() {}
            while let Some(output) = peers[at].poll_output() {
                match output {
                    Output::Send(link, bytes) => {
                        peers[1 - at].handle_input(Input::Message(link, bytes.to_vec()))
                    }
                    Output::Close(link) => peers[1 - at].handle_input(Input::Closed(link)),
                    Output::Dial(_) => {}
                }
            }
        }
    }
}
