//! Failed checks.

use modstep_net::{Ending, Event, Finding, Refusal, Rules, Wish};

use crate::network::{Network, rules};

fn findings(network: &Network, machine: usize) -> Vec<Finding> {
    network.heard(machine, |event| if let Event::Finding(found) = event { Some(found.clone()) } else { None })
}

/// Every peer has heard of one desync, which is mended.
#[track_caller]
fn one_finding(network: &mut Network, outlier: usize) -> Finding {
    network.run(2000);
    assert_eq!(network.settle(5000).tables[1], [0; 16]);
    let [finding] = &findings(network, 0)[..] else { panic!("{:?}", findings(network, 0)) };
    network
        .running()
        .into_iter()
        .for_each(|at| assert_eq!(findings(network, at), std::slice::from_ref(finding)));
    assert_eq!(finding.desync.outliers[..2], [Some(format!("peer {outlier}")), None]);
    assert_eq!(network.heard(outlier, |event| matches!(event, Event::Evidence(_)).then_some(())).len(), 1);
    finding.clone()
}

#[test]
fn an_altered_cell_is_found_and_mended_on_a_client_on_the_host_and_on_an_observer() {
    for outlier in [2, 0, 3] {
        let mut network = Network::of(3, rules());
        network.admit(Wish::NoSeat);
        network.machines[3].latency_ms = 50;
        network.peer_mut(outlier).game_mut().world.tables[1][6] = 1;
        let given: Vec<_> = (0..100).map(|at| (network.tick(), network.give(at % 3).unwrap()).1).collect();
        let Finding { desync, first_bad_step, place, entity } = one_finding(&mut network, outlier);
        assert_eq!((desync.step, desync.is_host_wrong, first_bad_step), (30, outlier == 0, None));
        assert_eq!((place.table.unwrap(), place.chunk, place.row), ("table 1".into(), Some(1), Some(2)));
        assert_eq!((entity.unwrap(), network.world(0).ran.len()), ("entity 6".into(), given.len()));
    }
}

#[test]
fn a_flaw_that_repeats_is_traced_to_its_step() {
    for outlier in [1, 0] {
        let mut network = Network::of(3, rules());
        network.peer_mut(outlier).game_mut().flaw = Some(41);
        let finding = one_finding(&mut network, outlier);
        assert_eq!((finding.desync.step, finding.first_bad_step), (60, Some(41)));
        assert_eq!(finding.entity.unwrap(), "entity 9");
    }
}

#[test]
fn without_a_strict_majority_the_host_is_right() {
    let mut network = Network::of(4, rules());
    (2..4).for_each(|at| network.peer_mut(at).game_mut().world.tables[1][0] = 1);
    assert_eq!(network.settle(5000).tables[1][0], 0);
    assert!(!findings(&network, 3)[0].desync.is_host_wrong);
}

#[test]
fn a_desync_after_the_last_regular_check_is_mended_before_the_end() {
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
