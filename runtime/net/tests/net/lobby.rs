//! Joining, and being turned away.

use modstep_net::limits::{PIECE_BYTES, WINDOW_BYTES};
use modstep_net::{Config, Ending, Event, HostAction, Presence, Refusal, Rules, SeatRequest};

use crate::network::{Network, key, rules};
use crate::play::pace;
use crate::toy::IDENTITY;

#[track_caller]
fn refusal(network: &mut Network, seat_request: SeatRequest, change: impl FnOnce(&mut Config)) -> Refusal {
    let joiner = network.join_with(seat_request, change);
    network.run(200);
    let Some(Ending::Refused(refusal)) = network.ending(joiner) else { panic!("it was not refused") };
    refusal
}

#[test]
fn the_game_starts_when_enough_have_joined_and_a_seat_goes_to_the_first_who_wants_it() {
    let mut network = Network::new(SeatRequest::NoSeat, Rules { start_players: Some(2), ..rules() });
    network.peer_mut(0).game_mut().padding_bytes = 40 * PIECE_BYTES;
    let first = network.join(SeatRequest::Seat(5));
    network.machines[first].latency_ms = 50;
    network.run(200);
    assert_eq!(refusal(&mut network, SeatRequest::Seat(5), |_| ()), Refusal::SeatTaken(5));
    network.admit(SeatRequest::NoSeat);
    assert_eq!(pace(&mut network), 0);
    network.admit(SeatRequest::Any);
    assert_eq!(network.settle(5000).attended, [0, 5].into());
}

#[test]
fn each_refusal_says_why_on_both_sides() {
    let mut network = Network::of(2, Rules { admits_observers: false, members_max: 3, ..rules() });
    let network = &mut network;
    let mismatch = refusal(network, SeatRequest::Any, |config| config.identity = b"toy 2".into());
    assert_eq!(mismatch, Refusal::Mismatch(IDENTITY.into()));
    assert_eq!(refusal(network, SeatRequest::Any, |config| config.name = "\x1b[2J".into()), Refusal::BadName);
    assert_eq!(refusal(network, SeatRequest::Any, |config| config.key = key(0)), Refusal::KeyInUse);
    assert_eq!(refusal(network, SeatRequest::Seat(99), |_| ()), Refusal::NoSuchSeat(99));
    assert_eq!(refusal(network, SeatRequest::NoSeat, |_| ()), Refusal::NoObservers);
    network.admit(SeatRequest::Any);
    assert_eq!(refusal(network, SeatRequest::Any, |_| ()), Refusal::Full);
    network.peer_mut(0).config_mut().allowed = Some([key(1)].into());
    assert_eq!(refusal(network, SeatRequest::Any, |_| ()), Refusal::NotAllowed);
    let reasons = network.heard(0, |event| match event {
        Event::TurnedAway { reason, .. } => Some(reason.clone()),
        _ => None,
    });
    assert_eq!((reasons.len(), &*reasons[0]), (7, "they have toy 2"));
}

#[test]
fn a_ban_outlasts_the_host_and_a_lost_seat_can_be_reissued() {
    let mut network = Network::of(4, Rules { drop_wait_ms: 0, ..rules() });
    network.peer_mut(0).host_action(HostAction::Ban(key(3), true)).unwrap();
    network.run(100);
    assert_eq!(network.ending(3), Some(Ending::Refused(Refusal::Banned)));
    network.crash(0, true);
    network.settle(5000);
    assert_eq!(refusal(&mut network, SeatRequest::Any, |config| config.key = key(3)), Refusal::Banned);

    assert!(network.peer_mut(1).host_action(HostAction::Reissue(2, key(5))).is_err());
    network.peer_mut(1).host_action(HostAction::Reissue(0, key(5))).unwrap();
    assert_eq!(network.admit(SeatRequest::Any), 5);
    network.peer_mut(1).host_action(HostAction::Kick(2)).unwrap();
    network.run(100);
    assert_eq!(
        (network.ending(2), network.settle(3000).attended),
        (Some(Ending::Refused(Refusal::Kicked)), [0, 1].into())
    );
}

#[test]
fn a_joiner_stops_reading_mid_download_while_another_joins() {
    let mut network = Network::of(2, rules());
    network.peer_mut(0).game_mut().padding_bytes = 100 * PIECE_BYTES;
    let stalled = network.join(SeatRequest::Seat(7));
    network.until("the download has begun", 1000, |network| {
        !network
            .heard(stalled, |event| matches!(event, Event::Downloading { bytes: 1.., .. }).then_some(()))
            .is_empty()
    });
    network.machines[stalled].is_deaf = true;
    let (step, since_ms) = (network.world(0).step, network.now_ms);
    let other = network.admit(SeatRequest::Any);
    assert!(network.now_ms - since_ms < 300);
    assert!((1..WINDOW_BYTES as usize + PIECE_BYTES).contains(&network.backlog_bytes(stalled)));
    network.run(1200);
    assert!(network.world(other).step - step >= (network.now_ms - since_ms) / 20 - 2);
    assert_eq!(network.presence(stalled), None);
    // It has been given up, so its seat is free again.
    network.admit(SeatRequest::Seat(7));
}

#[test]
fn a_slow_download_has_as_long_as_it_makes_progress() {
    let mut network = Network::of(2, rules());
    network.peer_mut(0).game_mut().padding_bytes = 200 * PIECE_BYTES;
    let (slow, since_ms) = (network.join(SeatRequest::Any), network.now_ms);
    network.machines[slow].latency_ms = 200;
    network.until("it is seated", 20_000, |network| network.presence(slow) == Some(Presence::Present));
    assert!(network.now_ms - since_ms > 5000 && network.world(0).step > 250);
    network.settle(20_000);
}
