//! A folder that a server runs from, which holds one set of mods and the one before it.
//!
//! A set's folder is never changed once it is written. Only `installation.json` says which set is
//! current, so replacing that one file is the whole of an install or a rollback.

mod finding;
mod record;
mod verify;

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use modstep_os::{UNFINISHED_PREFIX, sync_folder};

pub use self::finding::{Finding, FindingKind, Verified};
use self::record::{Record, SetRecord, serial_of};

use crate::archive::Files;
use crate::bundle::{BUNDLE_BYTES_MAX, Bundle};
use crate::disk::{self, failed};
use crate::lock::LOCK_FILE;
use crate::pack_file::PACK_FILE;
use crate::package::MANIFEST;
use crate::path_kind::{RECORD_FILE, is_installation};
use crate::{
    CANCEL_POLL_INTERVAL, CancelToken, Digest, LoadOptions, Lock, ModSet, Problem, ProblemKind, Problems,
};

const LOCK_FILE_NAME: &str = ".installing";
const SETS: &str = "sets";

/// The installation in a folder, which need not exist yet.
#[derive(Clone, Debug)]
pub struct Installation {
    folder: PathBuf,
}

/// The outcome of an install.
#[derive(Debug)]
pub struct Installed {
    /// What is now installed.
    pub set: ModSet,
    /// False if exactly this was installed already, and whole.
    pub changed: bool,
}

