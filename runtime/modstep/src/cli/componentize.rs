//! The subcommand `componentize`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::{Problems, printable, tools};

/// Make a mod's mod.wasm from a core module that another language's compiler built
#[derive(Args)]
#[command(after_help = "Example:\n  modstep componentize shoals.wasm --into shoals")]
pub struct Componentize {
    /// A module that imports and exports what wit/modstep.wit says
    module: PathBuf,
    /// The mod's folder, which gets mod.wasm and mod.names
    #[arg(long, value_name = "DIR", default_value = ".")]
    into: PathBuf,
}

impl Componentize {
    pub fn run(self) -> Result<Answer, Problems> {
        let path = tools::componentize(&self.module, &self.into)?;
        let path = path.to_string_lossy();
        Ok(Answer::new(printable(&path), json!({ "path": path })))
    }
}
