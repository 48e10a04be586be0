//! Which mods of a pack could be updated.

use std::fmt;
use std::path::Path;

use modstep_game::internal::columns;
use modstep_game::{Problems, printable};
use modstep_mods::Newer;
use serde::Serialize;

use crate::Manager;

/// The mods of a pack that have newer releases, or whose releases were withdrawn. It prints as a table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Outdated {
    /// In order of name. If there is none, the pack is up to date.
    pub mods: Vec<OutdatedMod>,
}

/// One mod of [`Outdated`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OutdatedMod {
    /// The mod's name.
    pub name: String,
    /// The version that the pack has.
    pub current: String,
    /// The version that [`Manager::update_all`] would give it, or `None` if it would then leave the pack.
    pub update: Option<String>,
    /// The newest version that is neither withdrawn nor excluded, or `current` if there is no newer one.
    pub latest: String,
    /// Why an update does not reach `latest`, in words that are safe to print.
    pub held_back: Option<String>,
    /// If `current` is withdrawn, the reason, which may be empty. It is safe to print.
    pub withdrawn: Option<String>,
    /// Whether the index lists `latest` under another key than the pinned one, or under none.
    pub changes_key: bool,
}

impl Manager {
    /// What an update would change, and what it would not. It reads the indexes, fetches no mod and writes nothing.
    ///
    /// # Errors
    ///
    /// Those of [`list_available`](Self::list_available), and `Unresolvable` if no choice of versions fits.
    pub fn outdated(&self, pack: impl AsRef<Path>) -> Result<Outdated, Problems> {
        let convert = |one: Newer| OutdatedMod {
            name: one.name,
            current: one.current.to_string(),
            update: one.update.map(|version| version.to_string()),
            latest: one.latest.to_string(),
            held_back: one.held_back,
            withdrawn: one.withdrawn.as_deref().map(printable),
            changes_key: one.changes_key,
        };
        let mods = modstep_mods::list_outdated(pack.as_ref(), &self.options())?;
        Ok(Outdated { mods: mods.into_iter().map(convert).collect() })
    }
}

impl fmt::Display for Outdated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.mods.is_empty() {
            return writeln!(f, "Every mod is up to date.");
        }
        let row = |one: &OutdatedMod| {
            let withdrawn = one.withdrawn.as_ref().map(|reason| match reason.is_empty() {
                true => format!("{} is withdrawn", one.current),
                false => format!("{} is withdrawn: {reason}", one.current),
            });
            let key = one.changes_key.then(|| format!("{} is not signed by the pinned key", one.latest));
            let notes: Vec<_> = [withdrawn, key, one.held_back.clone()].into_iter().flatten().collect();
            let update = one.update.clone().unwrap_or_else(|| "leaves".into());
            vec![one.name.clone(), one.current.clone(), update, one.latest.clone(), notes.join("; ")]
        };
        let heading = ["mod", "current", "update", "latest"].map(String::from).into();
        f.write_str(&columns(
            &[heading].into_iter().chain(self.mods.iter().map(row)).collect::<Vec<_>>(),
            &[],
        ))
    }
}
