//! The subcommand `build`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::output_path::{check_output, names_folder};
use crate::cli::terminal::Terminal;
use crate::tools::{self, FileKind};
use crate::{Problems, printable};

/// Build a mod into a reproducible NAME-VERSION.mod
#[derive(Args)]
#[command(after_help = "Example:\n  modstep build example-mods/plague")]
pub struct Build {
    /// The folder that holds the mod's mod.toml
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The file to write, or a folder to write it in [default: NAME-VERSION.mod]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Build {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let built = tools::build(&terminal.without_repeats().loader(), &self.dir)?;
        let path = match self.output {
            Some(folder) if names_folder(&folder) => folder.join(built.file_name()),
            Some(file) => file,
            None => built.file_name().into(),
        };
        check_output(&path, Some(FileKind::Mod))?;
        built.write(&path)?;
        let path = path.to_string_lossy();
        let digest = built.info().digest;
        Ok(Answer::new(format!("{}  {digest}", printable(&path)), json!({ "path": path, "digest": digest })))
    }
}
