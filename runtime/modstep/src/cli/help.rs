//! Puts a game's name for the command into the help, which is written for `modstep`.

use clap::Command;
use clap::builder::StyledStr;

const OWN_NAME: &str = "modstep";

pub fn under_name(command: Command, name: &str) -> Command {
    if name == OWN_NAME {
        return command.bin_name(OWN_NAME);
    }
    rename_within(command, name)
        .name(name.to_owned())
        .bin_name(name)
        .about("Runs, serves and checks this game's mods, and helps to write them.")
        .version(concat!("(modstep ", env!("CARGO_PKG_VERSION"), ")"))
}

fn rename_within(mut command: Command, name: &str) -> Command {
    if let Some(about) = command.get_about().map(|text| rename(text, name)) {
        command = command.about(about);
    }
    if let Some(examples) = command.get_after_help().map(|text| rename(text, name)) {
        command = command.after_help(examples);
    }
    command
        .mut_args(|argument| match argument.get_help().map(|text| rename(text, name)) {
            Some(help) => argument.help(help),
            None => argument,
        })
        .mut_subcommands(|subcommand| rename_within(subcommand, name))
}

/// Replaces the name where it is a word of a command line. Names such as `modstep.set` stay.
fn rename(text: &StyledStr, name: &str) -> String {
    let text = text.to_string().replace(&format!("{OWN_NAME} "), &format!("{name} "));
    text.replace(&format!("completions/{OWN_NAME}"), &format!("completions/{name}"))
}
