//! The whole command, for a game to ship under its own name.

mod admin;
mod admin_request;
mod answer;
mod build;
mod check;
mod completions;
mod componentize;
mod declarations;
mod dev;
mod diff;
mod event_printer;
mod file_kind;
mod hash;
mod inspect;
mod join;
mod key;
mod lobby;
mod logging;
mod migrate;
mod new;
mod options;
mod output_file;
mod output_path;
mod pack;
mod peer;
mod profile;
mod prompt;
mod replay;
mod repo;
mod rules;
mod run;
mod save_diff;
mod scenario;
mod serve;
mod summary;
mod terminal;
mod test;
mod view;

use std::path::PathBuf;
use std::process::ExitCode;

use crate::{Loader, Problem, Problems};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use modstep_game::internal;

use crate::cli::answer::Answer;
use crate::cli::terminal::Terminal;

/// A deterministic, sandboxed mod runtime for lockstep games.
#[derive(Parser)]
#[command(name = "modstep", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document on stdout, also on failure
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    New(new::New),
    Serve(Box<serve::Serve>),
    Admin(admin::Admin),
    Join(join::Join),
    Lobby(lobby::Lobby),
    Key(key::ShowKey),
    Build(build::Build),
    Componentize(componentize::Componentize),
    Check(check::Check),
    Test(test::Test),
    View(view::View),
    Dev(dev::Dev),
    Profile(profile::Profile),
    Replay(replay::Replay),
    Migrate(migrate::Migrate),
    Hash(hash::Hash),
    Inspect(inspect::Inspect),
    Diff(diff::Diff),
    #[command(subcommand)]
    Pack(pack::Pack),
    #[command(subcommand)]
    Repo(repo::Repo),
    Completions(completions::Completions),
    #[command(name = internal::COMPILE_COMMAND, hide = true)]
    CompileForParent {
        target: String,
        cache: PathBuf,
    },
}

impl Command {
    fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        match self {
            Self::Run(command) => command.run(terminal),
            Self::New(command) => command.run(terminal),
            Self::Profile(command) => command.run(terminal),
            Self::Completions(command) => Ok(command.run(Cli::command())),
            Self::Serve(command) => command.run(terminal),
            Self::Admin(command) => command.run(),
            Self::Key(command) => command.run(),
            Self::Join(command) => command.run(terminal),
            Self::Lobby(command) => command.run(terminal),
            Self::Build(command) => command.run(terminal),
            Self::Componentize(command) => command.run(),
            Self::Check(command) => command.run(terminal),
            Self::Test(command) => command.run(terminal),
            Self::Dev(command) => command.run(terminal),
            Self::View(command) => command.run(terminal),
            Self::Replay(command) => command.run(terminal),
            Self::Migrate(command) => command.run(terminal),
            Self::Hash(command) => command.run(terminal),
            Self::Inspect(command) => command.run(terminal),
            Self::Diff(command) => command.run(terminal),
            Self::Pack(command) => command.run(terminal),
            Self::Repo(command) => command.run(terminal),
            Self::CompileForParent { target, cache } => {
                limit_memory();
                std::process::exit(internal::compile_for_parent(&target, &cache).into())
            }
        }
    }
}

/// Runs the command with this process's arguments, and gives its exit status.
pub fn main(name: &str, loader: Loader) -> ExitCode {
    crate::set_command_name(name);
    let matches = Cli::command().name(name.to_owned()).bin_name(name).try_get_matches();
    match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(Cli { command, json }) => {
            let terminal = Terminal::new(json, loader);
            terminal.finish(command.run(&terminal))
        }
        Err(error) if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") => {
            let message = error.to_string();
            let gist = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            let problem = Problem::new(gist.lines().map(str::trim).collect::<Vec<_>>().join(" "));
            Terminal::new(true, loader).finish(Err(problem.with_fix("see `modstep --help`").into()));
            ExitCode::from(2)
        }
        Err(error) => error.exit(),
    }
}

/// Only Unix has a limit that a process can set for itself. Elsewhere the limit on time stands alone.
fn limit_memory() {
    #[cfg(unix)]
    {
        const COMPILER_BYTES_MAX: u64 = 1 << 30;
        // If a lower limit is already in force, this fails and that one holds.
        _ = rlimit::Resource::DATA.set(COMPILER_BYTES_MAX, COMPILER_BYTES_MAX);
    }
}
