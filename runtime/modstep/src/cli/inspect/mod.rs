//! `modstep inspect`.

mod mods;

use std::path::PathBuf;

use clap::Args;
use modstep::Problems;

use crate::terminal::{Answer, Terminal};

/// Describe a mod or a pack
#[derive(Args)]
#[command(after_help = "Examples:\n  modstep inspect example-mods/plague\n  \
    modstep inspect example-mods/packs/factory --prototype factory.recipe.gear")]
pub struct Inspect {
    /// A mod's folder, a .mod file or a pack
    path: PathBuf,
    /// In a pack: show this prototype's values, and which mod changed each
    #[arg(long, value_name = "MOD.TABLE.NAME")]
    prototype: Option<String>,
    /// Of a mod: print its tables as Rust, for a mod that depends on it
    #[arg(long, conflicts_with = "prototype")]
    rust: bool,
}

impl Inspect {
    /// A folder that is both a mod and a pack is taken as the mod; name its `pack.toml` for the pack.
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        match &self.prototype {
            Some(name) => mods::prototype(&terminal.loader().load(&self.path)?, name),
            None if self.rust => mods::rust(&self.path, terminal),
            None if modstep_mods::is_pack(&self.path) && !self.path.join("mod.toml").exists() => {
                Ok(mods::pack(&terminal.loader().load(&self.path)?))
            }
            None => mods::one_mod(&self.path, terminal),
        }
    }
}
