//! What a server tells its admin about itself.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::Standing;
use crate::session::{Member, Presence, Session};
use serde::Serialize;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::state::Decisions;
use crate::cli::witness::{Tally, label};
use modstep_game::internal::{columns, thousands};

/// One mod's standing, and its costs since its world was loaded.
#[derive(Serialize)]
pub struct ModAccount {
    pub name: String,
    pub version: String,
    pub standing: Standing,
    pub faults: u64,
    pub fuel: u64,
    pub seconds: f64,
}

pub fn mod_accounts(session: &Session, tally: &Tally) -> Vec<ModAccount> {
    let Some(game) = session.game() else { return Vec::new() };
    let mut costs = BTreeMap::<String, (u64, Duration)>::new();
    for cost in game.costs() {
        let (fuel, time) = costs.entry(cost.mod_name).or_default();
        (*fuel, *time) = (fuel.saturating_add(cost.fuel), *time + cost.time);
    }
    let accounts = game.pack().mods().into_iter().map(|one| {
        let (fuel, time) = costs.remove(&one.name).unwrap_or_default();
        ModAccount {
            standing: game.standing(&one.name).unwrap_or(Standing::Running),
            faults: tally.faults.get(&one.name).copied().unwrap_or(0),
            fuel,
            seconds: time.as_secs_f64(),
            name: one.name,
            version: one.version,
        }
    });
    accounts.collect()
}

/// Every member but a dedicated server.
pub fn guests(session: &Session) -> Vec<Member> {
    let server = session.me().filter(|me| me.seat.is_none());
    session.members().into_iter().filter(|member| Some(member) != server.as_ref()).collect()
}

/// How many players hold a seat, how many of them are here, and how many observers there are.
pub fn head_count(session: &Session) -> [usize; 3] {
    let (players, observers): (Vec<_>, Vec<_>) =
        guests(session).into_iter().partition(|one| one.seat.is_some());
    [players.len(), players.iter().filter(|one| one.presence == Presence::Present).count(), observers.len()]
}

/// `running`, or why no steps run: as a word, and for people.
pub fn activity(session: &Session, mods: &[ModAccount]) -> (&'static str, String) {
    let awaited = session.members().into_iter().find(|member| member.presence == Presence::Awaited);
    if !session.is_started() {
        ("lobby", "waiting for more players".into())
    } else if let Some(pauser) = session.paused_by() {
        ("paused", format!("paused by {}", session.member(pauser).map_or("?".into(), |one| one.name)))
    } else if let Some(one) = mods.iter().find(|one| one.standing == Standing::Pausing) {
        ("faulting", format!("waiting for `{}` to be suspended or resumed", one.name))
    } else if let Some(member) = awaited {
        ("waiting", format!("waiting for {}, who has dropped", label(&member)))
    } else if session.rules().is_some_and(|rules| rules.pauses_when_empty) && head_count(session)[1] == 0 {
        ("empty", "standing still while no player is there".into())
    } else {
        ("running", "running".into())
    }
}

pub fn players(session: &Session) -> Answer {
    let (members, lags) = (guests(session), BTreeMap::from_iter(session.lags()));
    let mut rows = vec![["number", "name", "seat", "presence", "lag", "key"].map(String::from).to_vec()];
    let mut players = Vec::new();
    for member @ Member { number, name, seat, presence, key, .. } in &members {
        let (lag, shown) =
            (lags.get(number).copied(), |value: Option<u64>| value.map_or("-".into(), thousands));
        let seat = shown(seat.map(u64::from));
        rows.push(vec![number.to_string(), name.clone(), seat, word(presence), shown(lag), key.to_string()]);
        let mut json = json!(member);
        json["lag_steps"] = lag.into();
        players.push(json);
    }
    let text = if members.is_empty() { "There are no players.".into() } else { columns(&rows, &[0, 2, 4]) };
    Answer::new(text, json!({ "players": players }))
}

pub fn bans(session: &Session) -> Answer {
    Answer::new(
        modstep_game::internal::section("Banned", &session.bans()),
        json!({ "banned": session.bans() }),
    )
}

pub fn allow_list(Decisions { enforces_allow_list, allowed, .. }: &Decisions, session: &Session) -> Answer {
    let (listed, left_out): (Vec<_>, Vec<_>) =
        guests(session).into_iter().partition(|one| allowed.contains(&one.key));
    let names = BTreeMap::from_iter(listed.iter().map(|member| (member.key, label(member))));
    let lines: Vec<_> = allowed
        .iter()
        .map(|key| names.get(key).map_or(key.to_string(), |name| format!("{key}  {name}")))
        .collect();
    let text = format!(
        "{}\n{}{}",
        if *enforces_allow_list {
            "Only these keys may join."
        } else {
            "The allow-list is off: any key may join."
        },
        modstep_game::internal::section("Allowed", &lines),
        modstep_game::internal::section(
            "Members who are not on it",
            &left_out.iter().map(label).collect::<Vec<_>>()
        ),
    );
    Answer::new(text, json!({ "enforced": enforces_allow_list, "allowed": allowed }))
}

/// A variant's name, as the JSON has it.
pub fn word(variant: impl Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().into()
}
