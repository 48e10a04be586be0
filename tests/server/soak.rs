//! The long run of `.ci/soak`: two servers of the realm, each with two steady players and a stream of visitors.
//!
//! One mod floods the log and the realm's commands, and stalls a step now and then. The steady players' packets
//! are delayed, with jitter.
//!
//! One is killed again and again. The other never is, since a kill would hide a leak. The players' own records
//! are the judge of what was sealed, because a player sends a lost command again, and so hides that too.

use std::collections::BTreeMap;
use std::process::Command as Program;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use modstep::session::{Event, Key, Participant};
use modstep::{Command, Fingerprint, Pack};
use modstep_net::Turn;

use super::watching::{get, metrics_url, sample};
use super::{PEST_QUOTAS, Site, eventually, step};
use crate::lockstep::slow_link::SlowLink;
use crate::process::Process;
use crate::support::{Scratch, cache_folder, loader, repository};

const CONFIG: &str = "metrics = 0\nthreads = 1\n[rules]\nspeed = 30\ndrop_wait = 0\ncut_after = 1\n\
    [saves]\nautosave = 10\nkeep = 3\n[replays]\nkeep = 3\n";
/// The stalls are further apart than the window of strikes, so the mod is never suspended.
const PEST_SETTINGS: &str = "first_stall = 200\nstall_interval = 1100\nlines = 100\ncommands = 20\n";
/// How long a steady player's packet takes, in each direction.
const LATENCY_MS: std::ops::RangeInclusive<u64> = 40..=90;
/// The log of one process may have this much, and this much more for each second. Unfolded, it has 250 KB a second.
const LOG_BYTES_MAX: usize = 300_000;
const LOG_BYTES_PER_SECOND_MAX: usize = 4_000;
const STEADY_PLAYERS: u64 = 2;
/// How much the resident memory may grow from the run's second quarter to its last.
const GROWTH_MAX: f64 = 1.05;
/// The same for the server that is killed. Its samples are of many young processes, which differ by more than that.
const GROWTH_ACROSS_KILLS_MAX: f64 = 1.15;
/// A server fills its 4,096 turns of history in the first minutes, so a shorter run says nothing of leaks.
const SETTLED_LENGTH: Duration = Duration::from_secs(600);

/// All that the players of one server have seen.
#[derive(Default)]
struct Record {
    steps: BTreeMap<u64, (Vec<Command>, Option<Fingerprint>)>,
    /// Each turn's bytes, which include the hash of all before it.
    turns: BTreeMap<u64, Vec<u8>>,
    sent: Vec<Command>,
    visits: u64,
    drops: u64,
    checks: u64,
    delay_steps_max: u32,
    failures: Vec<String>,
}

struct Arena {
    pack: Pack,
    address: String,
    slow_link: SlowLink,
    record: Mutex<Record>,
    /// How many times a steady player has been let in.
    admissions: AtomicU64,
    is_winding_down: AtomicBool,
    is_over: AtomicBool,
}

/// The players stop when the test does, also if it fails.
struct Curtain<'a>(&'a Arena);

impl Drop for Curtain<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, SeqCst);
    }
}

fn random_time(milliseconds: std::ops::Range<u64>) -> Duration {
    use std::hash::{BuildHasher, RandomState};
    Duration::from_millis(
        milliseconds.start + RandomState::new().hash_one(()) % (milliseconds.end - milliseconds.start),
    )
}

