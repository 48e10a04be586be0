//! `installation.json`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::archive::check_path;
use crate::lock::check_format;
use crate::{Digest, Problem, ProblemKind, disk};

const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct Header {
    format: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    format: u32,
    pub current: SetRecord,
    pub previous: Option<SetRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SetRecord {
    /// Its name within `sets`.
    pub folder: String,
    /// The pack's name and hash, which are only shown.
    pub name: String,
    pub hash: Digest,
    pub files: BTreeMap<String, Digest>,
}

/// The number in the name of a set's folder, `NUMBER-HASH`. No folder of another name is ever deleted.
pub(super) fn serial_of(folder: &str) -> Option<u64> {
    let (serial, hash) = folder.split_once('-')?;
    let is_short_hash = hash.len() == 12 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
    if is_short_hash { serial.parse().ok() } else { None }
}

impl Record {
    pub fn new(current: SetRecord, previous: Option<SetRecord>) -> Self {
        Self { format: FORMAT, current, previous }
    }

    pub fn read(path: &Path) -> Result<Self, Problem> {
        let bytes = disk::read(path, disk::TEXT_BYTES_MAX)?;
        let damaged = |cause: &dyn std::fmt::Display| {
            Problem::of_kind(
                ProblemKind::Damaged,
                format!("the installation's record was changed or damaged: {cause}"),
            )
            .in_file(path)
            .with_fix("restore this file, or delete it and install the pack again")
        };
        let Header { format } = serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?;
        check_format(format, FORMAT, path)?;
        let record: Self = serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?;
        let is_valid = |set: &SetRecord| {
            serial_of(&set.folder).is_some()
                && set.folder.ends_with(&set.hash.short())
                && set.files.keys().all(|path| check_path(path).is_ok())
        };
        if record.sets().all(is_valid) {
            Ok(record)
        } else {
            Err(damaged(&"it names a path that is not a set's"))
        }
    }

    pub fn write(&self, path: &Path) -> Result<(), Problem> {
        let json = serde_json::to_string_pretty(self).map_err(|error| Problem::new(error.to_string()))?;
        disk::write_atomically(path, (json + "\n").as_bytes())
    }

    pub fn sets(&self) -> impl Iterator<Item = &SetRecord> {
        [&self.current].into_iter().chain(&self.previous)
    }
}
