//! Comparing an installation with its record.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use super::record::SetRecord;
use super::{GUARD_FILE, Installation, RECORD_FILE, SETS};
use crate::text::quote;
use crate::{Digest, Problem, ProblemKind, Problems};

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

/// A file that is not as it was installed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// What is the matter with it.
    pub kind: FindingKind,
    /// Its path within the installation.
    pub file: String,
}

/// The sort of a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FindingKind {
    /// Its content differs.
    Changed,
    /// It is gone.
    Missing,
    /// It is there, and cannot be read.
    Unreadable,
    /// It was not installed.
    Stray,
}

impl FindingKind {
    /// The word for it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Changed => "changed",
            Self::Missing => "missing",
            Self::Unreadable => "unreadable",
            Self::Stray => "stray",
        }
    }
}

impl Finding {
    /// This finding as a problem of the installation in `folder`.
    pub fn problem(&self, folder: &Path) -> Problem {
        let reinstall = "install the pack that it belongs to again";
        let (what, fix) = match self.kind {
            FindingKind::Changed => ("was changed after it was installed", reinstall),
            FindingKind::Missing => ("is missing", reinstall),
            FindingKind::Unreadable => ("cannot be read", "check that it is a file, and its permissions"),
            FindingKind::Stray => {
                ("is a stray: it was not installed, and is not loaded", "move it elsewhere")
            }
        };
        Problem::of_kind(ProblemKind::Damaged, format!("{} {what}", quote(&self.file)))
            .in_file(folder.join(&self.file))
            .with_fix(fix)
    }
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
