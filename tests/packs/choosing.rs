//! Which releases a pack gets: builds, pre-releases, exclusions, disabled mods and updates.

use serde_json::json;

use super::{ask_for, assert_has, hash, json_of, mods_of, publish, read, run, write_mod, write_pack};
use crate::support::Scratch;

const SETTING: &str = "[settings.rate]\ntype = 'int'\ndefault = 1\n";

#[test]
fn an_exact_version_gives_that_very_build() {
    let scratch = Scratch::new();
    for version in ["0.5.0", "0.5.0+mc1.19", "0.5.0+mc1.20"] {
        publish(&scratch, "api", version, "");
    }
    publish(&scratch, "app", "1.0.0", "[dependencies]\napi = '=0.5.0+mc1.19'");
    run(&scratch, "repo index repo").succeeds();
    ask_for(&scratch, "[mods]\napp = '1'");
    assert_eq!(mods_of(&scratch, "."), "api 0.5.0+mc1.19, app 1.0.0");
    ask_for(&scratch, "");
    for version in ["0.5.0+mc1.20", "0.5.0+mc1.19", "0.5.0"] {
        run(&scratch, &format!("pack add api@={version}")).succeeds();
        assert_eq!(mods_of(&scratch, "."), format!("api {version}"));
    }
    run(&scratch, "pack add api@=0.5.0+mc1.21").refuses(&["=0.5.0+mc1.21", "the repositories have"]);
    run(&scratch, "pack add api@0.5.0+mc1.19").refuses(&["`api@=0.5.0+mc1.19` for that very build"]);

    // Release 0.1.0 loaded this pack, so it gets a warning and no refusal.
    write_mod(&scratch, "api", "0.5.0+mc1.20", "");
    ask_for(&scratch, "[mods]\napp = '1'\napi = { path = 'api' }");
    assert_has(&run(&scratch, "hash .").succeeds().stderr, &["has another build"]);
}

#[test]
fn arguments_that_can_be_read_two_ways_are_refused() {
    let scratch = Scratch::new();
    publish(&scratch, "trade", "1.0.0", "");
    publish(&scratch, "trade", "2.0.0", "");
    ask_for(&scratch, "");
    run(&scratch, "pack add trade@1 trade@2").refuses(&["asked for twice"]);
    write_mod(&scratch, "trade", "3.0.0", "");
    run(&scratch, "pack add trade").refuses(&["`./trade` for the folder", "`trade@*`"]);
    for (request, version) in [("./trade", "3.0.0"), ("trade@*", "2.0.0")] {
        run(&scratch, &format!("pack add {request}")).succeeds();
        assert_eq!(mods_of(&scratch, "."), format!("trade {version}"));
    }
}

#[test]
fn a_refusal_gives_the_rule_about_pre_releases() {
    let scratch = Scratch::new();
    let rule = ["2.1.0-beta.1 is a pre-release", "\">=2.1.0-beta.1\""];
    publish(&scratch, "lib", "2.1.0-beta.1", "");
    ask_for(&scratch, "");
    run(&scratch, "pack add lib@>=1.0").refuses(&rule);
    run(&scratch, "pack add lib@>=2.1.0-beta.1").succeeds();
    write_mod(&scratch, "lib", "2.1.0-beta.1", "");
    write_mod(&scratch, "addon", "1.0.0", "[dependencies]\nlib = '>=1.0'");
    write_pack(&scratch, "pack", &["lib", "addon"], "");
    run(&scratch, "hash pack").refuses(&rule);
}

#[test]
fn a_disabled_mod_keeps_its_settings_its_place_and_its_version() {
    let scratch = Scratch::new();
    publish(&scratch, "base", "1.0.0", SETTING);
    publish(&scratch, "plague", "1.0.0", &format!("{SETTING}[dependencies]\nbase = '1'"));
    write_mod(&scratch, "own", "1.0.0", "");
    ask_for(
        &scratch,
        "order = ['base', 'plague', 'own']\n\n[mods]\n# sickness\nplague = \"1\" # nasty\nown = { path = \"own\" }\n\n\
         [settings.plague]\nrate = 2\n[settings.base]\nrate = 3\n[quotas.plague]\nevents = 5\n",
    );
    run(&scratch, "pack lock").succeeds();
    let before = ["pack.toml", "pack.lock"].map(|file| read(&scratch, file));

    run(&scratch, "pack disable base").refuses(&["disable `plague`"]);
    run(&scratch, "pack disable plage").refuses(&["did you mean `plague`"]);
    run(&scratch, "pack disable plague own").succeeds();
    let lines = [
        "plague = { version = \"1\", enabled = false } # nasty",
        "own = { path = \"own\", enabled = false }",
    ];
    assert_has(&read(&scratch, "pack.toml"), &lines);
    assert_eq!(run(&scratch, "hash .").succeeds().stderr, "");
    assert_eq!(mods_of(&scratch, "."), "");
    let manager = modstep::manager::Manager::new(modstep::Loader::new());
    assert_eq!(manager.list_disabled(scratch.path("")).unwrap(), ["plague", "own"]);
    run(&scratch, "pack export . -o p.modpack").succeeds();
    assert_eq!(hash(&scratch, "p.modpack"), hash(&scratch, "."));

    publish(&scratch, "base", "1.1.0", SETTING);
    publish(&scratch, "plague", "1.1.0", SETTING);
    run(&scratch, "pack update plague").refuses(&["is disabled"]);
    for line in ["pack update", "pack sync", "pack lock --check", "pack enable own", "pack enable plague"] {
        run(&scratch, line).succeeds();
    }
    assert_eq!(["pack.toml", "pack.lock"].map(|file| read(&scratch, file)), before);
}

