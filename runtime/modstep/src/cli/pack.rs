//! `modstep pack`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::bisect::Bisect;
use crate::cli::options::{KeyArguments, command_name, parse_release};
use crate::cli::output_path::{check_output, keep_apart};
use crate::cli::terminal::Terminal;
use crate::manager::{Edit, Manager, ModRequest, ModSet, PackSummary};
use crate::tools::FileKind;
use crate::{Problem, Problems, Replay, Snapshot, printable};

/// Choose a pack's mods, and export or install it
#[derive(Subcommand)]
pub enum Pack {
    /// Start a pack.toml
    #[command(after_help = "Example:\n  modstep pack init my-server --repository https://mods.example.org")]
    Init {
        /// The pack's folder, which is made if need be
        #[arg(default_value = ".")]
        dir: PathBuf,
        /// The pack's name [default: the folder's]
        #[arg(long)]
        name: Option<String>,
        /// A folder of .mod files, or its HTTP(S) address; may be given several times
        #[arg(long = "repository", value_name = "PLACE")]
        repositories: Vec<String>,
    },
    /// Add mods, and whatever they require
    #[command(after_help = "Example:\n  modstep pack add plague trade@0.3 ../my-own-mod")]
    Add {
        /// NAME, NAME@REQUIREMENT, a mod's folder or a .mod file
        #[arg(required = true, value_name = "MOD")]
        mods: Vec<String>,
        #[command(flatten)]
        edited: EditedPack,
    },
    /// Remove mods, and those that only they required
    #[command(after_help = "Example:\n  modstep pack remove plague")]
    Remove {
        /// Mods that pack.toml lists
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        #[command(flatten)]
        edited: EditedPack,
    },
    /// Take mods out for now, keeping their settings, places and versions
    #[command(after_help = "Example:\n  modstep pack disable plague")]
    Disable {
        /// Mods that pack.toml lists
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        #[command(flatten)]
        edited: EditedPack,
    },
    /// Bring disabled mods back
    #[command(after_help = "Example:\n  modstep pack enable plague")]
    Enable {
        /// Mods that are disabled
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        #[command(flatten)]
        edited: EditedPack,
    },
    /// Never use one bad release, even as a dependency
    #[command(after_help = "Example:\n  modstep pack exclude plague@1.2.1")]
    Exclude {
        /// The release
        #[arg(value_name = "NAME@VERSION", value_parser = parse_release)]
        release: (String, String),
        /// Allow it again
        #[arg(long)]
        undo: bool,
        #[command(flatten)]
        edited: EditedPack,
    },
    /// List the mods that have newer releases or are withdrawn, and change nothing
    #[command(after_help = "Example:\n  modstep pack outdated")]
    Outdated {
        /// The same as --pack
        #[arg(value_name = "PACK", conflicts_with = "pack")]
        path: Option<PathBuf>,
        /// A pack.toml, or a folder that holds one
        #[arg(short, long, default_value = ".")]
        pack: PathBuf,
    },
    /// Find mods in the pack's repositories by name, title, tag or description
    #[command(after_help = "Example:\n  modstep pack search trade routes")]
    Search {
        /// Words that must all be found [default: list every mod]
        #[arg(value_name = "WORD")]
        words: Vec<String>,
        /// A pack.toml, or a folder that holds one
        #[arg(short, long, default_value = ".")]
        pack: PathBuf,
        /// Search this folder or HTTP(S) address instead
        #[arg(long, value_name = "PLACE", conflicts_with = "pack")]
        repository: Option<String>,
    },
    Bisect(Bisect),
    /// Write pack.lock, keeping the versions that it already pins
    #[command(after_help = "Example:\n  modstep pack lock --check")]
    Lock {
        /// The same as --pack
        #[arg(value_name = "PACK", conflicts_with = "pack")]
        path: Option<PathBuf>,
        /// Write nothing, and fail if pack.lock is out of date
        #[arg(long)]
        check: bool,
        #[command(flatten)]
        edited: EditedPack,
    },
    /// Move mods to the newest versions that fit
    #[command(after_help = "Example:\n  modstep pack update plague")]
    Update {
        /// The mods to move [default: all]
        #[arg(value_name = "NAME")]
        names: Vec<String>,
        #[command(flatten)]
        edited: EditedPack,
    },
    /// Make the pack match another mod set, fetching only what it lacks
    #[command(after_help = "Example:\n  modstep pack sync server.lock")]
    Sync {
        /// A lockfile, a pack, a save or a replay [default: the pack's own pack.lock]
        source: Option<PathBuf>,
        #[command(flatten)]
        edited: EditedPack,
    },
    /// Write a pack with all its mods as one .modpack file
    #[command(after_help = "Example:\n  modstep pack export . -o my-server.modpack")]
    Export {
        /// A pack.toml, a folder that holds one, or an installation
        pack: PathBuf,
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Make a pack the current set of an installation, wholly or not at all
    #[command(after_help = "Example:\n  modstep pack install my-server.modpack --into /srv/game/mods")]
    Install {
        /// A .modpack file, or any other pack
        file: PathBuf,
        /// The installation's folder, which is made if need be
        #[arg(long, value_name = "DIR")]
        into: PathBuf,
        #[command(flatten)]
        keys: KeyArguments,
    },
    /// Name each changed, missing or stray file of an installation
    #[command(after_help = "Example:\n  modstep pack verify /srv/game/mods")]
    Verify {
        /// The installation's folder
        dir: PathBuf,
    },
    /// Go back to the set that was installed before
    #[command(after_help = "Example:\n  modstep pack rollback /srv/game/mods")]
    Rollback {
        /// The installation's folder
        dir: PathBuf,
    },
}

/// The pack that a command edits.
#[derive(Args)]
pub struct EditedPack {
    /// A pack.toml, or a folder that holds one
    #[arg(short, long, default_value = ".")]
    pack: PathBuf,
    #[command(flatten)]
    keys: KeyArguments,
}

impl Pack {
    fn manager(&self, terminal: &Terminal) -> Result<Manager, Problem> {
        let manager = Manager::new(terminal.without_repeats().loader());
        let keys = match self {
            Self::Add { edited, .. }
            | Self::Remove { edited, .. }
            | Self::Disable { edited, .. }
            | Self::Enable { edited, .. }
            | Self::Exclude { edited, .. }
            | Self::Lock { edited, .. }
            | Self::Update { edited, .. }
            | Self::Sync { edited, .. } => &edited.keys,
            Self::Install { keys, .. } => keys,
            _ => return Ok(manager),
        };
        Ok(keys
            .by_mod()?
            .into_iter()
            .fold(manager, |manager, (name, key)| manager.accept_key(name, key.as_deref())))
    }

