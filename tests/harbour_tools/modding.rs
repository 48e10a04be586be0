//! A modder works with the game's own command, and has neither the game's source nor its crate.

use std::fs;
use std::process::Command;

use crate::process::Process;
use crate::support::{Ran, Scratch, cache_folder, target_folder};

fn tools_command(scratch: &Scratch, arguments: &str) -> Command {
    let mut command = scratch.command();
    command.env("CARGO_TARGET_DIR", target_folder("harbour"));
    command.args(arguments.split(' '));
    command
}

fn tools(scratch: &Scratch, arguments: &str) -> Ran {
    Ran::of(&mut tools_command(scratch, arguments))
}

/// Runs the `modstep` command, which has no built-in mods.
fn plain_command<const N: usize>(scratch: &Scratch, arguments: [&str; N]) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_modstep"));
    Ran::of(command.current_dir(scratch.path("")).env("MODSTEP_CACHE", cache_folder()).args(arguments))
}

fn read(scratch: &Scratch, file: &str) -> String {
    fs::read_to_string(scratch.path(file)).unwrap()
}

/// It uses the game's tables, stage and service only through the generated module.
const TOLLS: &str = r#"mod harbour;

use harbour::{Boat, Hull, Landed, Launch, ModstepSeat, depth};
use modstep_sdk::prelude::*;

#[table]
struct Toll {
    #[total]
    depth: Fx,
}

#[system(Boat, stage = "weather", every = 10)]
fn charge(at: Point, cx: &mut Cx) {
    cx.spawn(Toll { depth: depth(at) });
    info!("a toll is charged");
}

export!(Toll, Hull, Landed, Launch, ModstepSeat, depth, charge);
"#;

const SCENARIO: &str = r#"steps = 25
[settings.harbour]
starting_gold = 5
[[command]]
seat = 0
command = "harbour.launch"
args = { lane = 1 }
[[expect]]
table = "modstep.seat"
row = 0
column = "harbour.gold"
equals = 4
[[expect]]
table = "tolls.toll"
equals = 2
"#;

