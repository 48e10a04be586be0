//! `modstep hash`.

use clap::Args;
use modstep_game::internal::columns;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::options::PackArguments;
use crate::cli::terminal::Terminal;
use crate::manager::{Manager, PackSummary};
use crate::{ModInfo, Problems};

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
        let PackSummary { hash, mods, client_mods, .. } = manager.summary(&self.pack.pack)?;
        let text = format!("{}{hash}", mod_list(&mods, &client_mods));
        Ok(Answer::new(text, json!({ "hash": hash, "mods": mods, "client_mods": client_mods })))
    }
}

/// The load order, and the client mods after it.
pub fn mod_list(mods: &[ModInfo], clients: &[ModInfo]) -> String {
    let numbered = (1..).zip(mods).map(|(number, one): (u32, _)| (number.to_string(), one));
    let all = numbered.chain(clients.iter().map(|one| ("client".to_owned(), one)));
    let rows = all.map(|(place, one)| vec![place, one.name.clone(), one.version.clone(), one.digest.clone()]);
    columns(&rows.collect::<Vec<_>>(), &[0])
}
