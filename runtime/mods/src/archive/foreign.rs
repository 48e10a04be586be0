//! What other programs do to an archive: litter, a folder around everything, and other compressions.

use zip::CompressionMethod;

use super::Files;
use crate::text::quote;
use crate::{Problem, ProblemKind};

const OTHER_FORMATS: [(&[u8], &str); 6] = [
    (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
    (b"Rar!\x1a\x07", "RAR"),
    (b"\x1f\x8b\x08", "gzip"),
    (b"\xfd7zXZ\0", "XZ"),
    (b"\x28\xb5\x2f\xfd", "Zstandard"),
    (b"BZh", "bzip2"),
];

const OTHER_METHODS: [(CompressionMethod, &str); 9] = [
    (CompressionMethod::DEFLATE64, "Deflate64"),
    (CompressionMethod::BZIP2, "bzip2"),
    (CompressionMethod::LZMA, "LZMA"),
    (CompressionMethod::XZ, "XZ"),
    (CompressionMethod::ZSTD, "Zstandard"),
    (CompressionMethod::ZSTD_DEPRECATED, "Zstandard"),
    (CompressionMethod::PPMD, "PPMd"),
    (CompressionMethod::SHRINK, "Shrink"),
    (CompressionMethod::IMPLODE, "Implode"),
];

/// Whether Finder or Explorer made this file for its own use.
pub(crate) fn is_litter(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    path.split('/').any(|part| part == "__MACOSX")
        || [".DS_Store", "Icon\r", "Thumbs.db", "desktop.ini"]
            .iter()
            .any(|known| known.eq_ignore_ascii_case(name))
}

/// Refuses an archive of another format by name.
pub(super) fn check_format(bytes: &[u8]) -> Result<(), Problem> {
    match OTHER_FORMATS.iter().find(|(start, _)| bytes.starts_with(start)) {
        Some((_, name)) => Err(unsupported(format!("this is a {name} file, not a zip archive"))),
        None => Ok(()),
    }
}

/// Refuses an entry that is encrypted, or is neither stored nor deflated.
pub(super) fn check_entry(path: &str, method: CompressionMethod, is_encrypted: bool) -> Result<(), Problem> {
    if is_encrypted {
        return Err(unsupported(format!("{} is encrypted with a password", quote(path))));
    }
    if matches!(method, CompressionMethod::Stored | CompressionMethod::Deflated) {
        return Ok(());
    }
    let known = OTHER_METHODS.iter().find(|(known, _)| *known == method);
    let name = known.map_or_else(|| format!("the method {method}"), |(_, name)| (*name).to_owned());
    Err(unsupported(format!("{} is compressed with {name}, which is not supported", quote(path))))
}

fn unsupported(message: String) -> Problem {
    let fix = "unpack it, and make a zip archive with Deflate and no password";
    Problem::of_kind(ProblemKind::Unsupported, message)
        .with_fix(fix)
        .with_command_fix(|command| format!("{fix}; for a mod, `{command} build` does that"))
}

/// Takes away the folders that hold all the files, as in a zip from GitHub or from a file manager.
pub(super) fn without_top_folders(files: Files) -> Files {
    let mut visible = files.keys().filter(|path| !path.starts_with('.'));
    let Some(first) = visible.next() else { return files };
    // The paths are sorted, so what the first and the last share, all share.
    let last = visible.next_back().unwrap_or(first);
    let mut folders = first.rmatch_indices('/').map(|(end, _)| &first[..=end]);
    let Some(folder) = folders.find(|folder| last.starts_with(folder)).map(str::to_owned) else {
        return files;
    };
    files
        .into_iter()
        .filter_map(|(path, bytes)| Some((path.strip_prefix(&folder)?.to_owned(), bytes)))
        .collect()
}
