//! What is watched while a pack does not load. The tests that build mods are in `tests/reload.rs`.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::changes::{ChangeDetector, Input, Inputs};
use super::inputs::after_failure;

struct Project(tempfile::TempDir);

impl Project {
    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// Adds to a file, which is made if need be.
    fn append(&self, path: &str, text: &str) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, fs::read_to_string(&path).unwrap_or_default() + text).unwrap();
    }
}

fn project(files: &[(&str, &str)]) -> Project {
    let project = Project(tempfile::tempdir().unwrap());
    for (path, text) in files {
        project.append(path, text);
    }
    project
}

/// A change is reported by the second scan that sees it.
fn notices(detector: &mut ChangeDetector) -> bool {
    detector.scan() || detector.scan()
}

/// The start of a load that no file is newer than.
fn after_all_edits() -> SystemTime {
    SystemTime::now() + Duration::from_secs(60)
}

const WORKSPACE: &str = r#"[workspace]
members = ["mods/*"]
[workspace.dependencies]
common = { path = "../common" }
unused = { path = "../unused" }
[patch.crates-io]
patched = { path = "../patched" }
"#;
const CRATE: &str = r#"[package]
name = "herds"
[dependencies]
common.workspace = true
[target.'cfg(unix)'.build-dependencies]
missing = { path = "../../../missing" }
"#;
const SOURCE: &str = r#"
include!("../../../../notes/first.in");
const MAP: &[u8] = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/map.bin"));
#[path = "../../../../notes/module.rs"] mod module;
"#;
const PACK: &str = r#"[pack]
name = "p"
repositories = ["../repository"]
[mods]
herds = { path = "../work/mods/herds" }
later = { path = "../later" }
built = { path = "../built.mod" }
"#;

#[test]
fn every_input_of_a_mod_that_has_never_built_is_watched_and_no_output_is() {
    let project = project(&[
        ("pack/pack.toml", PACK),
        ("work/Cargo.toml", WORKSPACE),
        ("work/mods/herds/Cargo.toml", CRATE),
        ("work/mods/herds/src/lib.rs", SOURCE),
        ("work/mods/other/Cargo.toml", "broken ["),
        ("notes/first.in", "include_str!(\"second.txt\")"),
        ("common/Cargo.toml", "[lib]\npath = \"../library/lib.rs\"\n[dependencies]\ndeep.path = \"../deep\""),
        ("deep/Cargo.toml", "broken ["),
        ("deep/build.rs", "fn main() {}"),
    ]);
    let inputs = after_failure(&project.path("pack"), &Inputs::new());
    let mut detector = ChangeDetector::new(inputs, after_all_edits());
    let watched = [
        "pack/pack.toml",
        "pack/pack.lock",
        "built.mod",
        "later/mod.toml",
        "later/mod.wasm",
        "later/Cargo.toml",
        "repository/new-1.0.0.mod",
        "repository/index.json",
        "work/Cargo.toml",
        "work/Cargo.lock",
        "work/.cargo/config.toml",
        "rust-toolchain.toml",
        "work/mods/other/Cargo.toml",
        "work/mods/herds/mod.toml",
        "work/mods/herds/data/target/goods.toml",
        "work/mods/herds/data/scenarios/war.toml",
        "work/mods/herds/locale/en.toml",
        "work/mods/herds/assets/target/ring.png",
        "work/mods/herds/src/target/mod.rs",
        "work/mods/herds/src/scenarios/mod.rs",
        "work/mods/herds/map.bin",
        "notes/first.in",
        "notes/second.txt",
        "notes/module.rs",
        "common/Cargo.toml",
        "library/lib.rs",
        "deep/Cargo.toml",
        "deep/read-by-the-script.csv",
        "missing/Cargo.toml",
        "patched/src/lib.rs",
    ];
    for file in watched {
        project.append(file, "\n");
        assert!(notices(&mut detector), "{file} is not watched");
    }
    let ignored = [
        "pack/scenarios/first.toml",
        "pack/game.save",
        "unused/src/lib.rs",
        "work/mods/herds/herds-1.0.0.mod",
        "work/mods/herds/output.txt",
        "work/mods/herds/scenarios/first.toml",
        "work/mods/herds/src/.lib.rs",
        "work/mods/herds/target/debug/generated.rs",
        "work/mods/herds/elsewhere/CACHEDIR.TAG",
        "work/mods/herds/elsewhere/generated.rs",
        "deep/dev.log",
        "deep/game.save",
    ];
    for file in ignored {
        project.append(file, "\n");
        assert!(!notices(&mut detector), "{file} is watched");
    }
    fs::remove_file(project.path("work/mods/herds/locale/en.toml")).unwrap();
    assert!(notices(&mut detector));
}

#[test]
fn a_change_during_a_load_causes_another_load_unless_it_is_cargos_lockfile() {
    let project = project(&[("known.rs", ""), ("deleted.rs", ""), ("Cargo.lock", "")]);
    let inputs =
        |files: &[&str]| files.iter().map(|file| Input::File(project.path(file))).collect::<Inputs>();
    let known = inputs(&["known.rs", "deleted.rs", "Cargo.lock"]);
    let mut detector = ChangeDetector::new(known.clone(), after_all_edits());

    project.append("Cargo.lock", "\n");
    detector.set_inputs(known.clone(), after_all_edits());
    assert!(!notices(&mut detector));

    project.append("known.rs", "\n");
    detector.set_inputs(known.clone(), after_all_edits());
    assert!(notices(&mut detector));

    fs::remove_file(project.path("deleted.rs")).unwrap();
    detector.set_inputs(known, after_all_edits());
    assert!(notices(&mut detector));

    project.append("discovered.rs", "\n");
    detector.set_inputs(inputs(&["discovered.rs"]), SystemTime::UNIX_EPOCH);
    assert!(notices(&mut detector));
    assert!(!notices(&mut detector));
}
