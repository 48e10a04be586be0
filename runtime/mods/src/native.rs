//! Mods that are built into the game.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::archive::Files;
use crate::package::{MANIFEST, is_content};
use crate::text::quote;
use crate::{LoadedMod, Location, Manifest, Package, Problem, Problems, disk};

/// What messages show in place of a built-in mod's folder.
const FOLDER: &str = "(the game)";

/// The manifest and files of a mod that the game provides. It loads first, and is in the hash.
#[derive(Clone)]
pub struct NativeMod {
    /// Empty if the manifest has mistakes, which loading then reports.
    name: String,
    manifest: String,
    /// Whether the game wrote the manifest, as opposed to giving only a name and a version.
    has_own_manifest: bool,
    files: BTreeMap<String, Arc<[u8]>>,
}

impl NativeMod {
    /// A mod with no settings and no files.
    pub fn new(name: &str, version: &str) -> Self {
        // This text is part of released digests. The comment makes it differ from an ordinary empty mod.
        let manifest = format!("# native\n[mod]\nname = {name:?}\nversion = {version:?}\n");
        Self { name: name.to_owned(), manifest, has_own_manifest: false, files: BTreeMap::new() }
    }

    /// A mod with this text as its `mod.toml`.
    pub fn from_manifest(manifest: String) -> Self {
        let file = disk::decode_text(MANIFEST.into(), manifest.as_bytes());
        let parsed = file.ok().and_then(|file| Manifest::parse(&file).ok());
        let name = parsed.map(|parsed| parsed.name).unwrap_or_default();
        Self { name, manifest, has_own_manifest: true, files: BTreeMap::new() }
    }

    /// Adds a data file, a locale file or an asset, in place of any earlier one at that path.
    pub fn add_file(&mut self, path: String, contents: &[u8]) {
        self.files.insert(path, contents.into());
    }

    /// The name by which other mods depend on it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn load(&self) -> Result<LoadedMod, Problems> {
        let folder = self.folder();
        let mut problems = Problems::new();
        let mut files = Files::from([(MANIFEST.to_owned(), self.manifest.clone().into_bytes())]);
        for (path, contents) in &self.files {
            if is_content(path) {
                files.insert(path.clone(), contents.to_vec());
            } else {
                let problem = Problem::invalid(format!("a built-in mod has no use for {}", quote(path)));
                let fix = "use a path such as `data/NAME.toml`, `locale/LANGUAGE.toml` or `assets/NAME`";
                problems.push(problem.in_file(&folder).with_fix(fix));
            }
        }
        let Some(mut package) = problems.keep(Package::from_files(&folder, files)) else {
            return Err(problems);
        };
        if package.manifest().client {
            let problem = Problem::invalid("a built-in mod cannot be a client mod");
            problems.push(problem.at(&package.manifest().origin).with_fix("remove `client = true`"));
        }
        if self.has_own_manifest {
            package.mark_as_built_in();
        }
        problems.or_ok(LoadedMod::new(package, Location::Native))
    }

    fn folder(&self) -> PathBuf {
        let has_files = self.has_own_manifest || !self.files.is_empty();
        if has_files { Path::new(FOLDER).join(&self.name) } else { FOLDER.into() }
    }
}

impl fmt::Debug for NativeMod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("NativeMod");
        fields.field("manifest", &self.manifest).field("files", &self.files.keys()).finish_non_exhaustive()
    }
}

/// Loads the built-in mods. They load before all others, so they can depend only on each other.
pub fn load_all<'a>(natives: impl IntoIterator<Item = &'a NativeMod>) -> Result<Vec<LoadedMod>, Problems> {
    let mut problems = Problems::new();
    let mods: Vec<_> = natives.into_iter().filter_map(|native| problems.keep(native.load())).collect();
    if !problems.is_empty() {
        return Err(problems);
    }
    for one in &mods {
        for dependency in one.manifest().dependencies() {
            if !mods.iter().any(|other| other.name() == dependency.name) {
                let message = format!(
                    "the built-in mod `{}` depends on `{}`, which is not built in",
                    one.name(),
                    dependency.name
                );
                let fix = "build that mod into the game too, or remove the dependency";
                problems.push(Problem::invalid(message).at(&dependency.origin).with_fix(fix));
            }
        }
    }
    problems.or_ok(mods)
}