impl Arena {
    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }

    /// Plays until `stay` is over, or without one to the end. A steady player gives a command every few steps.
    fn play(&self, player: Participant, stay: Option<Duration>, says_goodbye: bool) {
        let address = if stay.is_some() { self.address.clone() } else { self.slow_link.address.to_string() };
        let mut session = player.tell_turns().join(&self.pack, address).unwrap();
        let (came, mut next_command) = (Instant::now(), Instant::now());
        while !self.is_over.load(SeqCst) {
            if stay.is_some_and(|stay| came.elapsed() > stay) {
                if !says_goodbye {
                    return self.record().drops += 1;
                }
                session.leave();
            }
            let seat = session.me().and_then(|me| me.seat).filter(|_| stay.is_none());
            if let Some(seat) =
                seat.filter(|_| Instant::now() > next_command && !self.is_winding_down.load(SeqCst))
            {
                let mut record = self.record();
                let rate = format!("0.1{:07}", record.sent.len());
                let command = Command::new(seat, "realm.set_tax").with("rate", rate);
                session.send(&command).unwrap();
                record.sent.push(command);
                next_command = Instant::now() + random_time(50..300);
            }
            let Some(event) = session.poll(Duration::from_millis(20)) else { continue };
            let mut record = self.record();
            match event {
                Event::Turn(bytes) => {
                    let number = Turn::from_bytes(&bytes).unwrap().number;
                    if *record.turns.entry(number).or_insert_with(|| bytes.clone()) != bytes {
                        record.failures.push(format!("turn {number} was sealed twice, with other contents"));
                    }
                }
                Event::Stepped { commands, .. } => {
                    let step = session.game().unwrap().world().step() - 1;
                    let seen = (commands, (step % 30 == 29).then(|| session.fingerprint()).flatten());
                    if *record.steps.entry(step).or_insert_with(|| seen.clone()) != seen {
                        record.failures.push(format!("step {step} was run twice, differently"));
                    }
                }
                Event::Admitted(_) if stay.is_none() => _ = self.admissions.fetch_add(1, SeqCst),
                Event::Admitted(_) => record.visits += 1,
                Event::DelayChanged(steps) => record.delay_steps_max = record.delay_steps_max.max(steps),
                Event::Agreed { .. } => record.checks += 1,
                Event::Desync(desync) => record.failures.push(desync.to_string()),
                Event::Ended(outcome) => {
                    return record.failures.extend(outcome.err().map(|why| why.to_string()));
                }
                _ => {}
            }
        }
    }

    /// Four players who come back for their seats, and observers who are new each time.
    fn send_visitors(&self) {
        let regulars = [(); 4].map(|()| Key::generate().unwrap());
        for visit in (0..).take_while(|_| !self.is_over.load(SeqCst)) {
            let visitor = match regulars.get(visit % 5) {
                Some(key) => Participant::new(key.clone(), "visitor"),
                None => Participant::new(Key::generate().unwrap(), "observer").without_seat(),
            };
            self.play(visitor, Some(random_time(200..4000)), visit % 3 == 0);
        }
    }
}

/// `$MODSTEP_SOAK_PROGRAM` is another build of the command to put to the test.
fn launch(site: &Site) -> Process {
    let program = std::env::var_os("MODSTEP_SOAK_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_modstep").into());
    let mut command = Program::new(program);
    command.current_dir(site.scratch.path("")).env("MODSTEP_CACHE", cache_folder());
    Process::of(command.args(site.serve_line().split(' ')))
}

/// Gives the URL of its metrics.
fn start(site: &mut Site) -> String {
    site.start_as(launch(site));
    metrics_url(&site.server().stderr)
}

