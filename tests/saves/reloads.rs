//! A game that is saved and loaded is the game that never stopped.

use modstep::{Command, Game, Script, Snapshot, Standing};
use modstep_game::internal::GameInternals;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{assert_mentions, column, farm, rename, small_game};
use crate::support::{example_pack, loader};

fn reload(game: &Game) -> Game {
    game.pack().resume(&Snapshot::from_bytes(&game.snapshot().to_bytes().unwrap()).unwrap()).unwrap()
}

#[test]
fn a_factory_saved_at_any_step_goes_on_as_if_it_never_stopped() {
    const STEPS: usize = 1500;
    const FOLLOWED: usize = 150;
    let pack = loader().threads(1).load(example_pack("factory")).unwrap();
    let script = Script::read(example_pack("factory").join("commands.jsonl")).unwrap();
    let (mut game, mut history, mut in_flight) = (pack.start(1).unwrap(), Vec::new(), Vec::new());
    for step in 0..STEPS + FOLLOWED {
        history.push((game.snapshot(), game.fingerprint()));
        let table = |name| game.world().table(name).unwrap();
        let has_sleepers = table("factory.assembler").awake() < table("factory.assembler").len();
        in_flight.extend(
            (step < STEPS && has_sleepers && !table("factory.projectile").is_empty()).then_some(step),
        );
        game.step(script.at(step as u64)).unwrap();
    }
    assert!(!in_flight.is_empty());

    let follows = |first: usize, tamper: &dyn Fn(&mut Game)| {
        let saved = Snapshot::from_bytes(&history[first].0.to_bytes().unwrap()).unwrap();
        let mut game = pack.resume(&saved).unwrap();
        let starts_alike = game.fingerprint() == history[first].1;
        tamper(&mut game);
        starts_alike
            && (first..first + FOLLOWED).all(|step| {
                game.step(script.at(step as u64)).unwrap();
                game.fingerprint() == history[step + 1].1
            })
    };
    let config =
        Config { cases: 24, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() };
    let steps = prop_oneof![0..STEPS, prop::sample::select(in_flight.clone())];
    let property = |first| {
        prop_assert!(follows(first, &|_| ()));
        Ok(())
    };
    TestRunner::new(config).run(&steps, property).unwrap();

    // A loader that forgot the timers would be caught.
    let forget_timers = |game: &mut Game| {
        for table in game.simulation_mut().world_mut().tables_mut() {
            let timed = table.alive().iter().filter(|slot| table.stored().nth(1).unwrap().cell(*slot) > 0);
            timed.collect::<Vec<_>>().into_iter().for_each(|slot| table.sleep(slot, None, 0));
        }
    };
    assert!(!follows(in_flight[0], &forget_timers));
}

#[test]
fn a_save_holds_seats_faults_and_pending_events() {
    let mut game = small_game(&farm::first());
    game.step(&[Command::new(2, "modstep.attend"), rename(0, "cursed")]).unwrap();
    game.step(&[]).unwrap();
    let mut loaded = reload(&game);
    assert_eq!(column(&loaded, "modstep.seat", "attended")[2], "true");
    assert_eq!(column(&loaded, "modstep.mod", "faults")[0], "1");
    assert!(!column(&loaded, "farm.harvest", "crop").is_empty());
    for _ in 0..12 {
        assert_eq!([&mut game, &mut loaded].map(|game| game.step(&[]).unwrap().faults), [[], []]);
        assert_eq!(loaded.fingerprint(), game.fingerprint());
    }
    game.step(&[Command::from_host("modstep.suspend").with("mod", "farm")]).unwrap();
    assert_eq!(reload(&game).standing("farm"), Some(Standing::Suspended));
}

#[test]
fn a_snapshot_is_saved_on_another_thread_while_the_game_goes_on() {
    let mut game = small_game(&farm::first());
    let (snapshot, fingerprint) = (game.snapshot(), game.fingerprint());
    game.step(&[rename(1, "changed")]).unwrap();
    let bytes = std::thread::spawn(move || snapshot.to_bytes().unwrap()).join().unwrap();
    assert_eq!(Snapshot::from_bytes(&bytes).unwrap().fingerprint(), fingerprint);
}

#[test]
fn another_mod_set_is_refused_with_every_difference() {
    let snapshot = small_game(&farm::first()).snapshot();
    let other = farm::pack(&[farm::ONE, farm::BEES], &["oats"]);
    assert_mentions(
        other.resume(&snapshot),
        &["`bees` 1.0.0 is extra", "`data/crops.toml` differs", "migrate it to these"],
    );
}
