//! What a fault drops, and what follows from it.

use modstep::{Command, FaultKind, Standing, StepError};
use modstep_game::internal::GameInternals;

use super::{faults_in, ints, pack_with, run, start, start_with};
use crate::support::loader;

macro_rules! herd {
    ($module:ident, $($option:tt)*) => {
        mod $module {
            use modstep_sdk::prelude::*;

            #[table(sleeps)]
            struct Cow {
                number: i64,
                #[index]
                age: i64,
            }

            #[table]
            struct Calf {}

            #[system(setup)]
            fn fill(cx: &mut Cx) {
                (0..40_000).for_each(|number| _ = cx.spawn(Cow { number, age: 0 }));
            }

            #[system(Cow, $($option)*)]
            fn grow(number: i64, age: &mut i64, cx: &mut Cx) {
                *age += 1;
                match number {
                    1 => _ = cx.spawn(Calf {}),
                    2 => cx.despawn(),
                    3 => cx.sleep(),
                    _ => assert!(number != 20_500, "a mad cow"),
                }
            }

            export!(Calf, fill, grow);
        }
    };
}

herd!(parallel, stage = update);
herd!(serial, serial);

#[test]
fn a_run_that_faults_is_dropped_whole_and_its_row_is_quarantined() {
    for export in [parallel::MOD, serial::MOD] {
        let mut game = start(&[("herd", export)]);
        let tables = |game: &mut modstep::Game| {
            let of_the_mod = game
                .simulation_mut()
                .world_mut()
                .tables_mut()
                .iter_mut()
                .filter(|table| table.schema().owner() == "herd");
            of_the_mod.map(|table| table.fingerprint()).collect::<Vec<_>>()
        };
        let before = tables(&mut game);
        let [fault] = &faults_in(&mut game, 1)[..] else { panic!("one fault") };
        assert_eq!(
            (fault.step, &*fault.system, fault.row().as_deref()),
            (0, "herd.grow", Some("herd.cow 20500:1"))
        );
        assert!(fault.reason.contains("a mad cow"), "{fault:?}");
        assert_eq!(fault.kind, FaultKind::Crash);
        assert_eq!(tables(&mut game), before);

        run(&mut game, 3);
        let ages = ints(&game, "herd.cow.age");
        assert_eq!((ages.len(), ages[0], ages[2], ages[20_499], ages[20_500]), (39_999, 3, 1, 0, 3));
        let resumed = game.step(&[Command::from_host("modstep.resume").with("mod", "herd")]).unwrap();
        assert_eq!(resumed.faults.len(), 1, "resuming a mod lifts its quarantine");
    }
}

mod flaky {
    use modstep_sdk::prelude::*;

    #[singleton]
    struct Clock {
        ticks: i64,
    }

    #[system(Clock)]
    fn tick(ticks: &mut i64) {
        *ticks += 1;
    }

    #[system(every = 10)]
    fn stumble() {
        panic!("again");
    }

    export!(tick, stumble);
}

#[test]
fn a_native_mod_that_keeps_faulting_pauses_the_game_unless_its_faults_are_far_apart() {
    let mut game = start_with(&[("flaky", flaky::MOD)], "[faults]\nstrikes = 3\nwindow_steps = 10\n");
    let standings: Vec<_> = faults_in(&mut game, 21).iter().map(|fault| fault.standing).collect();
    assert_eq!(standings, [Standing::Running, Standing::Running, Standing::Pausing]);
    game.step(&[Command::from_host("modstep.suspend").with("mod", "flaky")]).unwrap();
    run(&mut game, 20);
    assert_eq!(ints(&game, "flaky.clock.ticks"), [21]);

    let mut game = start_with(&[("flaky", flaky::MOD)], "[faults]\nstrikes = 3\nwindow_steps = 9\n");
    assert_eq!(faults_in(&mut game, 100).len(), 10);
    assert_eq!(game.standing("flaky"), Some(Standing::Running));
}

