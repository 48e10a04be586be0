//! Files that get their name only when they are complete.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::folder::parent;
use crate::in_use::{rename, retry_while_in_use};

/// How the name of a file starts until it is complete.
pub const UNFINISHED_PREFIX: &str = ".unfinished-";

/// A new file beside the path that it is meant for. It is deleted if it is dropped before it has taken that path.
///
/// Nothing here waits for the disk. A caller who needs that syncs the file first, and its folder afterwards.
pub struct UnfinishedFile {
    file: NamedTempFile,
    target: PathBuf,
}

impl UnfinishedFile {
    /// Starts a file with the usual permissions.
    pub fn new(target: &Path) -> io::Result<Self> {
        Self::open(target, File::options())
    }

    /// Starts a file that on Unix only its owner can read. On Windows it has the permissions of its folder.
    pub fn private(target: &Path) -> io::Result<Self> {
        #[cfg_attr(not(unix), expect(unused_mut))]
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        Self::open(target, options)
    }

    /// Tempfile only chooses the name. On Windows, a file of its own making is marked as one not to be written out.
    fn open(target: &Path, mut options: OpenOptions) -> io::Result<Self> {
        options.read(true).write(true).create_new(true);
        let target = without_length_limit(target);
        let file = tempfile::Builder::new()
            .prefix(UNFINISHED_PREFIX)
            .make_in(parent(&target), |path| options.open(path))?;
        Ok(Self { file, target })
    }

    /// The file, to be filled.
    pub fn file(&mut self) -> &mut File {
        self.file.as_file_mut()
    }

    /// Gives it its path, in place of any file that is there. The file stays open.
    pub fn replace(self) -> io::Result<File> {
        let (file, mut path) = self.file.into_parts();
        rename(&path, &self.target)?;
        path.disable_cleanup(true);
        Ok(file)
    }

    /// Gives it its path, and fails if a file is there.
    pub fn create_new(self) -> io::Result<()> {
        let mut unfinished = Some(self.file);
        retry_while_in_use(|| {
            let file = unfinished.take().expect("a failed attempt gives the file back");
            file.persist_noclobber(&self.target).map(drop).map_err(|failed| {
                unfinished = Some(failed.file);
                failed.error
            })
        })
    }
}

/// Tempfile hands paths to Windows as they are, and only the canonical form may be longer than 259 characters.
fn without_length_limit(path: &Path) -> PathBuf {
    if cfg!(windows)
        && let Some(name) = path.file_name()
        && let Ok(folder) = parent(path).canonicalize()
    {
        return folder.join(name);
    }
    path.to_owned()
}
