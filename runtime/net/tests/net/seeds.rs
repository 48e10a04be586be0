//! Random faults, from a seed. `MODSTEP_SEEDS=FIRST..END` chooses the seeds.

use std::collections::BTreeSet;
use std::panic::catch_unwind;

use modstep_net::{Change, Event, HostAction, Pacing, Rules, SeatRequest, Timing};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::network::{Network, TICK_MS, TIMEOUT_MS, rules};

const FAULTY_MS: u64 = 8000;
const RECOVERY_MS: u64 = 30_000;

struct Dice {
    seed: u64,
    rolls: u64,
}

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.rolls += 1;
        (xxh3_64_with_seed(&self.rolls.to_le_bytes(), self.seed) % bound as u64) as usize
    }

    fn one_in(&mut self, bound: usize) -> bool {
        self.below(bound) == 0
    }
}

/// What a run went through, so that a simulator that stops causing trouble is noticed.
#[derive(Debug, Default)]
struct Coverage {
    terms: u32,
    crashes: usize,
    commands: usize,
    /// The worlds that were replaced, beyond each peer's first.
    reloads: usize,
    /// Whether there were two hosts at some moment.
    splits: u32,
    slow_steps: usize,
    cuts: usize,
    delay_changes: usize,
}

fn random_timing(dice: &mut Dice) -> Timing {
    Timing { adapts_delay: !dice.one_in(3), cut_after_ms: [None, Some(100), Some(1200)][dice.below(3)] }
}

/// Now and then makes a step slow, a machine slower or faster, or the host change the delay or its timing. It returns
/// the number of the command that it has given, if any.
fn vary_time(network: &mut Network, dice: &mut Dice, machine: usize) -> Option<u64> {
    let peer = network.machines[machine].peer.as_mut()?;
    match dice.below(1000) {
        0..4 => return network.give_slow(machine, dice.below(3 * TIMEOUT_MS as usize / 2) as u32).ok(),
        4..14 => peer.game_mut().slowness_percent = dice.below(100) as u64,
        14..18 => _ = peer.host_action(HostAction::Timing(random_timing(dice))),
        18..28 => {
            let rules = Rules { delay_steps: 1 + dice.below(8) as u32, ..peer.ledger()?.rules.clone() };
            _ = peer.host_action(HostAction::Rules(rules));
        }
        _ => {}
    }
    None
}

/// With slow steps and uneven links, but no fault, nobody is dropped and each planned command runs in its step.
fn play_without_faults(seed: u64) {
    let mut dice = Dice { seed, rolls: u64::MAX / 2 };
    let players = 2 + dice.below(3);
    let mut network = Network::of(players, rules());
    network.set_timing(random_timing(&mut dice));
    let mut planned = Vec::new();
    for _ in 0..FAULTY_MS / 2 / TICK_MS {
        let machine = dice.below(players);
        vary_time(&mut network, &mut dice, machine);
        match dice.below(100) {
            0..2 => network.machines[machine].latency_ms = dice.below(70) as u64,
            2..30 => {
                // This is further ahead than any delay here.
                let step = network.world(0).step + 20 + dice.below(10) as u64;
                planned.push((step, Some(machine as u32), network.plan(machine, step)));
            }
            _ => {}
        }
        network.tick();
    }
    let world = network.settle(RECOVERY_MS);
    assert_eq!(
        (network.hosts_lost(), network.ledger(0).term.number),
        (0, 1),
        "a busy peer was taken for gone"
    );
    for command in planned {
        assert!(world.ran.contains(&command), "{command:?} has not run in its step");
    }
}