#[test]
fn a_disabled_mod_is_never_fetched_for_another() {
    let scratch = Scratch::new();
    publish(&scratch, "base", "1.0.0", "");
    publish(&scratch, "plague", "1.0.0", "[dependencies]\nbase = '1'");
    ask_for(
        &scratch,
        "[mods]\nplague = '1'\nbase = { version = '1', enabled = false }\ngone = { path = 'x', enabled = false }",
    );
    run(&scratch, "hash .")
        .refuses(&["`base` cannot be disabled: `plague` 1.0.0 needs it", "disable `plague`"]);
    run(&scratch, "pack disable plague").succeeds();
    run(&scratch, "pack enable plague").refuses(&["have `base` enabled"]);
    run(&scratch, "pack enable plague base").succeeds();
    run(&scratch, "pack remove gone").succeeds();
    assert_eq!(mods_of(&scratch, "."), "base 1.0.0, plague 1.0.0");
}

#[test]
fn one_bad_release_of_a_dependency_can_be_excluded() {
    let scratch = Scratch::new();
    publish(&scratch, "base", "1.0.0", "");
    publish(&scratch, "base", "1.1.0", "");
    publish(&scratch, "app", "1.0.0", "[dependencies]\nbase = '1'");
    ask_for(&scratch, "[mods]\napp = '1'\n");
    run(&scratch, "pack lock").succeeds();
    let before = read(&scratch, "pack.toml");
    run(&scratch, "pack add base@1,!=1.1.0").refuses(&["[exclude]"]);
    run(&scratch, "pack exclude base@1.0.1").refuses(&["1.1.0, 1.0.0"]);
    run(&scratch, "pack exclude base@1.1.0").succeeds();
    run(&scratch, "pack update").succeeds();
    assert_eq!(mods_of(&scratch, "."), "base 1.0.0, app 1.0.0");
    run(&scratch, "pack exclude base@1.0.0").refuses(&["`base` 1.1.0 is excluded"]);
    publish(&scratch, "base", "1.1.1", "");
    run(&scratch, "pack update").succeeds();
    assert_eq!(mods_of(&scratch, "."), "base 1.1.1, app 1.0.0");
    run(&scratch, "pack exclude base@1.1.0 --undo").succeeds();
    assert_eq!(read(&scratch, "pack.toml"), before);
    scratch.write("pack.toml", before + "[exclude]\nbsae = '1.1.1'");
    assert_has(&run(&scratch, "hash .").succeeds().stderr, &["did you mean `base`"]);
}

#[test]
fn outdated_says_what_an_update_would_do_and_what_holds_it_back() {
    let scratch = Scratch::new();
    publish(&scratch, "base", "1.0.0", "");
    publish(&scratch, "app", "1.0.0", "[dependencies]\nbase = '1'");
    ask_for(&scratch, "[mods]\napp = '1'");
    run(&scratch, "pack lock").succeeds();
    assert_has(&run(&scratch, "pack outdated").succeeds().stdout, &["up to date"]);
    for (name, version) in [("base", "1.1.0"), ("base", "2.0.0"), ("app", "2.0.0"), ("app", "3.0.0-beta")] {
        publish(&scratch, name, version, "");
    }
    let lock = read(&scratch, "pack.lock");
    let found = json_of(&scratch, "pack outdated")["mods"].take();
    let row = |at: usize| json!(["name", "current", "update", "latest"].map(|key| &found[at][key]));
    assert_eq!(
        [row(0), row(1)],
        [json!(["app", "1.0.0", "1.0.0", "2.0.0"]), json!(["base", "1.0.0", "1.1.0", "2.0.0"])]
    );
    assert_eq!(found[1]["held_back"], "`app` 1.0.0 needs ^1");
    assert_eq!(read(&scratch, "pack.lock"), lock);
    assert_has(
        &run(&scratch, "pack update app").succeeds().stderr,
        &["`app` does not move to 2.0.0: the pack asks for ^1"],
    );
}

#[test]
fn a_search_reads_names_titles_tags_and_descriptions() {
    let scratch = Scratch::new();
    let about = "title = \"Silk Rôad \\u001b[2J\"\nhomepage = 'https://example.org/silk'\ntags = ['Trade']";
    publish(&scratch, "silk", "1.0.0", about);
    publish(&scratch, "silk", "2.0.0-beta", about);
    publish(&scratch, "pirates", "1.0.0", "description = 'They prey on trade'");
    publish(&scratch, "trade", "1.0.0", "");
    run(&scratch, "repo index repo").succeeds();
    ask_for(&scratch, "");
    let names = |words: &str| {
        let found = json_of(&scratch, &format!("pack search {words}"));
        found["mods"].as_array().unwrap().iter().map(|one| one["name"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(names("trade"), ["trade", "silk", "pirates"]);
    assert_eq!(names("RÔAD trade --repository repo"), ["silk"]);
    assert!(names("nothing").is_empty());
    let silk = json_of(&scratch, "pack search silk")["mods"][0].take();
    assert_eq!([&silk["version"], &silk["homepage"]], ["1.0.0", "https://example.org/silk"]);
    for line in ["pack search silk", "inspect repo/silk-1.0.0.mod"] {
        assert_has(&run(&scratch, line).succeeds().stdout, &["Silk Rôad \\u{1b}[2J", "Trade"]);
    }
    write_mod(&scratch, "bad", "1.0.0", "homepage = 'javascript:alert(1)'");
    run(&scratch, "check bad").refuses(&["a web address"]);
}
