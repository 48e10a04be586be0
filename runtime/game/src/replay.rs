//! Reading a replay, and playing it.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use crate::snapshot::SnapshotInternals;
use modstep_mods::{Compare, Problem, Problems};
use modstep_sim::replay::{Entry, FORMAT, Reader};
use modstep_sim::save::ReadError;

use crate::snapshot::{open, unreadable, unreadable_file};
use crate::{Command, Fingerprint, Game, Pack, Snapshot};

/// A recorded game: its start, and an iterator over its steps, which are read as they are needed.
///
/// A replay that a crash cut short just ends early. Damage is an error, after the steps before it.
///
/// ```no_run
/// # fn recover(pack: &modstep::Pack) -> Result<(), modstep::Problems> {
/// let replay = modstep::Replay::open("game.replay")?;
/// let mut game = replay.start(pack)?;
/// for step in replay {
///     game.step(&step?.commands)?;
/// }
/// # Ok(())
/// # }
/// ```
pub struct Replay {
    path: PathBuf,
    start: Snapshot,
    needs_setup: bool,
    /// Whether it is from release 0.1.0 and has native mods, which that release held to their quotas.
    meters_native_mods: bool,
    /// `None` once there is no more to read.
    reader: Option<Reader<BufReader<File>>>,
    next_step: u64,
    is_cut_short: bool,
}

/// One step of a [`Replay`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordedStep {
    /// Its number, which is how many had run before it.
    pub step: u64,
    /// Its commands.
    pub commands: Vec<Command>,
    /// The fingerprint after it, if that was recorded.
    pub fingerprint: Option<Fingerprint>,
}

impl Replay {
    /// Reads a replay's start.
    ///
    /// # Errors
    ///
    /// The file cannot be read, or is no replay; it is [`Damaged`](crate::ProblemKind::Damaged); or it has a
    /// [`NewerFormat`](crate::ProblemKind::NewerFormat).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Problems> {
        let path = path.as_ref();
        let opened = open(path).and_then(Reader::open).and_then(|(start, reader)| {
            let snapshot = Snapshot::decode(&start.save[..])?;
            let has_native_mods = snapshot.identity().mods.iter().any(|one| one.native);
            Ok(Self {
                path: path.to_owned(),
                needs_setup: start.needs_setup,
                meters_native_mods: has_native_mods && !start.has_unmetered_mods,
                reader: Some(reader),
                next_step: snapshot.step(),
                is_cut_short: false,
                start: snapshot,
            })
        });
        Ok(opened.map_err(|error| unreadable_file(&FORMAT, error, path))?)
    }

    /// The game as it was before the first recorded step. The pack must have the same mods, startup
    /// settings, quotas and fault policy.
    ///
    /// # Errors
    ///
    /// [`ModSetMismatch`](crate::ProblemKind::ModSetMismatch), with each difference.
    pub fn start(&self, pack: &Pack) -> Result<Game, Problems> {
        pack.compare(&self.start, Compare::Stored, "replay")?;
        let pack = &match self.start.identity().metering == 1 || self.meters_native_mods {
            true => pack.relink(|plan| {
                plan.metering_1_until = u64::MAX;
                plan.meters_native_mods = self.meters_native_mods;
            })?,
            false => pack.clone(),
        };
        if !self.needs_setup {
            return pack.resume(&self.start);
        }
        let world = self.start.restored()?;
        pack.check_fit(world)?;
        pack.set_up(world.clone())
    }

    /// The save that it starts from, with its attachments as the steps read so far have left them. If it
    /// starts from a seed, this is the world before its setup, which only tells the seed and the mods.
    pub fn origin(&self) -> &Snapshot {
        &self.start
    }

    /// Whether it was recorded under other metering rules than this release has. Its strikes then follow its own
    /// rules, but prices are this release's. So it plays the same unless a mod ran out of fuel at one price and not
    /// at the other, which its fingerprints show.
    pub fn has_other_metering(&self) -> bool {
        self.start.identity().metering != modstep_core::METERING_VERSION
    }

    /// Whether it starts from a seed rather than a save.
    pub fn is_from_seed(&self) -> bool {
        self.needs_setup
    }

    /// Whether the steps have run out without the mark that [`Recorder::finish`](crate::Recorder::finish) leaves.
    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    fn read_step(&mut self) -> Result<Option<RecordedStep>, Problem> {
        let Some(mut reader) = self.reader.take() else { return Ok(None) };
        loop {
            match reader.entry() {
                Ok(Entry::Attachment(name, bytes)) => self.start.attach(name, bytes),
                Ok(Entry::Step(commands, fingerprint)) => {
                    let step = self.next_step;
                    self.reader = Some(reader);
                    self.next_step += 1;
                    return Ok(Some(RecordedStep {
                        step,
                        commands,
                        fingerprint: fingerprint.map(Fingerprint),
                    }));
                }
                Ok(Entry::End) => return Ok(None),
                Err(ReadError::CutShort) => {
                    self.is_cut_short = true;
                    return Ok(None);
                }
                Err(error) => return Err(unreadable(&FORMAT, error).in_file(&self.path)),
            }
        }
    }
}

impl Iterator for Replay {
    type Item = Result<RecordedStep, Problems>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_step().map_err(Problems::from).transpose()
    }
}
