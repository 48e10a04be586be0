//! Keeping a folder of replays or evidence within its limits.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Clone, Copy)]
pub struct Retention {
    /// How many are kept. Files that differ only in their extension count as one.
    pub count: u64,
    pub megabytes: u64,
}

impl Retention {
    /// Deletes the oldest saves and replays whose names begin with `prefix`. The newest stays, however large.
    pub fn apply(self, folder: &Path, prefix: &str) {
        let mut groups = BTreeMap::<PathBuf, (SystemTime, u64, Vec<PathBuf>)>::new();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            let is_ours = entry.file_name().to_string_lossy().starts_with(prefix)
                && path.extension().is_some_and(|extension| extension == "save" || extension == "replay");
            let Some(metadata) = entry.metadata().ok().filter(|_| is_ours) else { continue };
            let written = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
            let (time, bytes, paths) =
                groups.entry(path.with_extension("")).or_insert((written, 0, Vec::new()));
            (*time, *bytes) = (written.max(*time), *bytes + metadata.len());
            paths.push(path);
        }
        // Names settle the order where the file system's clock is coarse.
        let mut groups: Vec<_> = groups.into_values().rev().collect();
        groups.sort_by_key(|(time, ..)| Reverse(*time));
        let mut total_bytes = 0;
        for (newer, (_, bytes, paths)) in (0..).zip(groups) {
            total_bytes += bytes;
            if newer > 0 && (newer >= self.count || total_bytes > self.megabytes * 1_000_000) {
                // What will not go now is tried again next time.
                paths.iter().for_each(|path| _ = fs::remove_file(path));
            }
        }
    }
}
