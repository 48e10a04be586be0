//! `modstep pack`, and what `modstep diff` says of two packs.

use std::path::{Path, PathBuf};

use crate::{Problem, Problems, Replay, Snapshot, printable};
use clap::{Args, Subcommand};
use modstep_game::internal::{LoaderInternals, SnapshotInternals};
use modstep_mods::{Compare, Edited, Goal, Installation, Lock, ModSet, Update};
use serde_json::{Value, json};

use crate::cli::answer::Answer;
use crate::cli::file_kind::{FileKind, is_replay, is_save};
use crate::cli::output_path::{check_output, keep_apart};
use crate::cli::terminal::Terminal;
use modstep_game::internal::columns;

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
        which: Which,
    },
    /// Remove mods, and those that only they required
    #[command(after_help = "Example:\n  modstep pack remove plague")]
    Remove {
        /// Mods that pack.toml lists
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        #[command(flatten)]
        which: Which,
    },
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
        which: Which,
    },
    /// Move mods to the newest versions that fit
    #[command(after_help = "Example:\n  modstep pack update plague")]
    Update {
        /// The mods to move [default: all]
        #[arg(value_name = "NAME")]
        names: Vec<String>,
        #[command(flatten)]
        which: Which,
    },
    /// Make the pack match another mod set, fetching only what it lacks
    #[command(after_help = "Example:\n  modstep pack sync server.lock")]
    Sync {
        /// A lockfile, a pack, a save or a replay [default: the pack's own pack.lock]
        source: Option<PathBuf>,
        #[command(flatten)]
        which: Which,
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
pub struct Which {
    /// A pack.toml, or a folder that holds one
    #[arg(short, long, default_value = ".")]
    pack: PathBuf,
}

impl Pack {
    /// No component is run, but source mods are built, with their build scripts.
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let loader = terminal.loader();
        let (options, builder) = (&loader.load_options(), &*loader.builder());
        match self {
            Self::Init { dir, name, repositories } => {
                let path = modstep_mods::init_pack(&dir, name.as_deref(), &repositories)?;
                let text = format!("Wrote {}; add mods with `modstep pack add`", shown(&path));
                Ok(Answer::new(text, json!({ "path": path.to_string_lossy() })))
            }
            Self::Add { mods, which } => {
                modstep_mods::add_mods(&which.pack, &mods, options, builder).map(edited)
            }
            Self::Remove { names, which } => {
                modstep_mods::remove_mods(&which.pack, &names, options, builder).map(edited)
            }
            Self::Lock { path, check: false, which } => {
                modstep_mods::lock_pack(&path.unwrap_or(which.pack), None, options, builder).map(edited)
            }
            Self::Lock { path, check: true, which } => {
                let set = modstep_mods::check_lock(&path.unwrap_or(which.pack), options, builder)?;
                Ok(answer("pack.lock is up to date\n", &set, []))
            }
            Self::Update { names, which } => {
                modstep_mods::lock_pack(&which.pack, Some(&names), options, builder).map(edited)
            }
            Self::Sync { source, which } => {
                let goal = source.map(|source| goal(&source, terminal)).transpose()?;
                modstep_mods::sync_pack(&which.pack, goal, options, builder).map(edited)
            }
            Self::Export { pack, output } => {
                keep_apart(&pack, &output)?;
                check_output(&output, Some(FileKind::Modpack))?;
                let set = modstep_mods::export_pack(&pack, &output, options, builder)?;
                let path = output.to_string_lossy().into();
                Ok(answer(&format!("Wrote {}\n", shown(&output)), &set, [("path", path)]))
            }
            Self::Install { file, into } => {
                let installed = Installation::new(&into).install(&file, options, builder)?;
                let done = if installed.changed { "Installed in" } else { "Already installed in" };
                Ok(answer(
                    &format!("{done} {}\n", shown(&into)),
                    &installed.set,
                    [("changed", installed.changed.into())],
                ))
            }
            Self::Verify { dir } => verify(&dir, terminal),
            Self::Rollback { dir } => {
                let set = Installation::new(&dir).rollback(options)?;
                Ok(answer(&format!("Rolled back {}\n", shown(&dir)), &set, []))
            }
        }
    }
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// `lines`, then the pack in brief. The JSON is that of `modstep hash`, with `more`.
fn answer<const N: usize>(lines: &str, set: &ModSet, more: [(&str, Value); N]) -> Answer {
    let [mods, clients] = [&set.mods, &set.clients]
        .map(|mods| mods.iter().map(modstep_game::internal::loaded_mod_info).collect::<Vec<_>>());
    let (hash, count) = (set.hash(), set.all().count());
    let mut json = json!({ "name": set.name, "hash": hash, "mods": mods, "client_mods": clients });
    more.into_iter().for_each(|(key, value)| json[key] = value);
    let plural = if count == 1 { "" } else { "s" };
    Answer::new(format!("{lines}{}: {count} mod{plural}, hash {hash}", printable(&set.name)), json)
}

fn edited(Edited { set, updates }: Edited) -> Answer {
    let row = |Update { name, from, to }: &Update| {
        let (verb, versions) = match (from, to) {
            (Some(from), Some(to)) if from == to => ("changed", to.to_string()),
            (Some(from), Some(to)) => {
                (if from < to { "updated" } else { "downgraded" }, format!("{from} -> {to}"))
            }
            (Some(from), None) => ("removed", from.to_string()),
            (None, to) => ("added", to.iter().map(ToString::to_string).collect()),
        };
        vec![verb.to_owned(), name.clone(), versions]
    };
    answer(&columns(&updates.iter().map(row).collect::<Vec<_>>(), &[]), &set, [("updates", json!(updates))])
}

fn verify(dir: &Path, terminal: &Terminal) -> Result<Answer, Problems> {
    let verified = Installation::new(dir).verify()?;
    for leftover in &verified.leftovers {
        terminal
            .warn(&format!("an interrupted install left {}; the next one removes it", printable(leftover)));
    }
    let problems: Problems = verified.findings.iter().map(|finding| finding.problem(dir)).collect();
    let text = if problems.is_empty() {
        format!(
            "{}: all {} files are as installed, hash {}",
            printable(&verified.name),
            verified.files,
            verified.hash
        )
    } else {
        let rows =
            verified.findings.iter().map(|found| vec![found.kind.word().into(), printable(&found.file)]);
        columns(&rows.collect::<Vec<_>>(), &[])
    };
    Ok(Answer::new(text, verified).failing(problems))
}

/// A lockfile, or what the lockfile of a pack would be.
fn lock_of(path: &Path, terminal: &Terminal) -> Result<Lock, Problems> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("lock")) {
        return Ok(Lock::read(path)?);
    }
    let loader = terminal.loader();
    Ok(Lock::of(&modstep_mods::load_pack(path, &loader.load_options(), &*loader.builder())?))
}