fn median(samples: &[f64]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

/// The example pack `realm`, with the pest.
fn site() -> Site {
    let scratch = Scratch::new();
    let folders = ["realm", "trade", "plague", "folklore"].map(|name| (name, format!("example-mods/{name}")));
    let mut pack = String::from("[pack]\nname = \"soak\"\n[mods]\n");
    for (name, folder) in folders.into_iter().chain([("pest", "tests/guests/pest".into())]) {
        pack += &format!("{name}.path = {:?}\n", repository(&folder));
    }
    let pack = scratch.write("soak.toml", format!("{pack}[settings.pest]\n{PEST_SETTINGS}{PEST_QUOTAS}"));
    Site::install(scratch, &pack, CONFIG)
}

fn soak(name: &str, length: Duration, is_killed: bool) {
    let mut site = site();
    let mut url = start(&mut site);
    let (record, admissions, is_winding_down, is_over) = Default::default();
    let pack = loader().threads(1).load(site.scratch.path("mods")).unwrap();
    let slow_link = SlowLink::new(site.address.parse().unwrap(), LATENCY_MS);
    let began = Instant::now();
    let arena = &Arena {
        pack,
        address: site.address.clone(),
        slow_link,
        record,
        admissions,
        is_winding_down,
        is_over,
    };
    let (mut kills, mut saves, mut memory, mut descriptors) = (0, 0.0, Vec::new(), Vec::new());
    thread::scope(|scope| {
        let _curtain = Curtain(arena);
        for _ in 0..STEADY_PLAYERS {
            scope.spawn(|| arena.play(Participant::new(Key::generate().unwrap(), "steady"), None, false));
        }
        let all_are_back = |kills: u64| {
            eventually(|| (arena.admissions.load(SeqCst) >= STEADY_PLAYERS * (kills + 1)).then_some(()))
        };
        all_are_back(0);
        scope.spawn(|| arena.send_visitors());
        let started = Instant::now();
        while started.elapsed() < length {
            thread::sleep(random_time(1100..if is_killed { 12_000 } else { 3000 }));
            let page = get(&url);
            assert_eq!(
                [sample(&page, "modstep_desyncs_total"), sample(&page, "modstep_failed_saves_total")],
                [Some(0.0); 2]
            );
            memory.extend(sample(&page, "process_resident_memory_bytes"));
            descriptors.extend(
                std::fs::read_dir(format!("/proc/{}/fd", site.server().id())).map(|all| all.count() as f64),
            );
            let autosaves = sample(&page, "modstep_saves_total").unwrap();
            saves = if is_killed { saves + autosaves } else { autosaves };
            if is_killed {
                // Every third kill comes around a save, and every fifth is followed by one during the restart.
                let _admin = (kills % 3 == 2).then(|| {
                    let admin = Process::start(&site.scratch, "admin save");
                    site.server().says("the admin asks");
                    thread::sleep(random_time(8..25));
                    admin
                });
                site.kill();
                kills += 1;
                if kills % 5 == 0 {
                    let _doomed = launch(&site);
                    thread::sleep(random_time(1..150));
                }
                url = start(&mut site);
                all_are_back(kills);
            }
            let failures = arena.record().failures.clone();
            assert!(failures.is_empty(), "after {kills} kills: {failures:?}");
        }
        arena.is_winding_down.store(true, SeqCst);
        let goal = step(&site.run_on(60));
        eventually(|| arena.record().steps.contains_key(&goal).then_some(()));
    });
    let log_bytes = site.stop().stderr.len();
    assert!(
        log_bytes < LOG_BYTES_MAX + LOG_BYTES_PER_SECOND_MAX * began.elapsed().as_secs() as usize,
        "{log_bytes}"
    );

    let Record { steps, turns, sent, visits, drops, checks, delay_steps_max, failures } = &*arena.record();
    assert!(failures.is_empty(), "{failures:?}");
    let cuts =
        steps.values().flat_map(|(commands, _)| commands).filter(|one| one.name == "modstep.cut").count();
    assert!(cuts > 0 && *delay_steps_max > 2, "{cuts} cuts, and a delay of {delay_steps_max}");
    let text = |command: &Command| serde_json::to_string(command).unwrap();
    let run = steps.values().flat_map(|(commands, _)| commands).filter(|one| one.name == "realm.set_tax");
    let [mut run, mut sent] = [run.map(text).collect::<Vec<_>>(), sent.iter().map(text).collect()];
    run.sort();
    sent.sort();
    assert!(run == sent, "{} commands were given and {} have run", sent.len(), run.len());
    let (oldest, saves_kept) = (&site.files("state/eras/1", "")[0], site.files("state/eras/1", ".save"));
    let [replays, damaged] = ["state/replays", "state/damaged"].map(|folder| site.files(folder, "").len());
    assert_eq!((oldest, saves_kept.len(), replays, damaged), (&saves_kept[0], 3, 3, 0));
    println!(
        "{name}: {} steps, {} turns, {} commands, {kills} kills, {saves} autosaves, {visits} joins, {drops} drops, {checks} checks, \
         {cuts} cuts, a delay of up to {delay_steps_max} steps, {log_bytes} bytes in the last log",
        steps.len(),
        turns.len(),
        sent.len()
    );
    let growth_max = if is_killed { GROWTH_ACROSS_KILLS_MAX } else { GROWTH_MAX };
    // Only Linux gives these.
    for (what, samples, unit, slack) in
        [("MB resident", memory, 1e6, 0.0), ("open files", descriptors, 1.0, 2.0)]
    {
        if samples.len() >= 4 {
            let quarters = [0, 1, 2, 3]
                .map(|at| median(&samples[at * samples.len() / 4..(at + 1) * samples.len() / 4]) / unit);
            println!("{name}: {what}, the median of each quarter: {quarters:.2?}");
            let is_flat = quarters[3] <= quarters[1] * growth_max + slack;
            assert!(is_flat || length < SETTLED_LENGTH, "{what} has grown");
        }
    }
}

#[test]
#[ignore = "it takes 20 minutes; see .ci/soak"]
fn servers_soak() {
    let seconds = std::env::var("MODSTEP_SOAK_SECONDS").map_or(1200, |text| text.parse().unwrap());
    thread::scope(|scope| {
        scope.spawn(|| soak("killed", Duration::from_secs(seconds), true));
        soak("long-lived", Duration::from_secs(seconds), false);
    });
}
