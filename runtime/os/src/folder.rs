//! Folders.

use std::fs::File;
use std::io;
use std::path::Path;

/// The folder that holds `path`, never empty.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes the names in a folder survive a power cut.
#[cfg(not(windows))]
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// Makes the names in a folder survive a power cut, where the file system can do that.
#[cfg(windows)]
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Foundation::{
        ERROR_ACCESS_DENIED, ERROR_INVALID_FUNCTION, ERROR_INVALID_PARAMETER, ERROR_NOT_SUPPORTED,
        ERROR_SHARING_VIOLATION,
    };
    use windows_sys::Win32::Storage::FileSystem::{FILE_ADD_SUBDIRECTORY, FILE_FLAG_BACKUP_SEMANTICS};

    /// Network shares and some drivers cannot flush a folder, and a user may lack the right to. Files must still be
    /// written there.
    const UNABLE: [u32; 5] = [
        ERROR_ACCESS_DENIED,
        ERROR_INVALID_FUNCTION,
        ERROR_INVALID_PARAMETER,
        ERROR_NOT_SUPPORTED,
        ERROR_SHARING_VIOLATION,
    ];

    // The flag lets a folder be opened. A flush needs some right to write, and this is the one most often granted.
    let opened = File::options()
        .access_mode(FILE_ADD_SUBDIRECTORY)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
        .open(folder);
    match opened.and_then(|folder| folder.sync_all()) {
        Err(error) if crate::in_use::is_one_of(&error, &UNABLE) => Ok(()),
        result => result,
    }
}
