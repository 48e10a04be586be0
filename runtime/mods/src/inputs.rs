//! The files that loading a pack reads, for a caller that watches them. Nothing here fails, since the files
//! matter most when the pack does not load.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Package;
use crate::disk::has_extension;
use crate::local::read_pack_file;
use crate::lock::Lock;
use crate::lone_mod::is_lone_mod;
use crate::pack_file::PACK_FILE;
use crate::path_kind::RECORD_FILE;
use crate::repository::{INDEX_FILE, is_address};

/// The paths that a pack names. They need not exist.
#[derive(Debug, Default)]
pub struct PackInputs {
    /// The pack's own files.
    pub files: Vec<PathBuf>,
    /// The folders and `.mod` files of its mods.
    pub mods: Vec<PathBuf>,
    /// Those of its repositories that are folders.
    pub repositories: Vec<PathBuf>,
}

/// What the pack at `path` names, as far as its `pack.toml` can be read.
pub fn pack_inputs(path: &Path) -> PackInputs {
    let mut inputs = PackInputs::default();
    if path.is_dir() {
        inputs.files.extend([PACK_FILE, RECORD_FILE].map(|file| path.join(file)));
    } else {
        inputs.files.push(path.to_owned());
    }
    if is_lone_mod(path) {
        inputs.mods.push(path.to_owned());
    }
    let Ok(pack) = read_pack_file(path) else { return inputs };
    inputs.files.push(Lock::path_for(&pack));
    inputs.mods.extend(pack.mods.iter().filter_map(|wanted| Some(pack.folder().join(wanted.path.as_ref()?))));
    let folders = pack.repositories.iter().filter(|(text, _)| !is_address(text));
    inputs.repositories.extend(folders.map(|(text, _)| pack.folder().join(text.replace('\\', "/"))));
    inputs
}

/// The files of the mod at `path`, and the `Cargo.toml` that makes it a source mod.
pub fn mod_files(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    let mut files = Package::files_in_folder(path);
    files.push(path.join("Cargo.toml"));
    files
}

/// The index and the `.mod` files of a repository that is a folder.
pub fn repository_files(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    let files = entries.flatten().map(|entry| entry.path());
    files.filter(|file| has_extension(file, "mod") || file.ends_with(INDEX_FILE)).collect()
}
