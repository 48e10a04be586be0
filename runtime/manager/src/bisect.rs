//! Finding the mods that make something fail.

use std::fmt;
use std::path::Path;

use modstep_game::Problems;
use modstep_mods::Culprits;
use serde::Serialize;

use crate::Manager;

/// What [`Manager::bisect`] found. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Bisection {
    /// The mod, or the mods that only fail together, in load order.
    pub culprits: Vec<String>,
    /// The other mods that those require, and without which they could not be tried.
    pub dependencies: Vec<String>,
    /// How many packs were tried.
    pub trials: usize,
}

impl Manager {
    /// Finds the mod of any pack, or the few mods together, with which `fails` gives true.
    ///
    /// `fails` is given the folder of a temporary pack, and the names of its mods. That pack has some of the mods, all
    /// that those require, the built-in ones, and the original's settings and order. The original does not change.
    /// Each culprit among N mods takes about log2 N trials, so `fails` must give the same answer for the same pack.
    ///
    /// # Errors
    ///
    /// `InvalidInput` if the whole pack passes, or a pack without mods fails; any error of `fails`; those of
    /// [`summary`](Self::summary).
    pub fn bisect(
        &self,
        pack: impl AsRef<Path>,
        mut fails: impl FnMut(&Path, &[&str]) -> Result<bool, Problems>,
    ) -> Result<Bisection, Problems> {
        let Culprits { mods, dependencies, trials } =
            modstep_mods::bisect_pack(pack.as_ref(), &self.options(), &*self.builder(), &mut fails)?;
        Ok(Bisection { culprits: mods, dependencies, trials })
    }
}

impl fmt::Display for Bisection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |names: &[String]| names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>();
        let together = if self.culprits.len() > 1 { " together" } else { "" };
        write!(f, "It fails with {}{together}", quoted(&self.culprits).join(" and "))?;
        if !self.dependencies.is_empty() {
            write!(f, ", beside the required {}", quoted(&self.dependencies).join(", "))?;
        }
        write!(f, " ({} trials).", self.trials)
    }
}
