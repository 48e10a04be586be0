//! `modstep componentize`.

use std::path::PathBuf;

use crate::{Problems, printable};
use clap::Args;
use modstep_game::internal;
use modstep_mods::{read_file, write_atomically};
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::check::COMPONENT_BYTES_MAX;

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
        let made = modstep_sandbox::componentize(&read_file(&self.module, COMPONENT_BYTES_MAX)?)
            .map_err(|refusal| internal::refusals(&self.module, [refusal]))?;
        let path = self.into.join("mod.wasm");
        write_atomically(&path, &made.component)?;
        write_atomically(&self.into.join("mod.names"), &made.names)?;
        let path = path.to_string_lossy();
        Ok(Answer::new(printable(&path), json!({ "path": path })))
    }
}
