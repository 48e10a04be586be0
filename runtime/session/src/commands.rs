//! Commands as the protocol carries them.

use modstep_net::{self as net, Action};

use modstep_game::Command;

/// The seat stays out of the bytes, since only the host's word on it counts.
pub fn encode(command: &Command) -> Result<Vec<u8>, String> {
    let mut command = command.clone();
    command.seat = None;
    command.to_bytes().map_err(|error| error.to_string())
}

/// What a host should not have sealed is skipped, alike on every peer.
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