#[test]
fn a_mod_is_started_against_the_built_in_game_and_then_tested_profiled_edited_and_migrated() {
    let scratch = super::scratch();
    let made = tools(&scratch, "new tolls --from harbour").succeeds().stdout;
    assert!(made.contains("harbour-tools dev tolls"), "{made}");
    assert!(read(&scratch, "tolls/mod.toml").contains("harbour = \"1.0.0\""));
    assert!(read(&scratch, "tolls/Cargo.toml").contains("`harbour-tools new --update-sdk .`"));
    assert!(read(&scratch, "tolls/scenarios/first-year.toml").contains("`harbour-tools test .`"));
    let declarations = tools(&scratch, "inspect harbour --rust").succeeds().stdout;
    assert_eq!(read(&scratch, "tolls/src/harbour.rs"), declarations);
    let untouched = tools(&scratch, "test tolls --steps 2").succeeds();
    assert!(untouched.stdout.contains("first-year.toml: passed"), "{}", untouched.stdout);
    assert!(!untouched.stderr.contains("warning"), "{}", untouched.stderr);

    scratch.write("tolls/src/lib.rs", TOLLS);
    fs::remove_file(scratch.path("tolls/scenarios/first-year.toml")).unwrap();
    scratch.write("tolls/scenarios/launch.toml", SCENARIO);
    scratch
        .write("launch.jsonl", r#"{"step": 0, "seat": 0, "command": "harbour.launch", "args": {"lane": 1}}"#);
    let tested = tools(&scratch, "test tolls --steps 25 --commands launch.jsonl --json").succeeds().json();
    assert_eq!(tested["scenarios"][0]["passed"], true);
    let run = tools(&scratch, "run tolls --steps 25 --commands launch.jsonl --save a.save --json")
        .succeeds()
        .json();
    assert_eq!(run["tables"]["tolls.toll"], 2);
    assert_eq!(run["fingerprint"], tested["fingerprint"]);
    scratch.write("costly.toml", format!("{SCENARIO}[fuel_max]\ntolls = 1\n"));
    tools(&scratch, "test tolls --steps 0 --scenario costly.toml").refuses(&["`harbour-tools profile`"]);

    let profile =
        tools(&scratch, "profile tolls --steps 25 --commands launch.jsonl --json").succeeds().json();
    let systems = profile["systems"].as_array().unwrap();
    let runs = |name: &str| &systems.iter().find(|figures| figures["system"] == name).unwrap()["runs"];
    assert_eq!(runs("tolls.charge"), 2);
    assert_eq!(runs("harbour.sail"), 24);

    // The game ends by itself after ten minutes, should this test be killed.
    let mut dev =
        Process::of(&mut tools_command(&scratch, "dev tolls --load a.save --speed 20 --steps 12000"));
    dev.says("a toll is charged");
    // The boat lands soon, so the new version logs from a table that lasts.
    let second = TOLLS
        .replace("    depth: Fx,", "    depth: Fx,\n    #[total]\n    #[default(7)]\n    fee: i64,")
        .replace("depth(at) }", "depth(at), fee: 1 }")
        .replace(
            "export!(",
            "#[system(Toll)]\nfn audit(fee: i64) { info!(\"the fee is {}\", fee); }\nexport!(audit, ",
        );
    scratch.write("tolls/src/lib.rs", second);
    dev.says("Reloaded at step");
    dev.says("the fee is 7");
    drop(dev);

    tools(&scratch, "run tolls --load a.save --steps 1").refuses(&["`harbour-tools migrate`"]);
    tools(&scratch, "migrate a.save tolls -o b.save").succeeds();
    let migrated = tools(&scratch, "run tolls --load b.save --steps 1 --json").succeeds().json();
    assert_eq!(migrated["step"], 26);
    assert_eq!(migrated["totals"]["tolls.toll.fee"], 14);

    // A mod that does not fit the game is refused without a pack too.
    fs::remove_file(scratch.path("tolls/pack.toml")).unwrap();
    tools(&scratch, "build tolls").succeeds();
    scratch.write("tolls/src/lib.rs", TOLLS.replace("weather", "wether"));
    tools(&scratch, "build tolls").refuses(&["no stage `wether`", "did you mean `weather`"]);
}

#[test]
fn a_built_in_mod_is_described_by_its_name_even_beside_a_folder_of_that_name() {
    let scratch = super::scratch();
    scratch.write("harbour/mod.toml", "[mod]\nname = \"other\"\nversion = \"1.0.0\"\n");
    assert_eq!(tools(&scratch, "inspect ./harbour --json").succeeds().json()["name"], "other");
    let harbour = tools(&scratch, "inspect harbour --json").succeeds().json();
    assert_eq!(harbour["settings"]["harbour.starting_gold"]["value"], "3");
    assert_eq!(harbour["stages"], serde_json::json!(["weather", "update", "sail"]));
    assert_eq!(harbour["services"][0]["name"], "depth");
    assert!(harbour["tables"].as_array().unwrap().iter().any(|table| table["name"] == "harbour.boat"));

    tools(&scratch, "check harbour").succeeds();
    tools(&scratch, "build harbour").refuses(&["built into the game", "./harbour"]);
    tools(&scratch, "new mine --name Harbour").refuses(&["built-in mod named `harbour`", "--name"]);
    tools(&scratch, "new mine --from harbor").refuses(&["harbor", "did you mean `harbour`"]);
}

#[test]
fn a_mod_folder_without_a_pack_is_checked_tested_and_profiled_with_the_built_in_mods() {
    let scratch = super::scratch();
    tools(&scratch, "new rewards --data --from harbour").succeeds();
    assert!(read(&scratch, "rewards/data/changes.toml").contains("`harbour-tools inspect`"));
    plain_command(&scratch, ["run", "rewards", "--steps", "1"])
        .refuses(&["a game that has `harbour` built in"]);
    fs::remove_file(scratch.path("rewards/pack.toml")).unwrap();
    let patch = "[[patch]]\ntarget = \"harbour.hull.skiff\"\nset = { reward = 9 }\n";
    scratch.write("rewards/data/changes.toml", patch);
    let expectation =
        "[[expect]]\ntable = \"harbour.hull\"\nrow = \"skiff\"\ncolumn = \"reward\"\nequals = 9\n";
    scratch.write("rewards/scenarios/loads.toml", format!("steps = 1\n{expectation}"));

    tools(&scratch, "check rewards").succeeds();
    assert_eq!(
        tools(&scratch, "test rewards --steps 2 --json").succeeds().json()["scenarios"][0]["passed"],
        true
    );
    assert!(tools(&scratch, "profile rewards --steps 2").succeeds().stdout.contains("harbour.sail"));
    let skiff = tools(&scratch, "inspect rewards --prototype harbour.hull.skiff --json").succeeds().json();
    assert_eq!(skiff["values"]["reward"], 9);

    scratch.write("rewards/data/changes.toml", patch.replace("skiff", "skif"));
    tools(&scratch, "check rewards").refuses(&["changes.toml:2", "skiff"]);
    // The plain command does not know the game, so it checks only what needs no other mod.
    plain_command(&scratch, ["check", "rewards"]).succeeds();
    plain_command(&scratch, ["run", "rewards", "--steps", "1"]).refuses(&["this is a mod, not a pack"]);
}
