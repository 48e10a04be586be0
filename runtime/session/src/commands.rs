//! Commands as the protocol carries them.

use modstep_net::{self as net, Action, RequestError};

use modstep_game::Command;

/// The seat is left out, because each peer takes it from the sender's entry in the ledger.
pub fn encode(command: &Command) -> Result<Vec<u8>, RequestError> {
    let mut command = command.clone();
    command.seat = None;
    command.to_bytes().map_err(|error| RequestError::Invalid(error.to_string()))
}

/// An honest host seals no malformed command. If there is one anyway, every peer skips it.
pub fn decode(commands: &[net::SeatAction]) -> Vec<Command> {
    let decoded = commands.iter().filter_map(|net::SeatAction { seat, action }| {
        let mut command = match action {
            Action::Attend => Command::from_host("modstep.attend"),
            Action::Leave => Command::from_host("modstep.leave"),
            Action::Order(bytes) => Command::from_bytes(bytes)?,
        };
        command.seat = *seat;
        Some(command)
    });
    decoded.collect()
}
