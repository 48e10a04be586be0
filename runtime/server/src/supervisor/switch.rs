//! Going from one era to another while the server runs.

use crate::log;
use crate::state::Record;
use modstep_game::{Problem, Problems, Snapshot, printable};
use modstep_session::Session;
use serde_json::json;

use super::{Supervisor, Switch};
use crate::admin::Caller;
use crate::admin::Reply;
use crate::opening::{Opened, open};
use crate::upgrade::Findings;
use modstep_game::internal::thousands;

impl Supervisor {
    /// Call it after [`Supervisor::finish`]. If the new era cannot be played, the old one goes on. An error means that
    /// neither can be played.
    pub fn switch(
        &mut self,
        ended: Session,
        (caller, switch): (Caller, Switch),
    ) -> Result<Session, Problems> {
        let before = self.state.record();
        let world = ended.snapshot();
        drop(ended);
        let (opened, answer) = match self.try_switch(world, switch) {
            Ok((mut opened, findings)) => {
                let answer = self.describe(&mut opened.session, findings);
                (Ok(opened), Ok(answer))
            }
            Err(mut problems) => {
                for one in &problems {
                    log::error("switch", None, &one.to_string());
                }
                let opened = self.reopen(before);
                problems.push(Problem::new(match opened {
                    Ok(_) => {
                        "nothing was switched: the server goes on with the pack and the world that it had"
                    }
                    Err(_) => "the server cannot go on with the pack that it had either, and has stopped",
                }));
                (opened, Err(problems))
            }
        };
        self.listener.answer(caller, answer);
        let Opened { session, store, decisions, events, saved } = opened?;
        self.store = store;
        self.decisions = decisions;
        self.first_events = events;
        self.saves.last = saved;
        Ok(session)
    }

    /// Goes back to the era that was played before a switch failed.
    fn reopen(&mut self, before: Option<Record>) -> Result<Opened, Problems> {
        if let Some(record) = before {
            self.state.write(record)?;
        }
        // The disk may be full, and this frees what the failed switch has taken.
        self.state.sweep_eras();
        open(&mut self.state, &mut self.launcher)
    }

    fn try_switch(
        &mut self,
        world: Option<Snapshot>,
        switch: Switch,
    ) -> Result<(Opened, Option<Findings>), Problems> {
        let (era, findings) = match switch {
            Switch::Abandoned(problems) => return Err(problems),
            Switch::To(era) => (era, None),
            Switch::Upgrade(candidate) => {
                let world = world.ok_or_else(|| Problem::new("there is no world to migrate"))?;
                candidate.migrate(&world).map(|(era, findings)| (era, Some(findings)))?
            }
        };
        if era.pack().exists() {
            // If the switch fails, the era before the present one is again where a rollback leads.
            self.state.keep_previous_pack(&self.launcher.pack_path, &self.launcher.loader)?;
        }
        self.state.switch_to(&era)?;
        log::info("switch", None, &format!("Switching to era {}", era.number));
        Ok((open(&mut self.state, &mut self.launcher)?, findings))
    }

    fn describe(&self, session: &mut Session, findings: Option<Findings>) -> Reply {
        let fingerprint = session.fingerprint();
        let step = session.game().map_or(0, |game| game.world().step());
        let pack = session.pack();
        let era = self.state.record().map_or(0, |record| record.era);
        let text = format!(
            "{}The server now plays era {era} from step {}: {}, mod set {}.\n{} undoes this.",
            findings.as_ref().map(Findings::to_string).unwrap_or_default(),
            thousands(step),
            printable(pack.name()),
            pack.mod_set_hash(),
            modstep_mods::command_hint("A rollback", |command| format!("`{command} admin rollback`")),
        );
        let mut json = findings.map_or(json!({}), |findings| findings.to_json(true));
        json["era"] = era.into();
        json["running"] = true.into();
        json["mod_set"] = pack.mod_set_hash().into();
        json["step"] = step.into();
        json["fingerprint"] = json!(fingerprint);
        Reply::new(text, json)
    }
}
