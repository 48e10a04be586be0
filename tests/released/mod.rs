//! What each release stored still opens, and gives what it gave then. Each folder here is one release's, and
//! never changes.

mod record;

use std::path::{Path, PathBuf};

use modstep::{Command, Game, Loader, MigrateOptions, Pack, Point, Replay, Service, Snapshot};
use serde_json::{Value, json};

use crate::support::{Scratch, loader, repository};

const SEED: u64 = 7;
/// The save is of this step, and the game goes on for as many again.
const STEPS: u64 = 30;

pub fn releases() -> Vec<(PathBuf, Value)> {
    let folders = std::fs::read_dir(repository("tests/released")).unwrap().map(|entry| entry.unwrap().path());
    let expected =
        |folder: &Path| serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap());
    let releases: Vec<_> = folders
        .filter(|path| path.is_dir())
        .map(|folder| (folder.clone(), expected(&folder).unwrap()))
        .collect();
    assert!(!releases.is_empty());
    releases
}

fn game_loader() -> Loader {
    loader().service(Service::new("height", |(at,): (Point,), _| Ok(at.x + at.y)))
}

fn commands_at(step: u64) -> Vec<Command> {
    let feed = |amount| Command::new(0, "everything.feed").with("hen", 0).with("amount", amount);
    let set =
        |command: Command, name, value: modstep::Value| command.with("setting", name).with("value", value);
    match step {
        0 | 20 => vec![Command::new(1, "ground.burn").with("field", 0)],
        2 | 32 => vec![feed("0.5"), feed("-1")],
        5 => vec![set(Command::new(0, "modstep.set"), "everything.generous", false.into()), feed("1")],
        9 => vec![set(Command::from_host("modstep.set"), "everything.appetite", "0.75".into())],
        _ => Vec::new(),
    }
}

/// Plays up to a step, and gives all that a game can show of the way there.
fn play(game: &mut Game, until: u64) -> Value {
    let (locale, mut told) = (game.pack().locale("en").unwrap(), Vec::new());
    for step in game.world().step()..until {
        let report = game.step(&commands_at(step)).unwrap();
        told.extend(report.refusals.into_iter().flatten().map(|reason| format!("{step}: refused: {reason}")));
        told.extend(report.faults.iter().map(|fault| format!("{step}: {} faults", fault.system)));
        told.extend(game.world().notices().map(|notice| format!("{step}: {}", locale.format(notice))));
    }
    let drawn = game.draw(Point::from_ints(-99, -99), Point::from_ints(99, 99)).unwrap();
    json!({ "fingerprint": game.fingerprint(), "told": told, "shapes": drawn.shapes.len() })
}

fn digests(pack: &Pack) -> Value {
    pack.mods().into_iter().map(|one| (one.name, one.digest)).collect()
}

#[test]
fn a_locked_pack_a_modpack_and_an_installation_give_the_same_worlds() {
    for (release, expected) in releases() {
        for form in ["pack", "golden.modpack", "installation"] {
            let pack = game_loader().load(release.join(form)).unwrap();
            assert_eq!(digests(&pack), expected["digests"], "{form}");
            // The hash covers the metering rules, so it is the same for as long as those are.
            assert_eq!(
                pack.mod_set_hash() == expected["mod_set"],
                expected["metering"] == modstep_core::METERING_VERSION
            );
            assert_eq!(pack.asset("everything", "hen.txt"), Some(&b"cluck\n"[..]));
            assert_eq!(play(&mut pack.start(SEED).unwrap(), STEPS), expected["first"], "{form}");
        }
        let scratch = Scratch::new();
        scratch.modstep([Path::new("pack"), Path::new("verify"), &release.join("installation")]).succeeds();
        let lock = ["pack", "lock", "--check", "--pack"].map(Path::new);
        scratch.modstep(lock.into_iter().chain([&*release.join("pack")])).succeeds();
    }
}

#[test]
fn a_save_goes_on_and_an_older_one_migrates() {
    for (release, expected) in releases() {
        let pack = game_loader().load(release.join("golden.modpack")).unwrap();
        let save = Snapshot::read(release.join("golden.save")).unwrap();
        assert_eq!(
            json!([save.fingerprint(), save.mod_set_hash()]),
            json!([expected["first"]["fingerprint"], expected["mod_set"]])
        );
        assert_eq!(save.attachment("note"), Some(&b"kept"[..]));
        assert_eq!(play(&mut pack.resume(&save).unwrap(), 2 * STEPS), expected["second"]);

        let older = Snapshot::read(release.join("older.save")).unwrap();
        let migrated = pack.migrate(&older, &MigrateOptions::new()).unwrap();
        assert_eq!(json!(migrated.snapshot.fingerprint()), expected["migrated"]);
    }
}

#[test]
fn a_replay_plays_with_each_of_its_fingerprints() {
    for (release, expected) in releases() {
        let replay = Replay::open(release.join("golden.replay")).unwrap();
        let mut game = replay.start(&game_loader().load(release.join("golden.modpack")).unwrap()).unwrap();
        for recorded in replay.map(Result::unwrap) {
            assert_eq!(recorded.commands, commands_at(recorded.step));
            game.step(&recorded.commands).unwrap();
            assert_eq!(recorded.fingerprint, Some(game.fingerprint()), "step {}", recorded.step);
        }
        assert_eq!(json!(game.fingerprint()), expected["second"]["fingerprint"]);
    }
}

#[test]
fn the_same_source_built_with_this_sdk_gives_the_same_world() {
    let (scratch, guest) = (Scratch::new(), |name| repository("tests/guests").join(name));
    let mods =
        ["ground", "everything"].map(|name| format!("{name} = {{ path = {:?} }}\n", guest(name))).concat();
    let pack = game_loader().load(scratch.write("pack.toml", record::pack_file(&mods))).unwrap();
    for (_, expected) in releases() {
        assert_eq!(play(&mut pack.start(SEED).unwrap(), STEPS), expected["first"]);
    }
}
