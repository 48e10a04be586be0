//! Changing a repository. A version that its index has listed keeps its content for ever.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::index::{INDEX_FILE, Index, Listing, check_twins, find_release, parse_version, scan, sort};
use crate::package::PACKAGE_BYTES_MAX;
use crate::{Digest, LoadOptions, Package, Problem, ProblemKind, Problems, command_hint, disk};

const LOCK_FILE_NAME: &str = ".publishing";

/// The path of an index that was written, and the mods that it lists.
pub type Indexed = (PathBuf, Vec<Listing>);

/// Writes the `index.json` of a folder of `.mod` files, so that any static web server can serve it.
pub fn write_index(folder: &Path, options: &LoadOptions) -> Result<Indexed, Problems> {
    publish(folder, &[], options)
}

/// Copies `.mod` files into `folder`, and writes its index. If one is refused, nothing is written.
pub fn publish(folder: &Path, files: &[&Path], options: &LoadOptions) -> Result<Indexed, Problems> {
    let mut problems = Problems::new();
    let releases: Vec<_> =
        files.iter().filter_map(|file| Some((file, problems.keep(read_release(file))?))).collect();
    if problems.is_empty() && !files.is_empty() {
        fs::create_dir_all(folder).map_err(disk::failed("make the repository", folder))?;
    }
    let _lock = lock(folder, options);
    let old = Index::read(folder).or_else(|problem| {
        if problem.kind() != ProblemKind::Damaged {
            return Err(problem);
        }
        options.warn(
            "the old index.json is damaged, so what it said of published and withdrawn releases is lost",
        );
        Ok(Index::empty())
    })?;
    let mut index = Index::empty();
    if folder.exists() || files.is_empty() {
        index.mods = scan(folder, Vec::new(), options, &mut problems)?;
    }
    let mut copies = Vec::new();
    let mut by_file: BTreeMap<_, _> = index.mods.iter().map(|one| one.file.clone()).zip(0..).collect();
    let mut by_label: BTreeMap<_, _> = index.mods.iter().map(Listing::label).zip(0..).collect();
    for (file, (listing, bytes)) in releases {
        let rival: Option<&usize> = by_file.get(&listing.file).or(by_label.get(&listing.label()));
        match rival.map(|&position| &index.mods[position]) {
            Some(other) if other.sha256 == listing.sha256 => {
                options.warn(&format!("{} is there already", listing.label()))
            }
            Some(other) => {
                problems.push(changed(other, &listing).in_file(file).with_fix("give this one a new version"))
            }
            None => {
                copies.push((folder.join(&listing.file), bytes));
                by_file.insert(listing.file.clone(), index.mods.len());
                by_label.insert(listing.label(), index.mods.len());
                index.mods.push(listing);
            }
        }
    }
    sort(&mut index.mods);
    check_twins(folder, &index.mods, &mut problems);
    let warnings = carry_over(old, &mut index, folder, &mut problems);
    problems.or_ok(())?;
    for warning in warnings {
        options.warn(&warning);
    }
    options.cancel.check()?;
    // The files come first, so that the index never lists one that is not there yet.
    for (path, bytes) in copies {
        disk::write_atomically(&path, &bytes)?;
    }
    Ok((index.write(folder)?, index.mods))
}

/// Waits for others who are changing the repository, since each of them rewrites its whole index. A folder that
/// cannot be locked, as on some network shares, is changed without a lock.
fn lock(folder: &Path, options: &LoadOptions) -> Option<File> {
    disk::lock(&folder.join(LOCK_FILE_NAME), "lock the repository", &options.cancel).ok()
}

/// The bytes of the `.mod` file at `path`.
pub(crate) fn read_built(path: &Path) -> Result<Vec<u8>, Problem> {
    if path.is_dir() {
        return Err(Problem::invalid("this is a folder, and a .mod file is needed here")
            .in_file(path)
            .with_fix("build the mod first")
            .with_command_fix(|command| format!("make one with `{command} build`")));
    }
    disk::read(path, PACKAGE_BYTES_MAX)
}

