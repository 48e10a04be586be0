//! The subcommand `diff`.

use std::path::PathBuf;

use clap::Args;

use crate::cli::answer::Answer;
use crate::cli::terminal::Terminal;
use crate::tools::{FileKind, SaveDiff};
use crate::{Problem, Problems, Snapshot};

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
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
}

impl Diff {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        if [&self.a, &self.b].map(FileKind::of).contains(&Some(FileKind::Save)) {
            self.compare_saves()
        } else {
            crate::cli::pack::diff(&self.a, &self.b, terminal)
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