fn play(seed: u64) -> Coverage {
    let mut dice = Dice { seed, rolls: 0 };
    let players = 2 + dice.below(4);
    let pacing = if dice.one_in(4) { Pacing::Host } else { Pacing::Strict };
    let delay_steps = 1 + dice.below(4) as u32;
    let drop_wait_ms = [0, 500, 3000][dice.below(3)];
    let mut network = Network::of(players, Rules { pacing, delay_steps, drop_wait_ms, ..rules() });
    network.set_timing(random_timing(&mut dice));
    let mut given = Vec::new();
    let mut crashed = BTreeSet::new();
    let mut is_split = false;
    for _ in 0..FAULTY_MS / TICK_MS {
        let (machine, other) = (dice.below(network.machines.len()), dice.below(network.machines.len()));
        let hosts = network.hosts();
        let victim = hosts.first().copied().filter(|_| dice.one_in(2)).unwrap_or(machine);
        crashed.extend((0..network.machines.len()).filter(|at| network.machines[*at].peer.is_none()));
        // One player always keeps its world, since nothing can bring back a game that nobody has.
        let is_sound = |at: &usize| {
            *at != victim && !crashed.contains(at) && network.machines[*at].crash_after.is_none()
        };
        let may_crash = (0..players).any(|at| is_sound(&at));
        let is_running = network.machines[machine].peer.is_some();
        match dice.below(1000) {
            0..200 if is_running => given.extend(network.give(machine).map(|number| (machine, number))),
            200..220 => network.machines[machine].latency_ms = dice.below(40) as u64,
            220..226 => _ = network.cuts.insert((machine, other)),
            226..228 => network.isolate(victim),
            228..233 => network.cuts.clear(),
            233..236 => network.machines[machine].is_deaf = true,
            236..256 => network.machines[machine].is_deaf = false,
            256..259 if may_crash => {
                network.machines[victim].crash_after = Some((dice.below(8) as u32, dice.one_in(2)))
            }
            259..269 if !is_running => network.restart(machine),
            269..271 if is_running => _ = network.peer_mut(machine).pause(true),
            271..311 if is_running => _ = network.peer_mut(machine).pause(false),
            311 if network.machines.len() < 7 => _ = network.join(SeatRequest::NoSeat),
            _ => {}
        }
        given.extend(vary_time(&mut network, &mut dice, machine).map(|number| (machine, number)));
        network.tick();
        is_split |= hosts.len() > 1;
    }

    network.cuts.clear();
    for at in 0..network.machines.len() {
        network.machines[at].is_deaf = false;
        network.machines[at].crash_after = None;
    }
    // A newcomer gives up sooner than a member, so each is started again until it is in.
    for _ in 0..RECOVERY_MS / 100 {
        for at in 0..network.machines.len() {
            let has_given_up = |peer: &modstep_net::Peer<_>| peer.has_ended() && peer.ledger().is_none();
            if network.machines[at].peer.as_ref().is_none_or(has_given_up) {
                crashed.insert(at);
                network.restart(at);
            }
            _ = network.peer_mut(at).pause(false);
        }
        network.run(100);
        let is_playing = |at| network.peer(at).player().is_some() && network.ledger(at).pause.is_none();
        if network.hosts().len() == 1 && (0..network.machines.len()).all(is_playing) {
            break;
        }
    }
    // A command that was given under the longest delay lies further ahead than one round of this goes.
    network.settle(RECOVERY_MS);
    let world = network.settle(RECOVERY_MS);
    assert_eq!(network.running().len(), network.machines.len(), "a peer has given up");

    let ran: BTreeSet<u64> = world.numbers().into_iter().collect();
    for (machine, number) in given.into_iter().filter(|(machine, _)| !crashed.contains(machine)) {
        assert!(ran.contains(&number), "command {number} of machine {machine} is lost");
    }
    let count = |is_wanted: fn(&Event<_>) -> bool| {
        network.machines.iter().flat_map(|machine| &machine.events).filter(|event| is_wanted(event)).count()
    };
    assert_eq!(count(|event| matches!(event, Event::Desync(_))), 0, "the protocol itself caused a desync");
    Coverage {
        terms: network.ledger(0).term.number - 1,
        crashes: crashed.len(),
        commands: ran.len(),
        reloads: count(|event| matches!(event, Event::Loaded)) + 1 - network.machines.len(),
        splits: is_split.into(),
        slow_steps: world.slow_steps.len(),
        cuts: world.cut_steps.len(),
        delay_changes: network
            .heard(0, |event| matches!(event, Event::Changed(Change::Delay(_))).then_some(()))
            .len(),
    }
}

#[test]
fn play_survives_random_faults() {
    let seeds = std::env::var("MODSTEP_SEEDS").unwrap_or("0..300".into());
    let (first, end) = seeds.split_once("..").expect("MODSTEP_SEEDS is FIRST..END");
    let seeds = first.parse().unwrap()..end.parse::<u64>().unwrap();
    let mut all = Coverage::default();
    let mut failed = Vec::new();
    for seed in seeds.clone() {
        let Ok(one) = catch_unwind(|| {
            play_without_faults(seed);
            play(seed)
        }) else {
            eprintln!("seed {seed} fails; run it alone with MODSTEP_SEEDS={seed}..{}", seed + 1);
            failed.push(seed);
            if failed.len() < 5 { continue } else { break }
        };
        all.terms += one.terms;
        all.crashes += one.crashes;
        all.splits += one.splits;
        all.commands += one.commands;
        all.reloads += one.reloads;
        all.slow_steps += one.slow_steps;
        all.cuts += one.cuts;
        all.delay_changes += one.delay_changes;
    }
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
    println!("seeds {seeds:?}: {all:?}");
    let count = seeds.count() as u32;
    assert!(
        count < 100 || all.terms > count / 2 && all.splits > count / 20 && all.crashes as u32 > count / 2
    );
    let rarest = all.slow_steps.min(all.cuts).min(all.delay_changes);
    assert!(count < 100 || rarest as u32 > count / 4);
}
