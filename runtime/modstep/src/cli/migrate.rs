//! The subcommand `migrate`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::options::{EngineArguments, PackArguments};
use crate::cli::output_path::{check_output, keep_apart};
use crate::cli::terminal::Terminal;
use crate::tools::FileKind;
use crate::{MigrateOptions, Migration, Problem, ProblemKind, Problems, Snapshot, printable};

/// Move a save to another mod set, and leave the original as it is
#[derive(Args)]
#[command(after_help = "Example:\n  modstep migrate old.save example-mods/packs/herds-2 -o new.save")]
pub struct Migrate {
    /// The save to move
    save: PathBuf,
    #[command(flatten)]
    pack: PackArguments,
    /// The save to write
    #[arg(short, long, value_name = "SAVE", required_unless_present = "dry_run")]
    output: Option<PathBuf>,
    /// Do everything but write
    #[arg(long)]
    dry_run: bool,
    /// Go ahead though something has no place under the new mod set
    #[arg(long)]
    accept_losses: bool,
    #[command(flatten)]
    engine: EngineArguments,
}

impl Migrate {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        if let Some(output) = &self.output {
            keep_apart(&self.save, output)?;
            check_output(output, Some(FileKind::Save))?;
        }
        let original = Snapshot::read(&self.save)?;
        let pack = self.engine.apply(self.pack.loader(terminal)).load(&self.pack.pack)?;
        // Losses are accepted here so that they can be listed. Without the flag, nothing is then written.
        let mut options = MigrateOptions::new().accept_losses(true);
        for (name, _) in &self.pack.settings {
            options = options.setting_from_pack(name);
            if pack.settings().iter().any(|setting| setting.name == *name && setting.is_client) {
                terminal.warn(&format!(
                    "`{name}` belongs to a client mod, so no save holds it; set it in pack.toml"
                ));
            }
        }
        let migration = pack.migrate(&original, &options)?;
        let Migration { snapshot, changes, systems, log, losses, .. } = &migration;
        for line in log {
            terminal.log(line);
        }
        let mut problems = Problems::new();
        if !losses.is_empty() && !self.accept_losses {
            problems.push(
                Problem::new("the migration would lose what is listed under losses")
                    .with_kind(ProblemKind::WouldLoseData)
                    .with_fix("add --accept-losses to go ahead; the original save stays as it is"),
            );
        }
        let output = self.output.filter(|_| !self.dry_run && problems.is_empty());
        if let Some(path) = &output {
            snapshot.write(path)?;
        }

        let step = snapshot.step();
        let fingerprint = snapshot.fingerprint();
        let path = output.map(|path| path.to_string_lossy().into_owned());
        let outcome = match &path {
            Some(path) => format!("Wrote {}", printable(path)),
            None => "Nothing was written.".into(),
        };
        let text = format!("{migration}Step {step}, fingerprint {fingerprint}\n{outcome}");
        let json = json!({
            "step": step,
            "fingerprint": fingerprint,
            "mod_set": pack.mod_set_hash(),
            "path": path,
            "changes": changes,
            "systems": systems,
            "losses": losses,
        });
        Ok(Answer::new(text, json).failing(problems))
    }
}
