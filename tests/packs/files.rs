//! Files as other systems and programs write them.

use std::io::{Cursor, Write};
use std::path::Path;

use modstep::{Script, Value};
use modstep_mods::{Files, Package};
use zip::write::SimpleFileOptions;
use zip::{DateTime, ZipWriter};

use super::{assert_has, hash, run, write_mod, write_pack};
use crate::support::{Scratch, loader, repository};

const MANIFEST: &str = "[mod]\nname = \"cheese\"\nversion = \"1.0.0\"\n";
const COMPOSED: &str = "data/k\u{e4}se.toml";
const DECOMPOSED: &str = "data/ka\u{308}se.toml";

/// A zip archive as another program makes it, in which each file but `mod.toml` holds a comment.
fn zip(paths: &[&str]) -> Vec<u8> {
    let date = DateTime::from_date_and_time(2025, 1, 2, 3, 4, 6).unwrap();
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for path in paths {
        writer.start_file(*path, SimpleFileOptions::default().last_modified_time(date)).unwrap();
        writer
            .write_all(if path.ends_with("mod.toml") { MANIFEST } else { "# cheese\n" }.as_bytes())
            .unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// The mod with its data at exactly this path, as release 0.1.0 read it.
fn as_written(path: &str) -> Package {
    let files: Files = [("mod.toml".into(), MANIFEST.into()), (path.into(), "# cheese\n".into())].into();
    Package::from_files(Path::new("cheese"), files).unwrap()
}

fn open(bytes: &[u8]) -> Result<Package, String> {
    Package::from_archive(Path::new("cheese.mod"), bytes).map_err(|problems| problems.to_string())
}

#[test]
fn zips_from_other_programs_are_the_same_mod() {
    let finder = [
        "cheese/mod.toml",
        "cheese/data/ka\u{308}se.toml",
        "__MACOSX/cheese/._data",
        "cheese/Icon\r",
        ".DS_Store",
    ];
    for paths in [
        &["mod.toml", "data\\", "data\\käse.toml"][..],
        &["cheese\\mod.toml", "cheese\\data\\käse.toml", "cheese\\assets\\Thumbs.db"],
        &["cheese-main/", "cheese-main/.gitignore", "cheese-main/mod.toml", "cheese-main/data/käse.toml"],
        &["cheese/cheese/mod.toml", "cheese/cheese/data/käse.toml"],
        &["mod.toml", DECOMPOSED],
        &finder,
    ] {
        let package = open(&zip(paths)).unwrap();
        assert_eq!(package.to_archive().unwrap(), as_written(COMPOSED).to_archive().unwrap(), "{paths:?}");
    }
    assert_has(&open(&zip(&["a/mod.toml", "b/mod.toml"])).unwrap_err(), &["there is a mod in `a`"]);
    assert_has(&open(&zip(&["cheese\\..\\..\\mod.toml"])).unwrap_err(), &["could lead out"]);
}

#[test]
fn an_unsupported_compression_is_named() {
    let patched = |field: usize, value: u8| {
        let mut bytes = zip(&["mod.toml"]);
        let directory = bytes.windows(4).position(|start| start == b"PK\x01\x02").unwrap();
        bytes[field] = value;
        bytes[directory + field + 2] = value;
        open(&bytes).unwrap_err()
    };
    for (method, name) in [(9, "Deflate64"), (12, "bzip2"), (14, "LZMA"), (93, "Zstandard")] {
        assert_has(&patched(8, method), &["`mod.toml` is compressed with", name, "with Deflate"]);
    }
    assert_has(&patched(6, 1), &["encrypted"]);
    assert_has(&open(b"7z\xbc\xaf\x27\x1c\0\x04").unwrap_err(), &["7-Zip"]);
}

#[test]
fn accented_names_have_one_digest_and_released_ones_keep_theirs() {
    let scratch = Scratch::new();
    scratch.write("cheese/mod.toml", MANIFEST);
    scratch.write(&format!("cheese/{DECOMPOSED}"), "# cheese\n");
    scratch.write("cheese/assets/e\u{301}.png", "picture");
    let package = Package::read(&scratch.path("cheese")).unwrap();
    assert_eq!(package.digest(), as_written(COMPOSED).digest());
    assert!(package.asset("\u{e9}.png").is_some() && package.asset("e\u{301}.png").is_some());

    // A .mod file, a lockfile and a save of release 0.1.0 have the name as it was written.
    let released = as_written(DECOMPOSED);
    assert_eq!(open(&released.to_archive().unwrap()).unwrap().digest(), released.digest());
    released.write(&scratch.path("old/cheese.mod")).unwrap();
    scratch.write("old/pack.toml", "[pack]\nname = 'old'\n[mods]\ncheese = { path = 'cheese.mod' }");
    run(&scratch, "pack lock old").succeeds();
    run(&scratch, "run old --steps 1 --save old.save").succeeds();
    write_pack(&scratch, "new", &["cheese"], "");
    run(&scratch, "run new --steps 1 --load old.save").succeeds();
    assert_has(&run(&scratch, "diff new old").refuses(&[]).stdout, &["another Unicode form"]);
    std::fs::copy(scratch.path("old/pack.lock"), scratch.path("new/pack.lock")).unwrap();
    assert_eq!(hash(&scratch, "new"), hash(&scratch, "old"));
    run(&scratch, "pack lock new --check").succeeds();
}

/// A pack of the released mod `ground`, and a mod with this data file.
fn pack_with_data(data: &str) -> Scratch {
    let scratch = Scratch::new();
    let released = repository("tests/released/0.1.0/pack/repository/ground-1.0.0.mod");
    std::fs::copy(released, scratch.path("ground")).unwrap();
    write_mod(&scratch, "extra", "1.0.0", "[dependencies]\nground = '1'");
    scratch.write("extra/data/crops.toml", data);
    write_pack(&scratch, "pack", &["ground", "extra"], "");
    scratch
}

#[test]
fn a_whole_number_may_have_a_point_or_an_exponent() {
    let scratch = pack_with_data("[ground.crop.oats]\nharvest = 1\npests = [30.0, 3.00E+01, 1_000]");
    let game = loader().load(scratch.path("pack")).unwrap().start(0).unwrap();
    let oats = game.world().table("ground.crop").unwrap().rows().last().unwrap();
    assert_eq!(
        oats.get("pests"),
        Some(Value::List(["30", "30", "1000"].map(|text| Value::Number(text.into())).into()))
    );
    scratch.write("extra/data/crops.toml", "[ground.crop.oats]\nharvest = 1\npests = [30.5]");
    assert_has(&loader().load(scratch.path("pack")).err().unwrap().to_string(), &["30.5", "whole number"]);
}

#[test]
fn a_reference_to_a_deleted_prototype_names_the_mod_that_deleted_it() {
    let scratch = Scratch::new();
    write_mod(&scratch, "declutter", "1.0.0", "[dependencies]\nfactory = '1'");
    scratch.write("declutter/data/d.toml", "[[patch]]\ntarget = 'factory.item.brick'\ndelete = true");
    let factory = repository("example-mods/factory");
    write_pack(&scratch, "pack", &["declutter"], &format!("factory = {{ path = '{}' }}", factory.display()));
    let said = loader().load(scratch.path("pack")).err().unwrap().to_string();
    assert_has(&said, &["refers to `factory.item.brick`, which `declutter` deleted at", "d.toml:3"]);
}

#[test]
fn an_empty_translation_falls_back_to_english() {
    let scratch = Scratch::new();
    write_mod(&scratch, "words", "1.0.0", "");
    scratch.write("words/locale/en.toml", "yes = 'yes'\nno = 'no'\nblank = ''");
    scratch.write("words/locale/it.toml", "yes = 'sì'\nno = ''");
    write_pack(&scratch, "pack", &["words"], "");
    let locale = loader().load(scratch.path("pack")).unwrap().locale("it").unwrap();
    assert_eq!(["yes", "no", "blank"].map(|key| locale.text(key)), ["sì", "no", ""]);
}

#[test]
fn a_commands_file_is_explained_in_plain_words() {
    let scratch = Scratch::new();
    let read = |line: &str| Script::read(scratch.write("commands.jsonl", line));
    let script = read(r#"{"step": 30.0, "seat": "2", "command": "a.b", "args": null}"#).unwrap();
    assert_eq!(script.at(30)[0].seat, Some(2));
    for (line, cause) in [
        (r#"{"step": 1, "command": "a.b""#, "ends before all its brackets"),
        (r#"{'step': 1}"#, "straight double quotes"),
        (r#"{"step": 1, "command": “a.b”}"#, "straight double quotes"),
        (r#"{step: 1}"#, "a word needs double quotes"),
        (r#"{"step": 1, "command": "a.b",}"#, "before a closing bracket"),
        (r#"{"step": 1, "command": "a.b"},"#, "no comma may follow"),
        (r#"{"step": 1 "command": "a.b"}"#, "a comma or a colon is missing"),
        ("// day one", "comments"),
        (r#"[{"step": 1, "command": "a.b"}]"#, "not a list in square brackets"),
        ("12", "not one command"),
        ("```json", "Markdown"),
        (r#"{"step": -1, "command": "a.b"}"#, "`step` must be a whole number from 0 up, not `-1`"),
        (r#"{"step": 1, "seat": 1e10, "command": "a.b"}"#, "too large for `seat`"),
        (r#"{"step": 1, "comand": "a.b"}"#, "did you mean `command`"),
        (r#"{"step": 1, "step": 2, "command": "a.b"}"#, "`step` is given twice"),
        (r#"{"command": "a.b"}"#, "`step` is missing"),
    ] {
        assert_has(&read(line).unwrap_err().to_string(), &[cause, "commands.jsonl:1"]);
    }
}
