//! The reply to the admin's request for the status.

use modstep_game::internal::{columns, thousands};
use modstep_game::printable;
use modstep_session::{Counts, Session, Speed};
use serde_json::json;

use super::Supervisor;
use crate::admin::Reply;
use crate::reports::{Activity, HeadCount, ModStatus, mod_statuses, word};
use crate::state::Saved;

impl Supervisor {
    pub(super) fn status(&self, session: &mut Session, counts: &Counts) -> Reply {
        let fingerprint = session.fingerprint();
        let mods = mod_statuses(session, counts);
        let pack = session.pack();
        let step = session.game().map_or(0, |game| game.world().step());
        let activity = Activity::of(session, &mods);
        let HeadCount { seats, players, observers } = HeadCount::of(session);
        let speed = session.rules().and_then(|rules| rules.speed);
        let record = self.state.record();
        let Saved { path, step: saved_step, time, .. } = &self.saves.last;
        let save = std::path::absolute(path).unwrap_or_default();
        let age = time.elapsed().unwrap_or_default().as_secs();
        let text = format!(
            "{}: step {}, {}\nSpeed: {}. Players: {players} of {seats} are here. Observers: {observers}. Desyncs: {}.\n\
         Last save: step {}, {age} s ago. Failed saves: {}.\nMod set: {}\n\n{}",
            printable(pack.name()),
            thousands(step),
            activity.text,
            Speed(speed),
            counts.desyncs,
            thousands(saved_step),
            self.saves.failures,
            pack.mod_set_hash(),
            mod_table(&mods),
        );
        let json = json!({
            "release": env!("CARGO_PKG_VERSION"),
            "pack": pack.name(),
            "mod_set": pack.mod_set_hash(),
            "address": session.address(),
            "uptime_seconds": self.started.elapsed().as_secs(),
            "era": record.map(|record| record.era),
            "previous_era": record.and_then(|record| record.previous_era),
            "step": step,
            "fingerprint": fingerprint,
            "state": activity.word,
            "speed": speed,
            "seats": seats,
            "players": players,
            "observers": observers,
            "checks": counts.checks,
            "desyncs": counts.desyncs,
            "last_save": { "path": save.to_string_lossy(), "step": saved_step, "age_seconds": age },
            "failed_saves": self.saves.failures,
            "waiting_commands": self.decisions.waiting.len(),
            "mods": mods,
        });
        Reply::new(text, json)
    }
}

fn mod_table(mods: &[ModStatus]) -> String {
    let mut rows =
        vec![["mod", "version", "standing", "faults", "fuel", "seconds"].map(String::from).to_vec()];
    rows.extend(mods.iter().map(|one| {
        vec![
            one.name.clone(),
            one.version.clone(),
            word(one.standing),
            thousands(one.faults),
            thousands(one.fuel),
            format!("{:.2}", one.seconds),
        ]
    }));
    columns(&rows, &[3, 4, 5])
}
