//! Listing and indexing repositories.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use modstep_game::Problems;
use modstep_game::internal::columns;
use modstep_mods::{Indexed, Listing};
use serde::Serialize;

use crate::summary::{provided_by, relations_of};
use crate::{Manager, Relation};

/// One version of a mod in a repository. The texts are from the index: escape them before you show them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Release {
    /// The mod's name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// The SHA-256 of all in it that can change the simulation, in hex.
    pub digest: String,
    /// The size of its `.mod` file.
    pub size_bytes: u64,
    /// Whether it only draws, so that the other players need not have it.
    pub is_client_mod: bool,
    /// Whether this release of modstep offers the mod API that it needs.
    pub is_supported: bool,
    /// Its dependencies and conflicts.
    pub relations: Vec<Relation>,
    /// The start of its description.
    pub description: Option<String>,
    /// The name to show, if its author gave one.
    pub title: Option<String>,
    /// Its home page: an HTTP(S) address.
    pub homepage: Option<String>,
    /// Words to find it by.
    pub tags: Vec<String>,
    /// The mods that it stands in for, each with the version that it counts as.
    pub provides: BTreeMap<String, String>,
    /// The public key that the index says signed it. A pack checks the file itself.
    pub key: Option<String>,
    /// If it is withdrawn, the reason, which may be empty.
    pub withdrawn: Option<String>,
}

/// An index that was written. It prints as a table of its mods and their versions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RepositoryIndex {
    /// The `index.json` file.
    pub path: PathBuf,
    /// What it lists, by name and then from the oldest version to the newest.
    pub mods: Vec<Release>,
}

impl fmt::Display for RepositoryIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |release: &Release| {
            let marks =
                [release.key.as_ref().map(|_| "signed"), release.withdrawn.as_ref().map(|_| "withdrawn")];
            vec![
                release.name.clone(),
                release.version.clone(),
                marks.into_iter().flatten().collect::<Vec<_>>().join(", "),
            ]
        };
        f.write_str(&columns(&self.mods.iter().map(row).collect::<Vec<_>>(), &[]))
    }
}

impl Manager {
    /// What a repository offers, by name and then from the newest version to the oldest.
    ///
    /// `place` is a folder of `.mod` files, or its HTTP(S) address. Only the index is downloaded. A file in a
    /// folder that cannot be read is left out, with a warning.
    ///
    /// # Errors
    ///
    /// `Network` if the index cannot be downloaded; `Damaged` or `NewerFormat` if the index cannot
    /// be read; `Unsupported` for an address if the feature `http` is off.
    pub fn list_repository(&self, place: &str) -> Result<Vec<Release>, Problems> {
        modstep_mods::list_repository(place, &self.options()).map(newest_first)
    }

    /// What all the repositories of a pack offer, in the same order. If several have the same version of a
    /// mod, only the first one's is listed, since that is the one which the pack would get.
    ///
    /// # Errors
    ///
    /// Those of [`list_repository`](Self::list_repository), and `InvalidInput` for a mistake in `pack.toml`.
    pub fn list_available(&self, pack: impl AsRef<Path>) -> Result<Vec<Release>, Problems> {
        modstep_mods::list_available(pack.as_ref(), &self.options()).map(newest_first)
    }

    /// Writes the `index.json` of a folder of `.mod` files, so that any static web server can serve it.
    ///
    /// # Errors
    ///
    /// `Damaged` or `InvalidInput` if a file is not a mod, or if two different files have one name and version;
    /// `AlreadyExists` if a version that the old index lists has another file now.
    pub fn write_index(&self, folder: impl AsRef<Path>) -> Result<RepositoryIndex, Problems> {
        modstep_mods::write_index(folder.as_ref(), &self.options()).map(RepositoryIndex::of)
    }

    /// Copies `.mod` files into a repository's folder, which is made if necessary, and writes its index. If one is
    /// refused, nothing is written.
    ///
    /// # Errors
    ///
    /// Those of [`write_index`](Self::write_index).
    pub fn publish(
        &self,
        folder: impl AsRef<Path>,
        files: &[impl AsRef<Path>],
    ) -> Result<RepositoryIndex, Problems> {
        let files: Vec<_> = files.iter().map(AsRef::as_ref).collect();
        modstep_mods::publish(folder.as_ref(), &files, &self.options()).map(RepositoryIndex::of)
    }

    /// Marks a release in a repository's index, so that no pack chooses it any more. Packs that pin it, or ask for
    /// exactly that version, still get it, with a warning.
    ///
    /// # Errors
    ///
    /// `NotFound` if the folder has no index, or that has no such release.
    pub fn withdraw(
        &self,
        folder: impl AsRef<Path>,
        name: &str,
        version: &str,
        reason: &str,
    ) -> Result<RepositoryIndex, Problems> {
        modstep_mods::withdraw(folder.as_ref(), name, version, Some(reason), &self.options())
            .map(RepositoryIndex::of)
    }

    /// Makes a withdrawn release available again.
    ///
    /// # Errors
    ///
    /// Those of [`withdraw`](Self::withdraw).
    pub fn undo_withdraw(
        &self,
        folder: impl AsRef<Path>,
        name: &str,
        version: &str,
    ) -> Result<RepositoryIndex, Problems> {
        modstep_mods::withdraw(folder.as_ref(), name, version, None, &self.options()).map(RepositoryIndex::of)
    }
}

impl RepositoryIndex {
    fn of((path, listings): Indexed) -> Self {
        Self { path, mods: listings.iter().map(Release::of).collect() }
    }
}

fn newest_first(mut listings: Vec<Listing>) -> Vec<Release> {
    let key = |listing: &Listing| (listing.name.clone(), Reverse(listing.version.clone()));
    // The sort is stable, so of equal versions the one from the first repository stays.
    listings.sort_by_cached_key(key);
    listings.dedup_by_key(|listing| key(listing));
    listings.iter().map(Release::of).collect()
}

impl Release {
    fn of(listing: &Listing) -> Self {
        let manifest = listing.manifest(Path::new(&listing.file));
        Self {
            name: listing.name.clone(),
            version: listing.version.to_string(),
            digest: listing.digest.to_string(),
            size_bytes: listing.size,
            is_client_mod: manifest.client,
            is_supported: manifest.check_api().is_ok(),
            relations: relations_of(&manifest),
            description: manifest.description.clone(),
            title: manifest.presentation.title.clone(),
            homepage: manifest.presentation.homepage.clone(),
            tags: manifest.presentation.tags.clone(),
            provides: provided_by(&manifest),
            key: listing.key.clone(),
            withdrawn: listing.withdrawn.clone(),
        }
    }
}
