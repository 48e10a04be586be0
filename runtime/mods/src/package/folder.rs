//! The files of a mod that is a folder.

use std::fs;
use std::path::Path;

use super::layout::{COMPONENT, NAMES, PACKAGE_BYTES_MAX, Role, is_source, role};
use crate::archive::{ENTRIES_MAX, Files};
use crate::disk::{self, failed};
use crate::{Problem, ProblemKind, Problems};

/// Lists only what belongs to a mod, so a `target` or `.git` folder beside it costs nothing. A file that
/// cannot be part of a mod is added to `problems` instead.
pub(super) fn list(root: &Path, problems: &mut Problems) -> Result<Vec<String>, Problem> {
    let mut paths = Vec::new();
    let mut folders = vec![String::new()];
    let is_source = is_source(root);
    while let Some(prefix) = folders.pop() {
        let folder = root.join(&prefix);
        let unreadable = failed("read the folder", &folder);
        for entry in fs::read_dir(&folder).map_err(&unreadable)? {
            let entry = entry.map_err(&unreadable)?;
            let name = entry.file_name();
            let path = format!("{prefix}{}", name.to_string_lossy());
            let kind = entry.file_type().map_err(&unreadable)?;
            let is_folder = kind.is_dir() || kind.is_symlink() && entry.path().is_dir();
            let belongs = match &*path {
                _ if is_folder => role(&format!("{path}/any.toml")) != Role::Stray,
                COMPONENT | NAMES => !is_source,
                _ => role(&path) != Role::Stray,
            };
            let refuse =
                |message: &str, fix: &str| Problem::invalid(message).in_file(entry.path()).with_fix(fix);
            if !belongs {
                continue;
            } else if name.to_str().is_none() {
                problems.push(refuse("this name is not Unicode", "rename it"));
            } else if kind.is_symlink() && (is_folder || !leads_within(&entry.path(), root)) {
                // Following such a link could put any file of this computer into a published archive.
                problems
                    .push(refuse("this is a link to a folder, or out of the mod", "put a copy here instead"));
            } else if is_folder {
                folders.push(path + "/");
            } else {
                paths.push(path);
            }
        }
    }
    Ok(paths)
}

pub(super) fn read(root: &Path) -> Result<Files, Problems> {
    let mut problems = Problems::new();
    let mut paths = list(root, &mut problems)?;
    if paths.len() > ENTRIES_MAX {
        return Err(Problem::of_kind(
            ProblemKind::TooLarge,
            format!("a mod has at most {ENTRIES_MAX} files"),
        )
        .in_file(root)
        .into());
    }
    let sizes = paths.iter().filter_map(|path| Some(fs::metadata(root.join(path)).ok()?.len()));
    if sizes.fold(0, u64::saturating_add) > PACKAGE_BYTES_MAX {
        return Err(disk::too_large(root, PACKAGE_BYTES_MAX).into());
    }
    paths.sort();
    let read =
        |path: String| Some((path.clone(), problems.keep(disk::read(&root.join(path), PACKAGE_BYTES_MAX))?));
    let files = paths.into_iter().filter_map(read).collect();
    problems.or_ok(files)
}

fn leads_within(link: &Path, root: &Path) -> bool {
    matches!((link.canonicalize(), root.canonicalize()), (Ok(target), Ok(root)) if target.starts_with(&root))
}
