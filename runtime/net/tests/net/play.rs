//! Commands, pacing, pauses and drops.

use modstep_net::{Event, HostAction, Message, Pacing, PauseRule, Presence, Rules, SeatRequest};

use crate::network::{Network, rules};
use crate::toy::command;

/// The steps that the host runs in a second.
pub fn pace(network: &mut Network) -> u64 {
    let (host, before) = (network.hosts()[0], network.world(network.hosts()[0]).step);
    network.run(1000);
    network.world(host).step - before
}

#[test]
fn a_command_runs_the_delay_after_it_is_given_in_the_order_of_players() {
    for delay_steps in [2, 9] {
        let mut network = Network::of(3, rules());
        network.machines[2].latency_ms = 60;
        let rules = Rules { delay_steps, ..network.ledger(0).rules.clone() };
        network.peer_mut(0).host_action(HostAction::Rules(rules)).unwrap();
        network.run(500);
        let (step, number) = (network.world(2).step, network.give(2).unwrap());
        for (at, number) in [(2, 102), (1, 101), (0, 100), (1, 103)] {
            network.peer_mut(at).order(Some(step + 20), false, command(number)).unwrap();
        }
        let later =
            [(0, 100), (1, 101), (1, 103), (2, 102)].map(|(seat, number)| (step + 20, Some(seat), number));
        let ran = network.settle(9000).ran;
        assert_eq!((ran[0], &ran[1..]), ((step + u64::from(delay_steps), Some(2), number), &later[..]));
    }
}

#[test]
fn the_slowest_sets_the_pace_unless_the_host_does_or_it_only_observes() {
    for (pacing, seat_request, paces) in [
        (Pacing::Strict, SeatRequest::Any, 8..12),
        (Pacing::Host, SeatRequest::Any, 49..52),
        (Pacing::Strict, SeatRequest::NoSeat, 49..52),
    ] {
        let mut network = Network::of(2, Rules { pacing, ..rules() });
        let slow = network.admit(seat_request);
        network.machines[slow].latency_ms = 100;
        network.run(1000);
        let (step, given) = (network.world(slow).step, network.give(slow));
        let pace = pace(&mut network);
        assert!(paces.contains(&pace), "{pace} steps a second with {pacing:?} and {seat_request:?}");
        let ran = &network.world(0).ran;
        match (pacing, seat_request) {
            (_, SeatRequest::NoSeat) => assert!(given.is_err() && ran.is_empty()),
            (Pacing::Host, _) => assert!(ran[0].0 > step + 2),
            _ => assert_eq!(ran[0].0, step + 2),
        }
    }
}

#[test]
fn a_burst_is_spread_over_steps_and_nothing_is_lost() {
    let mut network = Network::of(2, rules());
    let given: Vec<_> = std::iter::from_fn(|| network.give(1).ok()).collect();
    let world = network.settle(5000);
    assert_eq!((given.len(), world.numbers()), (4096, given));
    assert!(world.ran[0].0 == world.ran[1023].0 && world.ran[1024].0 > world.ran[0].0);
}

#[test]
fn the_three_pause_rules() {
    // Whether a player may pause, and may lift the host's pause.
    for (pause, may) in [
        (PauseRule::Anyone, [true, true]),
        (PauseRule::HostOnly, [false, false]),
        (PauseRule::HostPrevails, [true, false]),
    ] {
        let mut network = Network::of(3, Rules { pause, ..rules() });
        // Sent past the client's own check, since it is the host's that counts.
        network.inject(1, &Message::Pause(true).to_bytes());
        network.run(100);
        assert_eq!(pace(&mut network) == 0, may[0]);
        assert!(!may[0] || (1..3).all(|at| network.world(at) == network.world(0)));
        network.peer_mut(0).pause(true).unwrap();
        network.inject(2, &Message::Pause(false).to_bytes());
        network.run(100);
        assert_eq!(pace(&mut network) > 0, may[1]);
        assert_eq!(
            network.heard(2, |event| matches!(event, Event::Denied(_)).then_some(())).is_empty(),
            may[1]
        );
        network.peer_mut(0).pause(false).unwrap();
        network.settle(3000);
    }
}

