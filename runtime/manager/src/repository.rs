//! Listing and indexing repositories.

use std::cmp::Reverse;
use std::fmt;
use std::path::{Path, PathBuf};

use modstep_game::Problems;
use modstep_game::internal::columns;
use modstep_mods::Listing;
use serde::Serialize;

use crate::summary::relations_of;
use crate::{Manager, Relation};

/// One version of a mod in a repository.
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
        let row = |release: &Release| vec![release.name.clone(), release.version.clone()];
        f.write_str(&columns(&self.mods.iter().map(row).collect::<Vec<_>>(), &[]))
    }
}

impl Manager {
    /// What a repository offers, by name and then from the newest version to the oldest.
    ///
    /// `place` is a folder of `.mod` files, or its HTTP(S) address. Only the index is downloaded.
    ///
    /// # Errors
    ///
    /// `Network` if the index cannot be downloaded; `Damaged` or `NewerFormat` if the index or a mod cannot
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
    /// `Damaged` or `InvalidInput` if a file is not a mod, or if two different files have one name and version.
    pub fn write_index(&self, folder: impl AsRef<Path>) -> Result<RepositoryIndex, Problems> {
        let (path, listings) = modstep_mods::write_index(folder.as_ref(), &self.options().cancel)?;
        Ok(RepositoryIndex { path, mods: listings.iter().map(Release::of).collect() })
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
        }
    }
}
