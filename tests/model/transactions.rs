//! What a system sees, and when and in which order its changes apply.

use super::{ints, pack_with, run, shown, start};
use crate::support::loader;

mod chain {
    use modstep_sdk::prelude::*;

    #[table]
    struct Link {
        previous: Ref<Link>,
        parallel: i64,
        serial: i64,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        (0..40_000).fold(Ref::NONE, |previous, _| cx.spawn(Link { previous, parallel: 0, serial: 0 }));
    }

    #[system(Link)]
    fn at_once(parallel: &mut i64, #[via(previous.parallel)] before: i64) {
        *parallel = before + 1;
    }

    #[system(Link, serial)]
    fn in_turn(serial: &mut i64, #[via(previous.serial)] before: i64) {
        *serial = before + 1;
    }

    export!(fill, at_once, in_turn);
}

#[test]
fn a_parallel_system_sees_the_world_from_before_it_and_a_serial_one_its_own_writes() {
    let mut game = start(&[("chain", chain::MOD)]);
    run(&mut game, 1);
    assert!(ints(&game, "chain.link.parallel") == vec![1; 40_000]);
    assert!(ints(&game, "chain.link.serial").into_iter().eq(1..=40_000));
}

mod crowd {
    use modstep_sdk::prelude::*;

    #[singleton]
    struct Pot {
        last: i64,
        mixed: i64,
        extreme: i64,
    }

    #[table]
    struct Giver {
        number: i64,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        (0..50_000).for_each(|number| _ = cx.spawn(Giver { number }));
    }

    #[system(Giver, unit = 100)]
    fn give(number: i64, cx: &mut Cx) {
        let pot = cx.singleton::<Pot>();
        cx.set(pot, Pot::last, number);
        cx.add(pot, Pot::extreme, if number < 25_001 { i64::MAX / 4 } else { -(i64::MAX / 4) });
        match number {
            0 => cx.add(pot, Pot::mixed, 1),
            20_000 => cx.multiply(pot, Pot::mixed, fx!(3)),
            40_000 => cx.set(pot, Pot::mixed, 10),
            _ => {}
        }
    }

    export!(Pot, fill, give);
}

#[test]
fn effects_merge_in_unit_order_and_sums_clamp_once() {
    for threads in [1, 8] {
        let mut game = pack_with(loader().threads(threads), &[("crowd", crowd::MOD)], "").start(0).unwrap();
        run(&mut game, 1);
        assert_eq!(ints(&game, "crowd.pot.last"), [49_999]);
        assert_eq!(ints(&game, "crowd.pot.mixed"), [31], "set, then multiply, then add");
        assert_eq!(ints(&game, "crowd.pot.extreme"), [i64::MAX / 4 * 2]);
    }
}

mod rail {
    use modstep_sdk::prelude::*;

    #[table]
    struct Depot {
        train: Ref<Train>,
        saw_train: bool,
    }

    #[table]
    struct Train {
        name: Text<12>,
        wagons: List<Ref<Wagon>, 3>,
    }

    #[table]
    struct Wagon {
        train: Ref<Train>,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        (0..2).for_each(|_| _ = cx.spawn(Depot::default()));
    }

    #[system(Depot, unit = 1, every = 2)]
    fn assemble(train: &mut Ref<Train>, cx: &mut Cx) {
        let wagons = [(); 2].map(|()| cx.spawn(Wagon::default()));
        *train = cx.spawn(Train { name: Text::new("Zugé"), wagons: wagons.into_iter().collect() });
        wagons.into_iter().for_each(|wagon| cx.set(wagon, Wagon::train, *train));
    }

    #[system(Train)]
    fn scrap(cx: &mut Cx) {
        cx.despawn();
    }

    #[system(Depot, stage = late)]
    fn look(saw_train: &mut bool, #[via(train)] name: Option<Text<12>>) {
        *saw_train = name.is_some();
    }

    export!(fill, assemble, scrap, look);
}

