//! Changing a pack's `pack.toml` and `pack.lock`.

use std::cmp::Ordering;
use std::fmt;
use std::path::{Path, PathBuf};

use modstep_game::Problems;
use modstep_game::internal::columns;
use modstep_mods::{Edited, ModRequest, Update};
use serde::Serialize;

use crate::{Manager, ModSet, PackSummary};

/// The result of changing a pack. It prints as a table of its updates.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Edit {
    /// The pack as it is now.
    #[serde(flatten)]
    pub pack: PackSummary,
    /// The mods that came, went or changed since the pack was last locked, in order of name.
    pub updates: Vec<ModChange>,
}

/// A mod that came, went or changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ModChange {
    /// The mod's name.
    pub name: String,
    /// What happened to it. It is not serialised.
    #[serde(skip)]
    pub kind: ChangeKind,
    /// Its version before, if it was there.
    pub from: Option<String>,
    /// Its version now, if it is there.
    pub to: Option<String>,
}

/// What happened to the mod of a [`ModChange`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// It is new in the pack.
    Added,
    /// It has left the pack.
    Removed,
    /// It has a later version.
    Updated,
    /// It has an earlier version.
    Downgraded,
    /// It has the same version and other content.
    Changed,
}

impl ChangeKind {
    fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Updated => "updated",
            Self::Downgraded => "downgraded",
            Self::Changed => "changed",
        }
    }
}

/// These change a pack, which is given as a `pack.toml` or as a folder that holds one.
///
/// They keep the comments and layout of `pack.toml`, and write `pack.lock` beside it. They write only after
/// all mods have been fetched and found to fit together. The loader's settings are not written.
impl Manager {
    /// Starts a pack without mods in `folder`, and returns the path of its `pack.toml`.
    ///
    /// Without a `name`, the pack is named after the folder. Each repository is a folder of `.mod` files or
    /// an HTTP(S) address.
    ///
    /// # Errors
    ///
    /// `AlreadyExists` if the folder holds a pack or an installation.
    pub fn init(
        &self,
        folder: impl AsRef<Path>,
        name: Option<&str>,
        repositories: &[&str],
    ) -> Result<PathBuf, Problems> {
        self.options().cancel.check()?;
        let path = modstep_mods::init_pack(folder.as_ref(), name, &to_strings(repositories))?;
        if repositories.iter().any(|place| place.contains("://") && place.contains(['@', '?'])) {
            self.warn("pack.toml holds the whole address, with any password or token in it; a token in the environment stays out of it");
        }
        Ok(path)
    }

    /// Adds mods, with all that they require. Other mods keep their versions where that is possible.
    ///
    /// A disabled mod is enabled. A mod that stands in for one in the pack takes its place and its settings.
    ///
    /// # Errors
    ///
    /// `Unresolvable` if a mod is in no repository or no choice of versions fits; `InvalidInput` for a bad
    /// name or requirement, or if `pack` is a `.modpack` or an installation; those of [`summary`](Self::summary).
    pub fn add(&self, pack: impl AsRef<Path>, mods: &[ModRequest]) -> Result<Edit, Problems> {
        modstep_mods::add_mods(pack.as_ref(), mods, &self.options(), &*self.builder()).map(Edit::of)
    }

    /// Removes mods, those that only they required, and the settings and quotas of all that leave.
    ///
    /// # Errors
    ///
    /// `NotFound` if `pack.toml` does not list a mod; `Unresolvable` if a mod that stays requires it; those
    /// of [`summary`](Self::summary).
    pub fn remove(&self, pack: impl AsRef<Path>, names: &[&str]) -> Result<Edit, Problems> {
        modstep_mods::remove_mods(pack.as_ref(), &to_strings(names), &self.options(), &*self.builder())
            .map(Edit::of)
    }

    /// Takes mods out of the set for now, with those that only they required. All keep their lines, settings,
    /// quotas, places in `order` and pins.
    ///
    /// # Errors
    ///
    /// Those of [`remove`](Self::remove).
    pub fn disable(&self, pack: impl AsRef<Path>, names: &[&str]) -> Result<Edit, Problems> {
        modstep_mods::disable_mods(pack.as_ref(), &to_strings(names), &self.options(), &*self.builder())
            .map(Edit::of)
    }

    /// Brings disabled mods back, in the versions that they had.
    ///
    /// # Errors
    ///
    /// `NotFound` if `pack.toml` does not list a mod; `Unresolvable` if it requires one that stays disabled; those
    /// of [`summary`](Self::summary).
    pub fn enable(&self, pack: impl AsRef<Path>, names: &[&str]) -> Result<Edit, Problems> {
        modstep_mods::enable_mods(pack.as_ref(), &to_strings(names), &self.options(), &*self.builder())
            .map(Edit::of)
    }

    /// The names of the pack's disabled mods, in the order of `pack.toml`.
    ///
    /// # Errors
    ///
    /// `InvalidInput` for a mistake in `pack.toml`.
    pub fn list_disabled(&self, pack: impl AsRef<Path>) -> Result<Vec<String>, Problems> {
        modstep_mods::list_disabled(pack.as_ref())
    }

