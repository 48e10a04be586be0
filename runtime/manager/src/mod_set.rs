//! Comparing the mods of packs, lockfiles, saves, replays and lobbies.

use std::fmt;
use std::path::Path;

use modstep_game::internal::{PackInternals, SnapshotInternals, mod_info};
use modstep_game::{ModInfo, Pack, Problems, Replay, Snapshot};
use modstep_mods::{Compare, Difference, Goal, Lock, Mismatch};
use modstep_session::Lobby;
use modstep_session::internal::lobby_identity;
use serde::Serialize;

use crate::Manager;

/// Exactly which mods something has, with their order, startup settings and quotas, but without their files.
///
/// Get one with [`Manager::read_mod_set`], or with `From` for what is in memory. Then
/// [`diff`](Self::diff) it with another, or [`sync`](Manager::sync) a pack to it.
#[derive(Clone, Debug)]
pub struct ModSet(pub(crate) Goal);

/// How two [`ModSet`]s differ. It prints as a list of the differences, each with its fix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Whether there are no differences.
    pub same: bool,
    /// Our mod-set hash and theirs, in hex. With a save they can differ although `same` is true.
    pub hashes: [String; 2],
    /// Every difference. Each fix makes ours match theirs.
    pub differences: Vec<Mismatch>,
}

impl Manager {
    /// The mod set of a pack of any kind, or of a lockfile, whose name must end in `.lock`.
    ///
    /// # Errors
    ///
    /// `Damaged` or `NewerFormat` for a lockfile, and those of [`summary`](Self::summary) for a pack.
    pub fn read_mod_set(&self, path: impl AsRef<Path>) -> Result<ModSet, Problems> {
        let path = path.as_ref();
        let is_lockfile = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("lock"));
        let lock = if is_lockfile { Lock::read(path)? } else { Lock::of(&self.load(path)?) };
        Ok(ModSet(lock.into()))
    }
}

impl ModSet {
    /// The mod-set hash, in hex.
    pub fn hash(&self) -> String {
        self.0.identity().hash().to_string()
    }

    /// The simulation's mods, in load order.
    pub fn mods(&self) -> Vec<ModInfo> {
        self.0.identity().mods.iter().map(mod_info).collect()
    }

    /// How this differs from `theirs`. Client mods never count.
    ///
    /// If either comes from a save, only what would stop that save from being resumed counts, and so quotas,
    /// the fault policy and the metering rules do not.
    pub fn diff(&self, theirs: &Self) -> Comparison {
        let has_save = self.0.compare() == Compare::Save || theirs.0.compare() == Compare::Save;
        let compare = if has_save { Compare::Save } else { Compare::Lobby };
        let difference = modstep_mods::difference(self.0.identity(), theirs.0.identity(), compare);
        Comparison {
            same: difference.is_empty(),
            hashes: [self.hash(), theirs.hash()],
            differences: difference.mismatches,
        }
    }
}

impl From<&Pack> for ModSet {
    fn from(pack: &Pack) -> Self {
        Self(Lock::of(pack.mod_set()).into())
    }
}

impl From<&Snapshot> for ModSet {
    fn from(save: &Snapshot) -> Self {
        Self(Goal::new(save.identity().clone(), Compare::Save))
    }
}

impl From<&Replay> for ModSet {
    fn from(replay: &Replay) -> Self {
        Self(Goal::new(replay.origin().identity().clone(), Compare::Lobby))
    }
}

impl From<&Lobby> for ModSet {
    fn from(lobby: &Lobby) -> Self {
        Self(Goal::new(lobby_identity(lobby).clone(), Compare::Lobby))
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Difference { mismatches: self.differences.clone() }.fmt(f)
    }
}
