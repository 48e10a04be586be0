//! Steps that outlast the timeout, in sessions that a frame loop polls.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use modstep::session::{Event, Rules, Session};
use modstep::{Command, FaultKind, NativeMod, Pack, ProblemKind};

use super::{Party, participant, rules};
use crate::process::{PATIENCE, Process};
use crate::server::pest_pack;
use crate::support::{Scratch, loader};

const TIMEOUT: Duration = Duration::from_secs(1);

/// How many runs of the gate's system have begun, and how many of them may end.
static ARRIVED: AtomicU32 = AtomicU32::new(0);
static RELEASED: AtomicU32 = AtomicU32::new(0);

mod gate {
    use modstep_sdk::prelude::*;

    use super::{ARRIVED, Duration, Instant, PATIENCE, RELEASED, SeqCst};

    #[table(from = "modstep", name = "seat", spawn)]
    struct Player {}

    #[system(setup)]
    fn open(cx: &mut Cx) {
        for _ in 0..2 {
            cx.spawn(Player::default());
        }
    }

    #[command]
    struct Wait {}

    #[system(Wait)]
    fn wait(_cx: &mut Cx) {
        let place = ARRIVED.fetch_add(1, SeqCst);
        let began = Instant::now();
        while RELEASED.load(SeqCst) <= place && began.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    export!(Player, Wait, open, wait);
}

fn has_lasted(party: &mut Party, at: usize, time: Duration) -> bool {
    party.at(at).step_time().is_some_and(|lasted| lasted > time)
}

/// The host's polls return during its step. The client's do not, and it stays connected all the same.
#[test]
fn a_busy_peer_is_not_gone_whether_its_polls_block_or_not() {
    let scratch = Scratch::new();
    let path = scratch.write("pack.toml", "[pack]\nname = \"gate\"\n");
    // Peers in one process would otherwise share the pack's threads.
    let load = || loader().threads(1).native(NativeMod::new("gate", "1.0.0", gate::MOD)).load(&path).unwrap();
    let pack = load();
    let mut rules = rules(&pack, 2);
    rules.speed = Some(100);
    rules.cut_after = Some(TIMEOUT / 10);
    let host = participant("host").timeout(TIMEOUT).block_at_most(Duration::ZERO);
    let mut party = Party::default();
    party.add(host.host(pack.start(1).unwrap(), &rules).unwrap());
    let address = party.at(0).address().unwrap();
    let mut client = participant("client").timeout(TIMEOUT).join(&load(), address).unwrap();
    let client = std::thread::spawn(move || {
        loop {
            let event = client.poll(PATIENCE).unwrap();
            assert!(client.step_time().is_none() && !matches!(event, Event::HostLost));
            if let Event::Ended(outcome) = event {
                outcome.unwrap();
                return client.fingerprint();
            }
        }
    });
    party.until("the game has started", |party| party.at(0).is_started());
    party.at(0).send(&Command::new(0, "gate.wait")).unwrap();
    party.until("the host is long in the step", |party| has_lasted(party, 0, TIMEOUT * 5 / 4));
    let host = party.at(0);
    assert!(host.game().is_none());
    assert_eq!(host.running_system().unwrap().system, "gate.wait");
    assert_eq!(host.cut().unwrap_err().iter().next().unwrap().kind(), ProblemKind::NotAllowed);

    RELEASED.store(1, SeqCst);
    party.until("the client is in the step", |_| ARRIVED.load(SeqCst) == 2);
    let began = Instant::now();
    party.until("the client is long in the step", |party| {
        began.elapsed() > TIMEOUT * 5 / 4 && party.at(0).waiting_for().iter().any(|one| one.name == "client")
    });
    RELEASED.store(2, SeqCst);
    party.at(0).end().unwrap();
    party.until("the game is over", |party| party.ending(0).is_some());
    assert_eq!(client.join().unwrap(), party.at(0).fingerprint());
    assert_eq!(party.heard(0, |event| matches!(event, Event::Presence(_)).then_some(())).len(), 2);
}

#[test]
fn the_host_and_a_client_report_a_cut_alike_and_only_the_host_makes_one() {
    let scratch = Scratch::new();
    let load = || loader().threads(1).load(pest_pack(&scratch, "first_stall = 3")).unwrap();
    let pack = load();
    let mut rules = rules(&pack, 2);
    rules.cut_after = None;
    rules.last_step = Some(10);
    let host =
        participant("host").block_at_most(Duration::ZERO).host(pack.start(1).unwrap(), &rules).unwrap();
    let client = participant("client").join(&load(), host.address().unwrap()).unwrap();
    let mut peers = [host, client].map(|session| (session, Vec::new(), false));
    let began = Instant::now();
    while peers.iter().any(|(.., has_ended)| !has_ended) {
        assert!(began.elapsed() < PATIENCE);
        for (session, steps, has_ended) in &mut peers {
            match session.poll(Duration::from_millis(1)) {
                Some(Event::Stepped { commands, report, .. }) => steps.push((commands, report)),
                Some(Event::Ended(outcome)) => *has_ended = outcome.map(|()| true).unwrap(),
                _ => {}
            }
            if session.running_system().is_some_and(|one| one.step == 3 && one.system == "pest.stall") {
                _ = session.cut();
            }
        }
    }
    let [(mut host, host_steps, _), (mut client, client_steps, _)] = peers;
    assert_eq!(format!("{host_steps:?}"), format!("{client_steps:?}"));
    let (commands, report) = &host_steps[3];
    assert_eq!((commands[0].name.as_str(), report.faults[0].kind), ("modstep.cut", FaultKind::Cut));
    assert_eq!(host.fingerprint(), client.fingerprint());
    assert!(client.cut().unwrap_err().to_string().contains("only the host"));
}

#[test]
fn players_keep_their_host_through_a_step_longer_than_the_timeout() {
    let scratch = Scratch::new();
    scratch.export(&pest_pack(&scratch, "first_stall = 20"), "pest.modpack");
    let serve = "serve pest.modpack --seat 0 --listen 0 --players 2 --steps 40 --speed max --cut-after 2";
    let mut host = Process::start(&scratch, &format!("{serve} --timeout 1 --json"));
    let address = host.says("Listening on ");
    let ada = Process::start(&scratch, &format!("join {address} pest.modpack --timeout 1 --json"));
    let [host, ada] = [host, ada].map(|process| process.finish(PATIENCE).succeeds());
    for ran in [&host, &ada] {
        assert_eq!((&ran.json()["step"], &ran.json()["cuts"]), (&40.into(), &1.into()));
        assert!(
            !ran.stderr.contains("the host is lost") && !ran.stderr.contains("dropped"),
            "{}",
            ran.stderr
        );
    }
    assert_eq!(host.json()["fingerprint"], ada.json()["fingerprint"]);
}

/// Polls a host of the pest, whose step 3 never ends by itself, until that step's slow system is running.
fn host_in_a_slow_step(pack: &Pack, cut_after: Option<Duration>) -> Party {
    let mut rules = rules(pack, 1);
    rules.cut_after = cut_after;
    let mut party = Party::default();
    party
        .add(participant("host").block_at_most(Duration::ZERO).host(pack.start(1).unwrap(), &rules).unwrap());
    party.until("the host is in the step", |party| {
        party.at(0).running_system().is_some_and(|one| one.step == 3 && one.system == "pest.stall")
    });
    party
}

#[test]
fn the_time_that_a_host_stands_still_does_not_count_against_a_mod() {
    let scratch = Scratch::new();
    let pack = loader().threads(1).load(pest_pack(&scratch, "first_stall = 3")).unwrap();
    let limit = Duration::from_secs(1);
    let mut party = host_in_a_slow_step(&pack, Some(limit));
    std::thread::sleep(limit);
    let woken = Instant::now();
    party.until("the run is cut", |party| party.at(0).step() > Some(3));
    assert!(woken.elapsed() > limit / 4);
}

#[test]
fn changes_of_the_rules_during_one_step_add_up() {
    let scratch = Scratch::new();
    let pack = loader().threads(1).load(pest_pack(&scratch, "first_stall = 3")).unwrap();
    let mut party = host_in_a_slow_step(&pack, None);
    let changes: [fn(&mut Rules); 2] = [|rules| rules.delay_steps = 5, |rules| rules.speed = Some(7)];
    for change in changes {
        let mut rules = party.at(0).rules().unwrap();
        change(&mut rules);
        party.at(0).set_rules(&rules).unwrap();
        assert_eq!(party.at(0).rules(), Some(rules));
    }
    party.at(0).cut().unwrap();
    party.until("the delay has changed", |party| party.at(0).delay_steps() == Some(5));
    let rules = party.at(0).rules().unwrap();
    assert_eq!((rules.speed, rules.adapts_delay()), (Some(7), false));
}

#[test]
fn the_rules_give_the_delay_in_force_and_only_a_change_of_it_fixes_it() {
    let scratch = Scratch::new();
    let pack = loader().threads(1).load(pest_pack(&scratch, "")).unwrap();
    let mut rules = rules(&pack, 2);
    assert!(rules.adapts_delay());
    rules.delay_steps = 9;
    assert!(!rules.adapts_delay());
    rules.adapt_delay();
    let mut host = participant("host").host(pack.start(1).unwrap(), &rules).unwrap();
    let mut rules = host.rules().unwrap();
    rules.speed = Some(7);
    host.set_rules(&rules).unwrap();
    let delay = |host: &Session| host.rules().map(|rules| (rules.delay_steps, rules.adapts_delay()));
    assert_eq!(delay(&host), Some((9, true)));
    rules.delay_steps = 2;
    host.set_rules(&rules).unwrap();
    assert_eq!(delay(&host), Some((2, false)));
}

static IS_STUCK: AtomicBool = AtomicBool::new(true);

mod stuck {
    use modstep_sdk::prelude::*;

