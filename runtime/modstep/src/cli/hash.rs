//! `modstep hash`.

use clap::Args;
use serde_json::json;

use crate::Problems;
use crate::cli::answer::Answer;
use crate::cli::options::PackArguments;
use crate::cli::terminal::Terminal;
use crate::manager::{Manager, PackSummary};

/// Print a pack's load order and its mod-set hash
#[derive(Args)]
#[command(after_help = "Example:\n  modstep hash example-mods/packs/realm")]
pub struct Hash {
    #[command(flatten)]
    pack: PackArguments,
}

impl Hash {
    /// No component is compiled or run, but source mods are built, with their build scripts.
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let manager = Manager::new(self.pack.loader(terminal));
        let summary = manager.summary(&self.pack.pack)?;
        let PackSummary { hash, mods, client_mods, .. } = &summary;
        Ok(Answer::new(
            summary.to_string(),
            json!({ "hash": hash, "mods": mods, "client_mods": client_mods }),
        ))
    }
}
