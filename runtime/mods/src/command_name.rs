//! The name of the command that this process is, if it is one.
//!
//! A game's players have no command, so a message may suggest one only after its name has been set.

use std::sync::OnceLock;

static COMMAND_NAME: OnceLock<String> = OnceLock::new();

/// Says that this process is the command `name`, which has modstep's subcommands.
///
/// From then on, fixes and warnings suggest command lines such as `name pack lock`. Until then they use
/// plain words, which suit a game's players. The name holds for the whole process, and only the first
/// call has an effect.
pub fn set_command_name(name: impl Into<String>) {
    COMMAND_NAME.get_or_init(|| name.into());
}

/// The name that [`set_command_name`] was given, or `None` if this process is not a command.
pub fn command_name() -> Option<&'static str> {
    COMMAND_NAME.get().map(String::as_str)
}

/// What `with_command` makes of the command's name, or `plain` if this process is not a command.
pub fn command_hint(plain: impl Into<String>, with_command: impl FnOnce(&str) -> String) -> String {
    command_name().map_or_else(|| plain.into(), with_command)
}
