//! Steps that take longer than the timeout, and the host's cuts.

use modstep_net::limits::{BUSY_SLOWDOWN_MAX, BUSY_TIMEOUTS_MAX};
use modstep_net::{Ending, HostAction, Presence, Refusal, Rules, SeatRequest, Timing};

use crate::network::{Network, TIMEOUT_MS, key, rules};

const SLOW_MS: u32 = 3 * TIMEOUT_MS as u32;

fn cutting_after(ms: u32) -> Timing {
    Timing { adapts_delay: false, cut_after_ms: Some(ms) }
}

fn begin_slow_step(network: &mut Network, ms: u32) {
    network.give_slow(0, ms).unwrap();
    network.until("the host is in the step", 500, |network| network.peer(0).is_stepping());
}

#[test]
fn a_step_longer_than_the_timeout_drops_nobody() {
    let mut network = Network::of(3, rules());
    begin_slow_step(&mut network, SLOW_MS);
    let world = network.settle(20_000);
    assert_eq!((world.slow_steps.len(), world.cut_steps.len()), (1, 0));
    assert_eq!((network.hosts_lost(), network.ledger(1).term.number), (0, 1));
}

#[test]
fn the_hosts_cut_holds_for_a_peer_that_would_have_been_fast_enough() {
    let mut network = Network::of(2, rules());
    network.set_timing(cutting_after(500));
    network.peer_mut(0).game_mut().slowness_percent = 100;
    begin_slow_step(&mut network, 400);
    let world = network.settle(5000);
    assert_eq!((world.slow_steps.len(), world.cut_steps.len()), (0, 1));
}

#[test]
fn a_slow_client_cuts_nothing_and_is_waited_for() {
    let mut network = Network::of(2, rules());
    network.set_timing(cutting_after(500));
    network.peer_mut(1).game_mut().slowness_percent = 900;
    begin_slow_step(&mut network, 400);
    network.run(2000);
    assert_eq!(network.peer(0).waited_for(), [1]);
    let world = network.settle(9000);
    assert_eq!((world.slow_steps.len(), world.cut_steps.len(), network.hosts_lost()), (1, 0, 0));
}

#[test]
fn a_client_that_stays_busy_is_dropped_in_the_end() {
    let mut network = Network::of(2, Rules { drop_wait_ms: 0, ..rules() });
    network.peer_mut(1).game_mut().slowness_percent = 1_000_000;
    begin_slow_step(&mut network, 100);
    let allowed_ms = u64::from(BUSY_TIMEOUTS_MAX) * TIMEOUT_MS + u64::from(BUSY_SLOWDOWN_MAX) * 100;
    network.run(allowed_ms);
    assert_eq!(network.presence(1), Some(Presence::Present));
    network.run(500);
    assert_eq!(network.presence(1), Some(Presence::Away));
}

#[test]
fn the_rule_for_cuts_outlasts_a_change_of_host() {
    let mut network = Network::of(3, rules());
    network.set_timing(cutting_after(500));
    network.run(100);
    network.give_slow(2, 60_000).unwrap();
    network.until("the host is in the step", 500, |network| network.peer(0).is_stepping());
    network.crash(0, true);
    let world = network.settle(20_000);
    assert_eq!((world.ran.len(), world.cut_steps.len()), (1, 1));
}

#[test]
fn what_is_asked_during_a_step_happens_after_it() {
    let mut network = Network::of(4, rules());
    begin_slow_step(&mut network, SLOW_MS);
    let (step, turn) = (network.ledger(0).step, network.ledger(0).turn);
    let joiner = network.join(SeatRequest::Any);
    network.peer_mut(0).host_action(HostAction::Ban(key(3), true)).unwrap();
    network.peer_mut(2).leave();
    network.peer_mut(1).pause(true).unwrap();
    network.run(2 * TIMEOUT_MS);
    assert_eq!(network.ledger(0).turn, turn);
    network.until("the joiner is in", 9000, |network| network.peer(joiner).player().is_some());
    assert_eq!(
        (network.ledger(0).step, network.ledger(0).pause.map(|pause| pause.player)),
        (step + 1, Some(1))
    );
    assert_eq!(network.presence(2), Some(Presence::Left));
    assert_eq!(network.ending(3), Some(Ending::Refused(Refusal::Banned)));
    network.peer_mut(0).pause(false).unwrap();
    assert_eq!(network.settle(9000).attended, [0, 1, 4].into());
}

#[test]
fn a_host_that_leaves_during_a_step_cuts_it_and_keeps_its_world() {
    let mut network = Network::of(2, rules());
    begin_slow_step(&mut network, 60_000);
    network.peer_mut(0).leave();
    network.until("the host has left", TIMEOUT_MS, |network| network.ending(0) == Some(Ending::Left));
    assert_eq!(network.ledger(0).step, network.world(0).cut_steps[0] + 1);
    assert_eq!(network.settle(9000).cut_steps, network.world(0).cut_steps);
}

#[test]
fn a_client_that_leaves_during_a_step_abandons_it_after_the_timeout() {
    let mut network = Network::of(2, rules());
    network.peer_mut(1).game_mut().slowness_percent = 1_000_000;
    begin_slow_step(&mut network, 100);
    network.until("the client is in the step", 500, |network| network.peer(1).is_stepping());
    network.peer_mut(1).leave();
    network.run(TIMEOUT_MS + 100);
    assert_eq!((network.ending(1), network.peer(1).ledger()), (Some(Ending::Left), None));
    assert_eq!(network.presence(1), Some(Presence::Left));
    let (world, ledger) = network.peer(1).rescued_world().unwrap();
    assert_eq!((world.step, ledger.members.len()), (ledger.step, 2));
}

#[test]
fn a_host_that_leaves_cuts_mods_that_are_slow_only_together() {
    let mut network = Network::of(2, rules());
    network.peer_mut(0).game_mut().mod_time_ms = Some(TIMEOUT_MS * 45 / 100);
    begin_slow_step(&mut network, SLOW_MS);
    network.peer_mut(0).leave();
    network.until("the host has left", TIMEOUT_MS, |network| network.ending(0) == Some(Ending::Left));
    assert_eq!(network.ledger(0).step, network.world(0).cut_steps[0] + 1);
    assert!(network.peer(0).rescued_world().is_none());
}

#[test]
fn rules_that_wait_for_a_step_build_on_each_other() {
    let mut network = Network::of(2, rules());
    begin_slow_step(&mut network, 500);
    let host = network.peer_mut(0);
    host.host_action(HostAction::Rules(Rules { speed: Some(25), ..host.latest_rules().unwrap().0 })).unwrap();
    host.host_action(HostAction::Rules(Rules { delay_steps: 5, ..host.latest_rules().unwrap().0 })).unwrap();
    host.host_action(HostAction::Timing(cutting_after(900))).unwrap();
    let latest = host.latest_rules().unwrap();
    assert_eq!((latest.0.speed, latest.0.delay_steps, latest.1), (Some(25), 5, cutting_after(900)));
    network.run(2000);
    assert_eq!(network.peer(1).latest_rules(), Some(latest));
}
