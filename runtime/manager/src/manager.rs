//! The mod manager itself. Each other file adds the operations on one kind of thing.

use std::fmt;

use modstep_game::Loader;
use modstep_game::internal::LoaderInternals;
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
}

impl Manager {
    /// A manager that loads packs as `loader` does.
    pub fn new(loader: Loader) -> Self {
        Self { loader }
    }

    pub(crate) fn options(&self) -> LoadOptions {
        self.loader.load_options()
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
