//! A repository over time: published versions stay as they are, and may be withdrawn.

use std::fs;

use super::{ask_for, assert_has, json_of, mods_of, publish, read, run, suggestions, write_mod};
use crate::support::Scratch;

#[test]
fn a_published_version_never_changes() {
    let scratch = Scratch::new();
    let file = scratch.path("repo/trade-1.0.0.mod");
    write_mod(&scratch, "trade", "1.0.0", "");
    run(&scratch, "build trade").succeeds();
    for _ in 0..2 {
        run(&scratch, "repo publish trade-1.0.0.mod --into repo").succeeds();
    }
    let index = read(&scratch, "repo/index.json");
    let published = fs::read(&file).unwrap();

    scratch.write("trade/locale/en.toml", "");
    run(&scratch, "build trade").succeeds();
    for line in ["repo publish trade-1.0.0.mod --into repo", "build trade -o repo"] {
        run(&scratch, line).refuses(&["`trade` 1.0.0 is published already", "translations", "a new version"]);
    }
    assert_eq!(fs::read(&file).unwrap(), published);
    fs::copy(scratch.path("trade-1.0.0.mod"), &file).unwrap();
    run(&scratch, "repo index repo").refuses(&["never changes"]);
    assert_eq!(read(&scratch, "repo/index.json"), index);

    fs::remove_file(&file).unwrap();
    assert_has(&run(&scratch, "repo index repo").succeeds().stderr, &["breaks packs that pin it"]);
    run(&scratch, "repo publish trade-1.0.0.mod --into repo").refuses(&["never changes"]);
    fs::write(&file, published).unwrap();
    run(&scratch, "repo index repo").succeeds();
    assert_eq!(read(&scratch, "repo/index.json"), index);
}

#[test]
fn authors_who_publish_at_once_are_all_listed() {
    let scratch = Scratch::new();
    let names = ["a", "b", "c", "d", "e", "f"];
    for name in names {
        write_mod(&scratch, name, "1.0.0", "");
        run(&scratch, &format!("build {name}")).succeeds();
    }
    std::thread::scope(|scope| {
        for name in names {
            let line = format!("repo publish {name}-1.0.0.mod --into repo");
            let scratch = &scratch;
            scope.spawn(move || _ = run(scratch, &line).succeeds());
        }
    });
    let index: serde_json::Value = serde_json::from_str(&read(&scratch, "repo/index.json")).unwrap();
    let listed: Vec<_> = index["mods"].as_array().unwrap().iter().map(|one| &one["name"]).collect();
    assert_eq!(listed, names);
}

#[test]
fn a_withdrawn_release_is_not_chosen_and_breaks_no_lock() {
    let scratch = Scratch::new();
    publish(&scratch, "trade", "1.0.0", "");
    publish(&scratch, "trade", "1.1.0", "");
    publish(&scratch, "other", "1.0.0", "");
    ask_for(&scratch, "[mods]\ntrade = '1'");
    run(&scratch, "pack lock").succeeds();
    let said = run(&scratch, "repo withdraw trade@1.1.0 repo").refuses(&["no index.json"]).stderr;
    run(&scratch, &format!("{} repo", suggestions(&said)[0])).succeeds();
    run(&scratch, "repo withdraw trade@1.2.0 repo").refuses(&["1.1.0, 1.0.0"]);
    run(&scratch, "repo withdraw trade@1.1.0 repo --reason crashes").succeeds();
    run(&scratch, "repo index repo").succeeds();

    assert_has(
        &run(&scratch, "pack add other").succeeds().stderr,
        &["`trade` 1.1.0 is withdrawn: `crashes`"],
    );
    assert_eq!(mods_of(&scratch, "."), "other 1.0.0, trade 1.1.0");
    let outdated = json_of(&scratch, "pack outdated")["mods"][0].take();
    assert_eq!([&outdated["withdrawn"], &outdated["update"]], ["crashes", "1.0.0"]);
    run(&scratch, "repo withdraw other@1.0.0 repo").succeeds();
    run(&scratch, "pack update").succeeds();
    assert_eq!(mods_of(&scratch, "."), "other 1.0.0, trade 1.0.0", "the only release stays");
    run(&scratch, "pack add trade@1.1").refuses(&["is withdrawn: `crashes`"]);
    run(&scratch, "pack add trade@=1.1.0").succeeds();

    run(&scratch, "repo withdraw other@1.0.0 repo --undo").succeeds();
    assert_eq!(json_of(&scratch, "pack search other")["mods"][0]["version"], "1.0.0");
}

#[test]
fn trouble_with_other_files_of_a_repository_does_not_stop_a_locked_pack() {
    let scratch = Scratch::new();
    publish(&scratch, "used", "1.0.0", "");
    publish(&scratch, "unused", "1.0.0", "# one");
    ask_for(&scratch, "[mods]\nused = '1'");
    run(&scratch, "pack lock").succeeds();
    let whole = fs::read(scratch.path("repo/unused-1.0.0.mod")).unwrap();
    scratch.write("repo/half.mod", &whole[..60]);
    scratch.write("repo/new.mod.zip", &whole);
    assert_has(&run(&scratch, "pack update").succeeds().stderr, &["half.mod", "passed over", "new.mod.zip"]);
    run(&scratch, "repo index repo").refuses(&["half.mod"]);

    scratch.write("repo/twin.mod", &whole);
    publish(&scratch, "unused", "1.0.0", "# two");
    scratch.write("repo/index.json", "{\"format\": 1, \"mo");
    assert_eq!(mods_of(&scratch, "."), "used 1.0.0");
    run(&scratch, "pack update").refuses(&["not a repository's index", "but differ"]);
}
