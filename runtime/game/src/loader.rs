//! The options with which packs are loaded.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use modstep_mods::CancelToken;

use crate::{NativeMod, Service};

/// What executes mods' code. Each gives the same results for the same fuel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Compiles to machine code. It installs signal handlers for the whole process, with which it catches a mod's
    /// traps. A handler that is installed later must pass on the signals that are not its own.
    #[default]
    Cranelift,
    /// Interprets, many times slower. It is a second opinion that needs no second computer.
    Pulley,
    /// Compiles to machine code that checks every access itself, and installs no signal handlers. It is slower, and
    /// is the choice beside a crash reporter, .NET or Mono.
    CraneliftWithoutSignals,
}

/// News from a load that is under way. All text in it is safe to print.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// Something that takes a while has begun, such as a compile.
    Working(&'a str),
    /// Something is amiss, but the load goes on. It may take several lines.
    Warning(&'a str),
    /// A download has got this far.
    #[non_exhaustive]
    Download {
        /// The file's name.
        file: &'a str,
        /// How much has arrived.
        bytes: u64,
        /// Its size.
        total_bytes: u64,
    },
}

/// Loads a component, given the mod's `memory_bytes` quota.
pub type OtherRuntime = fn(&[u8], u64) -> Arc<dyn modstep_core::Code>;
type Listener = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

/// Loads packs, with whatever the game adds to them.
#[derive(Clone)]
#[must_use]
pub struct Loader {
    pub(crate) threads: usize,
    pub(crate) backend: Backend,
    pub(crate) may_sleep: bool,
    pub(crate) natives: Vec<NativeMod>,
    pub(crate) services: Vec<Service>,
    pub(crate) stages: Option<Vec<String>>,
    pub(crate) cache_folder: PathBuf,
    pub(crate) compiler_program: Option<PathBuf>,
    pub(crate) other_runtime: Option<OtherRuntime>,
    pub(crate) memory_limit: Option<u64>,
    pub(crate) settings: Vec<String>,
    pub(crate) builds_sources: bool,
    listener: Option<Listener>,
    pub(crate) cancel: CancelToken,
    pub(crate) tokens: Vec<(String, String)>,
    pub(crate) authorities: Vec<Vec<u8>>,
}

impl Default for Loader {
    fn default() -> Self {
        Self::new()
    }
}

impl Loader {
    /// A loader that uses every core, and builds no source mods.
    pub fn new() -> Self {
        Self {
            threads: std::thread::available_parallelism().map_or(1, NonZero::get),
            backend: Backend::default(),
            may_sleep: true,
            natives: Vec::new(),
            services: Vec::new(),
            stages: None,
            cache_folder: modstep_mods::cache_folder(),
            compiler_program: None,
            other_runtime: None,
            memory_limit: None,
            settings: Vec::new(),
            builds_sources: false,
            listener: None,
            cancel: CancelToken::new(),
            tokens: Vec::new(),
            authorities: Vec::new(),
        }
    }

    /// How many threads the pack's games share, from 1 to 1,024. It changes nothing but speed.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads.clamp(1, 1024);
        self
    }

    /// What executes mods' code.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    /// Overrides the pack's value of the setting `mod.key`.
    pub fn setting(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.settings.push(format!("{name}={value}"));
        self
    }

    /// Adds tables and systems of the game's own. They load before the pack's mods, which can depend on them.
    pub fn native(mut self, native: NativeMod) -> Self {
        self.natives.push(native);
        self
    }

    /// Offers mods a function of the game's.
    pub fn service(mut self, service: Service) -> Self {
        self.services.push(service);
        self
    }

    /// The stages of a step, in order, in place of `early`, `update` and `late`. A system that names no
    /// stage is in `update`.
    pub fn stages(mut self, stages: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.stages = Some(stages.into_iter().map(Into::into).collect());
        self
    }

    /// Whether source mods are built with cargo. A build runs whatever its author likes, outside any
    /// sandbox, so switch this on only for packs that you would build by hand.
    pub fn build_sources(mut self, builds: bool) -> Self {
        self.builds_sources = builds;
        self
    }

    /// Whether entities may sleep. Without sleep a game is slower and has other fingerprints, but its
    /// values should be the same: if they are not, a mod forgets to wake something.
    pub fn sleep(mut self, may_sleep: bool) -> Self {
        self.may_sleep = may_sleep;
        self
    }

    /// Where downloads, compiled code and the snapshots of large games are kept, instead of `$MODSTEP_CACHE` or the platform's cache
    /// folder. Whoever can write there can run code as this process.
    pub fn cache_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache_folder = folder.into();
        self
    }

    /// Sends this bearer token to the repository at `address`, and to those beneath it, in place of the one in
    /// the environment. It is sent only over HTTPS or to this computer, and is never stored or shown.
    pub fn repository_token(mut self, address: impl Into<String>, token: impl Into<String>) -> Self {
        self.tokens.push((address.into(), token.into()));
        self
    }

    /// Trusts the certificate authorities in this PEM text for downloads, beside the public ones and the system's.
    pub fn certificate_authority(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.authorities.push(pem.into());
        self
    }

    /// Compiles mods that are not yet in the cache by running this program, under limits on time and
    /// memory. It is the command of the same release, or a program that calls
    /// [`run_as_compiler`](crate::run_as_compiler). Otherwise they are compiled in this process, bounded by
    /// the limits on their structure alone.
    pub fn compiler_program(mut self, program: impl Into<PathBuf>) -> Self {
        self.compiler_program = Some(program.into());
        self
    }

    /// Who is told of builds, downloads and warnings.
    pub fn on_progress(mut self, listener: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.listener = Some(Arc::new(listener));
        self
    }

    /// Lets another thread stop a load, or an operation of a mod manager that uses this loader.
    ///
    /// A [`Pack`](crate::Pack) keeps its loader, so the token also stops later work that loads mods for that pack, such as
    /// a sync with a lobby. It never affects a running game.
    pub fn cancel_token(mut self, token: CancelToken) -> Self {
        self.cancel = token;
        self
    }

    /// Passes news to the listener, if there is one.
    pub(crate) fn tell(&self, progress: Progress<'_>) {
        if let Some(listener) = &self.listener {
            listener(progress);
        }
    }
}
