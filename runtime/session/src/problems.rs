//! The network's errors in words.

use std::net::SocketAddr;

use modstep_net::{LinkError, Refusal};

use modstep_game::{Command, Problem, printable};

pub(crate) fn cannot_send(command: &Command, cause: &str) -> Problem {
    Problem::new(format!("cannot send `{}`: {cause}", printable(&command.name)))
}

pub(crate) fn unreachable(address: SocketAddr, error: &LinkError) -> Problem {
    let fix = match error {
        LinkError::Version(_) => "use the same release on both sides",
        LinkError::WrongPassword => "ask the host for the password",
        LinkError::NoPassword => "check the address, or leave the password out",
        LinkError::NotModstep | LinkError::Broken(_) => "check the address, and that the host listens there",
    };
    Problem::new(format!("cannot talk to {address}: {}", printable(&error.to_string()))).with_fix(fix)
}

pub(crate) fn refusal_fix(refusal: &Refusal) -> Option<&'static str> {
    Some(match refusal {
        Refusal::NeedsPassword => "ask the host for it",
        Refusal::NoSuchSeat(_) | Refusal::SeatTaken(_) => "ask for another seat, or for none in particular",
        Refusal::HoldsSeat(_) | Refusal::KeyInUse => "give each peer a key of its own",
        Refusal::NotAllowed => "send the host your public key",
        Refusal::Full => "wait for a place, or join as an observer",
        Refusal::KeepsDesyncing => "run `modstep test` on the pack, and check this computer's memory",
        Refusal::AnotherGame => "join again",
        _ => return None,
    })
}
