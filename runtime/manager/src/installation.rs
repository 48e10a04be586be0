//! Exporting a pack, and installing one.

use std::fmt;
use std::path::{Path, PathBuf};

use modstep_game::internal::columns;
use modstep_game::{Problems, printable};
use modstep_mods::{Finding, Installation, Verified};
use serde::Serialize;

use crate::{Manager, PackSummary};

/// The result of an install.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Installed {
    /// What is now installed.
    #[serde(flatten)]
    pub pack: PackSummary,
    /// False if exactly this was installed already, and was undamaged.
    pub changed: bool,
}

/// How an installation's files compare with what was installed.
///
/// It prints as a table of its findings or, if there are none, as one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// The name of the current pack, as its author wrote it.
    pub name: String,
    /// Its mod-set hash when it was installed, in hex.
    pub hash: String,
    /// How many files were installed, including those that are kept for a rollback.
    pub files: usize,
    /// Each file that is not as it was installed. If there is none, all is well.
    pub findings: Vec<Finding>,
    /// What an interrupted install left. It does no harm, and the next install removes it.
    pub leftovers: Vec<String>,
    #[serde(skip)]
    folder: PathBuf,
}

impl Verification {
    /// A problem for each finding, with its fix.
    pub fn problems(&self) -> Problems {
        self.findings.iter().map(|finding| finding.problem(&self.folder)).collect()
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, hash, files, findings, .. } = self;
        if findings.is_empty() {
            return writeln!(f, "{}: all {files} files are as installed, hash {hash}", printable(name));
        }
        let row = |finding: &Finding| vec![finding.kind.word().to_owned(), printable(&finding.file)];
        f.write_str(&columns(&findings.iter().map(row).collect::<Vec<_>>(), &[]))
    }
}

/// An installation is a folder that holds one pack with all its mods, and the pack that it held before.
impl Manager {
    /// Writes any pack as one `.modpack` file, which needs no repository, cache or compiler.
    ///
    /// It replaces any file at `to`. The same pack always gives the same bytes. Built-in mods are named in
    /// the file, but their own files stay in the game.
    ///
    /// # Errors
    ///
    /// `TooLarge` if the file would pass 2 GiB, and those of [`summary`](Self::summary).
    pub fn export(&self, pack: impl AsRef<Path>, to: impl AsRef<Path>) -> Result<PackSummary, Problems> {
        let set = modstep_mods::export_pack(pack.as_ref(), to.as_ref(), &self.options(), &*self.builder())?;
        Ok(PackSummary::of(&set))
    }

    /// Makes any pack the current one of the installation in `folder`, which is made if necessary.
    ///
    /// If it fails, or the process is killed, the earlier pack is still installed and whole. It waits for
    /// any other install in that folder.
    ///
    /// # Errors
    ///
    /// `InvalidInput` if `folder` holds a `pack.toml` or a mod; `UntrustedKey` if an installed mod would change its signing
    /// key without [`accept_key`](Self::accept_key); and those of [`summary`](Self::summary).
    pub fn install(&self, pack: impl AsRef<Path>, folder: impl AsRef<Path>) -> Result<Installed, Problems> {
        let installed =
            Installation::new(folder.as_ref()).install(pack.as_ref(), &self.options(), &*self.builder())?;
        Ok(Installed { pack: PackSummary::of(&installed.set), changed: installed.changed })
    }

    /// Finds each changed, missing or stray file of an installation. Such files are findings, not errors.
    ///
    /// # Errors
    ///
    /// `NotFound` if nothing is installed there; `Damaged` or `NewerFormat` if its record cannot be read.
    pub fn verify(&self, folder: impl AsRef<Path>) -> Result<Verification, Problems> {
        let folder = folder.as_ref().to_owned();
        let Verified { name, hash, files, findings, leftovers } =
            Installation::new(&folder).verify(&self.options().cancel)?;
        Ok(Verification { name, hash: hash.to_string(), files, findings, leftovers, folder })
    }

    /// Swaps an installation's current pack with the one before it, so a second rollback undoes the first.
    ///
    /// # Errors
    ///
    /// `NotFound` if there is no earlier pack; `Damaged` if its files have changed; `Unresolvable` if its
    /// mods no longer fit the game's built-in ones.
    pub fn rollback(&self, folder: impl AsRef<Path>) -> Result<PackSummary, Problems> {
        let set = Installation::new(folder.as_ref()).rollback(&self.options())?;
        Ok(PackSummary::of(&set))
    }
}
