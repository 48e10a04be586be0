//! The names in a state folder.

use std::fs;
use std::path::{Path, PathBuf};

pub const ADMIN_KEY: &str = "admin.key";
pub const ADMIN_ADDRESS: &str = "admin.json";
pub const SERVER_KEY: &str = "server.key";
pub const EVIDENCE: &str = "evidence";
pub const DECISIONS: &str = "decisions.json";
pub const LOCK: &str = "lock";
pub const RECORD: &str = "state.json";
pub const ERAS: &str = "eras";
pub const REPLAYS: &str = "replays";
pub const DAMAGED: &str = "damaged";

/// The name and the path of everything in a folder. A folder that does not exist is empty.
pub fn entries(folder: &Path) -> Vec<(String, PathBuf)> {
    let found = fs::read_dir(folder).into_iter().flatten().flatten();
    found.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path())).collect()
}
