//! The mod manager itself. Each other file adds the operations on one kind of thing.

use std::collections::BTreeMap;
use std::fmt;

use modstep_game::internal::LoaderInternals;
use modstep_game::{Loader, Progress};
use modstep_mods::{Builder, LoadOptions};

/// Lists repositories, and changes, compares and installs packs.
///
/// It works with the game's [`Loader`], which supplies the built-in mods, the cache folder, the listener for
/// [progress](Loader::on_progress) and the [token that cancels](Loader::cancel_token). Its methods block, so
/// call them on a thread of their own. It never runs a mod's code, but it builds source mods if the loader
/// [allows that](Loader::build_sources).
///
/// An operation that fails or is cancelled leaves every file whole. Any operation can fail with
/// [`Cancelled`](modstep_game::ProblemKind::Cancelled), or with the file system's
/// [`Io`](modstep_game::ProblemKind::Io), [`NotFound`](modstep_game::ProblemKind::NotFound) and
/// [`NotAllowed`](modstep_game::ProblemKind::NotAllowed). Each method lists its further errors.
#[derive(Clone)]
pub struct Manager {
    loader: Loader,
    accepted_keys: BTreeMap<String, Option<String>>,
}

impl Manager {
    /// A manager that loads packs as `loader` does.
    pub fn new(loader: Loader) -> Self {
        Self { loader, accepted_keys: BTreeMap::new() }
    }

    /// A manager that takes the mod `name` only if it is signed by this public key, or with `None` only if it is
    /// unsigned, whatever key the lockfile or the installation pins. The next change or install pins that.
    ///
    /// Without this, a mod whose key differs from the pinned one is refused as
    /// [`UntrustedKey`](modstep_game::ProblemKind::UntrustedKey).
    #[must_use]
    pub fn accept_key(mut self, name: impl Into<String>, key: Option<&str>) -> Self {
        self.accepted_keys.insert(name.into(), key.map(str::to_owned));
        self
    }

    pub(crate) fn options(&self) -> LoadOptions {
        LoadOptions { accepted_keys: self.accepted_keys.clone(), ..self.loader.load_options() }
    }

    pub(crate) fn warn(&self, text: &str) {
        self.loader.tell(Progress::Warning(text));
    }

    pub(crate) fn builder(&self) -> Box<dyn Builder + '_> {
        self.loader.builder()
    }
}

impl fmt::Debug for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Manager").finish_non_exhaustive()
    }
}
