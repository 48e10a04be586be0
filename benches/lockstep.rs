//! Sessions over loopback: the bytes of a step, a late join, and 512 peers.

mod support;

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use modstep::session::{Event, Key, Pacing, Participant, Rules, Session};
use modstep::{Command, Game, NativeMod, Pack};
use modstep_game::internal::PackInternals;
use support::{loader, repository, step};

const PEERS: usize = 512;
const BURST: usize = 400;
const CROWD_STEPS: u64 = 600;
const PATIENCE: Duration = Duration::from_secs(300);

mod crowd {
    use modstep_sdk::prelude::*;

    #[table(from = "modstep", name = "seat", spawn)]
    struct Player {
        #[added]
        number: i64,
    }

    #[singleton]
    struct Tally {
        cheers: i64,
    }

    #[command]
    struct Cheer {
        volume: i64,
    }

    #[system(setup)]
    fn seat(cx: &mut Cx) {
        (0..super::PEERS as i64).for_each(|number| _ = cx.spawn(Player { number }));
    }

    #[system(Cheer)]
    fn cheer(volume: i64, cx: &mut Cx) {
        cx.add(cx.singleton(), Tally::cheers, volume);
    }

    export!(Player, Tally, seat, cheer);
}

/// Words on the command line choose among the parts: bytes, join and crowd.
fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_wanted = |part: &str| words.is_empty() || words.iter().any(|word| word == part);
    let load = |name: &str| loader(2).load(repository("example-mods/packs").join(name)).unwrap();
    if is_wanted("bytes") {
        let [small, large] = ["realm", "realm-scale"].map(|name| bytes_a_step(&load(name)));
        println!("Bytes a step on one link, both ways, with a command every 10 steps");
        println!("  realm: {small:.1}\n  realm-scale: {large:.1} ({:.2} x)", large / small);
    }
    if is_wanted("join") {
        println!("A late join to realm-scale, which runs at 10 steps a second meanwhile");
        let mut game = start(&load("realm-scale"));
        for age in [0, 365, 1825] {
            (game.world().step()..age).for_each(|_| step(&mut game));
            late_join(game.pack().resume(&game.snapshot()).unwrap());
        }
    }
    if is_wanted("crowd") {
        crowd();
    }
}

fn start(pack: &Pack) -> Game {
    let game = pack.start(0).unwrap();
    assert_eq!(game.setup_report().faults, []);
    game
}

fn participant() -> Participant {
    Participant::new(Key::generate().unwrap(), "peer").timeout(PATIENCE)
}

/// Polls a session until an event is the wanted one.
fn until(session: &mut Session, mut is_wanted: impl FnMut(&mut Session, Option<Event>) -> bool) {
    let started = Instant::now();
    loop {
        let event = session.poll(Duration::from_millis(10));
        assert!(
            started.elapsed() < PATIENCE && !matches!(event, Some(Event::Desync(_) | Event::Ended(Err(_))))
        );
        if is_wanted(session, event) {
            return;
        }
    }
}

/// Polls the host on a thread of its own for as long as `work` takes.
fn beside<T>(host: &mut Session, mut hear: impl FnMut(Event) + Send, work: impl FnOnce() -> T) -> T {
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            until(host, |_, event| {
                event.into_iter().for_each(&mut hear);
                is_done.load(Ordering::Relaxed)
            });
        });
        let result = work();
        is_done.store(true, Ordering::Relaxed);
        result
    })
}

fn bytes_a_step(pack: &Pack) -> f64 {
    let mut rules = Rules::new(pack);
    // With no delay to spare, no two steps share a packet, which would make the count depend on timing.
    (rules.speed, rules.start_players, rules.delay_steps) = (None, Some(2), 1);
    let mut host = participant().host(start(pack), &rules).unwrap();
    let mut client = participant().join(pack, host.address().unwrap()).unwrap();
    let command = Command::new(1, "realm.set_tax").with("rate", "0.2");
    (0..200).step_by(10).for_each(|step| client.send_at(step, &command).unwrap());
    let mut bytes_at = |step| {
        until(&mut client, |client, _| client.game().is_some_and(|game| game.world().step() == step));
        client.sent_bytes() + client.received_bytes()
    };
    let [before, after] = beside(&mut host, drop, || [bytes_at(15), bytes_at(135)]);
    (after - before) as f64 / 120.0
}