#[test]
fn the_speed_is_capped_while_the_game_raises_the_condition() {
    let mut network = Network::of(2, Rules { speed_cap: Some(("war".into(), 10)), ..rules() });
    for (is_at_war, paces) in [(true, 9..12), (false, 49..52)] {
        network.peer_mut(0).game_mut().is_at_war = is_at_war;
        network.run(500);
        assert!(paces.contains(&pace(&mut network)));
        assert_eq!(network.ledger(1).is_capped, is_at_war);
    }
}

#[test]
fn a_drop_stops_the_game_for_the_wait_then_the_ai_plays_until_the_player_returns() {
    for seconds in [0, 30, 60, 120] {
        let mut network = Network::of(3, Rules { drop_wait_ms: seconds * 1000, ..rules() });
        network.crash(2, true);
        let (step, dropped_ms) = (network.world(0).step, network.now_ms);
        network.until("play goes on", 130_000, |network| network.world(0).step > step + 2);
        assert_eq!((network.now_ms - dropped_ms) / 1000, seconds.into());
        assert_eq!(network.settle(3000).attended, [0, 1].into());
        network.restart(2);
        assert_eq!(network.settle(3000).attended, [0, 1, 2].into());
    }
}

#[test]
fn a_second_player_quits_during_the_drop_wait() {
    for says_goodbye in [true, false] {
        let mut network = Network::of(4, rules());
        network.crash(3, true);
        network.run(2000);
        if says_goodbye {
            network.peer_mut(2).leave()
        } else {
            network.crash(2, true)
        }
        network.run(100);
        assert_eq!((network.presence(3), pace(&mut network) < 10), (Some(Presence::Awaited), true));
        // Each drop has its own wait, and a goodbye has none.
        assert_eq!((network.presence(3), pace(&mut network) > 0), (Some(Presence::Away), says_goodbye));
        assert_eq!(network.settle(5000).attended, [0, 1].into());
    }
}

#[test]
fn someone_joins_while_the_game_is_paused_and_then_the_pauser_drops() {
    let mut network = Network::of(2, rules());
    network.peer_mut(1).pause(true).unwrap();
    network.run(100);
    let (step, joiner) = (network.world(0).step, network.admit(SeatRequest::Any));
    let number = network.give(joiner).unwrap();
    assert_eq!((network.ledger(joiner).pause.map(|pause| pause.player), pace(&mut network)), (Some(1), 0));
    network.crash(1, true);
    let world = network.settle(6000);
    assert_eq!((world.ran, world.attended), (vec![(step + 2, Some(2), number)], [0, 2].into()));
}

#[test]
fn a_server_can_pause_while_it_is_empty() {
    let mut network = Network::new(SeatRequest::NoSeat, Rules { pauses_when_empty: true, ..rules() });
    network.admit(SeatRequest::NoSeat);
    assert_eq!(pace(&mut network), 0);
    network.admit(SeatRequest::Any);
    assert!(pace(&mut network) > 40);
}

#[test]
fn a_client_keeps_to_the_message_limit_and_loses_nothing() {
    let mut network = Network::of(2, rules());
    let mut given = Vec::new();
    for round in 0..100 {
        given.extend(std::iter::from_fn(|| network.give(1).ok()));
        if round < 30 {
            network.peer_mut(1).pause(round % 2 == 0).unwrap();
        }
        network.tick();
    }
    network.run(3000);
    network.until("all commands have run", 9000, |network| network.world(0).ran.len() == given.len());
    assert_eq!((network.hosts_lost(), network.ledger(0).pause), (0, None));
    assert_eq!(network.settle(3000).numbers(), given);
}
