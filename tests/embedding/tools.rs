//! The modder's tools as a game calls them, in a process that is no command.

use std::fs;

use modstep::tools::{self, Description, NewMod, Profiler, SaveDiff};
use modstep::{Loader, NativeMod, ProblemKind, SettingScope};

use crate::support::{Scratch, loader};

mod mill {
    use modstep_sdk::prelude::*;

    #[singleton]
    struct Mill {
        flour: i64,
    }

    #[system(Mill, stage = "grind")]
    fn grind(flour: &mut i64, #[setting] pace: i64) {
        *flour += pace;
    }

    export!(grind);
}

/// A game that has no stage `update`, and a folder with an empty pack.
fn mill_game() -> (Loader, Scratch) {
    let manifest = "[mod]\nname = \"mill\"\nversion = \"2.0.0\"\n\
        [settings.pace]\ntype = \"int\"\ndefault = 3\nscope = \"runtime\"\n";
    let scratch = Scratch::new();
    scratch.write("pack.toml", "[pack]\nname = \"mill\"\n");
    (loader().native(NativeMod::from_manifest(manifest, mill::MOD)).stages(["grind"]), scratch)
}

#[test]
fn a_new_mod_fits_the_games_stages_and_mentions_no_command() {
    let (loader, scratch) = mill_game();
    let new_mod = NewMod::new(scratch.path("bakery")).depend_on("mill");
    assert_eq!(new_mod.create(&loader).unwrap(), "bakery");
    assert!(fs::read_to_string(scratch.path("bakery/src/lib.rs")).unwrap().contains("stage = \"grind\""));
    NewMod::new(scratch.path("prices")).data_only(true).create(&loader).unwrap();
    for file in ["bakery/Cargo.toml", "bakery/scenarios/first-year.toml", "prices/data/changes.toml"] {
        let text = fs::read_to_string(scratch.path(file)).unwrap();
        assert!(!text.contains("`modstep ") && !text.contains("--"), "{text}");
    }

    assert_eq!(new_mod.create(&loader).unwrap_err().kind(), ProblemKind::AlreadyExists);
    let problems = NewMod::new(scratch.path("my mod")).create(&loader).unwrap_err();
    assert_eq!(problems.kind(), ProblemKind::InvalidInput);
    assert!(!problems.to_string().contains("--name"), "{problems}");
}

#[test]
fn a_failed_scenario_is_told_apart_from_a_wrong_one() {
    let (loader, scratch) = mill_game();
    let run = |column: &str, flour: i64| {
        let text = format!(
            "steps = 2\n[[expect]]\ntable = \"mill.mill\"\ncolumn = \"{column}\"\nequals = {flour}\n"
        );
        let file = scratch.write("scenarios/flour.toml", text);
        tools::run_scenario(&loader, scratch.path(""), file)
    };
    assert!(run("flour", 6).passed());
    assert_eq!(run("flour", 7).problems().kind(), ProblemKind::TestFailed);
    assert_eq!(run("flower", 6).problems().kind(), ProblemKind::NotFound);
    assert_eq!(tools::find_scenarios(scratch.path("pack.toml")), [scratch.path("scenarios/flour.toml")]);
}

#[test]
fn a_profiler_starts_at_any_step_and_refuses_a_gap_or_another_game() {
    let (loader, scratch) = mill_game();
    let pack = loader.load(scratch.path("")).unwrap();
    let mut game = pack.start(0).unwrap();
    game.step(&[]).unwrap();
    let mut profiler = Profiler::new(&game);
    for _ in 0..3 {
        let report = game.step(&[]).unwrap();
        profiler.record(&game, &report).unwrap();
    }
    let profile = serde_json::to_value(profiler.finish(&game).unwrap()).unwrap();
    assert_eq!(profile["systems"][0]["runs"], 3);
    assert_eq!(profile["systems"][0]["rows_mean"], 1);

    let mut profiler = Profiler::new(&game);
    game.step(&[]).unwrap();
    let report = game.step(&[]).unwrap();
    assert_eq!(profiler.record(&game, &report).unwrap_err().kind(), ProblemKind::InvalidInput);

    let mut profiler = Profiler::new(&game);
    game.reload(&pack).unwrap();
    let report = game.step(&[]).unwrap();
    assert_eq!(profiler.record(&game, &report).unwrap_err().kind(), ProblemKind::InvalidInput);
}

#[test]
fn a_running_game_is_described_compared_and_exported_without_a_file() {
    let (loader, scratch) = mill_game();
    let pack = loader.setting("mill.pace", 5).load(scratch.path("")).unwrap();
    let [pace] = &pack.settings()[..] else { panic!("{:?}", pack.settings()) };
    assert_eq!((&*pace.name, &*pace.value, pace.scope), ("mill.pace", "5", SettingScope::Runtime));
    assert!(Description::of_pack(&pack).to_string().contains("mill.pace  5  runtime"));

    let mut game = pack.start(0).unwrap();
    let before = game.snapshot();
    game.step(&[]).unwrap();
    let after = game.snapshot();
    assert!(SaveDiff::new(&after, &after, 1).unwrap().is_same());
    let diff = serde_json::to_value(SaveDiff::new(&before, &after, 1).unwrap()).unwrap();
    assert_eq!(diff["tables"][0]["values"][0]["values"], serde_json::json!(["0", "5"]));

    let mut csv = Vec::new();
    tools::write_csv(tools::find_table(&after, "mill.mill").unwrap(), &mut csv).unwrap();
    assert!(String::from_utf8(csv).unwrap().ends_with(",false,5\n"));
}
