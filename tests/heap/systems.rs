//! What systems, commands, data files and games do with such values.

use modstep::sdk::prelude::*;
use modstep::{Recorder, Replay, SelfTest};

use super::depot::{self, Brake, Give, Office, Order, Parcel, Route, TRUCKS, Trailer, Truck};
use super::{command, reloaded, run, shown, start};
use crate::support::Scratch;

fn delivery() -> Order {
    let parcel = Parcel { label: "tea".into(), weights: vec![1, 2], is_fragile: false };
    Order::Deliver { parcels: vec![parcel], by: None }
}

#[test]
fn a_data_file_gives_each_kind_of_value() {
    let game = start(&depot::pack());
    let routes: Vec<_> = game.table::<Route>().unwrap().iter().map(|(_, route)| route).collect();
    let coast = Route {
        stops: vec!["Åbo".into(), "a stop with a long name".into()],
        orders: vec![Order::Wait, Order::Rest(3), delivery()],
        toll: Some(fx!(1.5)),
        lanes: [1, 2],
    };
    assert_eq!(routes, [coast, Route::default()]);
    assert_eq!(
        shown(&game, "depot.route.orders", "coast"),
        r#"["wait", { rest = 3 }, { deliver = { parcels = [{ label = "tea", weights = [1, 2], is_fragile = false }], by = none } }]"#
    );
}

#[test]
fn systems_read_change_spawn_and_send_them() {
    let mut game = start(&depot::pack());
    run(&mut game, 4);
    let office = game.singleton::<Office>().unwrap();
    assert_eq!(office.motto, "immer früh 7");
    let heard =
        ["honk 1001", "honk 2001", "ab", "abab", "ababab", "CHILD OF 1", "CHILD OF 1001", "CHILD OF 2001"];
    assert_eq!(office.heard, heard);

    let trucks = game.table::<Truck>().unwrap();
    let logs: Vec<_> = trucks.column(Truck::log).iter().collect();
    assert_eq!(logs.len() as i64, TRUCKS);
    assert_eq!(
        logs[2_495..],
        [vec![2_495], vec![2_496], vec![2_497, 3], vec![2_498], vec![2_499, 0, 1, 2, 3]]
    );
    assert_eq!(office.total, logs.concat().len() as i64);
    let truck = |slot| trucks.get(trucks.at_slot(slot).unwrap()).unwrap();
    assert_eq!(
        truck(7).seen,
        ("new".len() + "immer früh 7".len() + "Åboa stop with a long name".len()) as i64
    );
    assert_eq!((truck(2).signs, truck(2).order), (["".into(), "abababab".into()], Order::Rest(5)));

    // Provisional references have become real ones, wherever they were.
    let Truck { trailers, order, brakes, .. } = truck(2_001);
    let second = game.table::<Trailer>().unwrap().get(trailers[1]).unwrap();
    assert_eq!((trailers[0].slot(), second.towed_with), (4, vec![None, Some(trailers[0])]));
    let child = Ref::from_bits(1 << 32 | (TRUCKS + 2));
    assert_eq!(order, Order::Follow(child, fx!(0.5)));
    assert_eq!(*brakes, [Brake::Chocks { count: -1 }, Brake::Tow(child)]);
}

#[test]
fn a_command_carries_them_and_a_refused_one_leaves_no_trace() {
    let mut game = start(&depot::pack());
    let mut twin = reloaded(&game);
    let rude =
        command("depot.give", r#"{"truck": 5, "order": {"follow": [6, 2]}, "name": "a very rude name"}"#);
    assert_eq!(game.step(&[rude]).unwrap().refusals, [Some("no such names".into())]);
    run(&mut twin, 1);
    assert_eq!(game.fingerprint(), twin.fingerprint());

    let truck = game.table::<Truck>().unwrap().at_slot(5).unwrap();
    let typed = game.command(0, Give { truck, order: delivery(), name: Some("Bess".into()) }).unwrap();
    let through_json = serde_json::from_str(&serde_json::to_string(&typed).unwrap()).unwrap();
    assert_eq!(game.step(&[through_json]).unwrap().refusals, [None]);
    let Truck { name, order, .. } = game.table::<Truck>().unwrap().get(truck).unwrap();
    assert_eq!((&*name, order), ("Bess", delivery()));
    assert_eq!(shown(&game, "depot.ordered.order", "0"), shown(&game, "depot.truck.order", "5"));
}

#[test]
fn a_loaded_game_and_a_replay_go_on_like_the_game_that_never_stopped() {
    let (pack, scratch) = (depot::pack(), Scratch::new());
    let mut game = start(&pack);
    run(&mut game, 2);
    let mut recorder = Recorder::create(scratch.path("depot.replay"), &game.snapshot()).unwrap();
    let mut loaded = reloaded(&game);
    for step in 0..6 {
        let commands = [command(
            "depot.give",
            &format!(r#"{{"truck": {step}, "order": {{"rest": 1}}, "name": "ü{step}"}}"#),
        )];
        for game in [&mut game, &mut loaded] {
            assert_eq!(game.step(&commands).unwrap().refusals, [None]);
        }
        recorder.step(&commands, Some(game.fingerprint())).unwrap();
        loaded = reloaded(&loaded);
        assert_eq!(loaded.fingerprint(), game.fingerprint());
    }
    let save = game.snapshot().to_bytes().unwrap();
    assert_eq!((save[8], &save), (2, &loaded.snapshot().to_bytes().unwrap()));
    recorder.finish().unwrap();
    let replay = Replay::open(scratch.path("depot.replay")).unwrap();
    let mut replayed = replay.start(&pack).unwrap();
    for step in replay {
        replayed.step(&step.unwrap().commands).unwrap();
    }
    assert_eq!(replayed.fingerprint(), game.fingerprint());
}

#[test]
fn the_self_test_finds_no_difference() {
    assert!(SelfTest::new(4).run(&depot::pack(), |_| {}).unwrap().divergence.is_none());
}

#[test]
fn a_detached_context_holds_them() {
    let mut cx = Cx::detached();
    let truck = cx.insert(Truck { number: 4, log: vec![1, 2], seen: 9, ..Truck::default() });
    cx.set(truck, Truck::name, "a much longer name".into());
    cx.set(truck, Truck::order, delivery());
    cx.add(truck, Truck::seen, 1);
    let expected = Truck {
        number: 4,
        name: "a much longer name".into(),
        log: vec![1, 2],
        order: delivery(),
        seen: 10,
        ..Truck::default()
    };
    assert_eq!(cx.scan::<Truck>().collect::<Vec<_>>(), [(truck, expected.clone())]);
    assert_eq!(cx.get_many(&[Ref::NONE, truck], Truck::log), [None, Some(vec![1, 2])]);
    cx.spawn(expected.clone());
    assert_eq!(cx.spawned::<Truck>(), [expected]);
}
