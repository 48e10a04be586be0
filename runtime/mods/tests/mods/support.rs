//! A scratch folder with mods, packs and a repository in it.

use std::fs;
use std::path::{Path, PathBuf};

use modstep_mods::{Files, LoadOptions, ModSet, NoBuilder, Package, ProblemKind, Problems, load_pack};
use proptest::test_runner::{Config, RngSeed};

pub struct Scratch(tempfile::TempDir);

/// A manifest for `label`, which is a name with an optional version, followed by `rest`.
pub fn manifest(label: &str, rest: &str) -> String {
    let (name, version) = label.split_once(' ').unwrap_or((label, "1.0.0"));
    format!("[mod]\nname = \"{name}\"\nversion = \"{version}\"\n{rest}\n")
}

pub fn package(files: &[(&str, &str)]) -> Package {
    let files: Files = files.iter().map(|&(path, text)| (path.into(), text.into())).collect();
    Package::from_files(Path::new("memory"), files).unwrap()
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("odd päth ").tempdir().unwrap())
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Writes a folder for each mod, and a `pack.toml` that lists them all and ends its `[pack]` with `rest`.
    pub fn with_mods(mods: &[(&str, &str)], rest: &str) -> Self {
        let scratch = Self::new();
        let mut listed = String::new();
        for (label, rest) in mods {
            let name = label.split(' ').next().unwrap();
            scratch.write(&format!("{name}/mod.toml"), manifest(label, rest));
            listed += &format!("{name} = {{ path = \"{name}\" }}\n");
        }
        scratch.write("pack.toml", format!("[pack]\nname = \"test\"\n{rest}\n[mods]\n{listed}"));
        scratch
    }

    /// Puts a `.mod` file in the folder `repo`.
    pub fn publish(&self, label: &str, rest: &str) -> &Self {
        let package = package(&[("mod.toml", &manifest(label, rest))]);
        self.write(&format!("repo/{}", package.file_name()), package.to_archive().unwrap())
    }

    /// Writes a `pack.toml` that takes these lines of `[mods]` from `repo`.
    pub fn ask_for(&self, mods: &str) -> &Self {
        self.write(
            "pack.toml",
            format!("[pack]\nname = \"test\"\nrepositories = [\"repo\"]\n\n[mods]\n{mods}\n"),
        )
    }

    pub fn options(&self) -> LoadOptions {
        LoadOptions { cache: Some(self.path("cache")), ..LoadOptions::default() }
    }

    pub fn load(&self) -> Result<ModSet, Problems> {
        load_pack(&self.path(""), &self.options(), &NoBuilder)
    }
}

pub fn names(set: &ModSet) -> Vec<&str> {
    set.all().map(|one| one.name()).collect()
}

/// Each mod as `NAME VERSION`, in load order.
pub fn labels(set: &ModSet) -> Vec<String> {
    set.all().map(|one| format!("{} {}", one.name(), one.package.manifest().version)).collect()
}

/// Asserts that there is one problem for each entry of `expected`, which holds all its `|`-separated parts.
#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T, Problems>, expected: &[&str]) {
    let problems = result.expect_err("it should be refused");
    assert!(!problems.has(ProblemKind::Other), "a problem has no kind in:\n{problems}");
    let lines: Vec<_> = problems.iter().map(|problem| problem.to_string().replace('\\', "/")).collect();
    for parts in expected {
        let found = lines.iter().any(|line| parts.split('|').all(|part| line.contains(part)));
        assert!(found, "no problem has {parts:?} in:\n{problems}");
    }
    assert_eq!(lines.len(), expected.len(), "in:\n{problems}");
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}