    use super::{Duration, IS_STUCK, Instant, PATIENCE, SeqCst};

    #[table(from = "modstep", name = "seat", spawn)]
    struct Player {}

    #[system(setup)]
    fn open(cx: &mut Cx) {
        cx.spawn(Player::default());
    }

    #[command]
    struct Wait {}

    #[system(Wait)]
    fn wait(_cx: &mut Cx) {
        let began = Instant::now();
        while IS_STUCK.load(SeqCst) && began.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    export!(Player, Wait, open, wait);
}

#[test]
fn a_game_goes_on_from_the_last_checkpoint_before_an_abandoned_step() {
    let scratch = Scratch::new();
    let path = scratch.write("pack.toml", "[pack]\nname = \"stuck\"\n");
    let pack = loader().threads(1).native(NativeMod::new("stuck", "1.0.0", stuck::MOD)).load(&path).unwrap();
    let rules = rules(&pack, 1);
    let host = participant("host").timeout(TIMEOUT / 5).block_at_most(Duration::ZERO);
    let mut party = Party::default();
    party.add(host.clone().host(pack.start(1).unwrap(), &rules).unwrap());
    party.at(0).send_at(35, &Command::new(0, "stuck.wait")).unwrap();
    party.until("the host is in the step", |party| {
        party.at(0).running_system().is_some_and(|one| one.system == "stuck.wait")
    });
    party.at(0).leave();
    party.until("the host has left", |party| party.ending(0).is_some());
    IS_STUCK.store(false, SeqCst);
    assert!(party.at(0).has_abandoned_step() && party.at(0).snapshot().is_none());
    let resumed = host.resume(&pack, &party.at(0).rescued_snapshot().unwrap(), &rules).unwrap();
    assert_eq!((resumed.step(), resumed.members().len()), (Some(30), 1));
}
