//! What can be wrong with a file of an installation.

use std::path::Path;

use serde::Serialize;

use crate::text::quote;
use crate::{Problem, ProblemKind};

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
