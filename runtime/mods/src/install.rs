//! Installing a pack of any kind.

use std::path::Path;

use crate::export::make_bundle;
use crate::{Builder, Installation, Installed, LoadOptions, Problems};

impl Installation {
    /// Makes the pack at `pack` the current set. If it fails or is killed, the old set is still whole.
    pub fn install(
        &self,
        pack: &Path,
        options: &LoadOptions,
        builder: &dyn Builder,
    ) -> Result<Installed, Problems> {
        let (bundle, set) = make_bundle(pack, options, builder)?;
        options.cancel.check()?;
        self.replace_current(&bundle, set, &options.cancel)
    }
}