#[test]
fn provisional_references_link_new_entities_which_appear_and_vanish_at_the_boundary() {
    let mut game = start(&[("rail", rail::MOD)]);
    run(&mut game, 1);
    assert_eq!(shown(&game, "rail.depot.train"), r#""0:1" "1:1""#);
    assert_eq!(shown(&game, "rail.train.wagons"), r#"["0:1", "1:1"] ["2:1", "3:1"]"#);
    assert_eq!(shown(&game, "rail.wagon.train"), r#""0:1" "0:1" "1:1" "1:1""#);
    assert_eq!(shown(&game, "rail.train.name"), r#""Zugé" "Zugé""#);
    assert_eq!(shown(&game, "rail.depot.saw_train"), "false false", "spawned, but not yet there");
    run(&mut game, 1);
    assert_eq!(shown(&game, "rail.depot.saw_train"), "true true", "despawned, but still there");
    run(&mut game, 1);
    assert_eq!(shown(&game, "rail.depot.train"), r#""0:2" "1:2""#, "the lowest slots, a generation on");
    assert!(game.world().table("rail.wagon").unwrap().row("0").unwrap().follow("train").is_none());
}

mod census {
    use modstep_sdk::prelude::*;

    #[table(from = "rail")]
    struct Train {
        #[added]
        #[default(7)]
        crew: i64,
    }

    #[event(spawned = Train)]
    struct Built {
        entity: Ref<Train>,
    }

    #[event(despawned = Train)]
    struct Scrapped {
        crew: i64,
    }

    #[singleton]
    struct Count {
        out_of_work: i64,
    }

    #[system(Built, stage = early)]
    fn hire(#[add(entity)] crew: &mut i64) {
        *crew = 2;
    }

    #[system(Scrapped)]
    fn dismiss(crew: i64, cx: &mut Cx) {
        cx.add(cx.singleton(), Count::out_of_work, crew);
    }

    export!(Count, hire, dismiss);
}

#[test]
fn an_added_column_has_its_default_and_events_tell_of_spawns_and_despawns() {
    let mut game = start(&[("rail", rail::MOD), ("staff", census::MOD)]);
    run(&mut game, 1);
    assert_eq!(game.world().table("rail.train").unwrap().total("staff.crew"), Some(14));
    run(&mut game, 1);
    assert_eq!(ints(&game, "staff.count.out_of_work"), [0], "events arrive in the next step");
    run(&mut game, 1);
    assert_eq!(ints(&game, "staff.count.out_of_work"), [18]);
}

mod amoeba {
    use modstep_sdk::prelude::*;

    #[table]
    struct Cell {
        size: i64,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        (0..300).for_each(|_| _ = cx.spawn(Cell { size: 1 }));
    }

    #[system(Cell)]
    fn split(size: &mut i64, cx: &mut Cx) {
        *size += 1;
        cx.spawn(Cell { size: 7 });
    }

    export!(fill, split);
}

#[test]
fn rows_that_are_spawned_into_a_page_that_the_same_run_rewrites_keep_their_values() {
    let mut game = start(&[("amoeba", amoeba::MOD)]);
    run(&mut game, 1);
    assert_eq!(ints(&game, "amoeba.cell.size"), [[2; 300], [7; 300]].concat());
}

mod hoarder {
    use modstep_sdk::prelude::*;

    #[table(from = "amoeba")]
    struct Cell {}

    #[event(spawned = Cell)]
    struct Born {
        size: i64,
    }

    export!(Born);
}

#[test]
fn spawn_events_are_charged_to_the_mod_that_asks_for_them() {
    let mods = [("amoeba", amoeba::MOD), ("hoarder", hoarder::MOD)];
    let mut game = super::start_with(&mods, "[quotas.hoarder]\nstate_bytes = 50_000\n");
    let faults = super::faults_in(&mut game, 4);
    assert!(faults[0].system == "hoarder.born" && faults[0].reason.contains("state_bytes"), "{faults:?}");
    assert_eq!(ints(&game, "modstep.mod.faults"), [0, 0], "the spawns were another mod's");
    assert_eq!(game.world().table("hoarder.born").unwrap().len(), 0);
}

mod scribe {
    use modstep_sdk::prelude::*;

    #[table]
    struct Scroll {
        marks: List<i64, 100>,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        (0..5).for_each(|_| _ = cx.spawn(Scroll::default()));
    }

    /// Each scroll gets longer, shorter and then stays the same, by its own amounts.
    #[system(Scroll)]
    fn write(id: Ref<Scroll>, marks: &mut List<i64, 100>, cx: &Cx) {
        let length = id.slot() as i64 * [25, 2, 2][cx.step() as usize];
        *marks = (1..=length).collect();
    }

    export!(fill, write);
}

#[test]
fn a_wide_value_is_written_whole_however_little_of_it_changes() {
    let mut game = start(&[("scribe", scribe::MOD)]);
    for each in [25, 2, 2] {
        run(&mut game, 1);
        // Resuming checks that the room which a list does not use is zero.
        game = game.pack().resume(&game.snapshot()).unwrap();
        for (row, slot) in game.world().table("scribe.scroll").unwrap().rows().zip(0..) {
            let expected = (1..=slot * each).map(|mark: i64| mark.into()).collect();
            assert_eq!(row.get("marks"), Some(modstep::Value::List(expected)));
        }
    }
}