    /// No component is run, but source mods are built, with their build scripts.
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let manager = self.manager(terminal)?;
        match self {
            Self::Init { dir, name, repositories } => {
                let path = manager.init(dir, name.as_deref(), &as_strs(&repositories))?;
                let text = format!("Wrote {}; add mods with `{} pack add`", shown(&path), command_name());
                Ok(Answer::new(text, json!({ "path": path.to_string_lossy() })))
            }
            Self::Add { mods, edited } => {
                let requests: Vec<_> = mods.iter().map(|text| ModRequest::parse(text)).collect();
                manager.add(edited.pack, &requests).map(describe_edit)
            }
            Self::Remove { names, edited } => {
                manager.remove(edited.pack, &as_strs(&names)).map(describe_edit)
            }
            Self::Disable { names, edited } => {
                manager.disable(edited.pack, &as_strs(&names)).map(describe_edit)
            }
            Self::Enable { names, edited } => {
                manager.enable(edited.pack, &as_strs(&names)).map(describe_edit)
            }
            Self::Exclude { release: (name, version), undo: false, edited } => {
                manager.exclude(edited.pack, &name, &version).map(describe_edit)
            }
            Self::Exclude { release: (name, version), undo: true, edited } => {
                manager.undo_exclude(edited.pack, &name, &version).map(describe_edit)
            }
            Self::Outdated { path, pack } => {
                let outdated = manager.outdated(path.unwrap_or(pack))?;
                Ok(Answer::new(outdated.to_string(), outdated))
            }
            Self::Search { words, pack, repository } => {
                let found = match repository {
                    Some(place) => manager.search_repository(&place, &words.join(" "))?,
                    None => manager.search(pack, &words.join(" "))?,
                };
                let text = if found.mods.is_empty() { "No mod was found.".into() } else { found.to_string() };
                Ok(Answer::new(text, found))
            }
            Self::Bisect(bisect) => bisect.run(&manager, terminal),
            Self::Lock { path, check: false, edited } => {
                manager.lock(path.unwrap_or(edited.pack)).map(describe_edit)
            }
            Self::Lock { path, check: true, edited } => {
                let summary = manager.check_lock(path.unwrap_or(edited.pack))?;
                Ok(Answer::new(format!("pack.lock is up to date\n{}", brief(&summary)), summary))
            }
            Self::Update { names, edited } if names.is_empty() => {
                manager.update_all(edited.pack).map(describe_edit)
            }
            Self::Update { names, edited } => {
                manager.update(edited.pack, &as_strs(&names)).map(describe_edit)
            }
            Self::Sync { source: None, edited } => manager.sync_to_lock(edited.pack).map(describe_edit),
            Self::Sync { source: Some(source), edited } => {
                manager.sync(edited.pack, &mod_set_of(&source, &manager)?).map(describe_edit)
            }
            Self::Export { pack, output } => {
                keep_apart(&pack, &output)?;
                check_output(&output, Some(FileKind::Modpack))?;
                let summary = manager.export(pack, &output)?;
                let mut json = json!(summary);
                json["path"] = output.to_string_lossy().into();
                Ok(Answer::new(format!("Wrote {}\n{}", shown(&output), brief(&summary)), json))
            }
            Self::Install { file, into, .. } => {
                let installed = manager.install(file, &into)?;
                let done = if installed.changed { "Installed in" } else { "Already installed in" };
                Ok(Answer::new(format!("{done} {}\n{}", shown(&into), brief(&installed.pack)), installed))
            }
            Self::Verify { dir } => verify(&dir, &manager, terminal),
            Self::Rollback { dir } => {
                let summary = manager.rollback(&dir)?;
                Ok(Answer::new(format!("Rolled back {}\n{}", shown(&dir), brief(&summary)), summary))
            }
        }
    }
}

