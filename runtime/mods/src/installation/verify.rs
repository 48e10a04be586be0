//! Comparing an installation with its record.

use std::collections::BTreeSet;

use serde::Serialize;

use super::finding::{Finding, FindingKind};
use super::record::SetRecord;
use super::{GUARD_FILE, Installation, RECORD_FILE, SETS};

use crate::{Digest, Problems};

/// The state of an installation.
#[derive(Clone, Debug, Serialize)]
pub struct Verified {
    /// The name of the current pack.
    pub name: String,
    /// Its mod-set hash when it was installed.
    pub hash: Digest,
    /// How many files were installed, those kept for a rollback included.
    pub files: usize,
    /// Each file that is not as it was installed.
    pub findings: Vec<Finding>,
    /// What an interrupted install left. It does no harm, and the next install removes it.
    pub leftovers: Vec<String>,
}

impl Installation {
    /// Finds each changed, missing or stray file, in the set that is kept for a rollback too.
    pub fn verify(&self) -> Result<Verified, Problems> {
        let _guard = self.exclude_writers();
        let record = self.record()?;
        let leftovers = self.leftovers(Some(&record));
        let mut findings: Vec<_> = record.sets().flat_map(|set| self.examine(set)).collect();
        let sets = record.sets().map(|set| format!("{SETS}/{}", set.folder));
        let known = sets.chain([RECORD_FILE, GUARD_FILE].map(String::from)).chain(leftovers.iter().cloned());
        findings.extend(self.strays(String::new(), &known.collect()));
        findings.sort_by(|left, right| left.file.cmp(&right.file));
        let files = record.sets().map(|set| set.files.len()).sum();
        Ok(Verified { name: record.current.name, hash: record.current.hash, files, findings, leftovers })
    }

    pub(super) fn examine(&self, set: &SetRecord) -> Vec<Finding> {
        let prefix = format!("{SETS}/{}/", set.folder);
        let known = set.files.keys().map(|path| format!("{prefix}{path}")).collect();
        let damaged = set.files.iter().filter_map(|(path, &sha256)| self.read_file(set, path, sha256).err());
        damaged.chain(self.strays(prefix, &known)).collect()
    }

    /// The files under `prefix` that are not `known`. Links are named, never followed.
    fn strays(&self, prefix: String, known: &BTreeSet<String>) -> Vec<Finding> {
        let (mut strays, mut folders) = (Vec::new(), vec![prefix]);
        while let Some(folder) = folders.pop() {
            for file in self.names_in(&folder).map(|name| format!("{folder}{name}")) {
                if known.contains(&file) {
                    continue;
                } else if self.folder.join(&file).symlink_metadata().is_ok_and(|found| found.is_dir()) {
                    folders.push(file + "/");
                } else {
                    strays.push(Finding { kind: FindingKind::Stray, file });
                }
            }
        }
        strays
    }
}
