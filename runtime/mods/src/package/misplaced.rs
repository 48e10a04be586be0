//! Stray files that were plainly meant to be part of the mod.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::layout::{COMPONENT, MANIFEST, Role, role};
use crate::archive::{ENTRIES_MAX, is_litter};
use crate::text::{closest, is_misnamed, quote};

const FOLDERS: [&str; 3] = ["data", "locale", "assets"];
const CARGO_MANIFEST: &str = "Cargo.toml";
/// The extensions of files that hold data or translations in other games.
const OTHER_FORMATS: [&str; 8] = ["cfg", "ini", "json", "po", "txt", "xml", "yaml", "yml"];
const WARNINGS_MAX: usize = 12;

/// A sentence for each of `paths` that nearly is a file of the mod. `is_folder` is false for an archive.
pub(super) fn warnings(paths: &BTreeSet<&str>, is_folder: bool) -> Vec<String> {
    let has_code = paths.contains(COMPONENT) || is_folder && paths.contains(CARGO_MANIFEST);
    let strays = paths.iter().filter(|path| role(path) == Role::Stray && !is_hidden(path));
    let mut warnings: Vec<_> = strays
        .filter_map(|path| match path.split_once('/') {
            Some((folder @ ("data" | "locale"), _)) => wrong_extension(path, folder),
            Some((folder, _)) => wrong_folder(path, folder),
            None if has_code => at_the_top(path),
            None => at_the_top(path).or_else(|| unused_code(path, is_folder)),
        })
        .collect();
    warnings.dedup();
    if warnings.len() > WARNINGS_MAX {
        let more = warnings.split_off(WARNINGS_MAX).len();
        warnings.push(format!("{more} more files are ignored for such reasons"));
    }
    warnings
}

fn is_hidden(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.')) || is_litter(path)
}

/// The folder of a mod that this name nearly is.
fn meant_folder(name: &str) -> Option<&'static str> {
    closest(name.trim(), FOLDERS)
}

fn wrong_folder(path: &str, folder: &str) -> Option<String> {
    let meant = meant_folder(folder)?;
    let is_wanted = meant == "assets" || path.to_ascii_lowercase().contains(".toml");
    is_wanted
        .then(|| format!("the folder {} is ignored; rename it to `{meant}/`", quote(&format!("{folder}/"))))
}

fn wrong_extension(path: &str, folder: &str) -> Option<String> {
    let (stem, extension) = path.rsplit_once('.').unwrap_or((path, ""));
    let extension = extension.to_ascii_lowercase();
    let name = stem.rsplit('/').next().unwrap_or(stem).to_ascii_lowercase();
    let is_backup = extension.ends_with(['~', '#']);
    let fix = if ["readme", "license", "licence", "notes", "credits"].contains(&&*name) || is_backup {
        return None;
    } else if name.ends_with(".toml") && extension == "txt" {
        format!("rename it to {}", quote(stem))
    } else if extension.is_empty() || closest(extension.trim(), ["toml"]).is_some() {
        format!("rename it to {}", quote(&format!("{stem}.toml")))
    } else if OTHER_FORMATS.contains(&&*extension) {
        format!("write it as TOML, in {}", quote(&format!("{stem}.toml")))
    } else {
        return None;
    };
    Some(format!("{} is ignored, because only .toml files are read in `{folder}/`; {fix}", quote(path)))
}

fn at_the_top(path: &str) -> Option<String> {
    let folder = meant_folder(path.to_ascii_lowercase().strip_suffix(".toml")?)?;
    Some(format!("{} is ignored; move it into the folder `{folder}/`", quote(path)))
}

fn unused_code(path: &str, is_folder: bool) -> Option<String> {
    let fix = if path.to_ascii_lowercase().ends_with(".wasm") {
        format!("rename it to `{COMPONENT}`")
    } else if !is_folder && path == CARGO_MANIFEST {
        "source in an archive is never built, so unpack it and use the folder".into()
    } else if is_folder && is_misnamed(path, CARGO_MANIFEST) {
        format!("rename it to `{CARGO_MANIFEST}`")
    } else {
        return None;
    };
    Some(format!("{} is ignored, and the mod has no code; {fix}", quote(path)))
}

/// How to give a mod that has these `paths` its manifest.
pub(super) fn fix_for_no_manifest(paths: &BTreeSet<&str>) -> String {
    if let Some(misnamed) = paths.iter().find(|path| is_misnamed(path, MANIFEST)) {
        return format!("rename {} to `{MANIFEST}`", quote(misnamed));
    }
    match paths.iter().find_map(|path| path.strip_suffix("/mod.toml")) {
        Some(folder) => format!("there is a mod in {}; use that folder alone", quote(folder)),
        None => "a mod has a mod.toml at its top, with its name and version under `[mod]`".into(),
    }
}

/// The files at the top of a mod's folder, those in folders with nearly the names of a mod's, and the manifests
/// of mods one level down. It follows no links, and passes over what it cannot read.
pub(super) fn candidates_in(root: &Path) -> Vec<String> {
    let mut paths = Vec::new();
    let mut folders = vec![String::new()];
    while let Some(prefix) = folders.pop().filter(|_| paths.len() < ENTRIES_MAX) {
        for entry in fs::read_dir(root.join(&prefix)).into_iter().flatten().flatten() {
            let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                paths.push(path);
            } else if path == "assets" || is_hidden(&path) {
                continue;
            } else if !prefix.is_empty() || meant_folder(&path).is_some() {
                folders.push(path + "/");
            } else if entry.path().join(MANIFEST).exists() {
                paths.push(format!("{path}/{MANIFEST}"));
            }
        }
    }
    paths
}
