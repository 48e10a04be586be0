//! What snapshots keep in memory, and a pack's worst case.

use std::path::PathBuf;

use modstep::Snapshot;
use modstep_game::internal::{GameInternals, ReadOnlyGame, WorldReader};
use modstep_sandbox::componentize;

use crate::misbehaving::guest;
use crate::support::{Scratch, loader};

/// What a page of the table of a wide mod takes.
pub const PAGE_BYTES: u64 = 1024 * (1020 + 1) * 8;

/// A pack of mods that each have rows of 1,020 cells, and change all their columns in every step. Each spawns so many
/// pages of rows at its setup, and so many more in step 3.
pub fn wide_pack(scratch: &Scratch, mods: usize, first_pages: u32, later_pages: u32) -> PathBuf {
    let columns = (2..6).map(|id| {
        format!(r#"{{ id = {id}, name = "c{id}", type = {{ list = {{ of = "int", max = 254 }} }} }},"#)
    });
    let parameters = (2..6).map(|id| format!(r#"{{ kind = "write", column = {id} }},"#));
    let description = format!(
        r#"version = 1
        table = [{{ id = 1, name = "wide", column = [{}] }}]
        system = [{{ name = "make", role = "setup" }}, {{ name = "grow", every = 1000000, phase = 3 }},
                  {{ name = "touch", table = 1, parameters = [{}] }}]"#,
        columns.collect::<String>(),
        parameters.collect::<String>(),
    );
    // The cells from 65,536 on are a tile's values. Each list gets one number, which is the step's.
    let code = format!(
        r#"(memory (export "memory") 2)
        (func $spawn_pages (param $pages i32) (if (local.get $pages)
          (then (call $spawn_many (i32.const 1020) (i32.shl (local.get $pages) (i32.const 10))))))
        (func $touch (param $rows i32) (local $at i32) (local $parameter i32)
          (loop (i64.store offset=65536 (local.get $at) (i64.const 1))
            (i64.store offset=65544 (local.get $at) (call $game.step))
            (br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 2040))) (i32.const 65280))))
          (loop (call $rows.write (local.get $parameter) (i32.const 65536) (i32.mul (local.get $rows) (i32.const 255)))
            (br_if 0 (i32.lt_u (local.tee $parameter (i32.add (local.get $parameter) (i32.const 1))) (i32.const 4)))))
        (func (export "run") (param $system i32) (local $rows i32)
          (if (i32.lt_u (local.get $system) (i32.const 2)) (then
            (call $spawn_pages (select (i32.const {later_pages}) (i32.const {first_pages}) (local.get $system)))
            (return)))
          (loop (if (local.tee $rows (call $rows.next-tile)) (then (call $touch (local.get $rows)) (br 1)))))"#
    );
    let component = componentize(&guest::module(&description, &code)).unwrap().component;
    let mut pack = String::from("[pack]\nname = \"wide\"\n[mods]\n");
    for name in (0..mods).map(|number| format!("wide{number}")) {
        scratch.write(&format!("{name}/mod.toml"), format!("[mod]\nname = {name:?}\nversion = \"1.0.0\"\n"));
        scratch.write(&format!("{name}/mod.wasm"), &component);
        pack += &format!("{name}.path = {name:?}\n");
    }
    scratch.write("pack.toml", pack)
}

#[test]
fn snapshots_of_a_world_that_changes_whole_move_to_files_and_lose_nothing() {
    let scratch = Scratch::new();
    let pack = loader().load(wide_pack(&scratch, 1, 5, 0)).unwrap();
    let mut game = pack.start(0).unwrap();
    let mut reader = WorldReader::default();
    let mut kept = Vec::new();
    for step in 0..8 {
        assert_eq!(game.step(&[]).unwrap().faults, []);
        if step == 4 {
            reader.open(ReadOnlyGame::of(&game).unwrap()).unwrap();
        }
        kept.push((game.snapshot(), game.fingerprint()));
        // The step itself has just made one more copy old.
        assert!(game.pinned_bytes() <= 2 * 5 * PAGE_BYTES, "step {step}: {}", game.pinned_bytes());
    }
    for (snapshot, fingerprint) in [&kept[0], &kept[3]] {
        assert_eq!(snapshot.fingerprint(), *fingerprint);
        let saved = Snapshot::from_bytes(&snapshot.to_bytes().unwrap()).unwrap();
        assert_eq!(saved.fingerprint(), *fingerprint);
        let mut resumed = pack.resume(snapshot).unwrap();
        assert_eq!(resumed.fingerprint(), *fingerprint);
    }
}

#[test]
fn snapshots_stay_in_memory_with_a_warning_if_their_file_cannot_be_made() {
    let scratch = Scratch::new();
    let (warn, warnings) = std::sync::mpsc::channel();
    let loader = loader().cache_folder(scratch.write("a file", "")).on_progress(move |progress| {
        if let modstep::Progress::Warning(text) = progress {
            warn.send(text.to_owned()).unwrap();
        }
    });
    let mut game = loader.load(wide_pack(&scratch, 1, 5, 0)).unwrap().start(0).unwrap();
    let kept: Vec<_> =
        (0..5).map(|_| game.step(&[]).map(|_| (game.snapshot(), game.fingerprint())).unwrap()).collect();
    assert!(warnings.try_iter().any(|text| text.starts_with("snapshots stay in memory")));
    assert_eq!(game.pack().resume(&kept[0].0).unwrap().fingerprint(), kept[0].1);
}

#[test]
fn check_gives_a_packs_worst_case_and_only_warns_of_one_that_no_computer_has() {
    let scratch = Scratch::new();
    let path = wide_pack(&scratch, 7, 0, 0);
    let ran = scratch.modstep(["check", ".", "--json"]).succeeds();
    let memory = &ran.json()["worst_case_memory"];
    assert_eq!(memory["mods"][6]["state_bytes"], 128 << 20);
    assert!((21 * (128 << 20)..24 * (128 << 20)).contains(&memory["bytes"].as_u64().unwrap()), "{memory}");
    assert!(ran.stderr.contains("`wide4` (135 MB), before 2 more"), "{}", ran.stderr);

    let pack = std::fs::read_to_string(path).unwrap();
    scratch.write("pack.toml", format!("{pack}[quotas]\nrows = 1000\n"));
    let ran = scratch.modstep(["check", ".", "--json"]).succeeds();
    assert_eq!(ran.json()["worst_case_memory"]["mods"][0]["state_bytes"], PAGE_BYTES);

    scratch.write(
        "pack.toml",
        format!("{pack}[quotas]\nrows = 1_000_000_000\nstate_bytes = 1_000_000_000_000\n"),
    );
    let ran = scratch.modstep(["check", "."]).succeeds();
    let is_known = cfg!(any(target_os = "linux", windows));
    assert_eq!(ran.stderr.contains("This computer has"), is_known, "{}", ran.stderr);
}
