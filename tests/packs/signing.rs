//! Signed mods, and the keys that a lockfile pins.

use std::fs;
use std::io::{Cursor, Write};

use serde_json::Value;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{ask_for, assert_has, json_of, mods_of, publish, read, run};
use crate::support::Scratch;

fn keygen(scratch: &Scratch, name: &str) -> String {
    json_of(scratch, &format!("repo keygen {name}.key"))["key"].as_str().unwrap().into()
}

fn publish_signed(scratch: &Scratch, name: &str, version: &str, rest: &str, key: &str) {
    publish(scratch, name, version, rest);
    run(scratch, &format!("repo sign repo/{name}-{version}.mod --key {key}.key")).succeeds();
}

/// Runs a command that is refused for a key, and again with the flag that the refusal names.
fn refuse_then_accept(scratch: &Scratch, line: &str, cause: &str) {
    let files = || ["pack.toml", "pack.lock"].map(|file| read(scratch, file));
    let before = files();
    let said = run(scratch, line).refuses(&[cause]).stderr;
    assert_eq!(files(), before);
    let flag = said.split('`').find(|part| part.starts_with("--accept-key")).unwrap();
    run(scratch, &format!("{line} {flag}")).succeeds();
}

#[test]
fn an_update_under_another_key_or_none_waits_for_the_admin() {
    let scratch = Scratch::new();
    let [ada, eve] = ["ada", "eve"].map(|name| keygen(&scratch, name));
    publish_signed(&scratch, "trade", "1.0.0", "", "ada");
    ask_for(&scratch, "");
    run(&scratch, &format!("pack add trade --accept-key trade={eve}")).refuses(&[&ada, "only if"]);
    run(&scratch, &format!("pack add trade --accept-key trad={ada}")).refuses(&["did you mean `trade`"]);
    run(&scratch, "pack add trade").succeeds();
    publish_signed(&scratch, "trade", "1.1.0", "", "ada");
    for line in ["pack update", "pack disable trade", "pack enable trade", "pack export . -o p.modpack"] {
        run(&scratch, line).succeeds();
    }
    assert_has(&read(&scratch, "pack.lock"), &["1.1.0", &format!("key = \"{ada}\"")]);
    let manager = modstep::manager::Manager::new(modstep::Loader::new());
    assert_eq!(manager.summary(scratch.path("p.modpack")).unwrap().details[0].key, Some(ada));

    publish_signed(&scratch, "trade", "1.2.0", "", "eve");
    assert_eq!(json_of(&scratch, "pack outdated")["mods"][0]["changes_key"], true);
    assert_eq!(manager.update_all(scratch.path("")).unwrap_err().kind(), modstep::ProblemKind::UntrustedKey);
    refuse_then_accept(&scratch, "pack update", &format!("`trade` 1.2.0 is signed by `{eve}`"));
    publish(&scratch, "trade", "1.3.0", "");
    refuse_then_accept(&scratch, "pack update trade", "`trade` 1.3.0 is not signed");
    assert_eq!(mods_of(&scratch, "."), "trade 1.3.0");

    publish_signed(&scratch, "trade", "1.4.0", "", "ada");
    run(&scratch, "pack update").succeeds();
    publish(&scratch, "fork", "1.0.0", "provides = ['trade']");
    refuse_then_accept(&scratch, "pack add fork", "pack.lock has `trade` signed by");
}

#[test]
fn a_signature_covers_every_file_and_leaves_the_digest_alone() {
    let scratch = Scratch::new();
    let key = keygen(&scratch, "ada");
    super::write_mod(&scratch, "trade", "1.0.0", "");
    scratch.write("trade/assets/flag.txt", "red");
    let digest = json_of(&scratch, "build trade -o a.mod")["digest"].take();
    run(&scratch, "repo sign a.mod --key ada.key").succeeds();
    let signed = json_of(&scratch, "inspect a.mod");
    assert_eq!([&signed["digest"], &signed["key"]], [&digest, &Value::from(key)]);

    let sums =
        format!("{}  mod.toml\n", modstep_mods::Digest::of(read(&scratch, "trade/mod.toml").as_bytes()));
    for (path, contents, cause) in [
        ("assets/flag.txt", Some("blue"), "`assets/flag.txt` has changed"),
        ("assets/flag.txt", None, "`assets/flag.txt` was signed, and is gone"),
        ("data/more.toml", Some(""), "`data/more.toml` was added"),
        ("signature/SHA256SUMS", Some(&*sums), "its key did not sign"),
        ("signature/SHA256SUMS.minisig", Some("rot"), "is not a signature"),
        ("signature/minisign.pub", None, "is missing"),
    ] {
        let mut original = ZipArchive::new(fs::File::open(scratch.path("a.mod")).unwrap()).unwrap();
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for index in 0..original.len() {
            let entry = original.by_index(index).unwrap();
            if entry.name().unwrap() != path {
                writer.raw_copy_file(entry).unwrap();
            }
        }
        if let Some(contents) = contents {
            writer.start_file(path, SimpleFileOptions::default()).unwrap();
            writer.write_all(contents.as_bytes()).unwrap();
        }
        scratch.write("b.mod", writer.finish().unwrap().into_inner());
        run(&scratch, "check b.mod").refuses(&["signature of `trade` 1.0.0 is not valid", cause]);
    }
}

