//! The subcommand `inspect`.

use std::io;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::terminal::Terminal;
use crate::tools::{self, CheckedMod, Description};
use crate::{Problem, Problems, Snapshot, Table};

/// Describe a mod, a pack, a save or a replay
#[derive(Args)]
#[command(after_help = "Examples:\n  modstep inspect example-mods/plague\n  \
    modstep inspect example-mods/packs/factory --prototype factory.recipe.gear\n  \
    modstep inspect game.save --table realm.country > countries.csv")]
pub struct Inspect {
    /// A mod's folder, a .mod file, a built-in mod's name, a pack, a save or a replay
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
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let loader = terminal.loader();
        let description = if let Some(name) = &self.table {
            let save = Snapshot::read(&self.path)?;
            let table = tools::find_table(&save, name)?;
            let Some(entity) = &self.entity else { return export(table, terminal) };
            Description::of_row(table, entity)?
        } else if let Some(name) = &self.prototype {
            Description::of_prototype(&loader.load(&self.path)?, name)?
        } else if self.rust {
            let rust = CheckedMod::load(&loader, &self.path)?.rust_declarations();
            return Ok(Answer::new(&rust, json!({ "kind": "mod", "rust": rust })));
        } else {
            Description::of_path(&loader, &self.path)?
        };
        Ok(Answer::new(description.to_string(), &description).failing(description.problems().clone()))
    }
}

/// Writes straight to stdout, since a table may have millions of rows.
fn export(table: Table<'_>, terminal: &Terminal) -> Result<Answer, Problems> {
    let out = io::stdout().lock();
    let written =
        if terminal.wants_json() { tools::write_json(table, out) } else { tools::write_csv(table, out) };
    match written {
        // A reader such as `head` may close the pipe early, which is no failure.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Problem::new(format!("cannot write the table: {error}"))
                .with_kind(error.kind().into())
                .into())
        }
        _ => Ok(Answer::printed()),
    }
}
