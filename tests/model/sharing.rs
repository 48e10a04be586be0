//! Quotas that others can spend. Running out of one is back-pressure, and brings nobody a strike.

use modstep::{Actor, Command, FaultKind, Game, Report, Standing, StepError};

use super::{ints, pack_with, start_with};
use crate::support::loader;

mod pond {
    use modstep_sdk::prelude::*;

    #[table]
    struct Fish {
        eggs: i64,
        mother: Ref<Fish>,
        lost_eggs: i64,
    }

    #[command]
    struct Stock {
        fish: i64,
    }

    #[event]
    struct Splash {
        height: i64,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        (0..3_000).for_each(|_| _ = cx.spawn(Fish::default()));
    }

    #[system(Fish, unit = 100)]
    fn hatch(id: Ref<Fish>, eggs: &mut i64, lost_eggs: &mut i64, cx: &mut Cx) {
        for _ in 0..core::mem::take(eggs) {
            *lost_eggs += i64::from(cx.spawn(Fish { mother: id, ..Fish::default() }).is_none());
        }
    }

    #[system(Stock)]
    fn stock(fish: i64, cx: &mut Cx) {
        assert!(fish >= 0, "no fish are taken out");
        (0..fish).for_each(|_| _ = cx.spawn(Fish::default()));
    }

    #[system(Splash)]
    fn ripple(height: i64) {
        assert!(height >= 0, "a splash goes up");
    }

    export!(fill, hatch, stock, ripple);
}

mod spawner {
    use modstep_sdk::prelude::*;

    #[table(from = "pond")]
    struct Fish {
        #[write]
        eggs: i64,
    }

    #[system(Fish)]
    fn lay(eggs: &mut i64) {
        *eggs = 1;
    }

    export!(lay);
}

/// Runs so many steps, after which no mod may have had a strike.
#[track_caller]
fn without_strikes(game: &mut Game, steps: usize) -> Vec<Report> {
    let reports = (0..steps).map(|_| game.step(&[]).unwrap()).collect();
    assert!(ints(game, "modstep.mod.faults").iter().all(|faults| *faults == 0), "{reports:?}");
    reports
}

fn rows(game: &Game, table: &str) -> usize {
    game.world().table(table).unwrap().len()
}

fn stock(seat: u32, fish: i64) -> Command {
    Command::new(seat, "pond.stock").with("fish", fish)
}

#[test]
fn spawns_that_do_not_fit_give_no_entity_in_the_order_of_their_rows_on_any_number_of_threads() {
    // Four pages of rows, at 32 bytes a row, fit in the second.
    for (quota, amount, room) in [("rows", 4_250, 4_250), ("state_bytes", 140_000, 4_096)] {
        let [one, eight] = [1, 8].map(|threads| {
            let mods = [("pond", pond::MOD), ("spawner", spawner::MOD)];
            let quotas = format!("[quotas.pond]\n{quota} = {amount}\n");
            let mut game = pack_with(loader().threads(threads), &mods, &quotas).start(0).unwrap();
            let reports = without_strikes(&mut game, 2);
            let lost = ints(&game, "pond.fish.lost_eggs");
            assert_eq!(lost, [vec![0; room - 3_000], vec![1; 6_000 - room], vec![0; room - 3_000]].concat());

            let [shortage] = &reports[1].shortages[..] else { panic!("{reports:?}") };
            assert_eq!((&*shortage.mod_name, &*shortage.system), ("pond", "pond.hatch"));
            assert_eq!((shortage.quota, shortage.table.as_deref()), (Some(quota), Some("pond.fish")));
            assert_eq!(shortage.refused_spawns, 6_000 - room as u64);
            assert_eq!(shortage.writers, [Actor::Mod("spawner".into())]);
            assert_eq!(reports[1].log[0].text, shortage.to_string());

            let later = without_strikes(&mut game, 10);
            assert!(later.iter().all(|report| report.shortages.len() == 1 && report.faults.is_empty()));
            assert!(later.iter().all(|report| report.log.is_empty()), "the warning is not repeated");
            assert_eq!(rows(&game, "pond.fish"), room);
            game.fingerprint()
        });
        assert_eq!(one, eight);
    }
}

