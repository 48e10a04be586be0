//! Opening an era's game, and going from one era to another while the server runs.

use std::time::Duration;

use modstep::session::{Event, Session};
use modstep::{Problem, Problems, Snapshot, printable};
use serde_json::json;
use tracing::Level;

use super::launcher::Launcher;
use super::steward::Steward;
use super::upgrade::{Candidate, Findings};
use crate::admin::Caller;
use crate::answer::Answer;
use crate::state::{Decisions, Era, Keeper, Recovery, Saved, State};
use crate::text::thousands;

pub enum Switch {
    /// To an era that has its world already.
    To(Era),
    Upgrade(Box<Candidate>),
}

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

impl Steward<'_> {
    /// `ended` has been saved. If the other era cannot be played, its own goes on; an error means that neither can.
    pub fn switch(
        &mut self,
        ended: Session,
        (caller, switch): (Caller, Switch),
    ) -> Result<Session, Problems> {
        let (before, world) = (self.state.record(), ended.snapshot());
        drop(ended);
        let (opened, answer) = match self.try_switch(world, switch) {
            Ok((mut opened, findings)) => {
                let answer = self.describe(&mut opened.session, findings);
                (Ok(opened), Ok(answer))
            }
            Err(mut problems) => {
                let terminal = self.launcher.terminal;
                problems
                    .iter()
                    .for_each(|one| terminal.event(Level::ERROR, "switch", None, &one.to_string()));
                let restored = before.into_iter().try_for_each(|record| self.state.write(record));
                let opened =
                    restored.map_err(Problems::from).and_then(|()| open(&mut self.state, &mut self.launcher));
                problems.push(Problem::new(match opened {
                    Ok(_) => {
                        "nothing was switched: the server goes on with the pack and the world that it had"
                    }
                    Err(_) => "the server cannot go on with the pack that it had either, and has stopped",
                }));
                (opened, Err(problems))
            }
        };
        self.desk.answer(caller, answer);
        let Opened { session, keeper, decisions, events, saved } = opened?;
        (self.keeper, self.decisions, self.first_events) = (keeper, decisions, events);
        self.saves.last = saved;
        Ok(session)
    }

    fn try_switch(
        &mut self,
        world: Option<Snapshot>,
        switch: Switch,
    ) -> Result<(Opened, Option<Findings>), Problems> {
        let (era, findings) = match switch {
            Switch::To(era) => (era, None),
            Switch::Upgrade(candidate) => {
                let world = world.ok_or_else(|| Problem::new("there is no world to migrate"))?;
                candidate.take_in(&world).map(|(era, findings)| (era, Some(findings)))?
            }
        };
        self.state.switch_to(&era)?;
        self.launcher.terminal.event(
            Level::INFO,
            "switch",
            None,
            &format!("Switching to era {}", era.number),
        );
        Ok((open(&mut self.state, &mut self.launcher)?, findings))
    }

    fn describe(&self, session: &mut Session, findings: Option<Findings>) -> Answer {
        let (fingerprint, step) =
            (session.fingerprint(), session.game().map_or(0, |game| game.world().step()));
        let (pack, era) = (session.pack(), self.state.record().map_or(0, |record| record.era));
        let text = format!(
            "{}The server now plays era {era} from step {}: {}, mod set {}.\n`modstep admin rollback` undoes this.",
            findings.as_ref().map(Findings::to_string).unwrap_or_default(),
            thousands(step),
            printable(pack.name()),
            pack.mod_set_hash()
        );
        let mut json = findings.map_or(json!({}), |findings| findings.to_json(true));
        (json["era"], json["running"], json["mod_set"]) =
            (era.into(), true.into(), pack.mod_set_hash().into());
        (json["step"], json["fingerprint"]) = (step.into(), json!(fingerprint));
        Answer::new(text, json)
    }
}
