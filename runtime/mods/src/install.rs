//! Installing a pack of any kind.

use std::path::Path;

use crate::export::make_bundle;
use crate::trust::{Occasion, check_keys};
use crate::{Builder, Installation, Installed, LoadOptions, Lock, ModSet, NoBuilder, Problem, Problems};

impl Installation {
    /// Makes the pack at `pack` the current set. If it fails or is killed, the old set is still whole.
    ///
    /// An installed mod that is signed stays under its key, unless `options` accepts another.
    pub fn install(
        &self,
        pack: &Path,
        options: &LoadOptions,
        builder: &dyn Builder,
    ) -> Result<Installed, Problems> {
        let (bundle, set) = make_bundle(pack, options, builder)?;
        options.cancel.check()?;
        if !Self::is_at(self.folder()) {
            check_keys(set.all(), None, Occasion::Install, options)?;
        }
        let check = |set: &ModSet, lock| check_against(set, lock, options);
        self.replace_current(&bundle, set, &options.cancel, check)
    }

    /// Installs a `.modpack` whose keys were accepted earlier, such as the one that a rollback leads to.
    pub fn install_accepted(&self, pack: &Path, options: &LoadOptions) -> Result<Installed, Problems> {
        let (bundle, set) = make_bundle(pack, options, &NoBuilder)?;
        options.cancel.check()?;
        self.replace_current(&bundle, set, &options.cancel, |_, _| Ok(()))
    }

    /// Refuses `set` for its keys as [`install`](Self::install) would, and changes nothing.
    pub fn check_keys(&self, set: &ModSet, options: &LoadOptions) -> Result<(), Problems> {
        check_against(set, self.current_lock(&options.cancel), options)
    }
}

/// An install is how a damaged installation is repaired, so a lock that cannot be read does not stop it.
fn check_against(
    set: &ModSet,
    installed: Result<Lock, Problem>,
    options: &LoadOptions,
) -> Result<(), Problems> {
    if installed.is_err() {
        options.warn(
            "the installed pack.lock cannot be read, so the signing keys that it pinned are not checked",
        );
    }
    check_keys(set.all(), installed.ok().as_ref(), Occasion::Install, options)
}