    /// Rules out one release of a mod, which may be a dependency. If the pack has that release, it moves to another.
    ///
    /// # Errors
    ///
    /// `NotFound` if there is no such release; `Unresolvable` if no other fits; those of [`summary`](Self::summary).
    pub fn exclude(&self, pack: impl AsRef<Path>, name: &str, version: &str) -> Result<Edit, Problems> {
        modstep_mods::exclude_release(pack.as_ref(), name, version, true, &self.options(), &*self.builder())
            .map(Edit::of)
    }

    /// Allows an excluded release again. The pack moves to it only with an update.
    ///
    /// # Errors
    ///
    /// `NotFound` if the pack does not exclude it, and those of [`summary`](Self::summary).
    pub fn undo_exclude(&self, pack: impl AsRef<Path>, name: &str, version: &str) -> Result<Edit, Problems> {
        modstep_mods::exclude_release(pack.as_ref(), name, version, false, &self.options(), &*self.builder())
            .map(Edit::of)
    }

    /// Moves these mods to the newest versions that fit. Others move only if they must.
    ///
    /// # Errors
    ///
    /// `NotFound` if the pack has no such mod, and those of [`summary`](Self::summary).
    pub fn update(&self, pack: impl AsRef<Path>, names: &[&str]) -> Result<Edit, Problems> {
        if names.is_empty() {
            return self.lock(pack);
        }
        self.write_lock(pack.as_ref(), Some(&to_strings(names)))
    }

    /// Moves every mod to the newest version that fits. It also replaces a lockfile that is damaged.
    ///
    /// # Errors
    ///
    /// Those of [`summary`](Self::summary).
    pub fn update_all(&self, pack: impl AsRef<Path>) -> Result<Edit, Problems> {
        self.write_lock(pack.as_ref(), Some(&[]))
    }

    /// Brings `pack.lock` up to date with `pack.toml`, and keeps the pinned versions that still fit.
    ///
    /// # Errors
    ///
    /// Those of [`summary`](Self::summary).
    pub fn lock(&self, pack: impl AsRef<Path>) -> Result<Edit, Problems> {
        self.write_lock(pack.as_ref(), None)
    }

    /// Succeeds if `pack.lock` describes the pack exactly. It changes neither file.
    ///
    /// # Errors
    ///
    /// `ModSetMismatch` for each way in which the lockfile is out of date; `NotFound` if there is none; those
    /// of [`summary`](Self::summary).
    pub fn check_lock(&self, pack: impl AsRef<Path>) -> Result<PackSummary, Problems> {
        let set = modstep_mods::check_lock(pack.as_ref(), &self.options(), &*self.builder())?;
        Ok(PackSummary::of(&set))
    }

    /// Gives the pack the mods, order, startup settings, quotas and fault policy of `target`.
    ///
    /// The pack keeps its client mods and, if `target` comes from a save, its quotas and fault policy. Mods
    /// come only from the pack's own paths and repositories and from the cache.
    ///
    /// # Errors
    ///
    /// `NotFound` if no repository has a mod; `ModSetMismatch` if only another copy of it can be had, or if
    /// the built-in mods differ; those of [`summary`](Self::summary).
    pub fn sync(&self, pack: impl AsRef<Path>, target: &ModSet) -> Result<Edit, Problems> {
        let goal = Some(target.0.clone());
        modstep_mods::sync_pack(pack.as_ref(), goal, &self.options(), &*self.builder()).map(Edit::of)
    }

    /// Makes `pack.toml` match the pack's own `pack.lock`.
    ///
    /// # Errors
    ///
    /// `NotFound` if the pack has no lockfile, and those of [`sync`](Self::sync).
    pub fn sync_to_lock(&self, pack: impl AsRef<Path>) -> Result<Edit, Problems> {
        modstep_mods::sync_pack(pack.as_ref(), None, &self.options(), &*self.builder()).map(Edit::of)
    }

    fn write_lock(&self, pack: &Path, update: Option<&[String]>) -> Result<Edit, Problems> {
        modstep_mods::lock_pack(pack, update, &self.options(), &*self.builder()).map(Edit::of)
    }
}

fn to_strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

impl Edit {
    fn of(edited: Edited) -> Self {
        Self {
            pack: PackSummary::of(&edited.set),
            updates: edited.updates.into_iter().map(ModChange::of).collect(),
        }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |change: &ModChange| {
            let mut versions: Vec<&str> = change.from.iter().chain(&change.to).map(String::as_str).collect();
            versions.dedup();
            vec![change.kind.word().to_owned(), change.name.clone(), versions.join(" -> ")]
        };
        f.write_str(&columns(&self.updates.iter().map(row).collect::<Vec<_>>(), &[]))
    }
}

impl ModChange {
    fn of(Update { name, from, to }: Update) -> Self {
        let kind = match (&from, &to) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            (Some(from), Some(to)) => match to.cmp(from) {
                Ordering::Greater => ChangeKind::Updated,
                Ordering::Less => ChangeKind::Downgraded,
                Ordering::Equal => ChangeKind::Changed,
            },
        };
        Self {
            name,
            kind,
            from: from.map(|version| version.to_string()),
            to: to.map(|version| version.to_string()),
        }
    }
}
