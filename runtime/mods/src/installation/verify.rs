//! Comparing an installation with its record.

use std::collections::BTreeSet;

use super::finding::{Finding, FindingKind, Verified};
use super::record::SetRecord;
use super::{Installation, LOCK_FILE_NAME, RECORD_FILE, SETS};

use crate::{CancelToken, Problems};

impl Installation {
    /// Finds each changed, missing or stray file, in the set that is kept for a rollback too.
    pub fn verify(&self, cancel: &CancelToken) -> Result<Verified, Problems> {
        let _lock = self.lock_shared(cancel)?;
        let record = self.record()?;
        let leftovers = self.leftovers(Some(&record));
        let mut findings = Vec::new();
        for set in record.sets() {
            cancel.check()?;
            findings.extend(self.verify_set(set));
        }
        let sets = record.sets().map(|set| format!("{SETS}/{}", set.folder));
        let known =
            sets.chain([RECORD_FILE, LOCK_FILE_NAME].map(String::from)).chain(leftovers.iter().cloned());
        findings.extend(self.strays(String::new(), &known.collect()));
        findings.sort_by(|left, right| left.file.cmp(&right.file));
        let files = record.sets().map(|set| set.files.len()).sum();
        Ok(Verified { name: record.current.name, hash: record.current.hash, files, findings, leftovers })
    }

    pub(super) fn verify_set(&self, set: &SetRecord) -> Vec<Finding> {
        let prefix = format!("{SETS}/{}/", set.folder);
        let known = set.files.keys().map(|path| format!("{prefix}{path}")).collect();
        let damaged = set.files.iter().filter_map(|(path, &sha256)| self.read_file(set, path, sha256).err());
        damaged.chain(self.strays(prefix, &known)).collect()
    }

    /// The files under `prefix` that are not `known`. Links are named, never followed.
    fn strays(&self, prefix: String, known: &BTreeSet<String>) -> Vec<Finding> {
        let mut strays = Vec::new();
        let mut folders = vec![prefix];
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
