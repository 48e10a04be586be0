//! The commands `run`, `build`, `check`, `hash`, `inspect` and `test`.

use crate::support::{Scratch, example_pack, loader, repository};

const MANIFEST: &str = "[mod]\nname = \"herds\"\nversion = \"1.0.0\"\n";

fn realm() -> String {
    example_pack("realm").to_str().unwrap().to_owned()
}

#[test]
fn a_run_sums_up_the_world_and_agrees_with_the_library() {
    let scratch = Scratch::new();
    let arguments = ["run", &realm(), "--steps", "40", "--seed", "3", "--fingerprints", "prints", "--json"];
    let json = scratch.modstep(arguments).succeeds().json();

    let pack = loader().load(realm()).unwrap();
    let mut game = pack.start(3).unwrap();
    let lines = (1..=40).map(|step| {
        game.step(&[]).unwrap();
        format!("{step} {}\n", game.fingerprint())
    });
    assert_eq!(std::fs::read_to_string(scratch.path("prints")).unwrap(), lines.collect::<String>());
    assert_eq!(json["step"], 40);
    assert_eq!(json["fingerprint"], game.fingerprint().to_string());
    assert_eq!(json["mod_set"], pack.mod_set_hash());
    assert_eq!(json["tables"]["realm.pop"], game.world().table("realm.pop").unwrap().len());
    assert_eq!(json["faults"].as_array().unwrap().len(), 0);
    assert!(json["step_ms"]["median"].as_f64() <= json["step_ms"]["max"].as_f64());

    let text = scratch.modstep(["run", &realm(), "--steps", "40", "--seed", "4"]).succeeds();
    assert!(
        text.stderr.contains(&pack.mod_set_hash()) && text.stdout.contains("10 February, year 1"),
        "{text:?}"
    );
    assert!(!text.stdout.contains(&game.fingerprint().to_string()), "another seed gives another world");
    assert!(!text.stderr.contains('\x1b'), "there is no colour in a pipe");
}

#[test]
fn a_built_mod_is_reproducible_and_has_the_digest_of_its_folder() {
    let (scratch, plague) = (Scratch::new(), repository("example-mods/plague"));
    let built = scratch.modstep(["build", plague.to_str().unwrap(), "--json"]).succeeds().json();
    scratch.modstep(["build", plague.to_str().unwrap(), "-o", "again.mod"]).succeeds();
    let [first, again] =
        [built["path"].as_str().unwrap(), "again.mod"].map(|path| std::fs::read(scratch.path(path)));
    assert!(first.unwrap() == again.unwrap());

    let hashed = scratch.modstep(["hash", &realm(), "--json"]).succeeds().json();
    let listed = hashed["mods"].as_array().unwrap().iter().find(|one| one["name"] == "plague").unwrap();
    assert_eq!(listed["digest"], built["digest"]);
    let inspected = scratch.modstep(["inspect", "again.mod", "--json"]).succeeds().json();
    assert_eq!(inspected["digest"], built["digest"]);
    assert!(inspected["systems"].as_array().unwrap().len() > 1);
    assert_eq!(
        scratch.modstep(["check", "again.mod", "--json"]).succeeds().json()["problems"]
            .as_array()
            .unwrap()
            .len(),
        0
    );
}

#[test]
fn a_broken_manifest_and_a_missing_dependency_are_named() {
    let scratch = Scratch::new();
    scratch.write("broken/mod.toml", "[mod]\nname = \"herds\"\nverison = \"1.0.0\"\n");
    let json =
        scratch.modstep(["check", "broken", "--json"]).refuses(&["mod.toml:3", "verison", "version"]).json();
    assert!(
        json["error"].is_string()
            && json["problems"].as_array().unwrap().iter().any(|problem| problem["line"] == 3)
    );

    scratch.write("herds/mod.toml", format!("{MANIFEST}[dependencies]\nrealm = \"1\"\n"));
    scratch.write("pack.toml", "[pack]\nname = \"p\"\n[mods]\nherds = { path = \"herds\" }\n");
    scratch.modstep(["run", ".", "--steps", "1"]).refuses(&["herds", "realm"]);
}

#[test]
fn code_that_no_mod_may_have_is_named() {
    let scratch = Scratch::new();
    scratch.write("herds/mod.toml", MANIFEST);
    scratch.write("pack.toml", "[pack]\nname = \"p\"\n[mods]\nherds = { path = \"herds\" }\n");
    let wasi = r#"(component (import "wasi:clocks/monotonic-clock@0.2.0" (instance)))"#;
    let float = "(component (core module (func $interest (drop (f64.const 1.5)))))";
    let cases = [
        (b"#!/bin/sh\n".to_vec(), "not WebAssembly"),
        (wat::parse_str(wasi).unwrap(), "wasi:clocks/monotonic-clock"),
        (wat::parse_str(float).unwrap(), "interest"),
    ];
    for (code, cause) in cases {
        scratch.write("herds/mod.wasm", code);
        scratch.modstep(["check", "herds/mod.wasm"]).refuses(&[cause]);
        scratch.modstep(["check", "herds"]).refuses(&[cause]);
        scratch.modstep(["run", ".", "--steps", "1"]).refuses(&["herds", cause]);
    }
}

#[test]
fn wrong_usage_has_status_two_and_is_json_when_asked() {
    let ran = Scratch::new().modstep(["run", "somewhere", "--json"]);
    assert_eq!(ran.status, 2);
    assert!(ran.json()["error"].as_str().unwrap().contains("--steps"));
}

#[test]
fn a_commands_file_may_be_saved_on_windows_and_its_mistakes_have_lines() {
    let scratch = Scratch::new();
    let line = r#"{"step": 2, "seat": 0, "command": "realm.set_tax", "args": {"rate": "0.2"}}"#;
    let run = |file: &str| scratch.modstep(["run", &realm(), "--steps", "5", "--commands", file, "--json"]);
    scratch.write("plain", format!("{line}\n"));
    scratch.write("windows", format!("\u{feff}\r\n{}\r\n", line.replace("\"0.2\"", "0.2")));
    scratch.write("none", "");
    let [plain, windows, none] =
        ["plain", "windows", "none"].map(|file| run(file).succeeds().json()["fingerprint"].clone());
    assert!(plain == windows && plain != none);

    scratch.write("broken", format!("{line}\n{}\n{{\n", line.replace("seat", "saet")));
    run("broken").refuses(&["broken:2", "saet", "broken:3"]);
    scratch.write("misspelt", line.replace("set_tax", "set_tx\\u001b"));
    let ran = run("misspelt").succeeds();
    assert!(
        ran.json()["refusals"][0]["reason"].as_str().unwrap().contains("realm.set_tax")
            && !ran.stderr.contains('\x1b')
    );
}

#[test]
fn the_self_test_passes_on_the_realm() {
    let json = Scratch::new().modstep(["test", &realm(), "--steps", "35", "--json"]).succeeds().json();
    assert_eq!((&json["step"], &json["divergence"]), (&35.into(), &serde_json::Value::Null));
    assert!(json["trials"].as_array().unwrap().contains(&"Pulley".into()));
}
