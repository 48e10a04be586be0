//! Which files make up a mod.

use std::path::Path;

use crate::archive::is_litter;
use crate::disk::MIB;

pub(crate) const MANIFEST: &str = "mod.toml";
pub(super) const COMPONENT: &str = "mod.wasm";
pub(super) const NAMES: &str = "mod.names";
/// What a built-in mod's digest has in place of a component. No file of a mod can have this name.
pub(super) const BUILT_IN_CODE: &str = "(built-in code)";
/// The most that a mod's files may take together.
pub(crate) const PACKAGE_BYTES_MAX: u64 = 512 * MIB;

/// How a file of a mod is read. A stray file is ignored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Text,
    Binary,
    Stray,
}

pub(super) fn role(path: &str) -> Role {
    let is_toml = path.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("toml"));
    match path.split_once('/') {
        // Editors and file managers leave hidden files everywhere.
        _ if path.split('/').any(|part| part.starts_with('.')) || is_litter(path) => Role::Stray,
        None if path == MANIFEST => Role::Text,
        None if path == COMPONENT || path == NAMES => Role::Binary,
        Some(("data" | "locale", _)) if is_toml => Role::Text,
        Some(("assets", _)) => Role::Binary,
        _ => Role::Stray,
    }
}

/// Whether `path` is that of a data file, a locale file or an asset.
pub(crate) fn is_content(path: &str) -> bool {
    path.contains('/') && (role(path) != Role::Stray || path.starts_with("assets/") && is_litter(path))
}

pub(super) fn is_source(folder: &Path) -> bool {
    folder.join("Cargo.toml").is_file()
}
