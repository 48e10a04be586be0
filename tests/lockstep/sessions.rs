//! What a game that embeds the library can do with a session.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use modstep::session::{Event, Key, Participant, Presence};
use modstep::{Command, NativeMod, Snapshot, Standing, Value};

use super::{Party, participant, realm, rules};
use crate::support::{Scratch, loader};

fn is_attended(party: &mut Party, at: usize, seat: &str) -> bool {
    let seats = party.at(at).game().unwrap().world().table("modstep.seat").unwrap();
    seats.row(seat).unwrap().get("attended") == Some(Value::Bool(true))
}

#[test]
fn the_host_crashes_a_player_takes_over_the_ai_plays_and_the_key_gets_the_seat_back() {
    let (key, mut rules, mut party) = (Key::generate().unwrap(), rules(realm(), 3), Party::default());
    (rules.drop_wait, rules.speed) = (Duration::ZERO, Some(200));
    let host = Participant::new(key.clone(), "first host").seat(5);
    party.add(host.host(realm().start(1).unwrap(), &rules).unwrap());
    let [heir, other] = ["heir", "other"].map(|name| party.admit(participant(name), realm()));
    party.until("play has begun", |party| party.step(other) > 10);
    assert!(is_attended(&mut party, other, "5"));

    party.peers[0].0 = None;
    party.until("the AI has the seat", |party| !is_attended(party, other, "5"));
    assert!(party.at(heir).is_host());
    assert_eq!(party.at(other).member(0).unwrap().presence, Presence::Away);
    let stranger = party.join(participant("first host").seat(5), realm());
    party.until("the stranger is refused", |party| party.ending(stranger).is_some());
    assert!(party.ending(stranger).unwrap().contains("seat 5 belongs to another key"));

    // Any player's address leads to the host.
    let address = party.at(other).address().unwrap();
    let back = party.add(Participant::new(key, "back").join(realm(), address).unwrap());
    party.until("the seat is attended again", |party| is_attended(party, other, "5"));
    party.finish();
    assert_eq!(party.heard(back, |event| if let Event::Admitted(me) = event { me.seat } else { None }), [5]);
}

#[test]
fn the_realm_caps_the_speed_while_two_human_players_are_at_war() {
    let mut rules = rules(realm(), 2);
    (rules.speed_cap, rules.drop_wait) = (Some(500), Duration::ZERO);
    let caps = |party: &Party| {
        party.heard(0, |event| if let Event::SpeedCapped(is) = event { Some(*is) } else { None })
    };
    for (enemy, is_human) in [(1, true), (2, false)] {
        let mut party = Party::of(&[realm(); 2], &rules);
        party.at(0).send(&Command::new(0, "realm.declare_war").with("enemy", enemy)).unwrap();
        party.until("the war is on", |party| party.step(0) > 10);
        let countries = party.at(0).game().unwrap().world().table("realm.country").unwrap();
        assert_eq!(countries.row("0").unwrap().follow("enemy").unwrap().slot(), enemy as u32);
        assert_eq!(caps(&party), Vec::from_iter(is_human.then_some(true)));
        party.at(1).leave();
        party.until("the AI has taken over", |party| !is_attended(party, 0, "1"));
        party.finish();
        assert_eq!(caps(&party), if is_human { vec![true, false] } else { vec![] });
    }
    rules.speed_cap_condition = "realm.chronicle.wars".into();
    let refusal = participant("host").host(realm().start(1).unwrap(), &rules).err().unwrap();
    assert!(refusal.to_string().contains("no singleton has a bool column `realm.chronicle.wars`"));
}

mod flaky {
    use modstep_sdk::prelude::*;

    #[singleton]
    struct Clock {
        ticks: i64,
    }

    #[system(Clock)]
    fn tick(ticks: &mut i64, cx: &Cx) {
        assert!(cx.step() != 5, "the clock is broken");
        *ticks += 1;
    }

    export!(Clock, tick);
}

