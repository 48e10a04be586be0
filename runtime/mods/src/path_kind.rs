//! What a path names, judged without reading it whole.

use std::path::Path;

use crate::archive;
use crate::disk::{has_extension, misnamed};
use crate::pack_file::PACK_FILE;
use crate::package::MANIFEST;

/// The file that makes a folder an installation.
pub(crate) const RECORD_FILE: &str = "installation.json";

/// Whether `path` is something that [`load_pack`](crate::load_pack) takes, judging by names alone.
pub fn is_pack(path: &Path) -> bool {
    if path.is_dir() {
        let file = path.join(PACK_FILE);
        // A misnamed pack.toml counts, so that loading says what is wrong with it.
        return file.exists()
            || is_installation(path)
            || !path.join(MANIFEST).exists() && misnamed(&file).is_some();
    }
    has_extension(path, "modpack") || has_extension(path, "toml") && !path.ends_with(MANIFEST)
}

/// Whether `path` is a `.modpack`, even one that lost its extension on the way.
pub(crate) fn is_modpack(path: &Path) -> bool {
    path.is_file() && (has_extension(path, "modpack") || archive::is_zip(path))
}

pub(crate) fn is_installation(folder: &Path) -> bool {
    folder.join(RECORD_FILE).exists()
}
