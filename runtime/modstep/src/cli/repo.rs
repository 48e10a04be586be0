//! `modstep repo`.

use std::path::PathBuf;

use clap::Subcommand;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::terminal::Terminal;
use crate::manager::Manager;
use crate::{Problems, printable};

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
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let Self::Index { dir } = self;
        let index = Manager::new(terminal.loader()).write_index(dir)?;
        let mods: Vec<_> =
            index.mods.iter().map(|one| json!({ "name": one.name, "version": one.version })).collect();
        let path = index.path.to_string_lossy();
        let text = format!("{index}Wrote {}", printable(&path));
        Ok(Answer::new(text, json!({ "path": path, "mods": mods })))
    }
}
