//! `modstep pack bisect`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::Args;

use crate::cli::answer::Answer;
use crate::cli::terminal::Terminal;
use crate::manager::Manager;
use crate::{Problem, ProblemKind, Problems, printable};

const PLACEHOLDER: &str = "{}";
/// How much is shown of what the command said when it last failed.
const LINES_SHOWN: usize = 12;

/// Find the mod, or the few mods together, that make a command fail
#[derive(Args)]
#[command(after_help = "Example:\n  modstep pack bisect -- modstep check {}")]
pub struct Bisect {
    /// Any pack; it is not changed
    #[arg(short, long, default_value = ".")]
    pack: PathBuf,
    /// The command to try; {} stands for a pack with some of the mods, and any status but 0 is a failure
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl Bisect {
    pub fn run(self, manager: &Manager, terminal: &Terminal) -> Result<Answer, Problems> {
        if !self.command.iter().any(|word| word.contains(PLACEHOLDER)) {
            let problem = Problem::new("the command has no {}, so it would never be given the pack to try");
            let fix = "write {} where the pack goes; in PowerShell, put it in quotes";
            return Err(problem.with_kind(ProblemKind::InvalidInput).with_fix(fix).into());
        }
        let mut last_words = Vec::new();
        let found = manager.bisect(&self.pack, |pack, mods| {
            let output = self.command_for(pack).stdin(Stdio::null()).output().map_err(|error| {
                Problem::new(format!("cannot run `{}`: {error}", self.command[0]))
                    .with_kind(error.kind().into())
                    .with_fix("check the program's name, and give each argument as a word of its own")
            })?;
            let fails = !output.status.success();
            let plural = if mods.len() == 1 { "" } else { "s" };
            terminal.note(&format!(
                "With {} mod{plural}, it {}",
                mods.len(),
                if fails { "fails" } else { "passes" }
            ));
            if fails {
                last_words = if output.stderr.is_empty() { output.stdout } else { output.stderr };
            }
            Ok(fails)
        });
        let said = String::from_utf8_lossy(&last_words);
        let lines: Vec<_> = said.lines().collect();
        if !lines.is_empty() {
            terminal.note("When it last failed, it ended with:");
        }
        for line in &lines[lines.len().saturating_sub(LINES_SHOWN)..] {
            terminal.note(&format!("  {}", printable(line)));
        }
        let found = found?;
        Ok(Answer::new(found.to_string(), found))
    }

    fn command_for(&self, pack: &Path) -> Command {
        let mut words = self.command.iter().map(|word| {
            word.split(PLACEHOLDER).map(OsString::from).collect::<Vec<_>>().join(pack.as_os_str())
        });
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words);
        command
    }
}
