//! Reading a pack's files with a loader.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use modstep_mods::{Builder, LoadOptions, NoBuilder, Notice, Problems};

use crate::builder::Cargo;
use crate::loader::OtherRuntime;
use crate::pack::PackSource;
use crate::{Loader, Pack, Progress};

impl Loader {
    /// Loads a `pack.toml`, a folder that holds one, a `.modpack` or an installation.
    ///
    /// If the game has built-in mods, a mod's folder without a `pack.toml` loads too, with those mods alone.
    ///
    /// # Errors
    ///
    /// Every problem that is found, each with its place and its fix. The usual kinds are
    /// [`NotFound`](crate::ProblemKind::NotFound), [`InvalidInput`](crate::ProblemKind::InvalidInput) for a
    /// wrong file, [`Unresolvable`](crate::ProblemKind::Unresolvable) for dependencies,
    /// [`BuildFailed`](crate::ProblemKind::BuildFailed), [`RefusedCode`](crate::ProblemKind::RefusedCode),
    /// [`Network`](crate::ProblemKind::Network) and [`Cancelled`](crate::ProblemKind::Cancelled).
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Pack, Problems> {
        let source = PackSource { path: path.as_ref().to_owned(), load_started: SystemTime::now() };
        let mod_set = modstep_mods::load_pack(path.as_ref(), &self.load_options(), &*self.builder())?;
        Pack::new(self.clone(), Arc::new(mod_set), Some(source)).inspect(Pack::warn_of_memory)
    }
}

/// The insides of a [`Loader`], for modstep's other crates.
#[doc(hidden)]
pub trait LoaderInternals {
    /// Runs mods' systems with this instead of the sandbox, so that tests can compare the two.
    fn other_runtime(self, load: OtherRuntime) -> Self;
    /// Stops its games with trouble before they need much more memory than this.
    fn memory_limit(self, bytes: u64) -> Self;
    /// The folder of downloads and compiled code.
    fn cache_path(&self) -> &Path;
    /// Passes news to the listener, if there is one.
    fn tell(&self, progress: Progress<'_>);
    /// Tells the listener how far a download has got.
    fn tell_download(&self, file: &str, bytes: u64, total_bytes: u64) {
        self.tell(Progress::Download { file, bytes, total_bytes });
    }
    /// What builds source mods, or refuses to.
    fn builder(&self) -> Box<dyn Builder + '_>;
    /// The options with which a pack's files are read.
    fn load_options(&self) -> LoadOptions;
}

impl LoaderInternals for Loader {
    fn other_runtime(mut self, load: OtherRuntime) -> Self {
        self.other_runtime = Some(load);
        self
    }

    fn memory_limit(mut self, bytes: u64) -> Self {
        self.memory_limit = Some(bytes);
        self
    }

    fn cache_path(&self) -> &Path {
        &self.cache_folder
    }

    fn tell(&self, progress: Progress<'_>) {
        Loader::tell(self, progress);
    }

    fn builder(&self) -> Box<dyn Builder + '_> {
        if self.builds_sources { Box::new(Cargo(self)) } else { Box::new(NoBuilder) }
    }

    fn load_options(&self) -> LoadOptions {
        let loader = self.clone();
        let listener = move |notice: Notice<'_>| match notice {
            Notice::Warning(text) => loader.tell(Progress::Warning(text)),
            Notice::Download { file, bytes, total_bytes } => {
                loader.tell(Progress::Download { file, bytes, total_bytes })
            }
        };
        LoadOptions {
            overrides: self.settings.clone(),
            natives: self.natives.iter().map(|native| native.files.clone()).collect(),
            cache: Some(self.cache_folder.clone()),
            tokens: self.tokens.clone(),
            authorities: self.authorities.clone(),
            accepted_keys: Default::default(),
            listener: Some(Arc::new(listener)),
            cancel: self.cancel.clone(),
        }
    }
}
