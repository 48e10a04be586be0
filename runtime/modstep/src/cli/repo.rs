//! `modstep repo`.

use std::path::PathBuf;

use crate::{Problems, printable};
use clap::Subcommand;
use serde_json::json;

use crate::cli::answer::Answer;
use modstep_game::internal::columns;

/// Look after a repository: a folder of .mod files
#[derive(Subcommand)]
pub enum Repo {
    /// Write the folder's index.json, so that any static web server can serve it
    #[command(after_help = "Example:\n  modstep repo index /var/www/mods")]
    Index {
        /// The folder of .mod files
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
}

impl Repo {
    pub fn run(self) -> Result<Answer, Problems> {
        let Self::Index { dir } = self;
        let (path, mods) = modstep_mods::write_index(&dir)?;
        let rows: Vec<_> =
            mods.iter().map(|(name, version)| vec![name.clone(), version.to_string()]).collect();
        let path = path.to_string_lossy();
        let mods: Vec<_> =
            mods.iter().map(|(name, version)| json!({ "name": name, "version": version })).collect();
        let text = format!("{}Wrote {}", columns(&rows, &[]), printable(&path));
        Ok(Answer::new(text, json!({ "path": path, "mods": mods })))
    }
}
