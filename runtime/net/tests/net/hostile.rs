//! Peers that break the protocol. Each loses its link, and the game goes on.

use modstep_net::limits::COMMAND_BYTES_MAX;
use modstep_net::{Body, Entry, Event, Message, Order, RoleStatus, Rules, SeatRequest, Status, Term, Turn};

use crate::network::{Network, rules};
use crate::play::pace;
use crate::toy::command;

fn order(sequence: u64, is_from_host: bool, bytes: Vec<u8>) -> Vec<u8> {
    Message::Order(Order { sequence, step: if sequence > 1 { u64::MAX } else { 0 }, is_from_host, bytes })
        .to_bytes()
}

#[test]
fn whoever_breaks_a_bound_loses_the_link() {
    let turn = Turn { number: 1, previous: 0, body: Body::Entry(Entry::End) };
    let attacks: [Vec<Vec<u8>>; 9] = [
        vec![b"\xff garbage".into()],
        vec![order(1, true, command(1))],
        vec![order(1, false, b"short".into())],
        vec![order(1, false, vec![0; COMMAND_BYTES_MAX + 1])],
        (2..2000).map(|sequence| order(sequence, false, command(1))).collect(),
        vec![Message::Heartbeat.to_bytes(); 10_000],
        vec![Message::Pause(false).to_bytes(); 30],
        vec![Message::Turn(turn.to_bytes()).to_bytes()],
        vec![Message::Begin(1 << 30).to_bytes()],
    ];
    for (number, messages) in attacks.into_iter().enumerate() {
        let mut network = Network::of(3, Rules { drop_wait_ms: 0, ..rules() });
        messages.iter().for_each(|message| network.inject(2, message));
        assert!(pace(&mut network) > 45, "attack {number}");
        assert_eq!(
            network.heard(2, |event| matches!(event, Event::HostLost).then_some(())),
            [()],
            "attack {number}"
        );
        assert_eq!(network.settle(3000).ran, []);
    }
}

#[test]
fn the_host_stamps_the_seat_runs_a_sequence_once_and_refuses_observers() {
    let mut network = Network::of(2, rules());
    let observer = network.admit(SeatRequest::NoSeat);
    for _ in 0..2 {
        [1, 1, observer].into_iter().for_each(|at| network.inject(at, &order(1, false, command(at as u64))));
        network.run(200);
    }
    let ran = network.settle(3000).ran;
    assert!(matches!(ran[..], [(_, Some(1), 1)]), "{ran:?}");
    assert_eq!(network.heard(observer, |event| matches!(event, Event::Denied(_)).then_some(())).len(), 2);
}

#[test]
fn a_player_that_talks_but_does_not_read_is_dropped() {
    let mut network = Network::of(3, Rules { drop_wait_ms: 0, ..rules() });
    network.peer_mut(2).config_mut().timeout *= 5;
    network.machines[2].is_deaf = true;
    network.run(1500);
    assert!(pace(&mut network) > 45 && network.world(0).attended.len() == 2);
}

#[test]
fn one_player_cannot_depose_the_host_by_claiming_a_later_term() {
    let mut network = Network::of(4, Rules { drop_wait_ms: 0, ..rules() });
    let role_status = RoleStatus::Hosting { term: Term { number: 9, host: 3 }, players: 100 };
    network.crash(3, true);
    network.restart(3);
    network.tick();
    network.inject(3, &Message::Status(Status { game: Some(7), port: Some(7003), role_status }).to_bytes());
    network.settle(3000);
    assert_eq!(network.ledger(1).term, Term { number: 10, host: 0 });
}

#[test]
fn a_caller_is_sent_the_games_description_once() {
    let mut network = Network::of(1, rules());
    let caller = network.join(SeatRequest::NoSeat);
    network.tick();
    network.machines[caller].is_deaf = true;
    let sent_for = |network: &mut Network, requests| {
        let before = network.machines[0].sent_bytes;
        for _ in 0..requests {
            network.inject(caller, &Message::RequestInfo.to_bytes());
        }
        network.tick();
        network.machines[0].sent_bytes - before
    };
    network.tick();
    assert!(sent_for(&mut network, 1) > 0);
    assert_eq!(sent_for(&mut network, 5), 0);
}

#[test]
fn observers_with_wrong_worlds_cause_one_search_in_a_minute() {
    let mut network = Network::of(2, rules());
    for _ in 0..3 {
        let observer = network.admit(SeatRequest::NoSeat);
        network.peer_mut(observer).game_mut().world.tables[1][3] += 1;
        network.settle(5000);
    }
    let count = |is_wanted: fn(&Event<_>) -> bool| {
        network.machines[0].events.iter().filter(|one| is_wanted(one)).count()
    };
    assert_eq!(count(|event| matches!(event, Event::Desync(_))), 3);
    assert_eq!(count(|event| matches!(event, Event::Evidence(_))), 1);
}
