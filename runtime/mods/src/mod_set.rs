//! A pack once it is loaded: mods in order, with their settings and quotas settled.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use modstep_core::{FaultPolicy, Quotas};

use crate::manifest::stand_ins;
use crate::{Digest, Manifest, Package, Replacement, Setting};

/// Everything that a game needs of a pack.
#[derive(Clone, Debug)]
pub struct ModSet {
    /// The pack's name, which is outside the hash.
    pub name: String,
    /// The simulation's mods in load order, the game's native ones first.
    pub mods: Vec<LoadedMod>,
    /// The mods that only draw, in their own order. They are outside the hash.
    pub clients: Vec<LoadedMod>,
    /// What happens to a mod that keeps faulting.
    pub fault_policy: FaultPolicy,
    /// The mods that the pack says the game cannot do without, in load order.
    pub essential_mods: Vec<String>,
    /// Whose system runs, where several mods replace one. The names are those after stand-ins.
    pub replacements: Vec<Replacement>,
    /// The pace that the pack is meant for, which is outside the hash.
    pub steps_per_second: Option<u32>,
}

/// One mod of a [`ModSet`].
#[derive(Clone, Debug)]
pub struct LoadedMod {
    /// Its files. A built-in mod has no component.
    pub package: Package,
    /// Where it came from.
    pub location: Location,
    /// What it may consume.
    pub quotas: Quotas,
    /// Its settings with their effective values, in the order of its manifest.
    pub settings: Vec<Setting>,
}

/// Where a mod came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// The game provides it.
    Native,
    /// A folder that needs no compiler.
    Folder(PathBuf),
    /// A folder that was built.
    Source(PathBuf),
    /// A `.mod` file that the pack names, or that is part of a `.modpack` or an installation.
    Archive(PathBuf),
    /// A repository.
    Repository {
        /// The `.mod` file, in the repository's folder or in the cache.
        file: PathBuf,
        /// The hash of that file.
        sha256: Digest,
    },
}

impl Location {
    /// The folder or file, for all but a native mod.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Native => None,
            Self::Folder(path) | Self::Source(path) | Self::Archive(path) => Some(path),
            Self::Repository { file, .. } => Some(file),
        }
    }
}

/// Mods of an earlier group load before all of a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LoadGroup {
    Native,
    Simulation,
    Client,
}

/// The quotas that a mod gets if the pack sets none.
fn granted_quotas(manifest: &Manifest) -> Quotas {
    let mut quotas = Quotas::default();
    for &(quota, asked) in &manifest.quotas {
        quotas[quota] = asked.min(quota.bounds().granted_max);
    }
    quotas
}

impl LoadedMod {
    /// A mod with its default settings and quotas, before those of the pack are applied.
    pub fn new(package: Package, location: Location) -> Self {
        let manifest = package.manifest();
        Self { quotas: granted_quotas(manifest), settings: manifest.settings.clone(), package, location }
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        self.package.manifest()
    }

    pub(crate) fn group(&self) -> LoadGroup {
        match self.location {
            Location::Native => LoadGroup::Native,
            _ if self.manifest().client => LoadGroup::Client,
            _ => LoadGroup::Simulation,
        }
    }

    /// The mod's name.
    pub fn name(&self) -> &str {
        &self.package.manifest().name
    }
}

impl ModSet {
    /// The simulation's mods, then the client mods.
    pub fn all(&self) -> impl Iterator<Item = &LoadedMod> + Clone {
        self.mods.iter().chain(&self.clients)
    }

    pub(crate) fn all_mut(&mut self) -> impl Iterator<Item = &mut LoadedMod> {
        self.mods.iter_mut().chain(&mut self.clients)
    }

    /// For each name that a mod provides, the name of that mod.
    pub fn stand_ins(&self) -> BTreeMap<String, String> {
        let found = stand_ins(self.all().map(LoadedMod::manifest)).into_iter();
        found.map(|(name, provider)| (name.to_owned(), provider.name.clone())).collect()
    }

    /// For each system whose replacement the pack chooses: the mod that it chooses.
    pub fn chosen_replacements(&self) -> BTreeMap<String, String> {
        self.replacements.iter().map(|choice| (choice.system.clone(), choice.mod_name.clone())).collect()
    }

    /// The file at `path` within the `assets` folder of the mod `name`.
    pub fn asset(&self, name: &str, path: &str) -> Option<&[u8]> {
        self.all()
            .find(|one| one.name() == name || one.manifest().provides.contains_key(name))?
            .package
            .asset(path)
    }
}
