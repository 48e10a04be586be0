//! Reading untrusted zip archives into memory, and writing reproducible ones.

mod foreign;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Read, Write};
use std::path::Path;

use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

pub(crate) use self::foreign::is_litter;
use crate::disk::MIB;
use crate::text::quote;
use crate::{Problem, ProblemKind, Problems};

/// Contents by path, with `/` between a path's parts.
pub type Files = BTreeMap<String, Vec<u8>>;

pub(crate) const ENTRIES_MAX: usize = 60_000;
const PATH_BYTES_MAX: usize = 512;
/// An archive may unpack to this many times its size, plus [`EXPANSION_FREE_BYTES`].
pub(crate) const EXPANSION_MAX: u64 = 100;
const EXPANSION_FREE_BYTES: u64 = 4 * MIB;

fn exceeds_expansion_limit(packed_bytes: usize, unpacked_bytes: u64) -> bool {
    unpacked_bytes > packed_bytes as u64 * EXPANSION_MAX + EXPANSION_FREE_BYTES
}

/// Whether the file starts as a zip archive does.
pub(crate) fn is_zip(path: &Path) -> bool {
    let mut start = [0; 4];
    std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"PK\x03\x04"
}

/// Refuses a path that could leave the folder that it is joined to, on any platform.
pub(crate) fn check_path(path: &str) -> Result<(), Problem> {
    // Windows drops the dots and spaces that end a name, so `.. ` is `..` there.
    let cause = if path.split('/').any(|part| part.trim_end_matches(['.', ' ']).is_empty()) {
        "could lead out of its folder"
    } else if path.contains(|character: char| matches!(character, '\\' | ':') || character.is_control()) {
        "holds a backslash, a colon or a control character"
    } else if path.len() > PATH_BYTES_MAX {
        "is too long"
    } else {
        return Ok(());
    };
    Err(Problem::invalid(format!("the path {} {cause}", quote(path))).with_fix(format!(
        "use a plain relative path of at most {PATH_BYTES_MAX} bytes, with `/` between its parts"
    )))
}

/// What an archive holds.
pub(crate) struct Unpacked {
    pub files: Files,
    /// Whether every entry has the date and the mode that [`pack`] gives it.
    pub is_own: bool,
}

/// The files in an archive, which may unpack to `bytes_max` in all. `label` names it in messages.
pub(crate) fn unpack(label: &Path, bytes: &[u8], bytes_max: u64) -> Result<Unpacked, Problems> {
    foreign::check_format(bytes).map_err(|problem| problem.in_file(label))?;
    let refuse = |message: String| Problem::invalid(message).in_file(label);
    let too_large = |message: String| refuse(message).with_kind(ProblemKind::TooLarge);
    let damaged = |cause: &dyn std::fmt::Display| {
        refuse(format!("this is not a whole zip archive: {cause}"))
            .with_kind(ProblemKind::Damaged)
            .with_fix("get a fresh copy of the file")
    };
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|error| damaged(&error))?;
    if archive.len() > ENTRIES_MAX {
        return Err(too_large(format!("the archive has more than {ENTRIES_MAX} entries")).into());
    } else if archive.has_duplicate_names() {
        return Err(refuse("the archive has duplicate names: two entries share a path".into()).into());
    }

    let mut problems = Problems::new();
    let mut wanted = Vec::new();
    let mut seen = BTreeSet::new();
    let mut total_bytes = 0u64;
    let mut is_own = true;
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index).map_err(|error| damaged(&error))?;
        is_own &= entry.last_modified() == Some(DateTime::default()) && entry.unix_mode() == Some(0o100_644);
        // Windows PowerShell puts backslashes between a path's parts.
        let name = entry.name().map_err(|error| damaged(&error))?.replace('\\', "/");
        let path = name.trim_start_matches("./");
        let is_folder = name.ends_with('/');
        if is_folder && path.is_empty() || is_litter(path) {
            continue;
        } else if let Err(problem) = check_path(path.strip_suffix('/').unwrap_or(path)) {
            problems.push(problem.in_file(label));
        } else if entry.is_symlink() {
            problems.push(refuse(format!("{} is a link", quote(path))).with_fix("pack the file itself"));
        } else if !is_folder && !seen.insert(path.to_lowercase()) {
            problems.push(refuse(format!("the archive has duplicate names: {}, ignoring case", quote(path))));
        } else if !is_folder {
            foreign::check_entry(path, entry.compression(), entry.encrypted())
                .map_err(|problem| problem.in_file(label))?;
            total_bytes = total_bytes.saturating_add(entry.size());
            wanted.push((index, path.to_owned(), entry.size()));
        }
    }
    if exceeds_expansion_limit(bytes.len(), total_bytes) {
        let message = format!("the archive would expand from {} bytes to {total_bytes}", bytes.len());
        problems.push(too_large(message).with_fix(format!("the limit is {EXPANSION_MAX} times its size")));
    } else if total_bytes > bytes_max {
        let message = format!("the archive would expand to {total_bytes} bytes, past a limit of {bytes_max}");
        problems.push(too_large(message));
    }

    let mut files = problems.or_ok(Files::new())?;
    // No checksum covers a file's name. If a name were damaged, its file would be ignored without a message.
    archive.validate_header_consistency().map_err(|error| damaged(&error))?;
    for (index, path, size) in wanted {
        let mut contents = Vec::new();
        let entry = archive.by_index(index).map_err(|error| damaged(&error))?;
        // The sizes were checked above, so an entry is held to the size that it declared.
        entry.take(size + 1).read_to_end(&mut contents).map_err(|error| damaged(&error))?;
        if contents.len() as u64 != size {
            return Err(damaged(&format!("{} is not the size that it declares", quote(&path))).into());
        }
        files.insert(path, contents);
    }
    Ok(Unpacked { files: foreign::without_top_folders(files), is_own })
}

/// Makes an archive. The same `files` give the same bytes, unless a game's build chooses another zlib for flate2.
pub(crate) fn pack(files: &[(&str, &[u8])]) -> Result<Vec<u8>, Problem> {
    let write = |compress: bool| -> ZipResult<Vec<u8>> {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for &(path, contents) in files {
            let deflate = compress && !path.ends_with(".mod");
            let options = SimpleFileOptions::default()
                .compression_method(if deflate {
                    CompressionMethod::Deflated
                } else {
                    CompressionMethod::Stored
                })
                .last_modified_time(DateTime::default())
                .system(System::Unix)
                .unix_permissions(0o644);
            writer.start_file(path, options)?;
            writer.write_all(contents)?;
        }
        Ok(writer.finish()?.into_inner())
    };
    let total_bytes = files.iter().map(|(_, contents)| contents.len() as u64).sum();
    // Content that compresses beyond the expansion limit is stored uncompressed, so that `unpack` accepts it.
    write(true)
        .and_then(
            |bytes| if exceeds_expansion_limit(bytes.len(), total_bytes) { write(false) } else { Ok(bytes) },
        )
        .map_err(|error| Problem::new(format!("cannot make the archive: {error}")))
}
