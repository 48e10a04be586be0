//! Four players of the realm, one of them on a slow link, for `MODSTEP_LOCKSTEP_YEARS` years.

use modstep::session::Event;
use modstep::{Command, Fingerprint, Script};
use serde_json::json;

use super::slow_link::SlowLink;
use super::{PATIENCE, Party, Process, export_realm, participant, realm, rules};
use crate::support::Scratch;

const LAG_MS: u64 = 2;

fn years() -> u32 {
    std::env::var("MODSTEP_LOCKSTEP_YEARS").map_or(1, |years| years.parse().unwrap())
}

fn steps() -> u64 {
    u64::from(years()) * 365
}

/// Taxes, tariffs and wars. Some share a step, and some are refused.
fn script() -> Script {
    let mut script = Script::new();
    for (step, seat) in (0..steps()).flat_map(|step| (0..4).map(move |seat| (step, seat))) {
        let (round, rate) =
            (step / (11 + u64::from(seat)), format!("0.{}", (step + u64::from(seat)) % 3 + 1));
        let command = match round % 7 {
            _ if step % (11 + u64::from(seat)) != 0 => continue,
            6 => Command::new(seat, "realm.declare_war").with("enemy", (round % 12) as i64),
            3 => Command::new(seat, "trade.set_tariff").with("rate", rate),
            _ => Command::new(seat, "realm.set_tax").with("rate", rate),
        };
        script.push(step, command);
    }
    script
}

/// The same game with no network.
fn expected() -> Fingerprint {
    let (mut game, script) = (realm().start(1).unwrap(), script());
    for step in 0..steps() {
        let attend = (0..4).filter(|_| step == 0).map(|seat| Command::new(seat, "modstep.attend"));
        game.step(&attend.chain(script.at(step).iter().cloned()).collect::<Vec<_>>()).unwrap();
    }
    game.fingerprint()
}

#[test]
fn four_peers_in_one_process() {
    let mut rules = rules(realm(), 4);
    rules.last_step = Some(steps());
    rules.fix_delay(2);
    let mut party = Party::of(&[realm(); 3], &rules);
    let slow = SlowLink::new(party.at(0).address().unwrap(), LAG_MS..=LAG_MS);
    party.add(participant("slow").join(realm(), slow.address).unwrap());
    (0..4).for_each(|at| party.at(at).play(&script()).unwrap());
    let mut lead_max = 0;
    for year in 1..=years() {
        party.until("the year is over", |party| {
            let steps = [0, 1, 2, 3].map(|at| party.step(at));
            lead_max = lead_max.max(steps.iter().max().unwrap() - steps.iter().min().unwrap());
            steps.iter().all(|step| *step >= u64::from(year) * 365)
        });
    }
    party.until("all have ended", |party| (0..4).all(|at| party.ending(at).is_some()));
    let expected = expected();
    for at in 0..4 {
        let checks =
            party.heard(at, |event| matches!(event, Event::Agreed { .. }).then_some(())).len() as u64;
        assert_eq!((party.ending(at).unwrap(), checks), (String::new(), steps().div_ceil(30)));
        assert_eq!(party.at(at).fingerprint(), Some(expected));
    }
    assert_eq!(lead_max, 2);
    println!("{} steps, {} commands, fingerprint {expected}", steps(), script().iter().count());
}

#[test]
fn four_peers_in_four_processes() {
    let scratch = Scratch::new();
    export_realm(&scratch);
    let line = |(step, command): (u64, &Command)| {
        let mut line = json!(command);
        line["step"] = json!(step);
        format!("{line}\n")
    };
    scratch.write("all.jsonl", script().iter().map(line).collect::<String>());
    let common = "realm.modpack --commands all.jsonl --threads 1 --json";
    let serve = format!(
        "serve {common} --listen 0 --seat 0 --seed 1 --players 4 --speed max --delay 2 --steps {}",
        steps()
    );
    let mut host = Process::start(&scratch, &serve);
    let address = host.says("Listening on ").parse().unwrap();
    let slow = SlowLink::new(address, LAG_MS..=LAG_MS);
    let joiners =
        [address, address, slow.address].map(|to| Process::start(&scratch, &format!("join {to} {common}")));
    let expected = json!([steps(), expected(), 0, steps().div_ceil(30), script().iter().count()]);
    for (at, process) in [host].into_iter().chain(joiners).enumerate() {
        let json = process.finish(PATIENCE * years().div_ceil(10)).succeeds().json();
        assert_eq!(
            json!(["step", "fingerprint", "desyncs", "checks", "commands"].map(|key| &json[key])),
            expected
        );
        assert_eq!(json["lead_steps_max"], if at == 0 { 2 } else { 0 });
    }
    println!("step, fingerprint, desyncs, checks, commands: {expected}");
}
