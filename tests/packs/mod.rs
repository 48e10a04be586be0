//! The commands `pack`, `repo` and `diff`, as a server admin uses them.

mod bisect;
mod choosing;
mod files;
mod fixes;
mod misplaced;
mod publishing;
mod saved_settings;
mod signing;
mod stand_ins;
mod web;
mod web_server;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, example_pack};

/// Runs a command line whose words hold no spaces, with a download cache of the test's own.
fn run(scratch: &Scratch, line: &str) -> Ran {
    let output =
        scratch.command().env("MODSTEP_CACHE", scratch.path("cache")).args(line.split(' ')).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { status: output.status.code().unwrap(), stdout, stderr }
}

fn json_of(scratch: &Scratch, line: &str) -> Value {
    run(scratch, &format!("{line} --json")).succeeds().json()
}

fn hash(scratch: &Scratch, pack: &str) -> Value {
    json_of(scratch, &format!("hash {pack}"))["hash"].take()
}

fn write_mod(scratch: &Scratch, name: &str, version: &str, rest: &str) {
    scratch.write(
        &format!("{name}/mod.toml"),
        format!("[mod]\nname = \"{name}\"\nversion = \"{version}\"\n{rest}"),
    );
}

/// Builds a mod without code into the folder `repo`.
fn publish(scratch: &Scratch, name: &str, version: &str, rest: &str) {
    let manifest = format!("[mod]\nname = \"{name}\"\nversion = \"{version}\"\n{rest}");
    let package =
        modstep_mods::Package::from_files(Path::new(name), [("mod.toml".into(), manifest.into())].into());
    package.unwrap().write(&scratch.path(&format!("repo/{name}-{version}.mod"))).unwrap();
}

/// Writes a `pack.toml` at the top, with the repository `repo`, that ends with `rest`.
fn ask_for(scratch: &Scratch, rest: &str) {
    scratch.write("pack.toml", format!("[pack]\nname = \"p\"\nrepositories = [\"repo\"]\n{rest}"));
}

/// The mods of a pack as `NAME VERSION`, in load order and separated by commas.
fn mods_of(scratch: &Scratch, pack: &str) -> String {
    let label =
        |one: &Value| format!("{} {}", one["name"].as_str().unwrap(), one["version"].as_str().unwrap());
    json_of(scratch, &format!("hash {pack}"))["mods"]
        .as_array()
        .unwrap()
        .iter()
        .map(label)
        .collect::<Vec<_>>()
        .join(", ")
}

fn read(scratch: &Scratch, path: &str) -> String {
    fs::read_to_string(scratch.path(path)).unwrap()
}

/// The arguments of each `modstep` command line that `text` suggests, without repeats.
fn suggestions(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.split('`').filter_map(|part| part.strip_prefix("modstep ")).collect();
    let mut seen = std::collections::BTreeSet::new();
    lines.retain(|line| seen.insert(*line));
    lines
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// Writes a pack of these mods' folders, in the folder `name`.
fn write_pack(scratch: &Scratch, name: &str, mods: &[&str], rest: &str) {
    let listed: String = mods.iter().map(|one| format!("{one} = {{ path = \"../{one}\" }}\n")).collect();
    scratch.write(&format!("{name}/pack.toml"), format!("[pack]\nname = \"{name}\"\n[mods]\n{listed}{rest}"));
}

/// The files beneath `folder`, by their paths from there.
fn files(folder: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        match entry.path().is_dir() {
            true => found.extend(files(&entry.path()).iter().map(|file| format!("{name}/{file}"))),
            false => found.push(name),
        }
    }
    found.sort();
    found
}

/// `old.modpack` with `kept` and `dropped`, and `new.modpack` with `kept` and the large `added`.
fn two_modpacks() -> Scratch {
    let scratch = Scratch::new();
    ["kept", "dropped", "added"].iter().for_each(|name| write_mod(&scratch, name, "1.0.0", ""));
    let noise = (0..4_096u32).flat_map(|number| modstep_mods::Digest::of(&number.to_le_bytes()).0);
    scratch.write("added/assets/noise", noise.collect::<Vec<_>>());
    for (name, mods) in [("old", ["kept", "dropped"]), ("new", ["kept", "added"])] {
        write_pack(&scratch, name, &mods, "");
        run(&scratch, &format!("pack export {name} -o {name}.modpack")).succeeds();
    }
    scratch
}

