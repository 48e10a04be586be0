//! Loads a pack again in the background whenever one of its files changes.
//!
//! The watcher compares the files' times and sizes several times a second. That needs no support from the
//! operating system, and it works with every editor's way of saving and on network folders.

mod cargo;
mod changes;
mod includes;
mod inputs;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant, SystemTime};

use modstep_game::internal::PackInternals;
use modstep_game::{Loader, Pack};
use modstep_mods::{Problem, ProblemKind, Problems};

use changes::ChangeDetector;

/// The shortest time between two scans of the files.
const SCAN_INTERVAL: Duration = Duration::from_millis(100);
/// The pause after a scan is at least this many times as long as the scan, so that a pack with very many
/// files does not keep a core busy.
const PAUSE_PER_SCAN: u32 = 10;

/// Notices edits to a pack and its mods, and loads the pack again on a thread of its own.
///
/// It watches everything that a load reads: the pack's files, each mod's manifest, data, texts and assets,
/// and whatever cargo reads to build a source mod, such as path dependencies, a workspace's `Cargo.toml` and
/// files named by `include!`. It does not watch what a build or a game writes.
///
/// Use it only for a local game, since other peers would not have the edit.
///
/// ```no_run
/// # fn main() -> Result<(), modstep::Problems> {
/// let pack = modstep::Loader::new().build_sources(true).load("my-pack")?;
/// let mut game = pack.start(7)?;
/// let mut watcher = modstep::tools::Watcher::new(&pack)?;
/// loop {
///     if let Some(rebuild) = watcher.poll() {
///         match rebuild.pack.and_then(|pack| game.reload(&pack)) {
///             Ok(migration) => println!("Reloaded, with {} losses", migration.losses.len()),
///             Err(problems) => eprintln!("{problems}\nThe old version runs on."),
///         }
///     }
///     game.step(&[])?;
/// }
/// # }
/// ```
///
/// Dropping it returns at once. Its thread ends as soon as any load in progress has finished.
#[derive(Debug)]
pub struct Watcher {
    latest: Arc<Latest>,
}

/// The newest result that has not been polled yet.
type Latest = Mutex<Option<Rebuild>>;

/// The result of loading a pack again after an edit.
#[non_exhaustive]
pub struct Rebuild {
    /// The new pack, or the reasons why it does not load.
    pub pack: Result<Pack, Problems>,
    /// When the load began.
    pub started: Instant,
}

impl Watcher {
    /// Starts to watch the files that `pack` was loaded from. An edit made since that load began counts too.
    ///
    /// Each new pack comes from the [`Loader`] that loaded this one, so its progress listener is called on
    /// the watcher's thread.
    ///
    /// # Errors
    ///
    /// [`ProblemKind::Unsupported`] if the pack did not come from [`Loader::load`], and
    /// [`ProblemKind::Io`] if no thread can be started.
    pub fn new(pack: &Pack) -> Result<Self, Problems> {
        let source = pack.source().ok_or_else(|| {
            Problem::new("this pack was not loaded from files, so there is nothing to watch")
                .with_kind(ProblemKind::Unsupported)
        })?;
        let latest = Arc::default();
        let worker = Worker {
            loader: pack.loader().clone(),
            path: source.path.clone(),
            detector: ChangeDetector::new(inputs::after_success(&source.path, pack), source.load_started),
            latest: Arc::downgrade(&latest),
        };
        std::thread::Builder::new().name("modstep-watcher".into()).spawn(|| worker.run()).map_err(
            |error| {
                Problem::new(format!("cannot start a thread to watch the pack: {error}"))
                    .with_kind(ProblemKind::Io)
            },
        )?;
        Ok(Self { latest })
    }

    /// The result of the newest load that has finished since the last call, if any. It never waits for one.
    pub fn poll(&mut self) -> Option<Rebuild> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl std::fmt::Debug for Rebuild {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let pack = self.pack.as_ref().map(Pack::name);
        f.debug_struct("Rebuild").field("pack", &pack).field("started", &self.started).finish()
    }
}

/// The watcher's thread.
struct Worker {
    loader: Loader,
    path: PathBuf,
    detector: ChangeDetector,
    latest: Weak<Latest>,
}

impl Worker {
    fn run(mut self) {
        let mut pause = SCAN_INTERVAL;
        loop {
            std::thread::sleep(pause);
            if self.latest.strong_count() == 0 {
                return;
            }
            let scan_started = Instant::now();
            let has_changed = self.detector.scan();
            pause = SCAN_INTERVAL.max(scan_started.elapsed() * PAUSE_PER_SCAN);
            if has_changed {
                self.load();
            }
        }
    }

    fn load(&mut self) {
        let started = Instant::now();
        let load_started = SystemTime::now();
        let pack = self.loader.load(&self.path);
        let inputs = match &pack {
            Ok(pack) => inputs::after_success(&self.path, pack),
            Err(_) => inputs::after_failure(&self.path, self.detector.inputs()),
        };
        self.detector.set_inputs(inputs, load_started);
        if let Some(latest) = self.latest.upgrade() {
            // Freeing a pack takes time, so one that was never polled is dropped after the lock is released.
            let unpolled =
                latest.lock().unwrap_or_else(PoisonError::into_inner).replace(Rebuild { pack, started });
            drop(unpolled);
        }
    }
}
