//! A game reloads edited mods in its own process, with a watcher and `Game::reload`.

use std::time::Duration;

use modstep::tools::Watcher;
use modstep::{Game, Pack, Problems};

use crate::process::eventually;
use crate::support::{Scratch, loader, repository, target_folder};

/// Waits for the next load that the watcher finishes.
#[track_caller]
fn next_load(watcher: &mut Watcher) -> Result<Pack, Problems> {
    eventually(|| watcher.poll()).pack
}

const SOURCE: &str = r#"use modstep_sdk::prelude::*;
mod scenarios;
mod target;
#[singleton] struct Meter { reading: i64 }
#[system(Meter)]
fn read(reading: &mut i64) {
    *reading = scenarios::VALUE + target::VALUE + common::VALUE + include!("../../../included.txt");
}
export!(read);
"#;

/// A pack that is still empty, and beside it a workspace with the mod `meter` and a crate outside that workspace.
fn project() -> Scratch {
    let scratch = Scratch::new();
    let sdk = repository("mod-sdk");
    scratch.write("pack/pack.toml", "[pack]\nname = \"meter\"\n[mods]\n");
    scratch.write(
        "work/Cargo.toml",
        format!(
            "[workspace]\nresolver = \"3\"\nmembers = [\"meter\"]\n[workspace.dependencies]\n\
            modstep-sdk = {{ path = {sdk:?} }}\ncommon = {{ path = \"../common\" }}\n"
        ),
    );
    let target = target_folder("reload");
    scratch.write("work/.cargo/config.toml", format!("[build]\ntarget-dir = {target:?}\n"));
    scratch.write(
        "work/meter/Cargo.toml",
        "[package]\nname = \"meter\"\nedition = \"2024\"\n[lib]\ncrate-type = [\"cdylib\"]\n\
        [dependencies]\nmodstep-sdk.workspace = true\ncommon.workspace = true\n",
    );
    scratch.write("work/meter/mod.toml", "[mod]\nname = \"meter\"\nversion = \"1.0.0\"\n");
    scratch.write("work/meter/src/lib.rs", SOURCE);
    scratch.write("work/meter/src/scenarios/mod.rs", "pub const VALUE: i64 = 1;");
    scratch.write("work/meter/src/target/mod.rs", "pub const VALUE: i64 = 10;");
    scratch.write(
        "common/Cargo.toml",
        "[package]\nname = \"common\"\nedition = \"2024\"\n[features]\nlarge = []\n",
    );
    scratch.write("common/src/lib.rs", "pub const VALUE: i64 = mistake;");
    scratch.write("included.txt", "1000");
    scratch
}

fn reading_after_a_step(game: &mut Game) -> i64 {
    game.step(&[]).unwrap();
    game.world().table("meter.meter").unwrap().rows().next().unwrap().int("reading").unwrap()
}

#[test]
fn an_edit_of_any_input_of_the_build_reaches_the_running_game() {
    let scratch = project();
    let pack = loader().load(scratch.path("pack")).unwrap();
    let mut game = pack.start(0).unwrap();
    // The first edit is made before the watcher starts, and adds a mod that has never built.
    std::thread::sleep(Duration::from_millis(50));
    scratch
        .write("pack/pack.toml", "[pack]\nname = \"meter\"\n[mods]\nmeter = { path = \"../work/meter\" }\n");
    let mut watcher = Watcher::new(&pack).unwrap();
    let problems = next_load(&mut watcher).err().unwrap();
    assert!(problems.to_string().contains("mistake"), "{problems}");

    let workspace = std::fs::read_to_string(scratch.path("work/Cargo.toml")).unwrap();
    let with_feature = workspace.replace("\"../common\"", "\"../common\", features = [\"large\"]");
    let edits = [
        ("common/src/lib.rs", "pub const VALUE: i64 = 100;", 1111),
        (
            "common/src/lib.rs",
            "pub const VALUE: i64 = if cfg!(feature = \"large\") { 300 } else { 200 };",
            1211,
        ),
        ("work/Cargo.toml", &with_feature, 1311),
        ("work/meter/src/scenarios/mod.rs", "pub const VALUE: i64 = 2;", 1312),
        ("work/meter/src/target/mod.rs", "pub const VALUE: i64 = 20;", 1322),
        ("included.txt", "2000", 2322),
    ];
    for (step, (file, text, reading)) in (1..).zip(edits) {
        scratch.write(file, text);
        let migration = game.reload(&next_load(&mut watcher).unwrap()).unwrap();
        assert!(migration.losses.is_empty(), "{:?}", migration.losses);
        assert_eq!(reading_after_a_step(&mut game), reading, "after the edit of {file}");
        assert_eq!(game.world().step(), step);
    }

    scratch.write("work/meter/src/lib.rs", SOURCE.replace("reading", "value"));
    let migration = game.reload(&next_load(&mut watcher).unwrap()).unwrap();
    assert!(migration.losses[0].to_string().contains("reading"), "{:?}", migration.losses);

    for output in
        ["work/meter/meter-1.0.0.mod", "work/meter/dev.log", "work/meter/scenarios/a.toml", "pack/a.save"]
    {
        scratch.write(output, "");
    }
    std::thread::sleep(Duration::from_secs(1));
    assert!(watcher.poll().is_none());
}

#[test]
fn a_reload_that_fails_leaves_the_game_as_it_was() {
    mod faulty {
        use modstep_sdk::prelude::*;

        #[system(setup)]
        fn fail(_: &mut Cx) {
            panic!("no room");
        }

        export!(fail);
    }
    let scratch = Scratch::new();
    let path = scratch.write("pack.toml", "[pack]\nname = \"empty\"\n");
    let mut game = loader().load(&path).unwrap().start(0).unwrap();
    game.step(&[]).unwrap();
    let fingerprint = game.fingerprint();

    let other = loader().native(modstep::NativeMod::new("faulty", "1.0.0", faulty::MOD)).load(&path).unwrap();
    let problems = game.reload(&other).unwrap_err();
    assert!(problems.to_string().contains("no room"), "{problems}");
    assert_eq!(game.fingerprint(), fingerprint);
    assert!(game.pack().mods().is_empty());
    game.step(&[]).unwrap();
}
