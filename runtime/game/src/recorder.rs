//! Writing a replay while a game runs.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use modstep_mods::{Problem, Problems};
use modstep_sim::replay::{Start, Writer};

use crate::snapshot::SnapshotInternals;
use crate::{Command, Fingerprint, Pack, Snapshot};

/// Appends a game's steps to a replay. Whenever it stops, by a crash too, the file plays as far as it goes.
///
/// After an error it records nothing more, since a replay cannot have a gap.
pub struct Recorder {
    path: PathBuf,
    writer: Writer<BufWriter<File>>,
    has_failed: bool,
}

impl Recorder {
    /// Begins a replay of the game that goes on from `start`. The file holds all of that save, and replaces
    /// any at `path` once it is on the disk.
    ///
    /// # Errors
    ///
    /// The file cannot be written, or the snapshot is of a game that had trouble.
    pub fn create(path: impl AsRef<Path>, start: &Snapshot) -> Result<Self, Problems> {
        // A game that goes on from an old save follows today's rules, and so must its replay.
        Self::open(path.as_ref(), &start.with_present_metering(), false)
    }

    /// Begins a replay of the game that [`Pack::start`] makes from this seed. It is small, however large the world.
    ///
    /// # Errors
    ///
    /// The file cannot be written.
    pub fn create_from_seed(path: impl AsRef<Path>, pack: &Pack, seed: u64) -> Result<Self, Problems> {
        // The blank world carries the first values of runtime settings, which the mod set leaves open.
        let image = modstep_world::WorldImage { seed, ..pack.0.blank_world.image() };
        Self::open(path.as_ref(), &Snapshot::of(pack, image, None), true)
    }

    fn open(path: &Path, snapshot: &Snapshot, needs_setup: bool) -> Result<Self, Problems> {
        let has_unmetered_mods = snapshot.identity().mods.iter().any(|one| one.native);
        snapshot.check_health()?;
        let start = Start { save: Vec::new(), needs_setup, has_unmetered_mods };
        let open = |file: &mut File| {
            let sink = BufWriter::new(file.try_clone()?);
            let mut writer = Writer::open_with(sink, &start, |pieces| snapshot.encode(pieces))?;
            writer.sink().flush().map(|()| writer)
        };
        let writer = modstep_mods::write_atomically_with(path, open)?;
        Ok(Self { path: path.to_owned(), writer, has_failed: false })
    }

    /// Appends the next step. Give the fingerprint after it now and then: a playback is checked against those.
    ///
    /// # Errors
    ///
    /// The file cannot be written, now or earlier.
    pub fn step(&mut self, commands: &[Command], fingerprint: Option<Fingerprint>) -> Result<(), Problems> {
        self.attempt(|writer| writer.step(commands, fingerprint.map(|fingerprint| fingerprint.0)))
    }

    /// Notes a new value of one of the start's [attachments](Snapshot::attach).
    ///
    /// # Errors
    ///
    /// The file cannot be written, now or earlier.
    pub fn attach(&mut self, name: &str, bytes: &[u8]) -> Result<(), Problems> {
        self.attempt(|writer| writer.attach(name, bytes))
    }

    /// Hands all that is recorded to the operating system, after which it survives a crash of this process.
    ///
    /// # Errors
    ///
    /// The file cannot be written, now or earlier.
    pub fn flush(&mut self) -> Result<(), Problems> {
        self.attempt(|writer| writer.sink().flush())
    }

    /// Waits until all that is recorded is on the disk, after which it survives a power cut.
    ///
    /// # Errors
    ///
    /// The file cannot be written, now or earlier.
    pub fn sync(&mut self) -> Result<(), Problems> {
        self.flush()?;
        self.attempt(|writer| writer.sink().get_ref().sync_data())
    }

    /// Marks the replay as complete, and syncs it.
    ///
    /// # Errors
    ///
    /// The file cannot be written, now or earlier.
    pub fn finish(mut self) -> Result<(), Problems> {
        self.attempt(Writer::end)?;
        self.sync()
    }

    fn attempt(
        &mut self,
        work: impl FnOnce(&mut Writer<BufWriter<File>>) -> io::Result<()>,
    ) -> Result<(), Problems> {
        let result = match self.has_failed {
            true => Err(io::Error::other("an earlier write failed")),
            false => work(&mut self.writer),
        };
        self.has_failed = result.is_err();
        result.map_err(|error| {
            let problem = Problem::new(format!("cannot go on with the replay: {error}")).in_file(&self.path);
            problem
                .with_kind(error.kind().into())
                .with_fix("free some space and begin another; this one plays as far as it goes")
                .into()
        })
    }
}
