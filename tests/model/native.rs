//! Native mods are not metered, and an error stops them although it does not unwind.
//!
//! `.ci/panic-abort` checks each kind of error in a program that cannot unwind.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use modstep::{Command, FaultKind, Game, Point, Recorder, Replay, Service, Standing};
use modstep_sim::replay::{Start, Writer};

use super::{faults_in, ints, pack_with, run, start};
use crate::support::{Scratch, loader};

/// Each system passes at least one default quota.
mod giant {
    use modstep_sdk::prelude::*;

    #[table(sleeps)]
    struct Grain {
        #[index]
        heap: i64,
        /// Counts towards `state_bytes`, but takes no memory while it is empty.
        history: Text<800>,
    }

    #[table(from = "self", name = "grain")]
    struct Heaped {
        heap: i64,
    }

    #[singleton]
    struct Counts {
        found: i64,
        sown: i64,
        chirps: i64,
    }

    #[event(spawned = Grain)]
    struct Sown {
        history: Text<800>,
    }

    #[event]
    struct Chirp {}

    #[command]
    struct Flood {}

    #[service]
    fn toil() -> i64;

    pub const ROWS: i64 = 270_000;

    #[system(setup)]
    fn sow(cx: &mut Cx) {
        for _ in 0..ROWS {
            cx.spawn(Heaped { heap: 0 });
        }
        toil();
    }

    #[system(Sown)]
    fn count_sown(cx: &mut Cx) {
        cx.add(cx.singleton(), Counts::sown, 1);
    }

    #[system(Chirp)]
    fn count_chirps(cx: &mut Cx) {
        cx.add(cx.singleton(), Counts::chirps, 1);
    }

    /// Passes the quotas of fuel, query cells, effects, timers, events and log bytes.
    fn do_too_much(cx: &mut Cx) {
        toil();
        let grains = cx.find(Grain::heap, 0);
        let counts = cx.singleton();
        for grain in grains {
            cx.add(counts, Counts::found, 1);
            for _ in 0..3 {
                cx.sleep_entity(grain, Some(1_000));
            }
            cx.send(Chirp {});
        }
        for _ in 0..1_000 {
            info!("a line");
        }
    }

    #[system(every = 1000)]
    fn work(cx: &mut Cx) {
        do_too_much(cx);
    }

    #[system(Flood)]
    fn flood(cx: &mut Cx) {
        do_too_much(cx);
    }

    #[system(Seat, ai, every = 1000)]
    fn play(id: Ref<Seat>, cx: &mut Cx) {
        if id.slot() == 1 {
            cx.issue(Flood {});
        }
    }

    #[system(Counts, view)]
    fn show() {
        toil();
    }

    export!(Heaped, toil, sow, count_sown, count_chirps, work, flood, play, show);
}

fn expensive_service() -> Service {
    Service::new("toil", |(): (), fuel| fuel.pay(1 << 50).map(|()| 0_i64))
}

#[test]
fn no_default_quota_or_price_applies_to_setups_systems_commands_events_or_views() {
    let pack = pack_with(loader().service(expensive_service()), &[("giant", giant::MOD)], "");
    let mut game = pack.start(0).unwrap();
    assert_eq!(game.setup_report().faults, []);

    let report = game.step(&[Command::new(0, "giant.flood")]).unwrap();
    assert_eq!(report.faults, []);
    assert_eq!(report.refusals, [None]);
    assert_eq!(report.log.len(), 2_000);
    run(&mut game, 2);
    assert_eq!(ints(&game, "giant.counts.sown"), [giant::ROWS]);
    assert_eq!(ints(&game, "giant.counts.found"), [3 * giant::ROWS], "a system, a player and the AI");
    assert_eq!(ints(&game, "giant.counts.chirps"), [3 * giant::ROWS]);
    assert_eq!(game.draw(Point::ZERO, Point::ZERO).unwrap().report.faults, []);
    assert!(game.costs().iter().all(|cost| cost.fuel == 0));
}

mod crowd {
    use modstep_sdk::prelude::*;

    #[table]
    struct Person {}

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        for _ in 0..250_001 {
            cx.spawn(Person {});
        }
    }

    export!(Person, fill);
}

fn crowd_size(game: &Game) -> usize {
    game.world().table("crowd.person").unwrap().len()
}