#[test]
fn a_command_that_has_no_room_is_refused_and_the_warning_names_the_seats() {
    let mut game = start_with(&[("pond", pond::MOD)], "[quotas]\nrows = 4000\n");
    let report = game.step(&[stock(1, 100), stock(2, 800), stock(3, 200), stock(4, 50)]).unwrap();
    let no_room = Some("the mod `pond` has no room for this".to_owned());
    assert_eq!((report.refusals, report.faults), (vec![None, None, no_room, None], vec![]));
    assert_eq!(report.shortages[0].writers[..2], [Actor::Seat(2), Actor::Seat(3)]);
    assert_eq!(rows(&game, "pond.fish"), 3_950);
    without_strikes(&mut game, 1);
}

#[test]
fn a_commands_cost_and_fault_are_its_senders() {
    let mut game = start_with(&[("pond", pond::MOD)], "[quotas]\nunit_fuel = 1000000\n");
    game.try_command(&stock(5, 1)).unwrap();
    let report = game.step(&[stock(1, 10), stock(1, 10), stock(2, -1)]).unwrap();
    assert_eq!(report.faults[0].caused_by, Some(Actor::Seat(2)));
    assert!(report.faults[0].explanation().ends_with("(caused by seat 2)"));
    let costs = game.command_costs();
    let runs: Vec<_> = costs.iter().map(|cost| (cost.sender.clone(), &*cost.system, cost.runs)).collect();
    assert_eq!(runs, [(Actor::Seat(1), "pond.stock", 2), (Actor::Seat(2), "pond.stock", 1)]);
    let handler = game.costs().into_iter().find(|cost| cost.system == "pond.stock").unwrap();
    assert_eq!((costs[0].fuel + costs[1].fuel, costs[1].fuel), (handler.fuel, 1_000_000));
}

#[test]
fn a_sender_has_only_so_many_faults_in_a_step() {
    let mut game = start_with(&[("pond", pond::MOD)], "");
    let report = game.step(&[vec![stock(1, -1); 100], vec![stock(2, 1)]].concat()).unwrap();
    assert_eq!(report.faults.len(), 32);
    assert!(report.refusals[99].as_ref().unwrap().contains("used up their share"));
    assert_eq!(report.refusals[100], None);
}

#[test]
fn only_the_first_refusals_of_a_step_have_hints() {
    let mut game = start_with(&[("pond", pond::MOD)], "");
    let misspelt = [
        Command::new(0, "pond.stokc"),
        Command::new(0, "pond.stock").with("fihs", 1),
        Command::new(0, "modstep.atend"),
        Command::new(0, "modstep.set").with("setting", "pond.depth"),
        Command::from_host("modstep.suspend").with("mod", "pnod"),
    ];
    for command in misspelt {
        let refusals = game.step(&vec![command.clone(); 1_000]).unwrap().refusals.into_iter().flatten();
        let has_hint: Vec<_> = refusals.map(|reason| reason.contains("; ")).collect();
        assert_eq!(has_hint, [vec![true; 8], vec![false; 992]].concat(), "{command:?}");
    }
}

/// A mod whose work grows with the fish.
macro_rules! watcher {
    ($module:ident, $($system:tt)*) => {
        mod $module {
            use modstep_sdk::prelude::*;

            #[table(from = "pond")]
            struct Fish {
                eggs: i64,
            }

            #[singleton(sleeps)]
            struct Tally {
                count: i64,
            }

            #[event]
            struct Seen {}

            $($system)*

            export!(Fish, Tally, Seen, watch);
        }
    };
}

