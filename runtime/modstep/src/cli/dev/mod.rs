//! `modstep dev`.

mod watch;

use std::sync::mpsc::sync_channel;
use std::time::Instant;

use crate::{MigrateOptions, Pack, Problems, printable};
use clap::Args;

use crate::cli::answer::Answer;
use crate::cli::terminal::Terminal;
use crate::cli::view::{View, Viewing};
use watch::Watch;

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
        let (loader, path, began) =
            (self.view.loader(terminal), self.view.pack.pack.clone(), std::time::SystemTime::now());
        let mut run = self.view.begin(terminal)?;
        let (mut watch, (loads, loaded)) = (Watch::new(&path, run.run.game().pack(), began), sync_channel(0));
        // The game goes on while this builds. It ends with the process.
        std::thread::spawn(move || {
            loop {
                watch.wait_for_change();
                let (started, result) = (Instant::now(), loader.load(&path));
                watch.follow(&result);
                if loads.send((started, result)).is_err() {
                    break;
                }
            }
        });
        while !run.is_over() {
            run.poll(terminal)?;
            let Ok((started, result)) = loaded.try_recv() else { continue };
            match result.and_then(|pack| reload(&mut run, &pack, terminal)) {
                Ok(()) => {
                    let (step, seconds) = (run.run.game().world().step(), started.elapsed().as_secs_f64());
                    terminal.note(&format!("Reloaded at step {step}, in {seconds:.1} s"));
                }
                Err(problems) => {
                    terminal.note(&format!("{}\nThe old version runs on.", problems.render(true).trim_end()));
                    run.run.set_alert(
                        problems.iter().next().map(|first| format!("The old version runs on: {first}")),
                    );
                }
            }
        }
        Ok(run.finish())
    }
}

/// What has no place in the new version is dropped and reported, since this world is only for trying things.
fn reload(run: &mut Viewing, pack: &Pack, terminal: &Terminal) -> Result<(), Problems> {
    let migration = pack.migrate(&run.run.game().snapshot(), &MigrateOptions::new().accept_losses(true))?;
    let locale = pack.locale(&run.language)?;
    *run.run.game_mut() = pack.resume(&migration.snapshot)?;
    run.locale = locale;
    run.run.set_alert(None);
    migration.log.iter().for_each(|line| terminal.log(line));
    migration.losses.iter().for_each(|loss| terminal.warn(&printable(&format!("the world has lost {loss}"))));
    Ok(())
}
