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
use crate::presentation::is_web_page;
use crate::text::{listed, quote, suggest};
use crate::{
    Digest, LoadOptions, Manifest, Origin, Package, Presentation, Problem, ProblemKind, Problems, Relation,
    RelationKind, Requirement,
};

pub(crate) const INDEX_FILE: &str = "index.json";
pub(super) const INDEX_BYTES_MAX: u64 = 128 * MIB;
const DESCRIPTION_CHARS_MAX: usize = 500;
const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct Header {
    format: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Index {
    format: u32,
    pub mods: Vec<Listing>,
    /// Releases whose files are gone. Their versions can never be used for other content.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<Listing>,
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
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    provides: BTreeMap<String, Version>,
    #[serde(flatten)]
    presentation: Presentation,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    /// The key that signed it. Only a search trusts this: a lock takes the key from the file itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// If it is withdrawn, the reason, which may be empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withdrawn: Option<String>,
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
        Ok(Self::of(&Package::from_archive(&path, &bytes)?, &bytes, file))
    }

    /// `bytes` are those of the package's `.mod` file.
    pub(super) fn of(package: &Package, bytes: &[u8], file: String) -> Self {
        let Manifest { name, version, client, api, relations, provides, presentation, description, .. } =
            package.manifest().clone();
        let description = description.map(|text| text.chars().take(DESCRIPTION_CHARS_MAX).collect());
        let key = package.signer().map(str::to_owned);
        let listed =
            |Relation { name, version, kind, ordered, .. }| ListedRelation { name, version, kind, ordered };
        let size = bytes.len() as u64;
        let sha256 = Digest::of(bytes);
        let digest = package.digest();
        let relations = relations.into_iter().map(listed).collect();
        Self {
            name,
            version,
            file,
            size,
            sha256,
            digest,
            client,
            api,
            relations,
            provides,
            presentation,
            description,
            key,
            withdrawn: None,
        }
    }

    /// If it is withdrawn, the end of a sentence that says so.
    pub(crate) fn withdrawal(&self) -> Option<String> {
        Some(match self.withdrawn.as_deref()? {
            "" => "is withdrawn".into(),
            reason => format!("is withdrawn: {}", quote(reason)),
        })
    }

    pub(super) fn label(&self) -> String {
        format!("`{}` {}", self.name, self.version)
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
            description: self.description.clone(),
            presentation: Presentation {
                homepage: self.presentation.homepage.clone().filter(|address| is_web_page(address)),
                ..self.presentation.clone()
            },
            provides: self.provides.clone(),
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
        let names = self
            .relations
            .iter()
            .map(|relation| &relation.name)
            .chain([&self.name])
            .chain(self.provides.keys());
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

pub(super) fn parse(label: &Path, bytes: &[u8]) -> Result<Index, Problem> {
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
    index
        .mods
        .iter()
        .chain(&index.removed)
        .try_for_each(Listing::check)
        .map_err(|problem| damaged(problem.message()))?;
    Ok(index)
}

impl Index {
    pub fn empty() -> Self {
        Self { format: FORMAT, mods: Vec::new(), removed: Vec::new() }
    }

    /// The index in `folder`, or an empty one if it has none.
    pub fn read(folder: &Path) -> Result<Self, Problem> {
        let path = folder.join(INDEX_FILE);
        if path.exists() { parse(&path, &disk::read(&path, INDEX_BYTES_MAX)?) } else { Ok(Self::empty()) }
    }

    pub fn write(&self, folder: &Path) -> Result<PathBuf, Problem> {
        let json = serde_json::to_string_pretty(self).map_err(|error| Problem::new(error.to_string()))?;
        let path = folder.join(INDEX_FILE);
        disk::write_atomically(&path, (json + "\n").as_bytes())?;
        Ok(path)
    }
}

/// The mods in a folder. Its index, if it has one, saves opening the files that it lists.
///
/// A file that cannot be read is left out with a warning, since it may be on its way in. What makes the whole
/// list doubtful is added to `problems`.
pub(super) fn list_folder(
    folder: &Path,
    options: &LoadOptions,
    problems: &mut Problems,
) -> Result<Vec<Listing>, Problems> {
    let indexed = problems.keep(Index::read(folder)).map(|index| index.mods).unwrap_or_default();
    let mut unreadable = Problems::new();
    let listings = scan(folder, indexed, options, &mut unreadable)?;
    for problem in unreadable {
        options.warn(&format!("a file in the repository is passed over: {problem}"));
    }
    check_twins(folder, &listings, problems);
    Ok(listings)
}

/// Those of `listings` whose files are in `folder`, and a new one for each other `.mod` file there.
pub(super) fn scan(
    folder: &Path,
    mut listings: Vec<Listing>,
    options: &LoadOptions,
    unreadable_files: &mut Problems,
) -> Result<Vec<Listing>, Problems> {
    let unreadable = failed("read the repository", folder);
    let mut files = BTreeSet::new();
    let mut zips = BTreeSet::new();
    for entry in fs::read_dir(folder).map_err(&unreadable)? {
        let name = entry.map_err(&unreadable)?.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') {
            continue;
        } else if has_extension(Path::new(&name), "mod") {
            files.insert(name);
        } else if has_extension(Path::new(&name), "zip") {
            zips.insert(quote(&name));
        }
    }
    if !zips.is_empty() {
        options.warn(&format!(
            "{}: only files whose names end in .mod are mods, so these are ignored: {}",
            folder.display(),
            listed(zips)
        ));
    }
    listings.retain(|listing| files.remove(&listing.file));
    for file in files {
        options.cancel.check()?;
        listings.extend(unreadable_files.keep(Listing::read(folder, file)));
    }
    sort(&mut listings);
    Ok(listings)
}

pub(super) fn sort(listings: &mut [Listing]) {
    listings.sort_by(|a, b| (&a.name, &a.version, &a.file).cmp(&(&b.name, &b.version, &b.file)));
}

/// Reports different files that have one name and version. `listings` are sorted.
pub(super) fn check_twins(folder: &Path, listings: &[Listing], problems: &mut Problems) {
    for (first, second) in listings.iter().zip(listings.iter().skip(1)) {
        if (&first.name, &first.version) == (&second.name, &second.version) && first.sha256 != second.sha256 {
            let message = format!(
                "{} and {} are both {}, but differ",
                quote(&first.file),
                quote(&second.file),
                first.label()
            );
            problems.push(
                Problem::invalid(message).in_file(folder).with_fix("remove one, or give it a new version"),
            );
        }
    }
}

/// The version of one release, as a person names it.
pub(crate) fn parse_version(text: &str) -> Result<Version, Problem> {
    Version::parse(text.trim().trim_start_matches('=')).map_err(|_| {
        Problem::invalid(format!("{} is not the version of one release", quote(text)))
            .with_fix("write three numbers, such as 1.2.0")
    })
}

/// Fails unless `listings` have this release, and then says what they do have.
pub(crate) fn find_release<'a>(
    listings: impl Iterator<Item = &'a Listing> + Clone,
    name: &str,
    version: &Version,
) -> Result<(), Problem> {
    let versions: BTreeSet<_> =
        listings.clone().filter(|one| one.name == name).map(|one| &one.version).collect();
    if versions.contains(version) {
        return Ok(());
    }
    let fix = match versions.is_empty() {
        true => suggest(name, listings.map(|one| &*one.name).collect::<BTreeSet<_>>()),
        false => format!("name one of its versions: {}", listed(versions.into_iter().rev())),
    };
    Err(Problem::of_kind(ProblemKind::NotFound, format!("there is no release {} {version}", quote(name)))
        .with_fix(fix))
}