watcher!(
    visits,
    #[system(Fish)]
    fn watch(eggs: i64, cx: &mut Cx) {
        cx.add(cx.singleton(), Tally::count, eggs);
    }
);
watcher!(
    sends,
    #[system(Fish, serial)]
    fn watch(cx: &mut Cx) {
        cx.send(Seen {});
    }
);
watcher!(
    sets_timers,
    #[system(Fish)]
    fn watch(cx: &mut Cx) {
        cx.sleep_entity(cx.singleton::<Tally>(), Some(9));
    }
);
watcher!(
    scans,
    #[system]
    fn watch(cx: &mut Cx) {
        cx.scan::<Fish>().for_each(|_| cx.send(Seen {}));
    }
);
watcher!(
    scans_for_a_row,
    #[system(Tally)]
    fn watch(count: &mut i64, cx: &Cx) {
        *count = cx.scan::<Fish>().count() as i64;
    }
);

#[test]
fn a_mod_whose_work_grows_with_a_table_that_others_fill_gets_no_strike_for_any_quota() {
    let cases = [
        (visits::MOD, "effects", 10_000),
        (sends::MOD, "step_fuel", 5_000_000),
        (sends::MOD, "events", 10_000),
        (sets_timers::MOD, "timers", 10_000),
        (scans::MOD, "events", 10_000),
        (scans::MOD, "unit_fuel", 2_000_000),
        (scans_for_a_row::MOD, "unit_fuel", 200_000),
    ];
    for (export, quota, amount) in cases {
        let mods = [("pond", pond::MOD), ("watcher", export)];
        let mut game = start_with(&mods, &format!("[quotas.watcher]\n{quota} = {amount}\n"));
        assert_eq!(game.step(&[stock(3, 30_000)]).unwrap().faults, [], "{quota}");
        for report in without_strikes(&mut game, 10) {
            let ([fault], [shortage]) = (&report.faults[..], &report.shortages[..]) else {
                panic!("{report:?}")
            };
            assert_eq!((&fault.caused_by, &fault.entity, fault.standing), (&None, &None, Standing::Running));
            assert_eq!((shortage.quota, shortage.table.as_deref()), (Some(quota), Some("pond.fish")));
            assert!(shortage.writers.contains(&Actor::Seat(3)), "{shortage}");
        }
    }
}

watcher!(
    floods_for_one_row,
    #[system(Fish)]
    fn watch(id: Ref<Fish>, cx: &mut Cx) {
        (0..if id.slot() == 7 { 20_000 } else { 0 }).for_each(|_| cx.send(Seen {}));
    }
);
watcher!(
    floods,
    #[system]
    fn watch(cx: &mut Cx) {
        (0..20_000).for_each(|_| cx.send(Seen {}));
    }
);

#[test]
fn a_mod_that_would_run_out_with_any_table_still_gets_its_strike() {
    for (export, entity) in [(floods_for_one_row::MOD, Some("7:1")), (floods::MOD, None)] {
        let mut game = start_with(&[("pond", pond::MOD), ("watcher", export)], "[quotas]\nevents = 10000\n");
        let report = game.step(&[]).unwrap();
        assert_eq!(
            (report.faults[0].kind, report.faults[0].entity.as_deref()),
            (FaultKind::QuotaExceeded, entity)
        );
        assert_eq!(report.faults[0].caused_by, Some(Actor::Mod("watcher".into())));
        assert_eq!((report.shortages, ints(&game, "modstep.mod.strikes")), (vec![], vec![0, 1]));
    }
}

mod tagger {
    use modstep_sdk::prelude::*;

    #[table(from = "pond")]
    struct Fish {
        #[added]
        tag: i64,
    }

    #[singleton]
    struct Clock {
        ticks: i64,
    }

    #[system(Fish)]
    fn tag(tag: &mut i64) {
        *tag += 1;
    }

    #[system(Clock)]
    fn tick(ticks: &mut i64) {
        *ticks += 1;
    }

    export!(tag, tick);
}

mod retagger {
    use modstep_sdk::prelude::*;

    #[table(from = "pond")]
    struct Fish {
        #[from("tagger")]
        #[write]
        tag: i64,
    }

    #[system]
    fn retag(cx: &mut Cx) {
        let (first, _) = cx.scan::<Fish>().next().unwrap();
        cx.add(first, Fish::tag, 100);
    }

    export!(Fish, retag);
}

