//! Opening an era's game.

use std::time::Duration;

use crate::Problems;
use crate::session::{Event, Session};
use tracing::Level;

use super::launcher::Launcher;
use crate::cli::state::{Decisions, Keeper, Recovery, Saved, State};

/// A session that is on the disk, and has spoken to nobody yet.
pub struct Opened {
    pub session: Session,
    pub keeper: Keeper,
    pub decisions: Decisions,
    pub events: Vec<Event>,
    pub saved: Saved,
}

/// Hosts the present era, which it begins if the folder is new.
pub fn open(state: &mut State, launcher: &mut Launcher<'_>) -> Result<Opened, Problems> {
    let (terminal, options) = (launcher.terminal, launcher.options);
    state.install_pack(launcher.pack_path, &launcher.loader)?;
    let pack = launcher.load_pack()?;
    let era = match state.record() {
        Some(record) => state.era(record.era),
        None => {
            let era = match launcher.first_save()? {
                Some(save) => pack.resume(&save).and_then(|_| state.prepare(&save))?,
                None => state.prepare(&launcher.new_game(&pack)?.snapshot())?,
            };
            state.switch_to(&era).map(|()| era)?
        }
    };
    let (mut session, recovery) =
        Recovery::host(&era, launcher.host.clone(), &pack, &options.rules.of(&pack))?;
    launcher.complete(&mut session)?;
    let decisions = Decisions::read(state, &session)?;
    decisions.enforce(&mut session)?;
    decisions.waiting.iter().try_for_each(|command| session.send(command))?;

    let (mut keeper, mut events) = (Keeper::new(state, era, options.policy, &session)?, Vec::new());
    while session.has_events()
        && let Some(event) = session.poll(Duration::ZERO)
    {
        keeper.note(&mut session, &event)?;
        events.push(event);
    }
    let saved = keeper.begin(&session, recovery.base.clone())?;
    for problem in recovery.set_aside(state) {
        terminal.event(Level::ERROR, "damage", None, &problem.to_string());
    }
    state.sweep_eras();
    let line = format!("going on from {} and {} turns of the log", recovery.source.display(), recovery.turns);
    terminal.event(Level::INFO, "recovered", session.game().map(|game| game.world().step()), &line);
    Ok(Opened { session, keeper, decisions, events, saved })
}
