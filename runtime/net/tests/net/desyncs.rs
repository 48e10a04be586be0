//! Failed checks.

use modstep_net::{Diagnosis, Ending, Event, Refusal, Rules, SeatRequest};

use crate::network::{Network, rules};

fn diagnoses(network: &Network, machine: usize) -> Vec<Diagnosis> {
    network
        .heard(machine, |event| if let Event::Diagnosis(found) = event { Some(found.clone()) } else { None })
}

/// Every peer has heard of one desync, which is repaired.
#[track_caller]
fn one_diagnosis(network: &mut Network, outlier: usize) -> Diagnosis {
    network.run(2000);
    assert_eq!(network.settle(5000).tables[1], [0; 16]);
    let [diagnosis] = &diagnoses(network, 0)[..] else { panic!("{:?}", diagnoses(network, 0)) };
    network
        .running()
        .into_iter()
        .for_each(|at| assert_eq!(diagnoses(network, at), std::slice::from_ref(diagnosis)));
    assert_eq!(diagnosis.desync.outliers[..2], [Some(format!("peer {outlier}")), None]);
    assert_eq!(network.heard(outlier, |event| matches!(event, Event::Evidence(_)).then_some(())).len(), 1);
    diagnosis.clone()
}

#[test]
fn an_altered_cell_is_found_and_repaired_on_a_client_on_the_host_and_on_an_observer() {
    for outlier in [2, 0, 3] {
        let mut network = Network::of(3, rules());
        network.admit(SeatRequest::NoSeat);
        network.machines[3].latency_ms = 50;
        network.peer_mut(outlier).game_mut().world.tables[1][6] = 1;
        let given: Vec<_> = (0..100).map(|at| (network.tick(), network.give(at % 3).unwrap()).1).collect();
        let Diagnosis { desync, first_bad_step, location, entity } = one_diagnosis(&mut network, outlier);
        assert_eq!((desync.step, desync.is_host_wrong, first_bad_step), (30, outlier == 0, None));
        assert_eq!(
            (location.table.unwrap(), location.chunk, location.row),
            ("table 1".into(), Some(1), Some(2))
        );
        assert_eq!((entity.unwrap(), network.world(0).ran.len()), ("entity 6".into(), given.len()));
    }
}

#[test]
fn a_flaw_that_repeats_is_traced_to_its_step() {
    for outlier in [1, 0] {
        let mut network = Network::of(3, rules());
        network.peer_mut(outlier).game_mut().flaw = Some(41);
        let diagnosis = one_diagnosis(&mut network, outlier);
        assert_eq!((diagnosis.desync.step, diagnosis.first_bad_step), (60, Some(41)));
        assert_eq!(diagnosis.entity.unwrap(), "entity 9");
    }
}

#[test]
fn without_a_strict_majority_the_host_is_right() {
    let mut network = Network::of(4, rules());
    (2..4).for_each(|at| network.peer_mut(at).game_mut().world.tables[1][0] = 1);
    assert_eq!(network.settle(5000).tables[1][0], 0);
    assert!(!diagnoses(&network, 3)[0].desync.is_host_wrong);
}

#[test]
fn a_desync_after_the_last_regular_check_is_repaired_before_the_end() {
    let mut network = Network::of(3, Rules { last_step: Some(40), ..rules() });
    network.peer_mut(1).game_mut().flaw = Some(35);
    network.until("all have ended", 3000, |network| network.running().is_empty());
    (0..3).for_each(|at| {
        assert_eq!((network.ending(at), network.world(at)), (Some(Ending::Over), network.world(0)))
    });
}

#[test]
fn a_peer_that_keeps_desyncing_is_given_up_and_the_others_play_on() {
    for outlier in [1, 0] {
        let mut network = Network::of(3, rules());
        for _ in 0..600 {
            network.peer_mut(outlier).game_mut().world.tables[1][0] += 1;
            network.run(10);
        }
        assert_eq!(network.ending(outlier), Some(Ending::Refused(Refusal::KeepsDesyncing)));
        assert_eq!(network.heard(2, |event| matches!(event, Event::Desync(_)).then_some(())).len(), 4);
        assert_eq!(network.settle(5000).tables[1][0], 0);
    }
}
