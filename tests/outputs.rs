//! No slip in naming a result costs a file or a game.

use std::fs;

use crate::support::{Ran, Scratch, example_pack};

fn run(scratch: &Scratch, line: &str) -> Ran {
    scratch.modstep(line.split(' '))
}

fn folder_of_files() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("pack.toml", "[pack]\nname = \"p\"\n[mods]\nm.path = \"m\"\n");
    scratch.write("m/mod.toml", "[mod]\nname = \"m\"\nversion = \"1.0.0\"\n");
    scratch.write("orders", "{\"step\": 0, \"seat\": 0, \"command\": \"modstep.attend\"}");
    // Twice, since a result may replace its like.
    for _ in 0..2 {
        for line in [
            "run . --steps 1 --save game --record a.replay --fingerprints prints",
            "build m -o built/",
            "pack export . -o a.modpack",
            "key key",
        ] {
            run(&scratch, line).succeeds();
        }
    }
    scratch
}

#[test]
fn no_result_replaces_an_input_or_a_file_of_another_kind() {
    let scratch = folder_of_files();
    for line in [
        "run . --steps 1 --record game",
        "run . --steps 1 --fingerprints game",
        "run . --steps 1 --save m/mod.toml",
        "run a.modpack --steps 1 --save a.modpack",
        "profile . --steps 1 --load game --trace game",
        "replay a.replay . --save a.replay",
        "migrate game . -o pack.toml",
        "build m -o m/mod.toml",
        "pack export . -o pack.toml",
        "pack export . -o built/m-1.0.0.mod",
        "serve . --listen 0 --steps 1 --save key",
        "serve . --listen 0 --steps 1 --commands orders --save orders",
        "join 127.0.0.1:0 . --identity key --save key",
    ] {
        let file = scratch.path(line.rsplit(' ').next().unwrap());
        let before = fs::read(&file).unwrap();
        run(&scratch, line).refuses(&["would write over"]);
        assert_eq!(fs::read(&file).unwrap(), before, "{line}");
    }
}

#[test]
fn a_path_that_cannot_take_the_save_is_refused_before_the_game() {
    let scratch = folder_of_files();
    for path in ["m", "new/", "game/inside"] {
        for command in ["run . --steps 2 --fingerprints prints", "serve . --listen 0 --steps 1"] {
            let refused =
                run(&scratch, &format!("{command} --save {path}")).refuses(&["cannot write", "name a file"]);
            assert!(!refused.stderr.contains("Mod set"), "{}", refused.stderr);
        }
    }
    assert_eq!(fs::read_to_string(scratch.path("prints")).unwrap().lines().count(), 1);
}

#[test]
fn a_file_of_the_wrong_kind_is_called_what_it_is() {
    let scratch = folder_of_files();
    run(&scratch, "run game --steps 1").refuses(&["a save or a replay"]);
    run(&scratch, "check a.replay").refuses(&["this is a replay"]);
}

#[test]
fn a_setting_that_the_save_overrides_gets_a_warning() {
    let scratch = Scratch::new();
    scratch.export(&example_pack("herds-1"), "herds.modpack");
    let warns = |flag| {
        let line = format!("run herds.modpack --steps 1 --set herds.growth=9 {flag} a.save");
        run(&scratch, &line).succeeds().stderr.contains("keeps its own `herds.growth`")
    };
    assert_eq!([warns("--save"), warns("--load")], [false, true]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_cannot_be_printed_is_a_failure() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    Ran::of(folder_of_files().command().args(["hash", "."]).stdout(full))
        .refuses(&["cannot write the result"]);
}
