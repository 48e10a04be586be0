//! Decides what to watch after a load.

use std::path::Path;

use modstep_game::Pack;
use modstep_game::internal::PackInternals;
use modstep_mods::{Location, Package};

use super::cargo::CrateGraph;
use super::changes::{Input, Inputs, is_build_folder};

/// After a successful load, cargo has said exactly which files each build has read.
pub fn after_success(path: &Path, pack: &Pack) -> Inputs {
    let mut inputs = named_by_pack(path);
    for one in pack.mod_set().all() {
        let Location::Source(folder) = &one.location else { continue };
        let crates = CrateGraph::read(folder);
        inputs.extend(crates.configuration());
        let source_files = one.package.source_files();
        if source_files.is_empty() {
            inputs.extend(crates.possible_sources());
        }
        let real_folder = folder.canonicalize().unwrap_or_else(|_| folder.clone());
        for source in source_files.iter().filter(|file| !is_generated(file, &real_folder)) {
            // A build script may name a whole folder.
            let input = if source.is_dir() { Input::Folder } else { Input::File };
            inputs.insert(input(source.clone()));
        }
    }
    inputs
}

/// After a failed load, the fix may be in any file that a build could read, or that was an input before.
pub fn after_failure(path: &Path, earlier: &Inputs) -> Inputs {
    let mut inputs = named_by_pack(path);
    inputs.extend(earlier.iter().cloned());
    let mod_folders = inputs.iter().filter_map(|input| match input {
        Input::ModFolder(folder) => Some(folder),
        _ => None,
    });
    let graphs: Vec<_> = mod_folders
        .filter(|folder| Package::is_source(folder))
        .map(|folder| CrateGraph::read(folder))
        .collect();
    for crates in graphs {
        inputs.extend(crates.configuration());
        inputs.extend(crates.possible_sources());
    }
    inputs
}

/// The pack's own files, and the mods and repositories that it names by path.
fn named_by_pack(path: &Path) -> Inputs {
    let named = modstep_mods::pack_inputs(path);
    let mut inputs = Inputs::new();
    inputs.extend(named.files.into_iter().map(Input::File));
    inputs.extend(named.mods.into_iter().map(Input::ModFolder));
    inputs.extend(named.repositories.into_iter().map(Input::Repository));
    inputs
}

/// Whether a build script wrote this file. A folder of outputs that holds the mod itself does not count.
fn is_generated(file: &Path, mod_folder: &Path) -> bool {
    file.ancestors().take_while(|folder| !mod_folder.starts_with(folder)).any(is_build_folder)
}