fn as_strs(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// The pack in one line.
fn brief(pack: &PackSummary) -> String {
    let count = pack.mods.len() + pack.client_mods.len();
    let plural = if count == 1 { "" } else { "s" };
    format!("{}: {count} mod{plural}, hash {}", printable(&pack.name), pack.hash)
}

fn describe_edit(edit: Edit) -> Answer {
    Answer::new(format!("{edit}{}", brief(&edit.pack)), edit)
}

fn verify(dir: &Path, manager: &Manager, terminal: &Terminal) -> Result<Answer, Problems> {
    let verified = manager.verify(dir)?;
    for leftover in &verified.leftovers {
        terminal
            .warn(&format!("an interrupted install left {}; the next one removes it", printable(leftover)));
    }
    Ok(Answer::new(verified.to_string(), &verified).failing(verified.problems()))
}

/// The mod set of a save, a replay, a lockfile or a pack.
fn mod_set_of(source: &Path, manager: &Manager) -> Result<ModSet, Problems> {
    match FileKind::of(source) {
        Some(FileKind::Save) => Ok(ModSet::from(&Snapshot::read(source)?)),
        Some(FileKind::Replay) => Ok(ModSet::from(&Replay::open(source)?)),
        _ => manager.read_mod_set(source),
    }
}