#[test]
fn added_columns_that_others_have_grown_too_large_are_blocked_and_the_rest_of_their_mod_runs() {
    let mods = [("pond", pond::MOD), ("tagger", tagger::MOD), ("retagger", retagger::MOD)];
    let mut game = start_with(&mods, "[quotas.tagger]\nstate_bytes = 50000\n");
    without_strikes(&mut game, 1);
    game.step(&[stock(0, 10_000)]).unwrap();
    for report in without_strikes(&mut game, 10) {
        let systems: Vec<_> = report.shortages.iter().map(|one| (&*one.system, one.quota)).collect();
        assert_eq!(systems, [("retagger.retag", Some("state_bytes")), ("tagger.tag", Some("state_bytes"))]);
    }
    let first = game.world().table("pond.fish").unwrap().rows().next().unwrap().int("tagger.tag");
    assert_eq!((first, ints(&game, "tagger.clock.ticks")), (Some(101), vec![12]));
}

mod prankster {
    use modstep_sdk::prelude::*;

    #[event(from = "pond", spawn)]
    struct Splash {
        height: i64,
    }

    #[system]
    fn dive(cx: &mut Cx) {
        cx.send(Splash { height: -1 });
    }

    export!(Splash, dive);
}

#[test]
fn an_event_that_another_mod_sent_brings_its_handler_no_strike() {
    let mut game = start_with(&[("pond", pond::MOD), ("prankster", prankster::MOD)], "");
    for report in &without_strikes(&mut game, 10)[1..] {
        assert_eq!(report.faults[0].system, "pond.ripple");
        assert_eq!(report.faults[0].caused_by, Some(Actor::Mod("prankster".into())));
    }
}

mod usher {
    use modstep_sdk::prelude::*;

    #[table(from = "modstep", name = "seat", spawn)]
    struct Chair {}

    #[system]
    fn add(cx: &mut Cx) {
        (0..1_000).for_each(|_| _ = cx.spawn(Chair {}));
    }

    export!(Chair, add);
}

#[test]
fn the_seats_fill_up_without_a_strike() {
    let mut game = start_with(&[("usher", usher::MOD)], "");
    let reports = without_strikes(&mut game, 10);
    assert_eq!(rows(&game, "modstep.seat"), 4_096);
    assert!(
        reports[4].shortages[0].to_string().starts_with("`modstep.seat` is full, so 912 spawns"),
        "{reports:?}"
    );
}

watcher!(
    surveys,
    #[system(Fish, setup)]
    fn watch(cx: &mut Cx) {
        cx.send(Seen {});
    }
);

#[test]
fn a_setup_that_the_rows_of_others_overwhelm_pauses_the_game_without_a_strike() {
    let pack =
        pack_with(loader(), &[("pond", pond::MOD), ("watcher", surveys::MOD)], "[quotas]\nevents = 1000\n");
    let mut game = pack.start(0).unwrap();
    assert_eq!(game.setup_report().shortages[0].writers, [Actor::Mod("pond".into())]);
    assert_eq!(ints(&game, "modstep.mod.strikes"), [0, 0]);
    assert_eq!(game.step(&[]).unwrap_err(), StepError::Paused("watcher".into()));
}

mod doorman {
    use modstep_sdk::prelude::*;

    #[event(spawned = Seat)]
    struct Seated {
        entity: Ref<Seat>,
    }

    #[table]
    struct Guest {}

    #[system(setup)]
    fn invite(cx: &mut Cx) {
        cx.spawn(Guest {});
    }

    export!(Seat, Seated, Guest, invite);
}

#[test]
fn a_shortage_that_the_default_seats_cause_is_in_the_setups_report() {
    // The guest's page takes all the room.
    let pack = pack_with(loader(), &[("doorman", doorman::MOD)], "[quotas]\nstate_bytes = 8200\n");
    let mut game = pack.start(0).unwrap();
    assert_eq!(game.setup_report().shortages[0].system, "doorman.seated");
    assert_eq!(game.step(&[]).unwrap().shortages, []);
}