#[test]
fn an_admin_builds_a_pack_from_a_web_server_and_a_player_syncs_to_it() {
    let scratch = Scratch::new();
    let release = |name: &str, version: &str, rest: &str| {
        write_mod(&scratch, name, version, rest);
        run(&scratch, &format!("build {name} -o repo/{name}-{version}.mod")).succeeds();
        fs::remove_dir_all(scratch.path(name)).unwrap();
        run(&scratch, "repo index repo").succeeds();
    };
    release("base", "1.0.0", "");
    release("plague", "1.2.0", "[dependencies]\nbase = \"1\"");
    release("trade", "0.3.0", "");

    let server = std::sync::Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
    let (incoming, folder) = (server.clone(), scratch.path("repo"));
    let serving = std::thread::spawn(move || {
        for request in incoming.incoming_requests() {
            let body = fs::read(folder.join(&request.url()[1..])).unwrap();
            request.respond(tiny_http::Response::from_data(body)).unwrap();
        }
    });
    for pack in ["server", "player"] {
        run(&scratch, &format!("pack init {pack} --repository http://{}", server.server_addr())).succeeds();
    }
    run(&scratch, "pack init server").refuses(&["already a pack"]);
    run(&scratch, "pack add plage --pack server").refuses(&["did you mean `plague`"]);
    let added = run(&scratch, "pack add plague trade --pack server").succeeds();
    assert!(
        added.stderr.contains("Downloading base-1.0.0.mod") && added.stdout.contains("3 mods"),
        "{added:?}"
    );
    let removed = json_of(&scratch, "pack remove trade --pack server");
    assert_eq!(removed["updates"], json!([{ "name": "trade", "from": "0.3.0", "to": null }]));
    fs::copy(scratch.path("server/pack.lock"), scratch.path("before.lock")).unwrap();

    release("base", "1.1.0", "");
    assert_eq!(json_of(&scratch, "pack lock server --check")["hash"], removed["hash"]);
    assert!(run(&scratch, "pack update --pack server").succeeds().stdout.contains("base  1.0.0 -> 1.1.0"));

    run(&scratch, "pack add trade --pack player").succeeds();
    run(&scratch, "diff player before.lock").refuses(&["modstep pack sync before.lock --pack player"]);
    let synced = run(&scratch, "pack sync before.lock --pack player").succeeds();
    assert!(!synced.stderr.contains("Downloading"), "the cache has it all: {synced:?}");
    server.unblock();
    serving.join().unwrap();
    drop(server);
    assert_eq!(hash(&scratch, "player"), removed["hash"]);
    run(&scratch, "diff player before.lock").succeeds();
}

#[test]
fn paths_are_written_from_the_packs_folder() {
    let scratch = Scratch::new();
    write_mod(&scratch, "mine", "1.0.0", "");
    fs::create_dir(scratch.path("repo")).unwrap();
    run(&scratch, "pack init packs/one --repository repo").succeeds();
    run(&scratch, "pack add mine --pack packs/one").succeeds();
    let expected = "[pack]\nname = \"one\"\nrepositories = [\"../../repo\"]\n\n[mods]\nmine = { path = \"../../mine\" }\n";
    assert_eq!(fs::read_to_string(scratch.path("packs/one/pack.toml")).unwrap(), expected);

    scratch.write("mine/data/new.toml", "");
    assert!(run(&scratch, "hash packs/one").succeeds().stderr.contains("pack.lock is out of date"));
    run(&scratch, "pack lock packs/one --check").refuses(&["data/new.toml"]);
    run(&scratch, "pack lock packs/one").succeeds();
    assert_eq!(run(&scratch, "hash packs/one").succeeds().stderr, "");
}

