//! Going from one era to another while the server runs.

use crate::session::Session;
use crate::{Problem, Problems, Snapshot, printable};
use serde_json::json;
use tracing::Level;

use super::{Steward, Switch};
use crate::cli::admin_link::Caller;
use crate::cli::answer::Answer;
use crate::cli::serve::opening::{Opened, open};
use crate::cli::serve::upgrade::Findings;
use modstep_game::internal::thousands;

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
        if era.pack().exists() {
            // If the switch fails, the era before the present one is again where a rollback leads.
            self.state.keep_previous_pack(self.launcher.pack_path, &self.launcher.loader)?;
        }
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