fn read_release(path: &Path) -> Result<(Listing, Vec<u8>), Problems> {
    let bytes = read_built(path)?;
    let package = Package::from_archive(path, &bytes)?;
    Ok((Listing::of(&package, &bytes, package.file_name()), bytes))
}

fn changed(published: &Listing, new: &Listing) -> Problem {
    let what = if published.digest == new.digest {
        "another signature, or other translations, assets or packing"
    } else {
        "other content"
    };
    let message = format!(
        "{} is published already, and this file has {what}; a published version never changes",
        published.label()
    );
    Problem::of_kind(ProblemKind::AlreadyExists, message)
}

/// Holds `index` to what `old` has published, and keeps its withdrawals. Returns warnings.
fn carry_over(old: Index, index: &mut Index, folder: &Path, problems: &mut Problems) -> Vec<String> {
    let mut warnings = Vec::new();
    let keys: BTreeMap<_, _> = old.mods.iter().map(|one| (one.name.clone(), one.key.clone())).collect();
    let was_there = old.mods.into_iter().map(|one| (one, true));
    let all = was_there.chain(old.removed.into_iter().map(|one| (one, false)));
    let mut published: BTreeMap<_, _> = all.map(|entry| (entry.0.label(), entry)).collect();
    for listing in &mut index.mods {
        match published.get(&listing.label()) {
            Some((earlier, _)) if earlier.sha256 == listing.sha256 => listing.withdrawn.clone_from(&earlier.withdrawn),
            Some((earlier, _)) => problems.push(
                changed(earlier, listing)
                    .in_file(folder.join(&listing.file))
                    .with_fix("give the changed mod a new version, and restore or delete this file"),
            ),
            None if keys.get(&listing.name).is_some_and(|key| key.is_some() && *key != listing.key) => warnings.push(format!(
                "{} is not signed by the key of the release before it, so admins must accept that before they can update",
                listing.label()
            )),
            None => {}
        }
    }
    for listing in &index.mods {
        published.remove(&listing.label());
    }
    for (label, (listing, was_there)) in published {
        if was_there {
            let Listing { name, version, .. } = &listing;
            let how = command_hint("withdraw it", |command| {
                format!("run `{command} repo withdraw {name}@{version}`")
            });
            warnings.push(format!("the file of {label} is gone, which breaks packs that pin it; to spare them, restore it and {how}"));
        }
        index.removed.push(listing);
    }
    warnings
}

/// Marks a release as withdrawn for `reason`, or as available again if that is `None`. Its file stays.
pub fn withdraw(
    folder: &Path,
    name: &str,
    version: &str,
    reason: Option<&str>,
    options: &LoadOptions,
) -> Result<Indexed, Problems> {
    let version = parse_version(version)?;
    if !folder.join(INDEX_FILE).exists() {
        let problem =
            Problem::of_kind(ProblemKind::NotFound, "this folder has no index.json").in_file(folder);
        let problem = problem.with_fix("name the repository's folder, and write its index first");
        return Err(problem
            .with_command_fix(|command| {
                format!("name the repository's folder, and run `{command} repo index` there first")
            })
            .into());
    }
    let _lock = lock(folder, options);
    let mut index = Index::read(folder)?;
    find_release(index.mods.iter(), name, &version).map_err(|problem| problem.in_file(folder))?;
    for listing in index.mods.iter_mut().filter(|one| one.name == name && one.version == version) {
        listing.withdrawn = reason.map(str::to_owned);
    }
    options.cancel.check()?;
    Ok((index.write(folder)?, index.mods))
}

/// Writes a `.mod` file, unless that would replace one which the index beside it has published.
pub fn write_unpublished(package: &Package, path: &Path) -> Result<(), Problem> {
    let bytes = package.to_archive()?;
    let published = Index::read(disk::parent(path)).map(|index| index.mods).unwrap_or_default();
    if let Some(listing) = published.iter().find(|listing| path.ends_with(&listing.file))
        && listing.sha256 != Digest::of(&bytes)
        && path.exists()
    {
        let problem = changed(listing, &Listing::of(package, &bytes, String::new()));
        return Err(problem.in_file(path).with_fix("give the mod a new version, and its file a new name"));
    }
    disk::write_atomically(path, &bytes)
}