#[test]
fn diff_gives_every_difference_in_one_report() {
    let scratch = Scratch::new();
    write_mod(&scratch, "a", "1.0.0", "[settings.rate]\ntype = \"fixed\"\ndefault = 0.5");
    ["b", "c"].iter().for_each(|name| write_mod(&scratch, name, "1.0.0", ""));
    write_pack(&scratch, "ours", &["a", "b"], "[settings.a]\nrate = 0.50");
    write_pack(&scratch, "theirs", &["a", "c"], "[settings.a]\nrate = 0.25");
    run(&scratch, "pack export theirs -o theirs.modpack").succeeds();
    assert_eq!(json_of(&scratch, "diff theirs theirs.modpack")["same"], true);

    scratch.write("a/data/x.toml", "");
    let report = run(&scratch, "diff ours theirs.modpack --json").refuses(&["differ"]).json();
    let brief = |one: &Value| json!([one["kind"], one["mod"], one["files"]]);
    let found: Vec<_> = report["differences"].as_array().unwrap().iter().map(brief).collect();
    let expected = json!([
        ["missing", "c", []],
        ["extra", "b", []],
        ["content", "a", ["data/x.toml"]],
        ["setting", "a", []]
    ]);
    assert_eq!(json!(found), expected);
    assert!(run(&scratch, "diff ours theirs.modpack").stdout.contains("`a.rate` is 0.5 here and 0.25 there"));
}

#[test]
fn an_installed_modpack_plays_as_its_source_does_and_needs_nothing_else() {
    let (scratch, realm) = (Scratch::new(), example_pack("realm"));
    for file in ["realm.modpack", "again.modpack"] {
        scratch.modstep(["pack", "export", realm.to_str().unwrap(), "-o", file]).succeeds();
    }
    assert!(
        fs::read(scratch.path("realm.modpack")).unwrap() == fs::read(scratch.path("again.modpack")).unwrap()
    );
    run(&scratch, "pack install realm.modpack --into server").succeeds();

    let source =
        scratch.modstep(["run", realm.to_str().unwrap(), "--steps", "5", "--json"]).succeeds().json();
    let without_cargo = scratch
        .command()
        .env("PATH", "")
        .env_remove("CARGO")
        .args("run server --steps 5 --json".split(' '))
        .output();
    let installed: Value = serde_json::from_slice(&without_cargo.unwrap().stdout).unwrap();
    assert_eq!(
        [&installed["mod_set"], &installed["fingerprint"]],
        [&source["mod_set"], &source["fingerprint"]]
    );
}

#[test]
fn an_install_replaces_the_set_and_a_rollback_brings_it_back() {
    let scratch = two_modpacks();
    let [old, new] = ["old", "new"].map(|pack| hash(&scratch, pack));
    run(&scratch, "pack rollback server").refuses(&["nothing is installed"]);
    run(&scratch, "pack install old.modpack --into server").succeeds();
    run(&scratch, "pack rollback server").refuses(&["no earlier set"]);
    assert_eq!(json_of(&scratch, "pack install new.modpack --into server")["changed"], true);
    assert_eq!(json_of(&scratch, "pack install new.modpack --into server")["changed"], false);
    assert_eq!(hash(&scratch, "server"), new);
    for expected in [&old, &new] {
        run(&scratch, "pack rollback server").succeeds();
        assert_eq!(&hash(&scratch, "server"), expected);
    }

    write_pack(&scratch, "third", &["kept"], "");
    scratch.write("server/sets/notes/mine.txt", "not modstep's to delete");
    run(&scratch, "pack install third --into server").succeeds();
    let left = files(&scratch.path("server")).join(" ");
    assert!(!left.contains("dropped") && left.contains("mine.txt"), "{left}");
    run(&scratch, "pack add kept --pack server").refuses(&["cannot be edited"]);
}

#[test]
fn verify_names_each_changed_missing_and_stray_file() {
    let scratch = two_modpacks();
    run(&scratch, "pack install old.modpack --into server").succeeds();
    let set = format!("sets/1-{}", &json_of(&scratch, "pack verify server")["hash"].as_str().unwrap()[..12]);
    scratch.write(&format!("server/{set}/mods/kept-1.0.0.mod"), "changed");
    scratch.write(&format!("server/{set}/mods/cheat.mod"), "");
    fs::remove_file(scratch.path(&format!("server/{set}/mods/dropped-1.0.0.mod"))).unwrap();
    let stray = scratch.write("server/notes.txt", "");

    let expected = json!([
        { "kind": "stray", "file": "notes.txt" },
        { "kind": "stray", "file": format!("{set}/mods/cheat.mod") },
        { "kind": "missing", "file": format!("{set}/mods/dropped-1.0.0.mod") },
        { "kind": "changed", "file": format!("{set}/mods/kept-1.0.0.mod") },
    ]);
    assert_eq!(
        run(&scratch, "pack verify server --json").refuses(&["cheat.mod"]).json()["findings"],
        expected
    );
    run(&scratch, "hash server").refuses(&["kept-1.0.0.mod` was changed", "dropped-1.0.0.mod` is missing"]);

    fs::remove_file(stray).unwrap();
    run(&scratch, "pack install old.modpack --into server").succeeds();
    run(&scratch, "pack verify server").succeeds();

    // Nor does a rollback lead to a damaged set.
    run(&scratch, "pack install new.modpack --into server").succeeds();
    scratch.write(&format!("server/{}/pack.toml", set.replace("1-", "2-")), "");
    run(&scratch, "pack rollback server").refuses(&["pack.toml` was changed"]);
    assert_eq!(hash(&scratch, "server"), hash(&scratch, "new"));
}

