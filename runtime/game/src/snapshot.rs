//! A world at one moment, and its save.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::num::NonZero;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use modstep_mods::{Compare, Identity, Problem, ProblemKind, Problems, command_hint, printable};
use modstep_sim::Trouble;
use modstep_sim::save::{self, Attachments, Format, ReadError, Save};
use modstep_world::WorldImage;

use crate::pack::{About, mod_info};
use crate::saved_settings;
use crate::stored_image::StoredImage;
use crate::{Fingerprint, Game, ModInfo, Pack, Report, World};

/// A world between two steps, and the mod set that made it: a save, in memory.
///
/// It shares the game's storage, so taking one is nearly free, and so is a clone. All the work is in
/// its methods: send it to another thread, and the game does not wait for them.
///
/// It keeps the old copy of each page that the game then changes. If a game's snapshots would take more memory than
/// the world does nearly twice over, a step first moves the oldest to a temporary file in the loader's cache folder.
///
/// ```no_run
/// # fn autosave(game: &modstep::Game) {
/// let snapshot = game.snapshot();
/// std::thread::spawn(move || snapshot.write("autosave.save"));
/// # }
/// ```
#[derive(Clone)]
pub struct Snapshot {
    state: Arc<State>,
    pub(crate) attachments: Attachments,
}

struct State {
    about: Arc<About>,
    image: Arc<StoredImage>,
    /// What left the game half way through a step, if anything did.
    trouble: Option<Trouble>,
    world: OnceLock<Result<modstep_world::World, String>>,
}

impl Game {
    /// The world as it is now. After [`StepError::Trouble`](crate::StepError::Trouble) there is none, and the
    /// snapshot refuses to be saved or resumed.
    pub fn snapshot(&self) -> Snapshot {
        let snapshot =
            Snapshot::of(&self.pack, self.simulation.world().image(), self.simulation.check_health().err());
        self.pinned.add(&snapshot.state.image);
        snapshot
    }
}

impl Pack {
    /// Goes on with a saved game. If that has other mods or startup settings, each difference is a problem.
    ///
    /// # Errors
    ///
    /// [`ModSetMismatch`](crate::ProblemKind::ModSetMismatch), with each difference. [`Pack::migrate`] moves
    /// the save to this pack.
    pub fn resume(&self, snapshot: &Snapshot) -> Result<Game, Problems> {
        self.compare(snapshot, Compare::Save, "save")?;
        let world = snapshot.restored()?;
        self.check_fit(world)?;
        let changed = saved_settings::changed_in_pack(&self.0.mod_set, world);
        for warning in saved_settings::kept(&self.0.mod_set, world, &changed) {
            self.0.loader.tell(crate::Progress::Warning(&warning));
        }
        let game = Game::new(self.clone(), self.simulate(world.clone()), Report::default());
        game.pinned.add(&snapshot.state.image);
        Ok(game)
    }

    pub(crate) fn compare(&self, snapshot: &Snapshot, compare: Compare, noun: &str) -> Result<(), Problems> {
        let difference = modstep_mods::difference(&self.0.about.mod_set, snapshot.identity(), compare);
        if difference.is_empty() {
            return Ok(());
        }
        let fix = match compare {
            Compare::Save => {
                command_hint("use the mods that it was saved with, or migrate it to these", |command| {
                    format!(
                        "take its mods with `{command} pack sync`, or move it to these with `{command} migrate`"
                    )
                })
            }
            _ => command_hint("use the pack that it was recorded with", |command| {
                format!("use the pack that it was recorded with; `{command} pack sync` can make that")
            }),
        };
        let summary = Problem::new(format!("the {noun} (there) has another mod set than the pack (here)"))
            .with_kind(ProblemKind::ModSetMismatch);
        Err([summary.with_fix(fix)].into_iter().chain(difference.problems().iter().cloned()).collect())
    }

    pub(crate) fn check_fit(&self, world: &modstep_world::World) -> Result<(), Problem> {
        let names = |table: &modstep_world::Table| table.names().to_vec();
        let has_our_prototypes =
            || world.tables().iter().map(names).eq(self.0.blank_world.tables().iter().map(names));
        if self.0.program.fits(world) && has_our_prototypes() {
            return Ok(());
        }
        Err(Problem::new("the save names these mods, but has other tables than they declare")
            .with_kind(ProblemKind::ModSetMismatch)
            .with_fix("migrate it to this pack")
            .with_command_fix(|command| format!("move it to this pack with `{command} migrate`")))
    }
}

