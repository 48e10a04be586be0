//! Losing the host.

use modstep_net::{Ending, Event, Ledger, Peer, Presence, Refusal, Rules, SeatRequest};

use crate::network::{Network, config, rules};
use crate::toy::Toy;

#[test]
fn the_host_dies_after_relaying_a_turn_to_only_the_highest_peer_and_then_its_successor_dies() {
    let mut network = Network::of(4, Rules { delay_steps: 4, drop_wait_ms: 0, ..rules() });
    let sealed = network.give(0).unwrap();
    network.until("the next step has the command", 1000, {
        let step = network.world(0).step + 4;
        move |network| network.world(1).step == step
    });
    network.cuts.extend([(0, 1), (0, 2)]);
    network.until("only the highest has run it", 1000, |network| network.world(3).numbers() == [sealed]);
    let unsealed = network.give(2).unwrap();
    network.crash(0, true);
    let longest = network.world(3).ran.clone();
    assert!(network.world(1).ran.is_empty() && network.world(2).ran.is_empty());

    let world = network.settle(5000);
    assert_eq!((network.hosts(), world.numbers()), (vec![1], vec![sealed, unsealed]));
    assert_eq!(world.ran[..1], longest);
    network.crash(1, false);
    let later = network.give(3).unwrap();
    let world = network.settle(5000);
    assert_eq!((network.hosts(), world.numbers()), (vec![2], vec![sealed, unsealed, later]));
    assert_eq!((network.ledger(3).term.number, world.attended), (3, [2, 3].into()));
    // Each carried on from its own state: none has loaded a world since it joined.
    assert_eq!(network.heard(3, |event| matches!(event, Event::Loaded).then_some(())).len(), 1);
}

#[test]
fn a_host_that_says_goodbye_hands_over_at_once_even_without_a_majority() {
    let mut network = Network::of(3, rules());
    network.peer_mut(0).leave();
    network.until("the lowest player hosts", 200, |network| network.hosts() == [1]);
    assert_eq!((network.ending(0), network.presence(0)), (Some(Ending::Left), Some(Presence::Left)));
    assert_eq!(network.settle(2000).attended, [1, 2].into());

    let mut network = Network::of(3, rules());
    network.crash(1, false);
    network.peer_mut(0).leave();
    network.until("the one who is left hosts", 1000, |network| network.hosts() == [2]);
}

#[test]
fn a_silent_host_is_replaced_only_by_a_majority() {
    let mut network = Network::of(5, rules());
    network.cuts.extend([1, 2].into_iter().flat_map(|at| [(0, at), (at, 0)]));
    network.run(6000);
    assert_eq!((network.hosts(), network.presence(1)), (vec![0], Some(Presence::Away)));
    network.cuts.clear();
    assert_eq!(network.settle(5000).attended.len(), 5);
    assert_eq!(network.ledger(1).term.number, 1);
}

#[test]
fn a_deposed_host_that_returns_joins_as_a_client() {
    for players in [2, 4] {
        let mut network = Network::of(players, Rules { drop_wait_ms: 0, ..rules() });
        network.isolate(0);
        let given = [network.give(0).unwrap(), network.give(1).unwrap()];
        network.run(4000);
        assert_eq!(network.hosts(), [0, 1]);
        assert_eq!([0, 1].map(|at| network.world(at).numbers()), given.map(|number| vec![number]));
        network.cuts.clear();
        let world = network.settle(5000);
        assert_eq!((network.hosts(), world.numbers()), (vec![1], vec![given[1], given[0]]));
    }
}

#[test]
fn a_stranger_cannot_claim_a_seat_after_a_migration_but_its_owner_can() {
    let mut network = Network::of(3, Rules { drop_wait_ms: 0, ..rules() });
    network.crash(0, true);
    network.settle(5000);
    let stranger = network.join_with(SeatRequest::Seat(0), |config| config.name = "peer 0".into());
    network.run(200);
    assert_eq!(network.ending(stranger), Some(Ending::Refused(Refusal::SeatTaken(0))));
    network.restart(0);
    assert_eq!(network.settle(5000).attended, [0, 1, 2].into());
    assert_eq!(network.peer(0).player(), Some(0));
}

#[test]
fn the_clients_of_a_dedicated_server_wait_for_its_restart_from_a_save() {
    let rules = Rules { hands_over: false, ..rules() };
    let mut network = Network::new(SeatRequest::NoSeat, rules.clone());
    let players = [(); 2].map(|()| network.admit(SeatRequest::Any));
    network.run(500);
    let (world, ledger) = (network.world(0).clone(), network.ledger(0).to_bytes());
    let forgotten = network.give(players[0]).unwrap();
    network.run(500);
    assert_eq!(network.world(players[1]).numbers(), [forgotten]);
    network.crash(0, true);
    network.run(5000);
    assert_eq!(network.hosts(), []);

    let (game, ledger) = (Toy { world, ..Toy::default() }, Ledger::from_bytes(&ledger).unwrap());
    network.machines[0].peer =
        Some(Peer::host(config(0, SeatRequest::NoSeat), game, ledger, [], rules).unwrap());
    let world = network.settle(5000);
    assert_eq!((world.numbers(), world.attended), (vec![forgotten], [0, 1].into()));
}

#[test]
fn a_deposed_host_drops_the_commands_that_only_a_host_may_give() {
    let mut network = Network::of(4, Rules { drop_wait_ms: 0, ..rules() });
    network.isolate(0);
    network.peer_mut(0).order(None, true, crate::toy::command(77)).unwrap();
    network.run(4000);
    network.cuts.clear();
    let world = network.settle(5000);
    assert_eq!((network.hosts(), world.numbers(), world.attended.len()), (vec![1], vec![], 4));
}

#[test]
fn a_successor_that_nobody_can_call_stands_aside() {
    let mut network = Network::of(3, Rules { drop_wait_ms: 0, ..rules() });
    network.machines[1].is_behind_nat = true;
    network.crash(0, false);
    assert_eq!(network.settle(5000).attended, [1, 2].into());
    assert_eq!(network.hosts(), [2]);
}
