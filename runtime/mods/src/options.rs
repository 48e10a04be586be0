//! Options and progress reports of a load.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::{CancelToken, LoadedMod, Location, NativeMod, printable};

/// How to load a pack.
#[derive(Clone, Default)]
pub struct LoadOptions {
    /// Settings that override the pack's, each as `MOD.KEY=VALUE`.
    pub overrides: Vec<String>,
    /// The mods that the embedding game provides. If there are none, the pack's `[native]` gives placeholders.
    pub natives: Vec<NativeMod>,
    /// Where downloads are kept, if not in [`cache_folder`](crate::cache_folder).
    pub cache: Option<PathBuf>,
    /// The addresses of repositories, each with its token.
    pub tokens: Vec<(String, String)>,
    /// Certificate authorities in PEM, which are trusted beside the public ones and the system's.
    pub authorities: Vec<Vec<u8>>,
    /// The mods whose signing key may change, each with its new key or with none.
    pub accepted_keys: BTreeMap<String, Option<String>>,
    /// Who is told of downloads and warnings.
    pub listener: Option<Listener>,
    /// Stops the operation early.
    pub cancel: CancelToken,
}

/// Receives each [`Notice`].
pub type Listener = Arc<dyn Fn(Notice<'_>) + Send + Sync>;

/// News from a load that is under way. All text in it is printable.
#[derive(Clone, Copy, Debug)]
pub enum Notice<'a> {
    /// Something is wrong, but the load goes on.
    Warning(&'a str),
    /// A download has got this far. It is over when `bytes` reaches `total_bytes`.
    Download {
        /// The file's name.
        file: &'a str,
        /// How much has arrived.
        bytes: u64,
        /// Its size.
        total_bytes: u64,
    },
}

impl LoadOptions {
    /// Whether `one` is only a name and a version from the pack's `[native]`, because the game is not here.
    pub(crate) fn is_placeholder(&self, one: &LoadedMod) -> bool {
        self.natives.is_empty() && one.location == Location::Native
    }

    pub(crate) fn report(&self, notice: Notice<'_>) {
        if let Some(listener) = &self.listener {
            listener(notice);
        }
    }

    pub(crate) fn warn(&self, message: &str) {
        self.report(Notice::Warning(&printable(message)));
    }
}