fn late_join(game: Game) {
    let (pack, age) = (game.pack().clone(), game.world().step());
    let mut host = participant().host(game, &Rules::new(&pack)).unwrap();
    until(&mut host, |_, event| matches!(event, Some(Event::Stepped { .. })));
    let started = Instant::now();
    let mut client = participant().join(&pack, host.address().unwrap()).unwrap();
    let seconds = beside(&mut host, drop, || {
        until(&mut client, |_, event| matches!(event, Some(Event::Admitted(_))));
        started.elapsed().as_secs_f64()
    });
    println!(
        "  at step {age}: seated after {seconds:.2} s and {:.1} MB",
        client.received_bytes() as f64 / 1e6
    );
}

/// One thread is the host, and one is all the clients, each with a socket and a world of its own.
fn crowd() {
    #[cfg(unix)]
    rlimit::increase_nofile_limit(8 * PEERS as u64).unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("pack.toml"), "[pack]\nname = \"crowd\"").unwrap();
    let load = || loader(1).native(NativeMod::new("crowd", "1.0.0", crowd::MOD)).load(folder.path()).unwrap();
    let (hosts, clients) = (load(), load());
    let mut rules = Rules::new(&hosts);
    (rules.speed, rules.pacing, rules.start_players) = (Some(60), Pacing::Host, Some(PEERS as u32));
    // A long delay keeps the burst in one step even if the clients, which share a thread, fall behind.
    (rules.delay_steps, rules.last_step) = (60, Some(CROWD_STEPS));
    let mut host = participant().without_seat().host(start(&hosts), &rules).unwrap();
    let (address, mut steps) = (host.address().unwrap(), Vec::new());
    let hear = |event| {
        if let Event::Stepped { commands, report, .. } = event {
            assert!(report.refusals.iter().all(Option::is_none));
            steps.push((Instant::now(), commands.iter().filter(|one| one.name == "crowd.cheer").count()));
        }
    };
    let play = || {
        let (mut peers, mut ended, started) = (Vec::<Session>::new(), 0, Instant::now());
        while ended < PEERS {
            assert!(started.elapsed() < PATIENCE);
            // A few at a time, since the host bounds the rate of handshakes.
            if peers.len() < PEERS && peers.iter().filter(|peer| peer.me().is_none()).count() < 16 {
                let mut peer = participant().join(&clients, address).unwrap();
                if peers.len() < BURST {
                    peer.send_at(CROWD_STEPS / 2, &Command::new(0, "crowd.cheer").with("volume", 1)).unwrap();
                }
                peers.push(peer);
                continue;
            }
            for peer in &mut peers {
                while let Some(event) = peer.poll(Duration::ZERO) {
                    ended += usize::from(matches!(event, Event::Ended(Ok(()))));
                    assert!(!matches!(event, Event::HostLost | Event::Desync(_) | Event::Ended(Err(_))));
                }
            }
        }
        (peers, Instant::now())
    };
    // On the clients' own worker, which spares each of their 30,000 steps a second a change of thread.
    let (mut peers, ended) = beside(&mut host, hear, || clients.workers().install(play));
    assert!(peers.iter_mut().all(|peer| peer.fingerprint() == host.fingerprint()));
    let tally = host.game().unwrap().world().table("crowd.tally").unwrap();
    assert_eq!(tally.total("cheers"), Some(BURST as i128));
    let (first, last) = (steps[0].0, steps[steps.len() - 1].0);
    let gap = steps.windows(2).map(|pair| pair[1].0 - pair[0].0).max().unwrap();
    println!("{PEERS} players, host-paced at 60 steps a second, for {} steps", steps.len());
    println!("  the host: {:.1} steps a second", (steps.len() - 1) as f64 / (last - first).as_secs_f64());
    println!("  the longest gap between steps: {:.0} ms", gap.as_secs_f64() * 1e3);
    println!(
        "  the most commands in one step: {} of {BURST}",
        steps.iter().map(|step| step.1).max().unwrap()
    );
    println!("  the last client ended {:.2} s after the last step", (ended - last).as_secs_f64());
}