#[test]
fn a_refused_pack_changes_nothing() {
    let scratch = two_modpacks();
    run(&scratch, "pack install old.modpack --into server").succeeds();
    let before = files(&scratch.path("server"));
    let whole = fs::read(scratch.path("new.modpack")).unwrap();
    scratch.write("cut.modpack", &whole[..whole.len() / 2]);
    scratch.write("later/pack.toml", "[pack]\nname = \"later\"\nengine = \">=99\"");
    write_mod(&scratch, "added", "2.0.0", "api = \"2\"");
    for (pack, cause) in
        [("cut.modpack", "not a whole zip"), ("later", "newer engine"), ("new", "newer engine")]
    {
        run(&scratch, &format!("pack install {pack} --into server")).refuses(&[cause]);
        run(&scratch, &format!("pack install {pack} --into fresh")).refuses(&[cause]);
    }
    run(&scratch, "pack install new.modpack --into old").refuses(&["has a pack.toml"]);
    assert_eq!(files(&scratch.path("server")), before);
    assert!(!scratch.path("fresh").exists());
}

/// A limit on file size ends the process in mid-write, or with the signal ignored fails as a full disk does.
#[cfg(unix)]
#[test]
fn an_install_that_dies_or_fills_the_disk_leaves_the_old_set_whole() {
    let scratch = two_modpacks();
    // JSON doubles these, which makes the installation's record the only large file.
    scratch.write("small/pack.toml", format!("[pack]\nname = '{}'", "\\".repeat(900)));
    let old = json_of(&scratch, "pack install old.modpack --into server")["hash"].take();
    let before = files(&scratch.path("server"));
    // In blocks of 512 bytes or more: no file at all, a large mod, and the record after all else is written.
    for (pack, blocks) in [("new.modpack", 0), ("new.modpack", 64), ("small", 2)] {
        for (signal, status) in [("-", None), ("''", Some(1))] {
            let script = format!(
                "ulimit -c 0; ulimit -f {blocks}; trap {signal} XFSZ; exec \"$0\" pack install {pack} --into server"
            );
            let mut shell = std::process::Command::new("sh");
            let output = shell
                .current_dir(scratch.path(""))
                .args(["-c", &script, env!("CARGO_BIN_EXE_modstep")])
                .output();
            assert_eq!(output.unwrap().status.code(), status, "{script}");
            assert_eq!(json_of(&scratch, "pack verify server")["hash"], old, "{script}");
            assert_eq!(hash(&scratch, "server"), old, "{script}");
        }
        assert_eq!(
            files(&scratch.path("server")),
            before,
            "a failed install clears up, after a killed one too"
        );
    }
}

#[test]
fn installs_that_race_and_are_killed_leave_one_whole_set() {
    let scratch = two_modpacks();
    let hashes = ["old", "new"].map(|pack| hash(&scratch, pack));
    let start = std::time::Instant::now();
    run(&scratch, "pack install new.modpack --into server").succeeds();
    let duration = start.elapsed();
    for round in 0..12 {
        let children = ["old.modpack", "new.modpack"].map(|pack| {
            let arguments = ["pack", "install", pack, "--into", "server"];
            scratch.command().args(arguments).stdout(std::process::Stdio::null()).spawn().unwrap()
        });
        std::thread::sleep(duration * round / 6);
        for mut child in children {
            child.kill().unwrap();
            child.wait().unwrap();
        }
        let verified = json_of(&scratch, "pack verify server")["hash"].take();
        assert!(hashes.contains(&verified) && hash(&scratch, "server") == verified, "round {round}");
    }
}
