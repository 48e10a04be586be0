//! Checks the path of a result before the work begins, so that neither the result nor another file is lost.

use std::io::{Error, ErrorKind};
use std::path::{Path, is_separator};

use crate::cli::options::real_path;
use crate::cli::output_file::cannot_write;
use crate::tools::FileKind;
use crate::{Problem, ProblemKind};

/// `kind` is the kind of the result, or `None` for plain text, which may also go to a device or a pipe.
pub fn check_output(path: &Path, kind: Option<FileKind>) -> Result<(), Problem> {
    let has_content = path.metadata().is_ok_and(|file| file.len() > 0);
    if let Some(found) = FileKind::of(path).filter(|found| has_content && Some(*found) != kind) {
        return Err(Problem::new(format!("this would write over {found}"))
            .with_kind(ProblemKind::WouldLoseData)
            .in_file(path)
            .with_fix("name another file, or delete this one first"));
    }
    if names_folder(path) {
        return Err(cannot_write(path, &ErrorKind::IsADirectory.into()));
    }
    if kind.is_none() {
        return Ok(());
    }
    if path.exists() && !path.is_file() {
        return Err(cannot_write(path, &Error::other("it is not an ordinary file")));
    }
    // Missing folders are made later, so the nearest one that exists must be writable.
    let real = real_path(path);
    let folder = real.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(folder).map(drop).map_err(|error| cannot_write(path, &error.kind().into()))
}

/// Whether the path is a folder, or ends with a separator as the path of a new folder may.
pub fn names_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(is_separator)
}

/// Refuses an output that is the same file as an input or another output. A device may be both.
pub fn keep_apart(input: &Path, output: &Path) -> Result<(), Problem> {
    let is_device = output.exists() && !output.is_file();
    if is_device || real_path(input) != real_path(output) {
        return Ok(());
    }
    Err(Problem::new("this would write over the original, or over another result")
        .with_kind(ProblemKind::WouldLoseData)
        .in_file(output)
        .with_fix("name another file"))
}