#[test]
fn only_a_quota_that_the_pack_lowers_applies() {
    let start_under = |quotas| pack_with(loader(), &[("crowd", crowd::MOD)], quotas).start(0).unwrap();
    assert_eq!(crowd_size(&start(&[("crowd", crowd::MOD)])), 250_001);
    assert_eq!(crowd_size(&start_under("[quotas]\nevents = 1")), 250_001);
    assert_eq!(crowd_size(&start_under("[quotas]\nrows = 9\n[quotas.crowd]\nrows = 250_000")), 250_001);
    let lowered = [
        ("[quotas]\nrows = 9", FaultKind::QuotaExceeded),
        ("[quotas]\nsetup_fuel = 9_000", FaultKind::OutOfFuel),
    ];
    for (quotas, kind) in lowered {
        let game = start_under(quotas);
        assert_eq!(game.setup_report().faults[0].kind, kind);
        assert_eq!(crowd_size(&game), 0);
    }
}

#[test]
fn a_replay_is_played_under_the_rule_that_it_was_recorded_with() {
    let pack = pack_with(loader(), &[("crowd", crowd::MOD)], "");
    let scratch = Scratch::new();
    let path = scratch.path("new.replay");
    Recorder::create_from_seed(&path, &pack, 0).unwrap().finish().unwrap();
    let replay = Replay::open(path).unwrap();
    assert_eq!(crowd_size(&replay.start(&pack).unwrap()), 250_001);

    // Release 0.1.0 wrote the same start, without the flag.
    let save = replay.origin().to_bytes().unwrap();
    let mut bytes = Vec::new();
    let start = Start { save, needs_setup: true, has_unmetered_mods: false };
    Writer::open(&mut bytes, &start).unwrap().end().unwrap();
    let game = Replay::open(scratch.write("old.replay", bytes)).unwrap().start(&pack).unwrap();
    assert_eq!(crowd_size(&game), 0);
    assert_eq!(game.standing("crowd"), Some(Standing::Suspended));
}

mod stubborn {
    use modstep_sdk::prelude::*;

    #[table]
    struct Unlisted {}

    #[system]
    fn insist(cx: &mut Cx) {
        while cx.spawn(Unlisted {}).is_none() {}
    }

    #[system]
    fn trust(cx: &mut Cx) {
        cx.scan::<Unlisted>().next().unwrap();
    }

    export!(insist, trust);
}

#[test]
fn a_refused_call_is_the_fault_even_if_the_system_then_loops_or_panics() {
    let faults = faults_in(&mut start(&[("stubborn", stubborn::MOD)]), 1);
    let kinds: Vec<_> = faults.iter().map(|fault| fault.kind).collect();
    assert_eq!(kinds, [FaultKind::InvalidCall; 2]);
}

mod yard {
    use modstep_sdk::prelude::*;

    #[table]
    struct Brick {}

    #[command]
    struct Lay {
        bricks: i64,
        shifts: i64,
    }

    #[service]
    fn toil() -> i64;

    #[system(Lay)]
    fn lay(bricks: i64, shifts: i64, cx: &mut Cx) {
        for _ in 0..bricks {
            cx.spawn(Brick {});
        }
        for _ in 0..shifts {
            toil();
        }
    }

    export!(Brick, toil, lay);
}

/// Its AI orders 20,000 bricks in every step, and endless work in the first.
mod foreman {
    use modstep_sdk::prelude::*;

    #[table(from = "modstep", name = "seat", spawn)]
    struct Foreman {}

    #[command(from = "yard", spawn)]
    struct Lay {
        bricks: i64,
        shifts: i64,
    }

    #[system(setup)]
    fn hire(cx: &mut Cx) {
        cx.spawn(Foreman {});
    }

    #[system(Seat, ai)]
    fn order(cx: &mut Cx) {
        cx.issue(Lay { bricks: 20_000, shifts: if cx.step() == 0 { i64::MAX } else { 0 } });
    }

    export!(Foreman, Lay, hire, order);
}

#[test]
fn a_metered_ai_gets_neither_endless_work_nor_endless_rows_from_a_native_handler() {
    let shifts = Arc::new(AtomicU64::new(0));
    let counted = shifts.clone();
    let toil = Service::new("toil", move |(): (), fuel| {
        fuel.pay(1_000_000)?;
        Ok(counted.fetch_add(1, Relaxed) as i64)
    });
    // A lowered quota meters the sender, as the sandbox would.
    let quotas = "[quotas.foreman]\nunit_fuel = 50000000\n";
    let mods = [("yard", yard::MOD), ("foreman", foreman::MOD)];
    let mut game = pack_with(loader().service(toil), &mods, quotas).start(0).unwrap();
    let kinds: Vec<_> = faults_in(&mut game, 15).iter().map(|fault| fault.kind).collect();
    assert_eq!(kinds, [FaultKind::OutOfFuel]);
    assert!((100..=150).contains(&shifts.load(Relaxed)), "{shifts:?}");
    assert_eq!(game.world().table("yard.brick").unwrap().len(), 240_000);
    assert_eq!(game.standing("yard"), Some(Standing::Running));
}
