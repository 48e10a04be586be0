//! A delay that adapts to the players' round trips.

use modstep_net::{Change, Event, Pacing, Rules, SeatRequest, Timing};

use crate::network::{Network, rules};
use crate::play::pace;

fn adaptive(rules: Rules) -> Network {
    let mut network = Network::of(2, rules);
    network.set_timing(Timing { adapts_delay: true, cut_after_ms: None });
    network
}

fn delay(network: &Network) -> u32 {
    network.ledger(0).rules.delay_steps
}

#[test]
fn the_delay_rises_until_the_game_keeps_its_speed_and_falls_again() {
    let mut network = adaptive(rules());
    network.run(2000);
    assert_eq!(delay(&network), 2);
    network.machines[1].latency_ms = 100;
    network.run(2000);
    assert!((11..=13).contains(&delay(&network)), "{}", delay(&network));
    assert!(pace(&mut network) >= 49);
    network.run(2000);
    assert_eq!(network.peer(0).waited_for(), []);
    network.machines[1].latency_ms = 0;
    network.run(8000);
    assert_eq!((delay(&network), network.ledger(1).rules.delay_steps), (2, 2));
}

#[test]
fn jitter_changes_the_delay_seldom() {
    let mut network = adaptive(rules());
    for round in 0..400 {
        network.machines[1].latency_ms = 55 + round * 7 % 40;
        network.run(50);
    }
    let changes = network.heard(1, |event| matches!(event, Event::Changed(Change::Delay(_))).then_some(()));
    assert!((1..=4).contains(&changes.len()), "{}", changes.len());
    assert!(pace(&mut network) >= 49);
}

#[test]
fn a_fixed_delay_stays_and_the_host_knows_whom_it_waits_for() {
    let mut network = Network::of(3, rules());
    network.machines[2].latency_ms = 100;
    network.run(2000);
    assert_eq!((delay(&network), network.peer(0).waited_for()), (2, vec![2]));
    let (player, time) = network.peer(0).round_trips()[1];
    assert!(player == 2 && (200..=220).contains(&time.as_millis()), "{time:?}");
}

#[test]
fn neither_an_observer_nor_a_player_that_nobody_waits_for_raises_the_delay() {
    for (pacing, seat_request) in [(Pacing::Strict, SeatRequest::NoSeat), (Pacing::Host, SeatRequest::Any)] {
        let mut network = adaptive(Rules { pacing, ..rules() });
        let far = network.admit(seat_request);
        network.machines[far].latency_ms = 100;
        network.run(3000);
        assert_eq!(delay(&network), 2);
    }
}

#[test]
fn one_player_cannot_raise_the_delay_beyond_a_second() {
    let mut network = adaptive(rules());
    for machine in 0..2 {
        network.peer_mut(machine).config_mut().timeout *= 10;
    }
    network.machines[1].latency_ms = 1000;
    network.run(10_000);
    assert_eq!(delay(&network), 50);
}

#[test]
fn slow_steps_alone_do_not_raise_the_delay() {
    let mut network = Network::of(1, rules());
    network.set_timing(Timing { adapts_delay: true, cut_after_ms: None });
    for _ in 0..20 {
        network.give_slow(0, 400).unwrap();
        network.run(450);
        assert_eq!(delay(&network), 2);
    }
}

#[test]
fn planned_commands_keep_their_steps_when_the_delay_falls_while_their_player_is_away() {
    let mut network = adaptive(Rules { drop_wait_ms: 30_000, hands_over: false, ..rules() });
    network.machines[1].latency_ms = 100;
    network.run(3000);
    let first = network.ledger(0).step + 20;
    let planned: Vec<_> = (first..first + 60).map(|step| (step, Some(1), network.plan(1, step))).collect();
    network.run(600);
    network.isolate(1);
    network.until("the delay has fallen", 9000, |network| delay(network) == 2);
    network.cuts.clear();
    network.machines[1].latency_ms = 0;
    network.run(5000);
    assert_eq!(network.world(0).ran, planned);
}
