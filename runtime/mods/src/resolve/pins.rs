//! What a lockfile asks of the solver.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use crate::Lock;
use crate::repository::Pin;

/// The versions to keep where that is possible.
#[derive(Clone, Default)]
pub(crate) struct Pins<'a> {
    pub kept: BTreeMap<&'a str, Pin<'a>>,
    /// Mods that get their newest version even if others must then move.
    pub updating: BTreeSet<&'a str>,
    pub updates_all: bool,
    /// Each version in the lockfile, whether or not it is kept. It may stay although it is withdrawn.
    pub locked: BTreeMap<&'a str, &'a Version>,
}

impl<'a> Pins<'a> {
    /// The mods that `lock` took from repositories.
    pub fn of(lock: Option<&'a Lock>) -> Self {
        let Some(lock) = lock else { return Self::default() };
        let pins = lock.remembered().map(|one| Pin::of(one, lock)).filter(|pin| pin.sha256.is_some());
        let kept: BTreeMap<_, _> = pins.map(|pin| (pin.name, pin)).collect();
        Self { locked: kept.values().map(|pin| (pin.name, pin.version)).collect(), kept, ..Self::default() }
    }

    /// Every mod gets its newest version.
    pub fn afresh(lock: Option<&'a Lock>) -> Self {
        Self { kept: BTreeMap::new(), updates_all: true, ..Self::of(lock) }
    }

    pub fn unpin(&mut self, name: &'a str) {
        self.kept.remove(name);
        self.updating.insert(name);
    }
}
