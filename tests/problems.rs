//! The kinds of problem that a game meets, and fixes that suit its players.
//!
//! The problems of packs and repositories are tested in `manager`, and in `runtime/mods/tests/hints.rs`.

use std::fs;

use modstep::{MigrateOptions, NativeMod, ProblemKind, Replay, Script, Snapshot};

use crate::support::{Scratch, loader, repository};

/// The crates whose messages a game may show to its players.
const LIBRARY_CRATES: &[&str] = &["game", "inspector", "manager", "mods", "net", "server", "session", "sim"];

mod barns {
    use modstep::sdk::prelude::*;

    #[table]
    pub struct Barn {
        sacks: i64,
    }

    #[system(setup)]
    fn build(cx: &mut Cx) {
        cx.spawn(Barn { sacks: 7 });
    }

    export!(Barn, build);
}

fn write_pack(scratch: &Scratch, name: &str, file: &str, contents: &[u8]) -> std::path::PathBuf {
    scratch.write(&format!("{name}/a/mod.toml"), "[mod]\nname = 'a'\nversion = '1.0.0'");
    scratch.write(&format!("{name}/a/{file}"), contents);
    scratch.write(&format!("{name}/pack.toml"), "[pack]\nname = 'p'\n[mods]\na = { path = 'a' }")
}

#[test]
fn problems_of_loads_and_saves_have_kinds_and_name_no_command() {
    let scratch = Scratch::new();
    let path = scratch.write("pack.toml", "[pack]\nname = 'p'");
    let for_a_game = scratch.write("game.toml", "[pack]\nname = 'p'\n[native]\nbarns = '1.0.0'");
    let with_barns =
        loader().threads(1).native(NativeMod::new("barns", "1.0.0", barns::MOD)).load(&path).unwrap();
    let save = with_barns.start(1).unwrap().snapshot();
    let bytes = save.to_bytes().unwrap();
    let load = |path| loader().threads(1).load(path);
    let empty = load(path).unwrap();

    let cases = [
        (Snapshot::read(scratch.path("absent.save")).err(), ProblemKind::NotFound),
        (Replay::open(scratch.path("absent.replay")).err(), ProblemKind::NotFound),
        (Snapshot::from_bytes(b"this is no save at all").err(), ProblemKind::InvalidInput),
        (Snapshot::from_bytes(&bytes[..bytes.len() / 2]).err(), ProblemKind::Damaged),
        (Script::read(scratch.write("commands.jsonl", "{")).err(), ProblemKind::InvalidInput),
        (empty.resume(&save).err(), ProblemKind::ModSetMismatch),
        (empty.migrate(&save, &MigrateOptions::new()).err(), ProblemKind::WouldLoseData),
        (load(for_a_game).err(), ProblemKind::Unresolvable),
        (
            load(write_pack(&scratch, "data", "data/a.toml", b"[a.absent.one]")).err(),
            ProblemKind::InvalidInput,
        ),
        (
            load(write_pack(&scratch, "module", "mod.wasm", b"\0asm\x01\0\0\0")).err(),
            ProblemKind::RefusedCode,
        ),
        (load(write_pack(&scratch, "source", "Cargo.toml", b"[package")).err(), ProblemKind::BuildFailed),
    ];
    for (problems, kind) in cases {
        let problems = problems.unwrap_or_else(|| panic!("it succeeded instead of {kind:?}"));
        assert!(problems.iter().all(|problem| problem.kind() == kind), "not {kind:?}: {problems}");
        assert!(!problems.to_string().contains("`modstep "), "{problems}");
    }
    scratch.modstep(["run", "module", "--steps", "1"]).refuses(&["`modstep build`"]);
}

/// This finds the messages that no test brings about.
#[test]
fn no_message_of_the_library_has_the_commands_name_written_in() {
    // The lockfile's header is the same whoever writes it. The other line puts in the command's real name.
    let exempt = ["\"# Written by `modstep pack`", "fix.replace(\"`modstep build`\""];
    let mut unvisited: Vec<_> =
        LIBRARY_CRATES.iter().map(|name| repository(&format!("runtime/{name}/src"))).collect();
    while let Some(path) = unvisited.pop() {
        if path.is_dir() {
            unvisited.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        for line in fs::read_to_string(&path).unwrap().lines() {
            let is_exempt =
                line.trim_start().starts_with("//") || exempt.iter().any(|text| line.contains(text));
            assert!(is_exempt || !line.contains("`modstep "), "{}: {line}", path.display());
        }
    }
}
