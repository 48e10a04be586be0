//! A repository's `index.json`: enough of each mod to choose versions without fetching any.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::archive::check_path;
use crate::disk::{self, MIB, failed, has_extension};
use crate::document::check_name;
use crate::lock::check_format;
use crate::package::PACKAGE_BYTES_MAX;
use crate::text::quote;
use crate::{
    CancelToken, Digest, Manifest, Origin, Package, Problem, ProblemKind, Problems, Relation, RelationKind,
    Requirement,
};

pub(crate) const INDEX_FILE: &str = "index.json";
pub(super) const INDEX_BYTES_MAX: u64 = 128 * MIB;
const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct Header {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Index {
    format: u32,
    mods: Vec<Listing>,
}

/// One `.mod` file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Listing {
    /// The mod's name.
    pub name: String,
    /// Its version.
    pub version: Version,
    /// The file's path within the repository.
    pub file: String,
    /// The file's size in bytes.
    pub size: u64,
    /// The hash of the whole file.
    pub sha256: Digest,
    /// The mod's digest.
    pub digest: Digest,
    client: bool,
    api: Requirement,
    relations: Vec<ListedRelation>,
}

#[derive(Clone, Serialize, Deserialize)]
struct ListedRelation {
    name: String,
    version: Requirement,
    kind: RelationKind,
    ordered: bool,
}

impl Listing {
    fn read(folder: &Path, file: String) -> Result<Self, Problems> {
        let path = folder.join(&file);
        check_path(&file).map_err(|problem| problem.in_file(&path))?;
        let bytes = disk::read(&path, PACKAGE_BYTES_MAX)?;
        let package = Package::from_archive(&path, &bytes)?;
        let Manifest { name, version, client, api, relations, .. } = package.manifest().clone();
        let listed =
            |Relation { name, version, kind, ordered, .. }| ListedRelation { name, version, kind, ordered };
        let size = bytes.len() as u64;
        let sha256 = Digest::of(&bytes);
        let digest = package.digest();
        let relations = relations.into_iter().map(listed).collect();
        Ok(Self { name, version, file, size, sha256, digest, client, api, relations })
    }

    /// As much of its manifest as the solver needs. `file` names it in messages.
    pub fn manifest(&self, file: &Path) -> Manifest {
        let origin = Origin::new(file, "");
        let relation = |ListedRelation { name, version, kind, ordered }| Relation {
            name,
            version,
            kind,
            ordered,
            origin: origin.clone(),
        };
        Manifest {
            name: self.name.clone(),
            version: self.version.clone(),
            client: self.client,
            description: None,
            authors: Vec::new(),
            license: None,
            api: self.api.clone(),
            relations: self.relations.iter().cloned().map(relation).collect(),
            settings: Vec::new(),
            quotas: Vec::new(),
            origin,
        }
    }

    fn check(&self) -> Result<(), Problem> {
        check_path(&self.file)?;
        let names = self.relations.iter().map(|relation| &relation.name).chain([&self.name]);
        for name in names {
            check_name(name, "mod")?;
        }
        if self.size > PACKAGE_BYTES_MAX {
            return Err(Problem::of_kind(
                ProblemKind::TooLarge,
                format!("{} is larger than a mod may be", quote(&self.file)),
            ));
        }
        Ok(())
    }
}

pub(super) fn parse(label: &Path, bytes: &[u8]) -> Result<Vec<Listing>, Problem> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let damaged = |cause: &str| {
        Problem::of_kind(ProblemKind::Damaged, format!("this is not a repository's index: {cause}"))
            .in_file(label)
            .with_fix("check the address, or tell the repository's owner")
            .with_command_fix(|command| {
                format!("check the address, or have its owner run `{command} repo index` again")
            })
    };
    let Header { format } = serde_json::from_slice(bytes).map_err(|error| damaged(&error.to_string()))?;
    check_format(format, FORMAT, label)?;
    let index: Index = serde_json::from_slice(bytes).map_err(|error| damaged(&error.to_string()))?;
    index.mods.iter().try_for_each(Listing::check).map_err(|problem| damaged(problem.message()))?;
    Ok(index.mods)
}

/// The mods in a folder. Its index, if it has one, saves opening the files that it lists.
pub(super) fn list_folder(folder: &Path, cancel: &CancelToken) -> Result<Vec<Listing>, Problems> {
    let index = folder.join(INDEX_FILE);
    let indexed =
        if index.exists() { parse(&index, &disk::read(&index, INDEX_BYTES_MAX)?)? } else { Vec::new() };
    scan(folder, indexed, cancel)
}

fn scan(folder: &Path, mut listings: Vec<Listing>, cancel: &CancelToken) -> Result<Vec<Listing>, Problems> {
    let unreadable = failed("read the repository", folder);
    let mut files = BTreeSet::new();
    for entry in fs::read_dir(folder).map_err(&unreadable)? {
        let name = entry.map_err(&unreadable)?.file_name().to_string_lossy().into_owned();
        if has_extension(Path::new(&name), "mod") && !name.starts_with('.') {
            files.insert(name);
        }
    }
    listings.retain(|listing| files.remove(&listing.file));
    let mut problems = Problems::new();
    for file in files {
        cancel.check()?;
        listings.extend(problems.keep(Listing::read(folder, file)));
    }
    listings.sort_by(|a, b| (&a.name, &a.version, &a.file).cmp(&(&b.name, &b.version, &b.file)));

    let mut seen = BTreeMap::new();
    for listing in &listings {
        let Listing { name, version, file, sha256, .. } = listing;
        if let Some(other) = seen.insert((name, version), listing).filter(|other| other.sha256 != *sha256) {
            let message =
                format!("{} and {} are both `{name}` {version}, but differ", quote(&other.file), quote(file));
            problems.push(
                Problem::invalid(message).in_file(folder).with_fix("remove one, or give it a new version"),
            );
        }
    }
    problems.or_ok(listings)
}

/// Writes the `index.json` of a folder of `.mod` files, so that any static web server can serve it.
///
/// Returns its path, and the mods that it lists.
pub fn write_index(folder: &Path, cancel: &CancelToken) -> Result<(PathBuf, Vec<Listing>), Problems> {
    let index = Index { format: FORMAT, mods: scan(folder, Vec::new(), cancel)? };
    let json = serde_json::to_string_pretty(&index).map_err(|error| Problem::new(error.to_string()))?;
    let path = folder.join(INDEX_FILE);
    cancel.check()?;
    disk::write_atomically(&path, (json + "\n").as_bytes())?;
    Ok((path, index.mods))
}
