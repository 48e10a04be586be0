//! What an admin can ask of a server. The same type is the command line and the message.

use std::path::PathBuf;

use crate::{Problem, Problems};
use clap::{Args, Subcommand, ValueEnum};
use serde::{Deserialize, Serialize};

use crate::cli::answer::Answer;
use crate::cli::speed::Speed;

#[derive(Clone, Debug, Subcommand, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// The step, the pace, the last save, and each mod's standing
    #[command(after_help = "Example:\n  modstep admin status --config server.toml")]
    Status,
    /// Every player and observer, with number, seat, lag and key
    #[command(after_help = "Example:\n  modstep admin players --json")]
    Players,
    /// Save now, and wait until it is on the disk
    #[command(after_help = "Example:\n  modstep admin save --json")]
    Save,
    /// Start a game that is waiting for more players
    #[command(after_help = "Example:\n  modstep admin start --config server.toml")]
    Start,
    /// Pause the game
    #[command(after_help = "Example:\n  modstep admin pause --config server.toml")]
    Pause,
    /// End a pause; or with a mod's name, let that mod run again
    #[command(after_help = "Example:\n  modstep admin resume plague")]
    Resume {
        /// A suspended mod
        #[arg(value_name = "MOD")]
        name: Option<String>,
    },
    /// Stop running a mod's systems
    #[command(after_help = "Example:\n  modstep admin suspend plague")]
    Suspend {
        /// The mod
        #[arg(value_name = "MOD")]
        name: String,
    },
    /// Change the speed, until the next restart or upgrade
    #[command(after_help = "Example:\n  modstep admin speed 20")]
    Speed {
        /// Steps a second
        #[arg(value_name = "N|max")]
        speed: Speed,
    },
    /// Change a runtime setting
    #[command(after_help = "Example:\n  modstep admin set realm.fertility 0.8")]
    Set {
        /// The setting
        #[arg(value_name = "MOD.KEY")]
        setting: String,
        /// Its new value
        #[arg(allow_negative_numbers = true)]
        value: String,
    },
    /// Remove a member and free the seat; they may join again
    #[command(after_help = "Example:\n  modstep admin kick Bo")]
    Kick {
        /// A number, a key or a name, as `players` lists them
        who: String,
    },
    /// Remove a member, and keep the key out
    #[command(after_help = "Example:\n  modstep admin ban Bo")]
    Ban {
        /// A number, a name, or any key
        who: String,
    },
    /// Lift a ban
    #[command(after_help = "Example:\n  modstep admin unban \"$(modstep key bo.key)\"")]
    Unban {
        /// A key that `bans` lists
        key: String,
    },
    /// The keys that are banned
    #[command(after_help = "Example:\n  modstep admin bans --json")]
    Bans,
    /// Put keys on the allow-list
    #[command(after_help = "Example:\n  modstep admin allow Ada \"$(modstep key bo.key)\"")]
    Allow {
        /// Members' numbers or names, or any keys
        #[arg(required = true)]
        who: Vec<String>,
    },
    /// Take keys off the allow-list; whoever is connected stays until kicked
    #[command(after_help = "Example:\n  modstep admin disallow Bo")]
    Disallow {
        /// Members' numbers or names, or any keys
        #[arg(required = true)]
        who: Vec<String>,
    },
    /// Show the allow-list, or say whether only its keys may join
    #[command(after_help = "Example:\n  modstep admin allow-list on")]
    AllowList {
        /// Whether it is enforced
        switch: Option<Toggle>,
    },
    /// Give the seat of a player who is away to a new key, when the old one is lost
    #[command(after_help = "Example:\n  modstep admin reissue Ada \"$(modstep key ada-new.key)\"")]
    Reissue {
        /// The player's number, name or old key
        who: String,
        /// The new key, as `modstep key` prints it
        key: String,
    },
    /// Try a new pack on a copy of the world, and switch to it if all goes well
    #[command(after_help = "Example:\n  modstep admin upgrade herds-2.modpack")]
    Upgrade(Upgrade),
    /// Go back to the pack and the world from before the last upgrade or restore; works on a stopped server too
    #[command(after_help = "Example:\n  modstep admin rollback --config server.toml")]
    Rollback,
    /// Go on from another save of the same mods; works on a stopped server too
    #[command(after_help = "Example:\n  modstep admin restore backup.save")]
    Restore {
        /// A save on the server's computer
        save: PathBuf,
    },
    /// Save and stop; the players wait for the server's return
    #[command(after_help = "Example:\n  modstep admin stop --config server.toml")]
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Toggle {
    On,
    Off,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Upgrade {
    /// A .modpack on the server's computer, which the server can read
    pub pack: PathBuf,
    /// How many steps the copy must run without a fault
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    pub trial_steps: u64,
    /// Go ahead though something has no place under the new mods
    #[arg(long)]
    pub accept_losses: bool,
    /// Go ahead though mods fault in the trial
    #[arg(long)]
    pub accept_faults: bool,
    /// Do everything but switch
    #[arg(long)]
    pub dry_run: bool,
}

/// An [`Answer`] on its way to the admin.
#[derive(Serialize, Deserialize)]
pub struct Reply {
    text: String,
    json: String,
    /// Each one's message, file and fix.
    problems: Vec<(String, Option<String>, Option<String>)>,
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Self {
        let (text, json, problems) = answer.into_parts();
        let parts = |problem: &Problem| {
            let line = problem.line().map(|line| format!(":{line}")).unwrap_or_default();
            let file = problem.file().map(|file| format!("{}{line}", file.display()));
            (problem.message().to_owned(), file, problem.fix().map(String::from))
        };
        Self { text, json, problems: problems.iter().map(parts).collect() }
    }
}

impl From<Reply> for Answer {
    fn from(Reply { text, json, problems }: Reply) -> Self {
        let problems = problems.into_iter().map(|(message, file, fix)| {
            fix.into_iter()
                .fold(file.into_iter().fold(Problem::new(message), Problem::in_file), Problem::with_fix)
        });
        Self::of_parts(text, json, Problems::from_iter(problems))
    }
}