/// What `pack sync` is to match.
fn goal(source: &Path, terminal: &Terminal) -> Result<Goal, Problems> {
    if is_save(source) {
        Ok(Goal::new(Snapshot::read(source)?.identity().clone(), Compare::Save))
    } else if is_replay(source) {
        Ok(Goal::new(Replay::open(source)?.origin().identity().clone(), Compare::Lobby))
    } else {
        lock_of(source, terminal).map(Goal::from)
    }
}

/// Compares two packs or lockfiles. It fails if their hashes differ.
pub fn diff(a: &Path, b: &Path, terminal: &Terminal) -> Result<Answer, Problems> {
    let mut problems = Problems::new();
    let [Some(ours), Some(theirs)] = [a, b].map(|path| problems.keep(lock_of(path, terminal))) else {
        return Err(problems);
    };
    let difference = modstep_mods::difference(&ours.identity, &theirs.identity, Compare::Lobby);
    let hashes = [ours, theirs].map(|lock| lock.identity.hash());
    let json = json!({ "same": difference.is_empty(), "hashes": hashes, "differences": difference });
    if difference.is_empty() {
        return Ok(Answer::new(format!("The same mod set, hash {}", hashes[0]), json));
    }
    let sides = [("here", a, hashes[0]), ("there", b, hashes[1])];
    let sides = sides.map(|(side, path, hash)| vec![side.into(), shown(path), hash.to_string()]);
    let [a, b] = [a, b].map(|path| crate::cli::options::quote(&path.to_string_lossy()));
    let fix = format!("make the changes listed, or let `modstep pack sync {b} --pack {a}` make them");
    let problem = Problem::new("the mod sets differ").with_fix(fix);
    Ok(Answer::new(format!("{}\n{difference}", columns(&sides, &[])), json).failing(problem))
}