impl Snapshot {
    pub(crate) fn of(pack: &Pack, image: WorldImage, trouble: Option<Trouble>) -> Self {
        let about = pack.0.about.clone();
        Self {
            state: Arc::new(State {
                about,
                image: Arc::new(StoredImage::new(image, None)),
                trouble,
                world: OnceLock::new(),
            }),
            attachments: Attachments::new(),
        }
    }

    /// The same world, as the start of a game that follows this release's metering rules.
    pub(crate) fn with_present_metering(&self) -> Self {
        let mut about = About::clone(&self.state.about);
        about.mod_set.metering = modstep_core::METERING_VERSION;
        let State { image, trouble, .. } = &*self.state;
        let state = State {
            about: Arc::new(about),
            image: image.clone(),
            trouble: trouble.clone(),
            world: OnceLock::new(),
        };
        Self { state: Arc::new(state), attachments: self.attachments.clone() }
    }

    /// Reads a save, and checks all of it.
    ///
    /// # Errors
    ///
    /// The file cannot be read, or is no save; it is [`Damaged`](crate::ProblemKind::Damaged); or it has a
    /// [`NewerFormat`](crate::ProblemKind::NewerFormat).
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Problems> {
        let path = path.as_ref();
        let snapshot = open(path).and_then(Self::decode);
        Ok(snapshot.map_err(|error| unreadable_file(&save::FORMAT, error, path))?)
    }

    /// The same, for a save in memory. The bytes need not be trusted.
    ///
    /// # Errors
    ///
    /// As for [`Snapshot::read`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Problems> {
        Ok(Self::decode(bytes).map_err(|error| unreadable(&save::FORMAT, error))?)
    }

    pub(crate) fn decode(source: impl Read) -> Result<Self, ReadError> {
        let Save { about, world, fingerprint, attachments } = save::read::<About>(source, cores())?;
        let state = State {
            about: Arc::new(about),
            image: Arc::new(StoredImage::new(world.image(), Some(fingerprint))),
            trouble: None,
            world: Ok(world).into(),
        };
        state.image.mark_as_lent();
        Ok(Self { state: Arc::new(state), attachments })
    }

    /// Writes a save, and returns when it is on the disk. After an error or a crash, the file at `path`
    /// is wholly the old one or wholly the new.
    ///
    /// # Errors
    ///
    /// The file cannot be written, or the snapshot is of a game that had trouble.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Problems> {
        self.check_health()?;
        Ok(modstep_mods::write_atomically_with(path.as_ref(), |file| self.encode(BufWriter::new(file)))?)
    }

    /// The bytes that [`Snapshot::write`] would write.
    ///
    /// # Errors
    ///
    /// The snapshot is of a game that had trouble.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Problems> {
        self.check_health()?;
        let mut bytes = Vec::new();
        self.encode(&mut bytes).map_err(|error| Problem::new(format!("cannot save: {error}")))?;
        Ok(bytes)
    }

    pub(crate) fn encode(&self, sink: impl Write) -> io::Result<()> {
        let save = Save {
            about: &*self.state.about,
            world: &*self.state.image,
            fingerprint: self.fingerprint().0,
            attachments: self.attachments.clone(),
        };
        // Half of the cores are left to the game, which may be running.
        save::write(&save, cores().div_ceil(2), sink)
    }

    /// How many steps had run.
    pub fn step(&self) -> u64 {
        self.state.image.step
    }

    /// What [`Game::fingerprint`] was. The first call may have to hash the whole world.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint(self.state.image.fingerprint())
    }

    /// The tables, for reading. The first call may have to rebuild their indexes.
    ///
    /// # Errors
    ///
    /// The snapshot is of a game that had trouble.
    pub fn world(&self) -> Result<World<'_>, Problems> {
        Ok(World(self.restored()?))
    }

    /// The hash of its mod set, in hex.
    pub fn mod_set_hash(&self) -> String {
        self.identity().hash().to_string()
    }

    /// Its mods, in load order.
    pub fn mods(&self) -> Vec<ModInfo> {
        self.identity().mods.iter().map(mod_info).collect()
    }

    /// Keeps bytes of your own in the save, in place of any of that name. They are outside the world and its
    /// fingerprint, so a game's next snapshot starts without them. Names that begin with `modstep.` are taken.
    pub fn attach(&mut self, name: impl Into<String>, bytes: impl Into<Vec<u8>>) {
        self.attachments.insert(name.into(), bytes.into().into());
    }

    /// The bytes that were attached under this name.
    pub fn attachment(&self, name: &str) -> Option<&[u8]> {
        self.attachments.get(name).map(|bytes| &**bytes)
    }

    /// Every attachment, in order of name.
    pub fn attachments(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.attachments.iter().map(|(name, bytes)| (name.as_str(), &**bytes))
    }

    pub(crate) fn check_health(&self) -> Result<(), Problem> {
        self.state.trouble.as_ref().map_or(Ok(()), |trouble| {
            Err(Problem::new(format!("the game stopped half way through a step: {trouble}"))
                .with_fix("go on from an earlier save"))
        })
    }
}