#[test]
fn a_game_that_a_faulting_mod_has_paused_waits_for_the_host_and_only_for_the_host() {
    let scratch = Scratch::new();
    let path = scratch.write("pack.toml", "[pack]\nname = \"a\"\n[faults]\nstrikes = 1\naction = \"pause\"");
    let pack = loader().native(NativeMod::new("flaky", "1.0.0", flaky::MOD)).load(path).unwrap();
    let mut party = Party::of(&[&pack; 2], &rules(&pack, 2));
    party.until("the mod has faulted", |party| party.step(1) == 6);
    party.admit(participant("late"), &pack);
    let suspend = Command::from_host("modstep.suspend").with("mod", "flaky");
    assert!(party.at(1).send(&suspend).unwrap_err().to_string().contains("only the host"));
    assert_eq!(party.step(0), 6);
    party.at(0).send(&Command::new(0, "modstep.attend")).unwrap();
    party.at(0).send(&suspend).unwrap();
    party.finish();
    assert_eq!(party.at(2).game().unwrap().standing("flaky"), Some(Standing::Suspended));
}

#[test]
fn a_server_recovers_from_a_save_and_its_turns_and_its_clients_come_back() {
    let (key, mut rules, mut party) = (Key::generate().unwrap(), rules(realm(), 1), Party::default());
    rules.speed = Some(200);
    let server = Participant::new(key, "server").without_seat().password("sesame").tell_turns();
    party.add(server.clone().host(realm().start(1).unwrap(), &rules).unwrap());
    let player = party.admit(participant("player").password("sesame"), realm());
    let banned = Key::generate().unwrap().public();
    party.at(0).ban(banned).unwrap();
    party.at(0).pause().unwrap();
    party.until("the pause has arrived", |party| party.at(player).paused_by().is_some());
    let save = party.at(0).snapshot().unwrap().to_bytes().unwrap();
    party.peers[0].1.clear();

    party.at(0).resume().unwrap();
    party.at(player).send(&Command::new(0, "realm.set_tax").with("rate", "0.25")).unwrap();
    let goal = party.step(0) + 20;
    party.until("play has gone on", |party| party.step(player) >= goal);
    let turns =
        party.heard(0, |event| if let Event::Turn(bytes) = event { Some(bytes.clone()) } else { None });
    let address = party.at(0).address().unwrap();
    party.peers[0].0 = None;
    let session =
        server.listen(address).recover(realm(), &Snapshot::from_bytes(&save).unwrap(), turns, &rules);
    party.peers[0].0 = Some(session.unwrap());
    assert!(party.step(0) >= goal && party.at(0).bans() == [banned]);
    party.finish();
    // Its world was never replaced after the first time, so no sealed turn was lost.
    assert_eq!(party.heard(player, |event| matches!(event, Event::Loaded).then_some(())).len(), 1);
}

#[test]
fn garbage_idle_callers_and_another_release_do_not_disturb_a_game() {
    let mut rules = rules(realm(), 2);
    rules.speed = Some(200);
    let mut party = Party::of(&[realm(); 2], &rules);
    let address = party.at(0).address().unwrap();
    let words: [&[u8]; 4] =
        [b"", b"GET / HTTP/1.1\r\n\r\n", b"modstep\n\x02\0\0\0\xff\xff", b"modstep\n\x01\0\0\0"];
    let mut callers: Vec<_> = (0..40).map(|_| TcpStream::connect(address).unwrap()).collect();
    callers.iter_mut().zip(words.iter().cycle()).for_each(|(caller, words)| caller.write_all(words).unwrap());
    party.admit(participant("honest"), realm());
    party.finish();

    let reasons = party.heard(0, |event| {
        if let Event::TurnedAway { reason, .. } = event { Some(reason.clone()) } else { None }
    });
    assert_eq!(reasons, ["the version of the protocol is 2 here and 1 there"; 10]);
    let mut preamble = [0; 12];
    callers[3].read_exact(&mut preamble).unwrap();
    assert_eq!(&preamble, b"modstep\n\x02\0\0\0");
}
