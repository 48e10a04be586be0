//! A game's own command: the example `harbour-tools`, which has the base game `harbour` built in.

mod modding;
mod serving;

use crate::support::Scratch;

/// A folder whose command is `harbour-tools`.
pub fn scratch() -> Scratch {
    Scratch::with_example("harbour-tools")
}

#[test]
fn help_hints_and_completions_use_the_games_name() {
    let scratch = scratch();
    let mut commands = vec![String::new()];
    let mut seen = 0;
    while let Some(command) = commands.pop() {
        let help = scratch.modstep(command.split_whitespace().chain(["--help"])).succeeds().stdout;
        assert!(help.contains(&format!("Usage: harbour-tools{command}")), "{help}");
        assert!(!help.contains("modstep "), "{help}");
        let listed = help.split_once("Commands:\n").into_iter().flat_map(|(_, listed)| listed.lines());
        let names = listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
        commands.extend(names.map(|name| format!("{command} {name}")));
        seen += 1;
    }
    assert!(seen > 40, "only {seen} commands were found");

    assert!(scratch.modstep(["--version"]).succeeds().stdout.starts_with("harbour-tools (modstep "));
    assert!(!scratch.modstep(["completions", "bash"]).succeeds().stdout.contains("modstep"));
    assert_eq!(scratch.modstep(["rum", "--json"]).json()["problems"][0]["fix"], "see `harbour-tools --help`");
    scratch.write("state/lock", "");
    scratch.modstep(["admin", "status", "--state", "state"]).refuses(&["`harbour-tools serve`"]);
}
