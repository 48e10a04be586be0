//! Finds the local crates that a source mod is built from.
//!
//! It reads the manifests itself. `cargo metadata` gives no answer while any manifest is broken or missing,
//! and that manifest is then the very file to watch.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::changes::{Input, Inputs};
use super::includes::included_files;

const MANIFEST: &str = "Cargo.toml";
/// The files that cargo and rustup look for in a workspace's folder and in each folder above it.
const SETTINGS_FILES: [&str; 4] =
    [".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain"];

/// A mod's crate, and the crates that it depends on by path.
pub struct CrateGraph {
    /// The workspace of the mod's crate.
    workspace: Manifest,
    crates: BTreeMap<PathBuf, Manifest>,
    /// The manifests that were read in search of each crate's workspace.
    workspace_manifests: BTreeSet<PathBuf>,
}

/// A `Cargo.toml`. One that cannot be read is empty.
#[derive(Clone)]
struct Manifest {
    folder: PathBuf,
    content: Value,
}

impl CrateGraph {
    pub fn read(mod_folder: &Path) -> Self {
        let mut workspace_manifests = BTreeSet::new();
        let workspace = Manifest::read(mod_folder).workspace(&mut workspace_manifests);
        let mut pending = workspace.patches();
        pending.push(mod_folder.to_owned());
        let mut crates = BTreeMap::new();
        while let Some(folder) = pending.pop() {
            let manifest = Manifest::read(&folder);
            if !crates.contains_key(&manifest.folder) {
                let own_workspace = manifest.workspace(&mut workspace_manifests);
                pending.extend(manifest.path_dependencies(&own_workspace));
                crates.insert(manifest.folder.clone(), manifest);
            }
        }
        Self { workspace, crates, workspace_manifests }
    }

    /// What affects the build, but is missing from cargo's own list of source files.
    pub fn configuration(&self) -> Inputs {
        let mut files = self.workspace_manifests.clone();
        files.insert(self.workspace.folder.join("Cargo.lock"));
        for folder in self.workspace.folder.ancestors() {
            files.extend(SETTINGS_FILES.map(|file| folder.join(file)));
        }
        let mut inputs = Inputs::new();
        for manifest in self.crates.values() {
            files.insert(manifest.folder.join(MANIFEST));
            let script = manifest.build_script();
            // A build script that names no inputs depends on every file of its crate.
            if fs::read_to_string(&script).is_ok_and(|source| !source.contains("rerun-if-")) {
                inputs.insert(Input::Folder(manifest.folder.clone()));
            }
            files.insert(script);
        }
        inputs.extend(files.into_iter().map(Input::File));
        inputs
    }

    /// Whatever a build might read, for when cargo has not said what it did read.
    pub fn possible_sources(&self) -> Inputs {
        // One broken manifest stops the build of every member of its workspace.
        let members = self.workspace.members().into_iter();
        let mut inputs: Inputs = members.map(|folder| Input::File(folder.join(MANIFEST))).collect();
        for manifest in self.crates.values() {
            let mut sources = vec![Input::RustSources(manifest.folder.clone())];
            if let Some(library) = manifest.path_at("lib", "path")
                && let Some(folder) = library.parent()
            {
                sources.push(Input::RustSources(folder.to_owned()));
            }
            let files = sources.iter().flat_map(Input::files).collect();
            inputs.extend(included_files(files, &manifest.folder).into_iter().map(Input::File));
            inputs.extend(sources);
            if manifest.build_script().exists() {
                inputs.insert(Input::Folder(manifest.folder.clone()));
            }
        }
        inputs
    }
}

impl Manifest {
    fn read(folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let text = fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default();
        Self { folder, content: Value::Table(text.parse::<Table>().unwrap_or_default()) }
    }

    fn get(&self, section: &str, key: &str) -> Option<&Value> {
        self.content.get(section)?.get(key)
    }

    fn path_at(&self, section: &str, key: &str) -> Option<PathBuf> {
        Some(self.folder.join(self.get(section, key)?.as_str()?))
    }

    /// The folder that a dependency names, if it has a `path`.
    fn path_of(&self, dependency: &Value) -> Option<PathBuf> {
        Some(self.folder.join(dependency.get("path")?.as_str()?))
    }

    /// Where its build script is, or would be.
    fn build_script(&self) -> PathBuf {
        self.path_at("package", "build").unwrap_or_else(|| self.folder.join("build.rs"))
    }

    /// The manifest of its workspace, or itself. Each manifest that is looked for is added to `searched`.
    fn workspace(&self, searched: &mut BTreeSet<PathBuf>) -> Self {
        let named = self.path_at("package", "workspace");
        for folder in named.as_deref().unwrap_or(&self.folder).ancestors() {
            let manifest = Self::read(folder);
            searched.insert(manifest.folder.join(MANIFEST));
            if manifest.content.get("workspace").is_some() {
                return manifest;
            }
        }
        self.clone()
    }

    /// The folders of the crates that its library or its build script depends on.
    fn path_dependencies(&self, workspace: &Self) -> Vec<PathBuf> {
        let platforms = entries(self.content.get("target")).map(|(_, platform)| platform);
        let mut folders = Vec::new();
        for scope in platforms.chain([&self.content]) {
            for section in ["dependencies", "build-dependencies", "build_dependencies"] {
                for (name, dependency) in entries(scope.get(section)) {
                    let folder = if dependency.get("workspace").is_some() {
                        let shared = workspace.get("workspace", "dependencies").and_then(|all| all.get(name));
                        shared.and_then(|dependency| workspace.path_of(dependency))
                    } else {
                        self.path_of(dependency)
                    };
                    folders.extend(folder);
                }
            }
        }
        folders
    }

    /// The folders that its `[patch]` and `[replace]` sections name.
    fn patches(&self) -> Vec<PathBuf> {
        let patches = entries(self.content.get("patch")).flat_map(|(_, source)| entries(Some(source)));
        let replacements = entries(self.content.get("replace"));
        patches.chain(replacements).filter_map(|(_, dependency)| self.path_of(dependency)).collect()
    }

    /// The folders of a workspace's members. A part of a path with a wildcard stands for every folder there.
    fn members(&self) -> Vec<PathBuf> {
        let patterns = self.get("workspace", "members").and_then(Value::as_array);
        let mut members = Vec::new();
        for pattern in patterns.into_iter().flatten().filter_map(Value::as_str) {
            let mut folders = vec![self.folder.clone()];
            for part in pattern.split('/') {
                folders = if part.contains(['*', '?', '[']) {
                    let entries = folders.iter().filter_map(|folder| fs::read_dir(folder).ok());
                    entries.flatten().flatten().map(|entry| entry.path()).collect()
                } else {
                    folders.iter().map(|folder| folder.join(part)).collect()
                };
            }
            members.append(&mut folders);
        }
        members
    }
}

/// The entries of a value that is a table, and none otherwise.
fn entries(value: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    value.and_then(Value::as_table).into_iter().flatten()
}
