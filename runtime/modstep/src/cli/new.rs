//! The subcommand `new`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::options::{command_name, quote};
use crate::cli::terminal::Terminal;
use crate::tools::{self, NewMod};
use crate::{Problems, printable};

/// Start a mod, with a test and a pack.toml that runs it
#[derive(Args)]
#[command(after_help = "Examples:\n  modstep new herds\n  modstep new herds --from example-mods/realm\n  \
    modstep new cheap-gears --data --from example-mods/factory")]
pub struct New {
    /// The folder to make; it may exist if it is empty
    dir: PathBuf,
    /// The mod's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// Make a mod of data alone, which needs no compiler
    #[arg(long)]
    data: bool,
    /// Depend on this mod, a folder, a .mod file or a built-in mod's name; may be given several times
    #[arg(long, value_name = "MOD")]
    from: Vec<PathBuf>,
    /// Only replace the SDK in an existing mod with this release's
    #[arg(long, conflicts_with_all = ["name", "data", "from"])]
    update_sdk: bool,
}

impl New {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let path = self.dir.to_string_lossy();
        if self.update_sdk {
            tools::update_sdk(&self.dir)?;
            let text = format!("{} has the SDK of modstep {}", printable(&path), env!("CARGO_PKG_VERSION"));
            return Ok(Answer::new(text, json!({ "path": path })));
        }
        let mut new_mod = NewMod::new(&self.dir).data_only(self.data);
        if let Some(name) = self.name {
            new_mod = new_mod.name(name);
        }
        for dependency in self.from {
            new_mod = new_mod.depend_on(dependency);
        }
        let name = new_mod.create(&terminal.loader())?;

        let command = command_name();
        let folder = quote(&path);
        let text = format!(
            "Made the mod `{name}`. Next:\n  {command} run {folder} --steps 3650\n  {command} test {folder}\n  {command} dev {folder}"
        );
        Ok(Answer::new(text, json!({ "path": path, "name": name })))
    }
}
