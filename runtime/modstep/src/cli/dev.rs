//! The subcommand `dev`.

use clap::Args;

use crate::cli::answer::Answer;
use crate::cli::terminal::Terminal;
use crate::cli::view::{View, Viewing};
use crate::tools::{Rebuild, Watcher};
use crate::{Problems, printable};

/// Run a pack as `view` does, and carry the world over to each edit of its mods
#[derive(Args)]
#[command(after_help = "Example:\n  modstep dev example-mods/packs/factory\n\n\
    The game is always local: other peers would not have the edit, so `serve` and `join` never reload.")]
pub struct Dev {
    #[command(flatten)]
    view: View,
}

impl Dev {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let mut viewing = self.view.begin(terminal)?;
        let mut watcher = Watcher::new(viewing.run.game().pack())?;
        while !viewing.is_over() {
            viewing.poll(terminal)?;
            if let Some(rebuild) = watcher.poll() {
                reload(&mut viewing, rebuild, terminal);
            }
        }
        Ok(viewing.finish())
    }
}

fn reload(viewing: &mut Viewing, rebuild: Rebuild, terminal: &Terminal) {
    match rebuild.pack.and_then(|pack| viewing.reload(&pack)) {
        Ok(migration) => {
            viewing.run.set_alert(None);
            for line in &migration.log {
                terminal.log(line);
            }
            for loss in &migration.losses {
                terminal.warn(&printable(&format!("the world has lost {loss}")));
            }
            let seconds = rebuild.started.elapsed().as_secs_f64();
            terminal.note(&format!("Reloaded at step {}, in {seconds:.1} s", migration.snapshot.step()));
        }
        Err(problems) => {
            terminal.note(&format!("{}\nThe old version runs on.", problems.render(true).trim_end()));
            let first = problems.iter().next();
            viewing.run.set_alert(first.map(|problem| format!("The old version runs on: {problem}")));
        }
    }
}
