//! `modstep completions`.

use clap::Args;
use clap_complete::Shell;
use serde_json::json;

use crate::cli::answer::Answer;

/// Print a shell's completions for this command
#[derive(Args)]
#[command(
    after_help = "Example:\n  modstep completions bash > ~/.local/share/bash-completion/completions/modstep"
)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command: clap::Command) -> Answer {
        let mut script = Vec::new();
        let name = command.get_name().to_owned();
        clap_complete::generate(self.shell, &mut command, name, &mut script);
        let script = String::from_utf8_lossy(&script);
        Answer::new(&*script, json!({ "script": script }))
    }
}
