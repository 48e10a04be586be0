//! Bounded reads, all-or-nothing writes, and lock files.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

pub(crate) use modstep_os::parent;
use modstep_os::{UnfinishedFile, sync_folder};

use crate::text::is_misnamed;
use crate::{CANCEL_POLL_INTERVAL, CancelToken, Origin, Problem, ProblemKind};

pub(crate) const MIB: u64 = 1 << 20;
/// The largest `pack.toml` or installation record.
pub(crate) const TEXT_BYTES_MAX: u64 = 16 * MIB;

/// Where downloads and compiled code are kept: `$MODSTEP_CACHE`, or else the platform's cache folder.
///
/// An account with neither gets `.modstep-cache` in the working folder, never a shared temporary one.
pub fn cache_folder() -> PathBuf {
    match std::env::var_os("MODSTEP_CACHE") {
        Some(folder) if !folder.is_empty() => folder.into(),
        _ => dirs::cache_dir().map_or_else(|| ".modstep-cache".into(), |folder| folder.join("modstep")),
    }
}

/// Turns an error of the file system into the problem "cannot `action`", with its kind and a fix.
pub fn failed<'a>(action: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Problem + 'a {
    move |error| {
        let problem =
            Problem::new(format!("cannot {action}: {error}")).with_kind(error.kind().into()).in_file(path);
        match error.kind() {
            io::ErrorKind::NotFound => problem.with_fix("check the path"),
            io::ErrorKind::StorageFull => problem.with_fix("free some space and try again"),
            io::ErrorKind::PermissionDenied => problem.with_fix("check its owner and permissions"),
            _ => problem,
        }
    }
}

pub(crate) fn too_large(path: &Path, bytes_max: u64) -> Problem {
    Problem::of_kind(
        ProblemKind::TooLarge,
        format!("this is larger than the limit of {} MiB", bytes_max / MIB),
    )
    .in_file(path)
}

/// Reads a file, unless it is larger than `bytes_max`.
pub fn read(path: &Path, bytes_max: u64) -> Result<Vec<u8>, Problem> {
    let unreadable = failed("read the file", path);
    // Check the type first, because opening a pipe would block for ever.
    let metadata = fs::metadata(path).map_err(&unreadable)?;
    if !metadata.is_file() {
        return Err(Problem::invalid("this is not an ordinary file").in_file(path));
    } else if metadata.len() > bytes_max {
        return Err(too_large(path, bytes_max));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path).and_then(|file| file.take(bytes_max + 1).read_to_end(&mut bytes)).map_err(unreadable)?;
    if bytes.len() as u64 > bytes_max { Err(too_large(path, bytes_max)) } else { Ok(bytes) }
}

/// Reads a text file as people save them, with a byte-order mark or any line ends.
pub fn read_text(path: &Path) -> Result<Origin, Problem> {
    decode_text(path.to_owned(), &read(path, TEXT_BYTES_MAX)?)
}

/// The text in `bytes`, without a byte-order mark and with every line end a line feed.
pub(crate) fn decode_text(file: PathBuf, bytes: &[u8]) -> Result<Origin, Problem> {
    let fix = "save the file with the UTF-8 encoding";
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err(Problem::invalid("this file is UTF-16, not UTF-8").in_file(file).with_fix(fix));
    } else if bytes.starts_with(b"\x89MOD") {
        let problem = Problem::invalid("this is a save or a replay, and a text file is needed here");
        return Err(problem.in_file(file).with_fix("check the order of the arguments"));
    }
    match std::str::from_utf8(bytes) {
        Ok(text) => {
            let text = text.trim_start_matches('\u{feff}');
            Ok(Origin::new(file, text.replace("\r\n", "\n").replace('\r', "\n")))
        }
        Err(error) => {
            let bad = error.valid_up_to();
            let origin = Origin::new(file, String::from_utf8_lossy(bytes)).span(bad..bad);
            Err(Problem::invalid("this file is not UTF-8 text").at(&origin).with_fix(fix))
        }
    }
}

/// Waits for the exclusive lock of the file at `path`, which is made if it is absent. The system releases the lock
/// when the result is dropped, or the process is killed.
pub(crate) fn lock(path: &Path, action: &str, cancel: &CancelToken) -> Result<File, Problem> {
    let cannot_lock = failed(action, path);
    let file = File::options().create(true).truncate(false).write(true).open(path).map_err(&cannot_lock)?;
    while let Err(error) = file.try_lock() {
        match error {
            TryLockError::WouldBlock => cancel.sleep(CANCEL_POLL_INTERVAL)?,
            TryLockError::Error(error) => return Err(cannot_lock(error)),
        }
    }
    Ok(file)
}

/// Replaces the file at `path`, durably. After a crash or an error it is wholly old or wholly new.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Problem> {
    write_atomically_with(path, |file| file.write_all(bytes))
}

/// The same, with whatever `fill` writes.
pub fn write_atomically_with<T>(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<T>,
) -> Result<T, Problem> {
    let write = || {
        // A link is written through, not replaced.
        let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        let missing =
            parent(path).ancestors().take_while(|above| !above.as_os_str().is_empty() && !above.exists());
        let missing: Vec<&Path> = missing.collect();
        fs::create_dir_all(parent(path))?;
        for folder in missing {
            sync_folder(parent(folder))?;
        }
        let mut unfinished = UnfinishedFile::new(path)?;
        if let Some(existing) = existing {
            unfinished.file().set_permissions(existing.permissions())?;
        }
        let filled = fill(unfinished.file())?;
        unfinished.file().sync_all()?;
        unfinished.replace()?;
        sync_folder(parent(path)).map(|()| filled)
    };
    write().map_err(failed("write the file", path))
}

/// The name of a file beside `path` that was plainly meant to have its name.
pub(crate) fn misnamed(path: &Path) -> Option<String> {
    let wanted = path.file_name()?.to_str()?;
    let names =
        fs::read_dir(parent(path)).ok()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| is_misnamed(name, wanted)).min()
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