#[test]
fn a_pack_may_pause_instead_until_the_host_decides() {
    let mut game = start_with(&[("flaky", flaky::MOD)], "[faults]\nstrikes = 1\naction = \"pause\"\n");
    assert_eq!(faults_in(&mut game, 1)[0].standing, Standing::Pausing);
    assert_eq!(game.step(&[]).unwrap_err(), StepError::Paused("flaky".into()));
    assert_eq!(game.world().step(), 1);
    game.step(&[Command::from_host("modstep.resume").with("mod", "flaky")]).unwrap();
    assert_eq!(ints(&game, "flaky.clock.ticks"), [2]);
}

mod post {
    use modstep_sdk::prelude::*;

    #[singleton]
    struct Mailbox {
        total: i64,
    }

    #[event]
    struct Letter {
        value: i64,
    }

    #[system(setup)]
    fn write(cx: &mut Cx) {
        [1, 0, 20, 0, 300].into_iter().for_each(|value| cx.send(Letter { value }));
    }

    #[system(Letter)]
    fn read(value: i64, cx: &mut Cx) {
        assert!(value != 0, "blank");
        cx.add(cx.singleton(), Mailbox::total, value);
    }

    export!(Mailbox, write, read);
}

#[test]
fn a_failed_event_is_consumed_and_the_others_are_handled() {
    let mut game = start(&[("post", post::MOD)]);
    assert_eq!(faults_in(&mut game, 3).len(), 2);
    assert_eq!(ints(&game, "post.mailbox.total"), [321]);
    assert_eq!(ints(&game, "modstep.mod.strikes"), [1], "a step is at most one strike");
}

mod glutton {
    use modstep_sdk::prelude::*;

    #[table(sleeps)]
    struct Mouth {
        bites: i64,
    }

    #[event]
    struct Burp {}

    #[table]
    struct Crumb {
        weight: List<i64, 100>,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        (0..3_000).for_each(|_| _ = cx.spawn(Mouth::default()));
    }

    #[system(Mouth, unit = 50)]
    fn eat(id: Ref<Mouth>, cx: &mut Cx) {
        cx.add(id, Mouth::bites, 1);
        cx.sleep_for(1);
        cx.send(Burp {});
        cx.spawn(Crumb::default());
        info!("a bite");
    }

    export!(Burp, Crumb, fill, eat);
}

#[test]
fn a_quota_that_no_one_unit_passes_gives_the_same_fault_on_any_number_of_threads() {
    let quotas = [
        ("effects", 5_000),
        ("events", 2_000),
        ("timers", 2_000),
        ("rows", 5_000),
        ("state_bytes", 2_500_000),
        ("step_fuel", 1_000_000),
    ];
    for (quota, amount) in quotas {
        let [one, eight] = [1, 8].map(|threads| {
            let extra = format!("[quotas]\nlog_bytes = 16_000\n{quota} = {amount}\n");
            let mut game =
                pack_with(loader().threads(threads), &[("glutton", glutton::MOD)], &extra).start(0).unwrap();
            let report = game.step(&[]).unwrap();
            assert_eq!(game.world().table("glutton.crumb").unwrap().len(), 0);
            (
                report.faults,
                report.log,
                game.costs().iter().map(|cost| cost.fuel).sum::<u64>(),
                game.fingerprint(),
            )
        });
        assert!(
            one.0.len() == 1 && one.0[0].reason.contains(quota) && one.0[0].entity.is_none(),
            "{quota}: {:?}",
            one.0
        );
        assert!(one.1.iter().map(|line| line.text.len()).sum::<usize>() < 16_384);
        let kind = if quota == "step_fuel" { FaultKind::OutOfFuel } else { FaultKind::QuotaExceeded };
        assert_eq!(one.0[0].kind, kind, "{quota}");
        assert!(one == eight, "{quota}");
    }
}
