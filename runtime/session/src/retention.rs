//! Keeping a folder of replays or evidence within its limits.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// How many saves and replays a folder keeps. The oldest go first, and the newest stays however large it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retention {
    /// How many are kept; with 0, none are written. A save and a replay of one moment count as one.
    pub count: u64,
    /// How large they may be together.
    pub megabytes: u64,
}

/// Files whose names differ only in the extension.
struct Group {
    modified: SystemTime,
    bytes: u64,
    paths: Vec<PathBuf>,
}

impl Retention {
    /// Keeps at most `count` of them, in at most `megabytes`.
    pub const fn new(count: u64, megabytes: u64) -> Self {
        Self { count, megabytes }
    }
}

/// Deletes the oldest saves and replays whose names begin with `prefix`.
pub fn prune(folder: &Path, prefix: &str, retention: Retention) {
    let mut groups = BTreeMap::<PathBuf, Group>::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        let is_ours = entry.file_name().to_string_lossy().starts_with(prefix)
            && path.extension().is_some_and(|extension| extension == "save" || extension == "replay");
        let Some(metadata) = entry.metadata().ok().filter(|_| is_ours) else { continue };
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        let group =
            groups.entry(path.with_extension("")).or_insert(Group { modified, bytes: 0, paths: Vec::new() });
        group.modified = group.modified.max(modified);
        group.bytes += metadata.len();
        group.paths.push(path);
    }
    // The names decide the order where the file system's clock is coarse.
    let mut groups: Vec<_> = groups.into_values().rev().collect();
    groups.sort_by_key(|group| Reverse(group.modified));
    let bytes_max = retention.megabytes.saturating_mul(1_000_000);
    let mut total_bytes = 0;
    for (newer_groups, group) in (0..).zip(groups) {
        total_bytes += group.bytes;
        if newer_groups > 0 && (newer_groups >= retention.count || total_bytes > bytes_max) {
            for path in group.paths {
                // A file that cannot be deleted now is tried again next time.
                _ = fs::remove_file(path);
            }
        }
    }
}
