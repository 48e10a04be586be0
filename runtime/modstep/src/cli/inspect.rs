//! `modstep inspect`.

#[path = "../../../tools/src/export.rs"]
mod export;
#[path = "../../../tools/src/describe/one_mod.rs"]
mod mods;
#[path = "../../../tools/src/describe/saves.rs"]
mod saves;

use std::path::PathBuf;

use crate::{Problems, Snapshot};
use clap::Args;

use crate::cli::answer::Answer;
use crate::cli::file_kind::{is_replay, is_save};
use crate::cli::terminal::Terminal;

/// Describe a mod, a pack, a save or a replay
#[derive(Args)]
#[command(after_help = "Examples:\n  modstep inspect example-mods/plague\n  \
    modstep inspect example-mods/packs/factory --prototype factory.recipe.gear\n  \
    modstep inspect game.save --table realm.country > countries.csv")]
pub struct Inspect {
    /// A mod's folder, a .mod file, a pack, a save or a replay
    path: PathBuf,
    /// In a pack: show this prototype's values, and which mod changed each
    #[arg(long, value_name = "MOD.TABLE.NAME")]
    prototype: Option<String>,
    /// Of a mod: print its tables as Rust, for a mod that depends on it
    #[arg(long, conflicts_with = "prototype")]
    rust: bool,
    /// In a save: export this table as CSV, or with --json as JSON
    #[arg(long, value_name = "MOD.TABLE", conflicts_with = "prototype")]
    table: Option<String>,
    /// Show only this row of the table: a slot, slot:generation or a prototype's name
    #[arg(long, value_name = "ID", requires = "table")]
    entity: Option<String>,
}

impl Inspect {
    /// A folder that is both a mod and a pack is taken as the mod; name its `pack.toml` for the pack.
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        if let Some(name) = &self.table {
            let snapshot = Snapshot::read(&self.path)?;
            let table = saves::find_table(snapshot.world()?, name)?;
            return match &self.entity {
                Some(entity) => saves::entity(table, entity),
                None => export::export(table, terminal.wants_json()),
            };
        }
        match &self.prototype {
            Some(name) => mods::prototype(&terminal.loader().load(&self.path)?, name),
            None if self.rust => mods::rust(&self.path, terminal),
            None if is_save(&self.path) => saves::save(&self.path),
            None if is_replay(&self.path) => saves::replay(&self.path),
            None if modstep_mods::is_pack(&self.path) && !self.path.join("mod.toml").exists() => {
                Ok(mods::pack(&terminal.loader().load(&self.path)?))
            }
            None => mods::one_mod(&self.path, terminal),
        }
    }
}