#[test]
fn a_key_is_private_and_is_never_written_over() {
    let scratch = Scratch::new();
    keygen(&scratch, "ada");
    let key = read(&scratch, "ada.key");
    super::write_mod(&scratch, "trade", "1.0.0", "");
    run(&scratch, "repo keygen ada.key").refuses(&["already a file"]);
    run(&scratch, "build trade -o ada.key").refuses(&["a secret key"]);
    run(&scratch, "repo sign ada.key --key trade/mod.toml").refuses(&["not a secret key"]);
    assert_eq!(read(&scratch, "ada.key"), key);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&fs::metadata(scratch.path("ada.key")).unwrap()) & 0o777,
        0o600
    );
}

#[test]
fn a_mod_of_the_pack_cannot_take_the_place_of_a_signed_one_unasked() {
    let scratch = Scratch::new();
    keygen(&scratch, "ada");
    publish_signed(&scratch, "trade", "1.0.0", "", "ada");
    publish(&scratch, "app", "1.0.0", "[dependencies]\ntrade = '1'");
    publish(&scratch, "other", "1.0.0", "");
    ask_for(&scratch, "");
    run(&scratch, "pack add app other").succeeds();
    publish(&scratch, "other", "1.1.0", "provides = ['trade']");
    refuse_then_accept(&scratch, "pack add repo/other-1.1.0.mod", "pack.lock has `trade` signed by");
    assert_eq!(mods_of(&scratch, "."), "other 1.1.0, app 1.0.0");
}

#[test]
fn an_install_under_another_key_or_none_waits_for_the_admin() {
    let scratch = Scratch::new();
    let [ada, eve] = ["ada", "eve"].map(|name| keygen(&scratch, name));
    publish_signed(&scratch, "trade", "1.0.0", "", "ada");
    publish_signed(&scratch, "trade", "2.0.0", "", "ada");
    publish_signed(&scratch, "trade", "3.0.0", "", "eve");
    publish(&scratch, "trade", "4.0.0", "");
    for version in 1..=4 {
        ask_for(&scratch, &format!("[mods]\ntrade = '{version}'"));
        run(&scratch, &format!("pack export . -o {version}.modpack")).succeeds();
    }
    let install = |rest: &str| run(&scratch, &format!("pack install --into server {rest}"));
    install(&format!("1.modpack --accept-key trade={eve}")).refuses(&[&ada, "only if"]);
    assert!(!scratch.path("server").exists());
    install("1.modpack").succeeds();
    install("2.modpack").succeeds();
    for (pack, key) in [("3.modpack", &*eve), ("4.modpack", "none")] {
        let before = mods_of(&scratch, "server");
        let flag = format!("--accept-key trade={key}");
        install(pack).refuses(&["the installation has `trade` signed by", &flag]);
        assert_eq!(mods_of(&scratch, "server"), before);
        install(&format!("{pack} {flag}")).succeeds();
    }
    run(&scratch, "pack rollback server").succeeds();
    assert_eq!(mods_of(&scratch, "server"), "trade 3.0.0");

    // A damaged installation can still be repaired, and then holds to its keys again.
    for file in super::files(&scratch.path("server")).iter().filter(|file| file.ends_with("pack.lock")) {
        scratch.write(&format!("server/{file}"), "rot");
    }
    assert_eq!(install("3.modpack").succeeds().stderr, "");
    install("4.modpack").refuses(&["is not signed"]);

    // A modpack whose lock hides a key would leave the next install unchecked.
    let mut original = ZipArchive::new(fs::File::open(scratch.path("3.modpack")).unwrap()).unwrap();
    let lock = std::io::read_to_string(original.by_name("pack.lock").unwrap()).unwrap();
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for path in ["pack.toml", "mods/trade-3.0.0.mod"] {
        writer.raw_copy_file(original.by_name(path).unwrap()).unwrap();
    }
    writer.start_file("pack.lock", SimpleFileOptions::default()).unwrap();
    writer.write_all(lock.replace("\nkey = ", "\n# ").as_bytes()).unwrap();
    scratch.write("hidden.modpack", writer.finish().unwrap().into_inner());
    install("hidden.modpack").refuses(&["`trade` has another signing key"]);
}
