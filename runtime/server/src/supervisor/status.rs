//! The answer to `modstep admin status`.

use crate::printable;
use crate::session::Session;
use serde_json::json;

use super::Steward;
use crate::cli::answer::Answer;
use crate::cli::serve::reports::{ModAccount, activity, head_count, mod_accounts, word};
use crate::cli::speed::Speed;
use crate::cli::state::Saved;
use crate::cli::witness::Tally;
use modstep_game::internal::{columns, thousands};

pub fn status(steward: &Steward<'_>, session: &mut Session, tally: &Tally) -> Answer {
    let (fingerprint, mods) = (session.fingerprint(), mod_accounts(session, tally));
    let (pack, step) = (session.pack(), session.game().map_or(0, |game| game.world().step()));
    let ((state, in_words), [seats, players, observers]) = (activity(session, &mods), head_count(session));
    let (speed, record) = (session.rules().and_then(|rules| rules.speed), steward.state.record());
    let Saved { path, step: saved_step, time, .. } = &steward.saves.last;
    let (save, age) =
        (std::path::absolute(path).unwrap_or_default(), time.elapsed().unwrap_or_default().as_secs());
    let row = |one: &ModAccount| {
        let cells =
            [word(one.standing), thousands(one.faults), thousands(one.fuel), format!("{:.2}", one.seconds)];
        [one.name.clone(), one.version.clone()].into_iter().chain(cells).collect()
    };
    let head = ["mod", "version", "standing", "faults", "fuel", "seconds"].map(String::from).to_vec();
    let text = format!(
        "{}: step {}, {in_words}\nSpeed: {}. Players: {players} of {seats} are here. Observers: {observers}. Desyncs: {}.\n\
         Last save: step {}, {age} s ago. Failed saves: {}.\nMod set: {}\n\n{}",
        printable(pack.name()),
        thousands(step),
        Speed(speed),
        tally.desyncs,
        thousands(saved_step),
        steward.saves.failures,
        pack.mod_set_hash(),
        columns(&[head].into_iter().chain(mods.iter().map(row)).collect::<Vec<_>>(), &[3, 4, 5]),
    );
    let json = json!({
        "release": env!("CARGO_PKG_VERSION"),
        "pack": pack.name(),
        "mod_set": pack.mod_set_hash(),
        "address": session.address(),
        "uptime_seconds": steward.started.elapsed().as_secs(),
        "era": record.map(|record| record.era),
        "previous_era": record.and_then(|record| record.previous_era),
        "step": step,
        "fingerprint": fingerprint,
        "state": state,
        "speed": speed,
        "seats": seats,
        "players": players,
        "observers": observers,
        "checks": tally.checks,
        "desyncs": tally.desyncs,
        "last_save": { "path": save.to_string_lossy(), "step": saved_step, "age_seconds": age },
        "failed_saves": steward.saves.failures,
        "waiting_commands": steward.decisions.waiting.len(),
        "mods": mods,
    });
    Answer::new(text, json)
}