impl Installation {
    /// The installation in `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// Whether something has been installed in `folder`.
    pub fn is_at(folder: &Path) -> bool {
        is_installation(folder)
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes `bundle`, which loads as `set`, the current set.
    ///
    /// If that replaces another set, `check` is given the other's lock while no other install can run.
    pub(crate) fn replace_current(
        &self,
        bundle: &Bundle,
        set: ModSet,
        cancel: &CancelToken,
        check: impl FnOnce(&ModSet, Result<Lock, Problem>) -> Result<(), Problems>,
    ) -> Result<Installed, Problems> {
        if let Some(file) = [PACK_FILE, MANIFEST].iter().find(|file| self.folder.join(file).exists()) {
            let problem =
                Problem::invalid(format!("this folder has a {file}, so it cannot be an installation too"));
            return Err(problem.in_file(&self.folder).with_fix("install into a folder of its own").into());
        }
        fs::create_dir_all(self.folder.join(SETS)).map_err(failed("make the folder", &self.folder))?;
        let _lock = self.lock_exclusive(cancel)?;
        let old = Self::is_at(&self.folder).then(|| self.record()).transpose()?;
        self.remove_leftovers(old.as_ref());

        let files = bundle.files.iter().map(|(path, bytes)| (path.clone(), Digest::of(bytes))).collect();
        if let Some(old) = &old {
            // When a set is repaired, its files on the disk may be damaged, and the bundle has the same lock.
            let is_same = old.current.files == files;
            let lock = if is_same {
                bundle.text(LOCK_FILE).and_then(|text| Lock::parse(&text))
            } else {
                self.read_lock(&old.current)
            };
            check(&set, lock)?;
        }
        let serials = self.names_in(SETS).filter_map(|name| serial_of(&name));
        let recorded = old.iter().flat_map(Record::sets).filter_map(|set| serial_of(&set.folder));
        let serial = serials.chain(recorded).max().unwrap_or(0).saturating_add(1);
        let hash = set.hash();
        let current =
            SetRecord { folder: format!("{serial}-{}", hash.short()), name: set.name.clone(), hash, files };
        let previous = match old {
            None => None,
            Some(old) if old.current.files == current.files => {
                if self.verify_set(&old.current).is_empty() {
                    return Ok(Installed { set, changed: false });
                }
                // This install repairs the current set, so a rollback must still lead to the set before it.
                old.previous
            }
            Some(old) => Some(old.current),
        };
        let folder = self.set_folder(&current);
        let written = write_folder(&folder, &bundle.files).map_err(failed("write the new set", &folder));
        let outcome = written
            .and_then(|()| cancel.check())
            .and_then(|()| Record::new(current, previous).write(&self.folder.join(RECORD_FILE)));
        // Read the record again to decide what to delete, since it may have been replaced despite an error.
        match self.record() {
            Ok(record) => self.remove_leftovers(Some(&record)),
            Err(_) if !Self::is_at(&self.folder) => self.remove_leftovers(None),
            Err(_) => {}
        }
        outcome?;
        Ok(Installed { set, changed: true })
    }

    /// Swaps the current set with the one before it, so a second rollback undoes the first.
    pub fn rollback(&self, options: &LoadOptions) -> Result<ModSet, Problems> {
        self.record()?;
        let _lock = self.lock_exclusive(&options.cancel)?;
        let Record { current, previous: Some(previous), .. } = self.record()? else {
            let problem = Problem::of_kind(ProblemKind::NotFound, "there is no earlier set to go back to")
                .in_file(&self.folder);
            return Err(problem
                .with_fix("install the pack that you want")
                .with_command_fix(|command| {
                    format!("install the pack that you want with `{command} pack install`")
                })
                .into());
        };
        let set = self.read_set(&previous)?.load(options)?;
        options.cancel.check()?;
        Record::new(previous, Some(current)).write(&self.folder.join(RECORD_FILE))?;
        Ok(set)
    }

    /// The files of the current set, each as it was installed.
    pub(crate) fn current(&self, cancel: &CancelToken) -> Result<Bundle, Problems> {
        let _lock = self.lock_shared(cancel)?;
        self.read_set(&self.record()?.current)
    }

    /// The lock of the current set.
    pub(crate) fn current_lock(&self, cancel: &CancelToken) -> Result<Lock, Problem> {
        let _lock = self.lock_shared(cancel)?;
        self.read_lock(&self.record()?.current)
    }

    fn read_lock(&self, set: &SetRecord) -> Result<Lock, Problem> {
        Lock::read(&self.set_folder(set).join(LOCK_FILE))
    }

    fn record(&self) -> Result<Record, Problem> {
        if !Self::is_at(&self.folder) {
            let problem = Problem::of_kind(
                ProblemKind::NotFound,
                format!("nothing is installed here: there is no {RECORD_FILE}"),
            );
            return Err(problem
                .in_file(&self.folder)
                .with_fix("install a pack into this folder first")
                .with_command_fix(|command| format!("run `{command} pack install FILE --into DIR`")));
        }
        Record::read(&self.folder.join(RECORD_FILE))
    }

    fn set_folder(&self, set: &SetRecord) -> PathBuf {
        self.folder.join(SETS).join(&set.folder)
    }

    fn read_set(&self, set: &SetRecord) -> Result<Bundle, Problems> {
        let mut files = Files::new();
        let mut problems = Problems::new();
        for (path, &sha256) in &set.files {
            let read = self.read_file(set, path, sha256).map_err(|finding| finding.problem(&self.folder));
            files.extend(problems.keep(read).map(|bytes| (path.clone(), bytes)));
        }
        problems.or_ok(Bundle::new(self.set_folder(set), files))
    }

    fn read_file(&self, set: &SetRecord, path: &str, sha256: Digest) -> Result<Vec<u8>, Finding> {
        let file = self.set_folder(set).join(path);
        let kind = match disk::read(&file, BUNDLE_BYTES_MAX) {
            Ok(bytes) if Digest::of(&bytes) == sha256 => return Ok(bytes),
            Ok(_) => FindingKind::Changed,
            Err(_) if matches!(file.try_exists(), Ok(false)) => FindingKind::Missing,
            Err(_) => FindingKind::Unreadable,
        };
        Err(Finding { kind, file: format!("{SETS}/{}/{path}", set.folder) })
    }

    /// Waits for other readers and writers.
    fn lock_exclusive(&self, cancel: &CancelToken) -> Result<File, Problem> {
        let path = self.folder.join(LOCK_FILE_NAME);
        disk::lock(&path, "lock the installation", cancel)
    }

    /// Waits for an install that is under way. A copy without the lock file is read without a lock.
    fn lock_shared(&self, cancel: &CancelToken) -> Result<Option<File>, Problem> {
        let Ok(file) = File::open(self.folder.join(LOCK_FILE_NAME)) else { return Ok(None) };
        while let Err(error) = file.try_lock_shared() {
            match error {
                TryLockError::WouldBlock => cancel.sleep(CANCEL_POLL_INTERVAL)?,
                TryLockError::Error(_) => return Ok(None),
            }
        }
        Ok(Some(file))
    }

    fn names_in(&self, folder: &str) -> impl Iterator<Item = String> {
        let entries = fs::read_dir(self.folder.join(folder)).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
    }

    /// What an interrupted install left, and sets that are no longer recorded.
    fn leftovers(&self, record: Option<&Record>) -> Vec<String> {
        let is_recorded =
            |name: &str| record.into_iter().flat_map(Record::sets).any(|set| set.folder == name);
        let sets = self.names_in(SETS).filter(|name| serial_of(name).is_some() && !is_recorded(name));
        let records = self.names_in("").filter(|name| name.starts_with(UNFINISHED_PREFIX));
        sets.map(|name| format!("{SETS}/{name}")).chain(records).collect()
    }

    /// Errors are ignored: a leftover does no harm, and the next install tries again.
    fn remove_leftovers(&self, record: Option<&Record>) {
        for path in self.leftovers(record).iter().map(|path| self.folder.join(path)) {
            let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
        }
    }
}

/// Writes a new folder, all of which is on the disk when this returns.
fn write_folder(folder: &Path, files: &Files) -> io::Result<()> {
    fs::create_dir(folder)?;
    let mut folders = std::collections::BTreeSet::from([disk::parent(folder).to_owned()]);
    for (path, bytes) in files {
        let path = folder.join(path);
        fs::create_dir_all(disk::parent(&path))?;
        let mut file = File::create_new(&path)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        folders.extend(
            path.ancestors().skip(1).take_while(|above| above.starts_with(folder)).map(Path::to_owned),
        );
    }
    folders.iter().try_for_each(|folder| sync_folder(folder))
}
