//! What a modder uses from day to day: `new`, scenarios, `profile` and completions.

use std::fs;
use std::process::Command;

use crate::support::{Ran, Scratch, example_pack, repository, target_folder};

fn example(name: &str) -> String {
    repository("example-mods").join(name).to_str().unwrap().to_owned()
}

fn building(scratch: &Scratch, test: &str) -> Command {
    let mut command = scratch.command();
    command.env("CARGO_TARGET_DIR", target_folder(test));
    command
}

#[test]
fn a_new_mod_runs_passes_its_scenario_and_can_use_all_its_dependencies_tables() {
    let scratch = Scratch::new();
    scratch
        .modstep(["new", "2herds", "--from", &example("plague")])
        .refuses(&["`plague` needs `realm`", "--from"]);
    scratch.modstep(["new", "2herds", "--from", &example("realm"), "--from", &example("plague")]).succeeds();
    scratch.modstep(["new", "2herds"]).refuses(&["exists already"]);
    scratch.modstep(["new", "--update-sdk", "2herds"]).succeeds();

    // Exporting every declaration makes the host check each against the real table.
    let mut exports = String::new();
    for module in ["realm", "plague"] {
        let declared = fs::read_to_string(scratch.path(&format!("2herds/src/{module}.rs"))).unwrap();
        let lines: Vec<&str> = declared.lines().collect();
        let tables =
            lines.windows(2).filter(|pair| pair[0].starts_with("#[") && pair[0].contains("(from = "));
        exports
            .extend(tables.map(|pair| format!("{module}::{}, ", pair[1].split([' ', '(']).nth(2).unwrap())));
    }
    assert!(exports.contains("realm::Pop, ") && exports.contains("plague::Pop, "), "{exports}");
    let source = fs::read_to_string(scratch.path("2herds/src/lib.rs")).unwrap();
    scratch.write("2herds/src/lib.rs", source.replace("export!(", &format!("export!({exports}")));

    let output = building(&scratch, "new").args(["test", "2herds", "--steps", "2"]).output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(
        output.status.success() && stdout.contains("first-year.toml: passed") && !stderr.contains("warning"),
        "{stderr}"
    );

    // Of the items that `export!` lacks, only those that the code uses are warned of.
    let forgetful = "
        #[notice] struct Forgotten {}
        #[system(Colony, serial, every = year, phase = 9)]
        fn forget(cx: &mut Cx) {
            cx.notify_all(Forgotten {});
            let harvest = cx.get(Ref::from_bits(cx.step() as i64), realm::Climate::harvest);
            realm::report_measure(Ref::NONE, Ref::NONE, harvest.unwrap_or_default(), cx);
        }
        export!(forget, realm::Measure, realm::Country, ";
    scratch.write("2herds/src/lib.rs", source.replace("export!(", forgetful));
    let stderr = Ran::of(building(&scratch, "new").args(["check", "2herds"])).succeeds().stderr;
    let mut warned: Vec<_> =
        stderr.lines().filter_map(|line| line.split_once("the code uses `")?.1.split('`').next()).collect();
    warned.sort();
    assert_eq!(
        warned,
        ["mod_2herds::Forgotten", "mod_2herds::realm::Climate", "mod_2herds::realm::report_measure"]
    );
}

#[test]
fn the_declarations_of_a_mod_say_how_its_tables_sleep_and_can_be_searched() {
    let declared = Scratch::new().modstep(["inspect", &example("factory"), "--rust"]).succeeds().stdout;
    let chest = declared.split("\n\n").find(|table| table.contains("struct Chest ")).unwrap();
    for part in ["`sleeps`", "#[position(8)]\n    pub position", "#[index]", "#[watch]"] {
        assert!(chest.contains(part), "{part} is missing from {chest}");
    }
}

#[test]
fn the_mod_in_the_readme_runs_on_the_realm() {
    let scratch = Scratch::new();
    scratch.modstep(["new", "herds", "--from", &example("realm")]).succeeds();
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    let source = readme.split("```").find_map(|block| block.strip_prefix("rust")).unwrap();
    scratch.write("herds/src/lib.rs", source);

    Ran::of(building(&scratch, "readme").args(["run", "herds", "--steps", "31"])).succeeds();
}

#[test]
fn a_new_data_mod_can_patch_its_dependency_as_its_comments_say() {
    let scratch = Scratch::new();
    scratch.modstep(["new", "my mod", "--data"]).refuses(&["--name"]);
    scratch.modstep(["new", "my mod", "--name", "gears", "--data", "--from", &example("factory")]).succeeds();
    let comments = fs::read_to_string(scratch.path("my mod/data/changes.toml")).unwrap();
    let lines = comments.lines().skip(2).map(|line| format!("{}\n", line.trim_start_matches(['#', ' '])));
    scratch.write("my mod/data/changes.toml", lines.collect::<String>());
    scratch.modstep(["test", "my mod", "--steps", "2"]).succeeds();
    let gear = scratch
        .modstep(["inspect", "my mod", "--prototype", "factory.recipe.gear", "--json"])
        .succeeds()
        .json();
    assert_eq!(gear["values"]["steps"], 20);
    assert!(
        gear["history"]
            .as_array()
            .unwrap()
            .iter()
            .any(|change| change["mod"] == "gears" && change["action"] == "set")
    );
}

const SCENARIO: &str = r#"steps = 3
[settings.realm]
countries = 4
[fuel_max]
realm = 900_000_000
[[command]]
step = 1
seat = 0
command = "realm.set_tax"
args = { rate = 0.25 }
[[command]]
seat = 99
command = "realm.set_tax"
refused = "no seat"
[[expect]]
step = 0
table = "realm.country"
equals = 4
[[expect]]
table = "modstep.seat"
row = 0
column = "attended"
equals = true
[[expect]]
table = "realm.pop"
column = "size"
min = 1000
"#;

#[test]
fn a_scenario_passes_and_each_thing_that_it_checks_can_fail() {
    let (scratch, realm) = (Scratch::new(), example_pack("realm"));
    let test = |text: &str| {
        scratch.write("tax.toml", text);
        scratch.modstep(["test", realm.to_str().unwrap(), "--steps", "0", "--scenario", "tax.toml", "--json"])
    };
    assert_eq!(test(SCENARIO).succeeds().json()["scenarios"][0]["passed"], true);
    let wrong = [
        ("900_000_000", "1"),
        ("no seat", "no money"),
        ("equals = 4", "max = 3"),
        ("true", "false"),
        ("\"size\"", "\"sise\""),
    ];
    let text = wrong
        .iter()
        .fold(format!("faults = 1\n{SCENARIO}"), |text, (right, wrong)| text.replace(right, wrong));
    let mentions = [
        "fuel in step",
        "was refused",
        "it is 4, and should be at most 3",
        "tax.toml:23",
        "did you mean `size`",
        "0 faults instead of 1",
    ];
    assert_eq!(test(&text).refuses(&mentions).json()["problems"].as_array().unwrap().len(), 6);
    test("steps = 3\n[[expect]]\ntabel = \"realm.pop\"\n").refuses(&["tax.toml:3", "table"]);
}

#[test]
fn a_profile_adds_up_to_the_run_and_its_trace_nests_systems_in_steps() {
    let (scratch, realm) = (Scratch::new(), example_pack("realm"));
    let arguments = [realm.to_str().unwrap(), "--steps", "40", "--json"];
    let run = scratch.modstep(["run"].iter().chain(&arguments)).succeeds().json();
    let profile =
        scratch.modstep(["profile", "--trace", "trace.json"].iter().chain(&arguments)).succeeds().json();
    let quotas = profile["quotas"].as_array().unwrap();
    for quota in ["unit_fuel", "step_fuel", "setup_fuel", "memory_bytes", "rows", "state_bytes"] {
        let figures =
            quotas.iter().find(|figures| figures["mod"] == "realm" && figures["quota"] == quota).unwrap();
        assert!(figures["used"].as_u64() < figures["limit"].as_u64(), "{figures}");
    }

    let trace: serde_json::Value =
        serde_json::from_slice(&fs::read(scratch.path("trace.json")).unwrap()).unwrap();
    let (mut steps, mut step_end, mut fuel) = (0, 0.0, 0);
    for event in &trace["traceEvents"].as_array().unwrap()[1..] {
        let end = event["ts"].as_f64().unwrap() + event["dur"].as_f64().unwrap();
        match event["args"]["fuel"].as_u64() {
            None => (steps, step_end) = (steps + 1, end),
            Some(used) => fuel += used,
        }
        assert!(end <= step_end, "{event}");
    }
    assert_eq!(
        (steps, fuel),
        (40, run["mods"].as_array().unwrap().iter().map(|one| one["fuel"].as_u64().unwrap()).sum())
    );
}

#[test]
fn every_command_is_completed_and_has_an_example_in_its_help() {
    let scratch = Scratch::new();
    let completions = scratch.modstep(["completions", "fish"]).succeeds().stdout;
    let mut commands = vec![Vec::new()];
    while let Some(words) = commands.pop() {
        let help = scratch.modstep(words.iter().map(String::as_str).chain(["--help"])).succeeds().stdout;
        let Some((_, listed)) = help.split_once("Commands:\n") else {
            assert!(
                help.contains(&format!("modstep {} ", words.join(" "))) && help.contains("Example"),
                "{help}"
            );
            assert!(completions.contains(&format!("\"{}\"", words.last().unwrap())), "{words:?}");
            continue;
        };
        let names =
            listed.lines().map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
        commands.extend(names.map(|name| [&words[..], &[name.to_owned()]].concat()));
    }
}

#[test]
fn a_very_long_value_is_shown_in_a_table() {
    let (scratch, choice) = (Scratch::new(), "a".repeat(70_000));
    let setting =
        format!("[settings.s]\ntype = \"choice\"\nchoices = [\"{choice}\"]\ndefault = \"{choice}\"\n");
    scratch.write("long/mod.toml", format!("[mod]\nname = \"long\"\nversion = \"1.0.0\"\n{setting}"));
    assert!(scratch.modstep(["inspect", "long"]).succeeds().stdout.contains(&choice));
}

#[test]
fn a_key_file_from_a_newer_release_is_refused_as_that() {
    let scratch = Scratch::new();
    let refusal =
        |text| modstep::session::Key::read_or_create(scratch.write("a.key", text)).unwrap_err().render(false);
    assert!(refusal("modstep-secret-key-2 xyz").contains("newer release"));
    assert!(refusal("modstep-secret-key-1 xyz").contains("not a modstep key file"));
}

#[test]
fn the_public_half_of_a_signing_key_can_be_printed_again() {
    let scratch = Scratch::new();
    let made = scratch.modstep(["repo", "keygen", "author.key", "--json"]).succeeds().json();
    assert_eq!(scratch.modstep(["key", "author.key"]).succeeds().stdout.trim(), made["key"]);
}
