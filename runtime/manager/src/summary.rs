//! What a pack holds.

use std::collections::BTreeMap;
use std::path::Path;

use modstep_game::internal::loaded_mod_info;
use modstep_game::{ModInfo, Problems};
use modstep_mods::{LoadedMod, Location, Manifest, RelationKind};
use serde::Serialize;

use crate::Manager;

/// A pack's mods and its hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PackSummary {
    /// The name in its `pack.toml`, as its author wrote it.
    pub name: String,
    /// Its mod-set hash, in hex.
    pub hash: String,
    /// The simulation's mods, in load order.
    pub mods: Vec<ModInfo>,
    /// The mods that only draw. They are outside the hash.
    pub client_mods: Vec<ModInfo>,
    /// What each of `mods` and then each of `client_mods` says about itself. It is not serialised.
    #[serde(skip)]
    pub details: Vec<ModDetails>,
}

/// Prints the mods in load order, then the client mods, and last the hash.
impl std::fmt::Display for PackSummary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", modstep_game::internal::mod_list(&self.mods, &self.client_mods), self.hash)
    }
}

/// What a mod says about itself. The texts are its author's: escape them before you show them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ModDetails {
    /// Its name.
    pub name: String,
    /// A line about it.
    pub description: Option<String>,
    /// Who made it.
    pub authors: Vec<String>,
    /// Its licence.
    pub license: Option<String>,
    /// Whether it is built into the game, and so cannot be removed.
    pub is_built_in: bool,
    /// Its dependencies and conflicts.
    pub relations: Vec<Relation>,
    /// The name to show, if its author gave one.
    pub title: Option<String>,
    /// Its home page: an HTTP(S) address.
    pub homepage: Option<String>,
    /// Words to find it by.
    pub tags: Vec<String>,
    /// The mods that it stands in for, each with the version that it counts as.
    pub provides: BTreeMap<String, String>,
    /// The public key that signed it.
    pub key: Option<String>,
}

/// A mod's dependency on another, or its conflict with another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Relation {
    /// The other mod.
    pub name: String,
    /// The versions that are meant, such as `^1.2`.
    pub requirement: String,
    /// Whether the other mod must, may or must not be there.
    pub kind: RelationKind,
}

impl Manager {
    /// The mods and the hash of a `pack.toml`, a folder that holds one, a `.modpack` or an installation.
    ///
    /// It fetches the mods that are not in the cache, and applies the loader's settings. It is much quicker
    /// than loading the pack, because it compiles no mod.
    ///
    /// # Errors
    ///
    /// `InvalidInput`, `Damaged`, `TooLarge` or `NewerFormat` for a file of the pack or of a mod;
    /// `Unresolvable` if the mods do not fit together; `ModSetMismatch` if a mod is not the one that the
    /// lockfile pins; `UntrustedKey` if its key is not the pinned one; `Network` if a download fails;
    /// `BuildFailed` or `Unsupported` for a source mod.
    pub fn summary(&self, pack: impl AsRef<Path>) -> Result<PackSummary, Problems> {
        Ok(PackSummary::of(&self.load(pack.as_ref())?))
    }

    pub(crate) fn load(&self, pack: &Path) -> Result<modstep_mods::ModSet, Problems> {
        modstep_mods::load_pack(pack, &self.options(), &*self.builder())
    }
}

impl PackSummary {
    pub(crate) fn of(set: &modstep_mods::ModSet) -> Self {
        Self {
            name: set.name.clone(),
            hash: set.hash().to_string(),
            mods: set.mods.iter().map(loaded_mod_info).collect(),
            client_mods: set.clients.iter().map(loaded_mod_info).collect(),
            details: set.all().map(ModDetails::of).collect(),
        }
    }
}

impl ModDetails {
    fn of(one: &LoadedMod) -> Self {
        let manifest = one.package.manifest();
        Self {
            name: manifest.name.clone(),
            description: manifest.description.clone(),
            authors: manifest.authors.clone(),
            license: manifest.license.clone(),
            is_built_in: one.location == Location::Native,
            relations: relations_of(manifest),
            title: manifest.presentation.title.clone(),
            homepage: manifest.presentation.homepage.clone(),
            tags: manifest.presentation.tags.clone(),
            provides: provided_by(manifest),
            key: one.package.signer().map(str::to_owned),
        }
    }
}

pub(crate) fn provided_by(manifest: &Manifest) -> BTreeMap<String, String> {
    manifest.provides.iter().map(|(name, version)| (name.clone(), version.to_string())).collect()
}

pub(crate) fn relations_of(manifest: &Manifest) -> Vec<Relation> {
    let convert = |relation: &modstep_mods::Relation| Relation {
        name: relation.name.clone(),
        requirement: relation.version.to_string(),
        kind: relation.kind,
    };
    manifest.relations.iter().map(convert).collect()
}
