//! Finds the files that Rust sources include, without compiling them.
//!
//! This is needed only while a mod does not build. It may name too many files, which does no harm.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The text after which the next string literal is a path.
const MARKERS: [&str; 4] = ["include!", "include_str!", "include_bytes!", "#[path"];

/// The files that `sources` include, directly or through each other. They need not exist.
pub fn included_files(sources: Vec<PathBuf>, crate_folder: &Path) -> BTreeSet<PathBuf> {
    let mut pending = sources;
    let mut scanned = BTreeSet::new();
    let mut included = BTreeSet::new();
    while let Some(file) = pending.pop() {
        if !file.is_file() || !file.canonicalize().is_ok_and(|real| scanned.insert(real)) {
            continue;
        }
        let Ok(source) = fs::read_to_string(&file) else { continue };
        let folder = file.parent().unwrap_or(crate_folder);
        for after_marker in MARKERS.iter().flat_map(|marker| source.split(marker).skip(1)) {
            if let Some(path) = first_path(after_marker, folder, crate_folder) {
                included.insert(path.clone());
                pending.push(path);
            }
        }
    }
    included
}

/// Reads `"path"`, or `concat!(env!("CARGO_MANIFEST_DIR"), "/path")`.
fn first_path(text: &str, folder: &Path, crate_folder: &Path) -> Option<PathBuf> {
    let mut literals = text.split('"').skip(1).step_by(2);
    match literals.next()? {
        "CARGO_MANIFEST_DIR" => Some(crate_folder.join(literals.next()?.trim_start_matches('/'))),
        path => Some(folder.join(path)),
    }
}