/// The insides of a [`Snapshot`], for modstep's other crates.
#[doc(hidden)]
pub trait SnapshotInternals {
    /// The mod set that made it.
    fn identity(&self) -> &Identity;
    /// The name of its pack, and the release of modstep.
    fn made_by(&self) -> [&str; 2];
    /// Its world, with the indexes rebuilt.
    fn restored(&self) -> Result<&modstep_world::World, Problem>;
}

impl SnapshotInternals for Snapshot {
    fn identity(&self) -> &Identity {
        &self.state.about.mod_set
    }

    fn made_by(&self) -> [&str; 2] {
        [&self.state.about.pack, &self.state.about.release]
    }

    fn restored(&self) -> Result<&modstep_world::World, Problem> {
        self.check_health()?;
        let restore = || {
            let image = self
                .state
                .image
                .lend()
                .map_err(|error| format!("its temporary file cannot be read: {error}"))?;
            modstep_world::World::restore(image, self.identity().mods.len() + 1)
        };
        let world = self.state.world.get_or_init(restore).as_ref();
        world.map_err(|cause| {
            Problem::new(format!("the world is not sound: {cause}"))
                .with_kind(ProblemKind::Damaged)
                .with_fix("report this to modstep")
        })
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("step", &self.step()).finish_non_exhaustive()
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

pub(crate) fn open(path: &Path) -> Result<BufReader<File>, ReadError> {
    // This is checked first, because opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(ReadError::OtherFormat);
    }
    Ok(BufReader::new(File::open(path)?))
}

pub(crate) fn unreadable(Format { noun, version, .. }: &Format, error: ReadError) -> Problem {
    let problem = |kind, message, fix: &str| Problem::new(message).with_kind(kind).with_fix(fix);
    let damaged = |message| problem(ProblemKind::Damaged, message, "copy it again, or use an earlier one");
    match error {
        ReadError::OtherFormat => {
            problem(ProblemKind::InvalidInput, format!("this is not a modstep {noun}"), "check the path")
        }
        ReadError::Newer(found) => {
            let message = format!(
                "this {noun} is from a newer release: its format is {found}, and this one reads up to {version}"
            );
            let fix = command_hint("update the game", |command| format!("update {command}, or the game"));
            problem(ProblemKind::NewerFormat, message, &fix)
        }
        ReadError::CutShort => damaged(format!("this {noun} is cut short")),
        ReadError::Damaged(cause) => damaged(format!("this {noun} is damaged: {}", printable(&cause))),
        ReadError::Unreadable(cause) => {
            problem(ProblemKind::Io, format!("cannot read the {noun}: {cause}"), "check the path")
        }
    }
}

/// The same, for the file at `path`.
pub(crate) fn unreadable_file(format: &Format, error: ReadError, path: &Path) -> Problem {
    let problem = unreadable(format, error).in_file(path);
    if matches!(path.try_exists(), Ok(false)) { problem.with_kind(ProblemKind::NotFound) } else { problem }
}
