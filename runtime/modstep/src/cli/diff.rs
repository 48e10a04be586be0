//! The subcommand `diff`.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::cli::answer::Answer;
use crate::cli::options::{quote, real_path};
use crate::cli::terminal::Terminal;
use crate::manager::Manager;
use crate::tools::{FileKind, SaveDiff};
use crate::{Problem, ProblemKind, Problems, Snapshot, printable};

/// A path that is longer than this is not used to align another.
const PATH_WIDTH_MAX: usize = 120;
const LIMIT: usize = 10;

/// Show how two packs differ, or two saves
#[derive(Args)]
#[command(
    after_help = "Examples:\n  modstep diff my-pack server.modpack\n  modstep diff mine.save yours.save"
)]
pub struct Diff {
    /// A pack, a lockfile or a save
    a: PathBuf,
    /// Another, which the first is to match; a save goes with a save
    b: PathBuf,
    /// For saves: the most values to show of each table
    #[arg(long, value_name = "N", default_value_t = LIMIT)]
    limit: usize,
}

impl Diff {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        if [&self.a, &self.b].map(FileKind::of).contains(&Some(FileKind::Save)) {
            self.compare_saves()
        } else {
            if self.limit != LIMIT {
                terminal.warn("--limit is only for saves; every difference between packs is shown");
            }
            compare_packs(&self.a, &self.b, terminal)
        }
    }

    fn compare_saves(&self) -> Result<Answer, Problems> {
        let mut problems = Problems::new();
        let [Some(a), Some(b)] = [&self.a, &self.b].map(|path| problems.keep(Snapshot::read(path))) else {
            return Err(problems);
        };
        let diff = SaveDiff::new(&a, &b, self.limit)?
            .with_names(&self.a.to_string_lossy(), &self.b.to_string_lossy());
        let answer = Answer::new(diff.to_string(), &diff);
        Ok(if diff.is_same() { answer } else { answer.failing(Problem::new("the saves differ")) })
    }
}

/// Compares two packs or lockfiles. It fails if their hashes differ.
fn compare_packs(a: &Path, b: &Path, terminal: &Terminal) -> Result<Answer, Problems> {
    let manager = Manager::new(terminal.loader());
    let mut problems = Problems::new();
    let [Some(ours), Some(theirs)] = [a, b].map(|path| problems.keep(manager.read_mod_set(path))) else {
        return Err(problems);
    };
    let mut comparison = ours.diff(&theirs);
    if comparison.same {
        return Ok(Answer::new(format!("The same mod set, hash {}", ours.hash()), comparison));
    }
    let editable = editable_pack(a);
    let flag = editable.as_ref().map(|pack| format!(" --pack {}", quote(&pack.to_string_lossy())));
    // Without the flag, a command in a fix would change the pack in the working folder.
    if let Some(flag) = flag.as_ref().filter(|_| real_path(a) != real_path(Path::new("."))) {
        for mismatch in &mut comparison.differences {
            if let Some((command, rest)) =
                mismatch.fix.strip_prefix("run `").and_then(|fix| fix.split_once('`'))
            {
                mismatch.fix = format!("run `{command}{flag}`{rest}");
            }
        }
    }
    let [our_path, their_path] = [a, b].map(|path| printable(&path.to_string_lossy()));
    let width = our_path.chars().count().max(their_path.chars().count()).min(PATH_WIDTH_MAX);
    let text = format!(
        "  here   {our_path:width$}  {}\n  there  {their_path:width$}  {}\n\n{comparison}",
        ours.hash(),
        theirs.hash()
    );
    let b = quote(&b.to_string_lossy());
    let problem = Problem::new("the mod sets differ")
        .with_kind(ProblemKind::ModSetMismatch)
        .with_command_fix(|command| {
            match flag {
                Some(flag) => format!("make the changes listed, or let `{command} pack sync {b}{flag}` make them"),
                None => format!("in the pack that the first was made from, make the changes listed or run `{command} pack sync {b}`"),
            }
        });
    Ok(Answer::new(text, comparison).failing(problem))
}

/// What `--pack` must be to change the mod set at `path`. There is none for a `.modpack` or an installation.
fn editable_pack(path: &Path) -> Option<PathBuf> {
    if path.is_dir() {
        return path.join("pack.toml").exists().then(|| path.to_owned());
    }
    Some(path.with_extension("toml"))
        .filter(|file| file.exists() && FileKind::of(path) == Some(FileKind::Definition))
}
