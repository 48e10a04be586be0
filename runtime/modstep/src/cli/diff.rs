//! `modstep diff`.

use std::path::PathBuf;

use crate::Problems;
use clap::Args;

use crate::cli::answer::Answer;
use crate::cli::file_kind::is_save;
use crate::cli::terminal::Terminal;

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
        if is_save(&self.a) || is_save(&self.b) {
            return crate::cli::save_diff::diff([&self.a, &self.b], self.limit);
        }
        crate::cli::pack::diff(&self.a, &self.b, terminal)
    }
}
