//! Renaming and deleting files that another program has open.
//!
//! Windows refuses both meanwhile. Virus scanners, indexers and backup programs open each new file for a moment.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

/// How long to wait for the other program. A lack of permission looks the same, and so takes this long to report.
const PATIENCE: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(10);

/// Renames a file or a folder, and replaces any file at `to`. Paths may have any length.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    retry_while_in_use(|| fs::rename(from, to))
}

/// Deletes a file.
pub fn remove_file(path: &Path) -> io::Result<()> {
    retry_while_in_use(|| fs::remove_file(path))
}

pub(crate) fn retry_while_in_use(mut attempt: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    let started = Instant::now();
    loop {
        match attempt() {
            Err(error) if is_in_use(&error) && started.elapsed() < PATIENCE => std::thread::sleep(PAUSE),
            Err(error) if is_in_use(&error) => {
                let message = format!("{error}; if another program has it open, close that program");
                return Err(io::Error::new(error.kind(), message));
            }
            result => return result,
        }
    }
}

#[cfg(not(windows))]
fn is_in_use(_: &io::Error) -> bool {
    false
}

#[cfg(windows)]
fn is_in_use(error: &io::Error) -> bool {
    use windows_sys::Win32::Foundation::{
        ERROR_ACCESS_DENIED, ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION,
    };
    is_one_of(error, &[ERROR_ACCESS_DENIED, ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION])
}

#[cfg(windows)]
pub(crate) fn is_one_of(error: &io::Error, codes: &[u32]) -> bool {
    error.raw_os_error().is_some_and(|code| codes.contains(&code.cast_unsigned()))
}
