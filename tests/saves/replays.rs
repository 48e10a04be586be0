//! Recording and playing.

use modstep::{Command, Fingerprint, Recorder, Replay, Value};

use super::{assert_mentions, farm, modstep, rename, small_game};
use crate::support::{Scratch, example_pack, loader};

fn commands(step: u64) -> Vec<Command> {
    let odd = vec![Value::Number("007".into()), Value::None, true.into(), Value::Record(Vec::new())];
    let both = vec![rename(1, &format!("é{step}")), Command::from_host("farm.odd").with("list", odd)];
    if step.is_multiple_of(2) { both } else { Vec::new() }
}

/// Six steps from a save, and the size of the file after its start and after each step.
fn record(scratch: &Scratch) -> (Vec<u8>, Vec<usize>) {
    let (mut game, path) = (small_game(&farm::first()), scratch.path("game.replay"));
    let mut recorder = Recorder::create(&path, &game.snapshot()).unwrap();
    let size = || path.metadata().unwrap().len() as usize;
    let mut sizes = vec![size()];
    for step in 3..9 {
        game.step(&commands(step)).unwrap();
        recorder.step(&commands(step), Some(game.fingerprint())).unwrap();
        recorder.sync().unwrap();
        sizes.push(size());
    }
    recorder.attach("bans", b"nobody").unwrap();
    recorder.finish().unwrap();
    (std::fs::read(path).unwrap(), sizes)
}

#[test]
fn a_replay_gives_back_exactly_what_was_recorded() {
    let scratch = Scratch::new();
    record(&scratch);
    let mut replay = Replay::open(scratch.path("game.replay")).unwrap();
    let mut game = replay.start(&farm::first()).unwrap();
    for recorded in replay.by_ref().map(Result::unwrap) {
        assert_eq!(recorded.commands, commands(recorded.step));
        game.step(&recorded.commands).unwrap();
        assert_eq!(recorded.fingerprint, Some(game.fingerprint()));
    }
    assert_eq!((game.world().step(), replay.is_cut_short()), (9, false));
    assert_eq!(replay.origin().attachment("bans"), Some(&b"nobody"[..]));
    assert_mentions(replay.start(&farm::pack(&[farm::TWO], farm::CROPS)), &["another mod set", "2.0.0 here"]);
}

#[test]
fn a_replay_cut_anywhere_plays_as_far_as_it_goes_and_damage_is_told_from_that() {
    let scratch = Scratch::new();
    let (bytes, sizes) = record(&scratch);
    let open = |bytes: &[u8]| Replay::open(scratch.write("other.replay", bytes));
    assert_mentions(open(&bytes[..sizes[0] - 1]), &["cut short"]);
    for at in sizes[0]..bytes.len() {
        let whole_steps = sizes[1..].iter().filter(|size| **size <= at).count();
        let mut replay = open(&bytes[..at]).unwrap();
        assert_eq!(replay.by_ref().map(Result::unwrap).count(), whole_steps);
        assert!(replay.is_cut_short());

        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        let steps: Vec<_> = open(&changed).unwrap().map(|step| step.is_ok()).collect();
        assert_eq!(steps, [vec![true; whole_steps], vec![false]].concat(), "byte {at}");
    }
    let after_a_power_cut = [&bytes[..sizes[2] + 9], &[0; 4096]].concat();
    assert_eq!(open(&after_a_power_cut).unwrap().map(Result::unwrap).count(), 2);
}

#[test]
fn the_command_records_from_a_seed_or_a_save_and_plays_either() {
    let scratch = Scratch::new();
    std::fs::copy(example_pack("realm").join("commands.jsonl"), scratch.path("c")).unwrap();
    let run = |line: &str| modstep(&scratch, &format!("{line} --json")).succeeds().json();
    let whole = run("run @realm --seed 5 --steps 20 --commands c --record whole.replay");
    assert_eq!(run("replay whole.replay @realm --until 10 --save half.save")["checks"], 10);
    run("run @realm --load half.save --steps 10 --commands c --record half.replay --check-every 4");
    let played = run("replay half.replay @realm");
    assert_eq!((&played["step"], &played["checks"]), (&20.into(), &3.into()));
    assert_eq!(played["fingerprint"], whole["fingerprint"]);
    let described = run("inspect whole.replay");
    assert_eq!(
        (&described["seed"], &described["step"], &described["commands"]),
        (&"5".into(), &20.into(), &2.into())
    );
}

#[test]
fn the_first_step_that_differs_is_named() {
    let scratch = Scratch::new();
    let pack = loader().setting("herds.growth", 7).load(example_pack("herds-1")).unwrap();
    let mut recorder = Recorder::create_from_seed(scratch.path("a.replay"), &pack, 1).unwrap();
    let mut game = pack.start(1).unwrap();
    for step in 1..=9 {
        game.step(&[]).unwrap();
        recorder.step(&[], Some(Fingerprint(game.fingerprint().0 ^ u64::from(step >= 8)))).unwrap();
    }
    drop(recorder);
    let ran = modstep(&scratch, "replay a.replay @herds-1 --json")
        .refuses(&["first differs from the replay at step 8"]);
    assert_eq!(ran.json()["divergence"]["last_agreed"], 7);
}
