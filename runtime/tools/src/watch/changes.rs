//! Finds out whether any of a set of inputs has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A file that a load reads, or a folder from which it reads files of some kind. It need not exist.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    File(PathBuf),
    /// A mod's manifest, code, data, texts and assets.
    ModFolder(PathBuf),
    /// A repository's index and `.mod` files.
    Repository(PathBuf),
    /// The `.rs` files in a folder and beneath it.
    RustSources(PathBuf),
    /// All files in a folder and beneath it, except outputs.
    Folder(PathBuf),
}

pub type Inputs = BTreeSet<Input>;

/// The extensions of the files that modstep writes, and of logs.
const OUTPUT_EXTENSIONS: [&str; 5] = ["log", "mod", "modpack", "replay", "save"];

impl Input {
    /// The files that it stands for now.
    pub fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::File(file) => vec![file.clone()],
            Self::ModFolder(folder) => modstep_mods::mod_files(folder),
            Self::Repository(folder) => modstep_mods::repository_files(folder),
            Self::RustSources(folder) => files_under(folder, |file| has_extension(file, &["rs"])),
            Self::Folder(folder) => files_under(folder, |file| !has_extension(file, &OUTPUT_EXTENSIONS)),
        }
    }
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// Whether cargo has marked this folder as one that holds its outputs.
pub fn is_build_folder(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").exists()
}

/// Walks a crate's folder. It leaves out hidden files, cargo's outputs and other crates.
fn files_under(root: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = vec![root.to_owned()];
    // Links are followed, and may form a cycle.
    let mut visited = BTreeSet::new();
    while let Some(folder) = folders.pop() {
        if !folder.canonicalize().is_ok_and(|real| visited.insert(real)) {
            continue;
        }
        let Ok(entries) = fs::read_dir(&folder) else { continue };
        for entry in entries.flatten() {
            let path = entry.path();
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if path.is_dir() {
                let is_target = entry.file_name() == "target" && folder.join("Cargo.toml").exists();
                if !is_target && !is_build_folder(&path) && !path.join("Cargo.toml").exists() {
                    folders.push(path);
                }
            } else if is_wanted(&path) {
                files.push(path);
            }
        }
    }
    files
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    modified: SystemTime,
    bytes: u64,
}

/// The stamp of each file that exists.
type Stamps = BTreeMap<PathBuf, Stamp>;

fn stamps(inputs: &Inputs) -> Stamps {
    let stamp = |file: PathBuf| {
        let metadata = fs::metadata(&file).ok()?;
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Some((file, Stamp { modified, bytes: metadata.len() }))
    };
    inputs.iter().flat_map(Input::files).filter_map(stamp).collect()
}

pub struct ChangeDetector {
    inputs: Inputs,
    /// The files as the last load saw them.
    loaded: Stamps,
    /// The files at the last scan.
    scanned: Stamps,
}

impl ChangeDetector {
    pub fn new(inputs: Inputs, load_started: SystemTime) -> Self {
        let mut detector = Self { inputs: Inputs::new(), loaded: Stamps::new(), scanned: Stamps::new() };
        detector.set_inputs(inputs, load_started);
        detector
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// Watches the inputs of a load that has just ended. An edit made during that load counts as a change.
    pub fn set_inputs(&mut self, inputs: Inputs, load_started: SystemTime) {
        let mut before_load = std::mem::take(&mut self.loaded);
        self.scanned = stamps(&inputs);
        self.inputs = inputs;
        let during_load = load_started..=SystemTime::now();
        for (file, current) in &self.scanned {
            let stamp = match before_load.remove(file) {
                // Cargo writes this file during a build, which must not cause another build.
                _ if file.ends_with("Cargo.lock") => *current,
                Some(earlier) => earlier,
                None if during_load.contains(&current.modified) => continue,
                None => *current,
            };
            self.loaded.insert(file.clone(), stamp);
        }
        let deleted_during_load = before_load.into_iter().filter(|(file, _)| !file.exists());
        self.loaded.extend(deleted_during_load);
    }

    /// Whether the files have changed since the last load, and then stayed the same since the previous scan.
    /// Waiting for that gives an editor time to finish saving.
    pub fn scan(&mut self) -> bool {
        let current = stamps(&self.inputs);
        let has_changed = current == self.scanned && current != self.loaded;
        if has_changed {
            self.loaded = current.clone();
        }
        self.scanned = current;
        has_changed
    }
}
