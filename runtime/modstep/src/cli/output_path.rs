//! Checks on where a result is to go, made before the work so that neither it nor another file is lost.

use std::io::{Error, ErrorKind};
use std::path::{Path, is_separator};

use crate::Problem;

use crate::cli::file_kind::FileKind;
use crate::cli::options::real_path;
use crate::cli::output_file::cannot_write;

/// `kind` is that of the result, or `None` for plain text, which may go to a device or a pipe too.
pub fn check_output(path: &Path, kind: Option<FileKind>) -> Result<(), Problem> {
    let has_content = path.metadata().is_ok_and(|file| file.len() > 0);
    if let Some(found) = FileKind::of(path).filter(|found| has_content && Some(*found) != kind) {
        let problem = Problem::new(format!("this would write over {found}")).in_file(path);
        return Err(problem.with_fix("name another file, or delete this one first"));
    } else if names_folder(path) {
        return Err(cannot_write(path, &ErrorKind::IsADirectory.into()));
    } else if kind.is_none() {
        return Ok(());
    } else if path.exists() && !path.is_file() {
        return Err(cannot_write(path, &Error::other("it is not an ordinary file")));
    }
    // The folders that are missing will be made.
    let whole = real_path(path);
    let folder = whole.ancestors().skip(1).find(|above| above.exists()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(folder).map(drop).map_err(|error| cannot_write(path, &error.kind().into()))
}

/// Also one that is not there yet.
pub fn names_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(is_separator)
}

/// Refuses to write over a file that is read, or that gets another of the results.
pub fn keep_apart(input: &Path, output: &Path) -> Result<(), Problem> {
    if real_path(input) != real_path(output) || output.exists() && !output.is_file() {
        return Ok(());
    }
    Err(Problem::new("this would write over the original, or over another result")
        .in_file(output)
        .with_fix("name another file"))
}
