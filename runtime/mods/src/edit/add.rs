//! Bringing mods into a pack: new ones, and disabled ones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use semver::{BuildMetadata, Version};

use super::draft::{Draft, Edited};
use super::relative::relative;
use super::request::{ModRequest, Source};
use crate::document::check_name;
use crate::local::read_from_disk;
use crate::repository::Repositories;
use crate::resolve::Pins;
use crate::text::{quote, suggest};
use crate::{Builder, LoadOptions, LoadedMod, Package, Problem, ProblemKind, Problems, Requirement, disk};

/// What a request asks of a mod's line in `[mods]`.
#[derive(PartialEq)]
enum Wanted {
    Path(String),
    Matching(String),
    /// The line stays as it is. A new line follows from the version that is chosen.
    Any,
}

/// Adds mods, with all that they require.
pub fn add_mods(
    path: &Path,
    mods: &[ModRequest],
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<Edited, Problems> {
    let mut draft = Draft::open(path, options)?;
    let lock = draft.lock.clone();
    let mut pins = Pins::of(lock.as_deref());
    let requests = read_requests(&draft, mods, options)?;
    let mut unversioned = BTreeSet::new();
    for (name, wanted) in &requests {
        match wanted {
            Wanted::Path(path) => draft.text.set_path(name, path),
            Wanted::Matching(text) => {
                let exact = Requirement::parse(text)?.exact();
                pins.kept.retain(|pinned, pin| {
                    pinned != name || exact.as_ref().is_none_or(|exact| exact == pin.version)
                });
                match exact.filter(|exact| disabled_path_has(&draft, name, exact)) {
                    Some(_) => draft.enable(name),
                    None => draft.text.set_requirement(name, text),
                }
            }
            Wanted::Any if draft.original.is_disabled(name) => draft.enable(name),
            Wanted::Any if draft.original.mods.iter().any(|listed| listed.name == *name) => {}
            Wanted::Any => {
                draft.text.set_requirement(name, "*");
                unversioned.insert(&**name);
            }
        }
    }
    let mut mods = draft.select(&pins, options)?;
    if replace_provided(&mut draft, &mods, &requests, options) {
        mods = draft.select(&pins, options)?;
    }
    for one in mods.iter().filter(|one| unversioned.contains(one.name())) {
        let chosen = Version { build: BuildMetadata::EMPTY, ..one.manifest().version.clone() };
        draft.text.set_requirement(one.name(), &chosen.to_string());
    }
    let set = draft.load(mods, options, builder)?;
    draft.save(set, options)
}

/// Each mod's name with what is asked of it, in the order given.
fn read_requests(
    draft: &Draft,
    mods: &[ModRequest],
    options: &LoadOptions,
) -> Result<Vec<(String, Wanted)>, Problems> {
    let mut problems = Problems::new();
    let mut requests: Vec<(String, Wanted)> = Vec::new();
    let mut positions = BTreeMap::new();
    for request in mods {
        let Some((name, wanted)) = problems.keep(read_request(draft, request, options)) else { continue };
        let position = *positions.entry(name.clone()).or_insert(requests.len());
        match requests.get(position) {
            None => requests.push((name, wanted)),
            Some((_, earlier)) if *earlier == wanted => {}
            Some(_) => problems.push(
                Problem::invalid(format!("`{name}` is asked for twice, in different ways"))
                    .with_fix("name it once"),
            ),
        }
    }
    problems.or_ok(requests)
}

fn read_request(
    draft: &Draft,
    request: &ModRequest,
    options: &LoadOptions,
) -> Result<(String, Wanted), Problems> {
    match &request.0 {
        Source::Path { path, is_ambiguous } => {
            let text = path.to_string_lossy();
            if *is_ambiguous && Repositories::new(&draft.original, options)?.offers()?.contains_key(&*text) {
                let problem =
                    Problem::invalid(format!("`{text}` is both a folder here and a mod in the repositories"));
                return Err(problem
                    .with_fix(format!("write `./{text}` for the folder, or `{text}@*` for the repositories"))
                    .into());
            }
            let package = Package::read(path)?;
            let folder = disk::parent(draft.original.file.file());
            Ok((package.manifest().name.clone(), Wanted::Path(relative(path, folder)?)))
        }
        Source::Repository { name, requirement: Some(text) } => {
            check_name(name, "mod")?;
            if let (None, Some((before, _))) = (Requirement::parse(text)?.exact(), text.split_once('+')) {
                let version = text.trim_start_matches(|character: char| !character.is_ascii_digit());
                let problem = Problem::invalid(format!(
                    "{} names one build, but allows other versions too",
                    quote(text)
                ));
                let fix =
                    format!("write `{name}@={version}` for that very build, or `{name}@{before}` for any");
                return Err(problem.with_fix(fix).into());
            }
            Ok((name.clone(), Wanted::Matching(text.clone())))
        }
        Source::Repository { name, requirement: None } => {
            Ok((check_name(name, "mod")?.to_owned(), Wanted::Any))
        }
    }
}

/// Whether the pack has exactly this release by path, disabled.
fn disabled_path_has(draft: &Draft, name: &str, version: &Version) -> bool {
    let pack = &draft.original;
    let listed = pack.disabled.iter().find(|one| one.name == name);
    let found = listed.and_then(|listed| read_from_disk(pack, listed, listed.path.as_ref()?).ok());
    found.is_some_and(|one| one.manifest().version == *version)
}

/// Puts each new mod in the place of those that it stands in for. Returns whether there were any.
fn replace_provided(
    draft: &mut Draft,
    mods: &[LoadedMod],
    requests: &[(String, Wanted)],
    options: &LoadOptions,
) -> bool {
    let is_requested = |name: &str| requests.iter().any(|(requested, _)| requested == name);
    let mut has_replaced = false;
    for one in mods.iter().filter(|one| !one.manifest().provides.is_empty() && is_requested(one.name())) {
        for old in one.manifest().provides.keys().filter(|old| !is_requested(old)) {
            if !draft.original.is_disabled(old) && draft.original.mentioned().any(|name| name == old) {
                options.warn(&format!(
                    "`{}` stands in for `{old}`, and takes its place and its settings",
                    one.name()
                ));
                draft.text.hand_over(old, one.name());
                draft.forget(old);
                has_replaced = true;
            }
        }
    }
    has_replaced
}

/// Enables mods. They come back in the versions that they had.
pub fn enable_mods(
    path: &Path,
    names: &[String],
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<Edited, Problems> {
    let mut draft = Draft::open(path, options)?;
    let lock = draft.lock.clone();
    let mut problems = Problems::new();
    for name in names {
        if draft.original.is_disabled(name) {
            draft.enable(name);
        } else if draft.original.mods.iter().any(|one| one.name == *name) {
            options.warn(&format!("`{name}` is enabled already"));
        } else {
            let problem = Problem::of_kind(
                ProblemKind::NotFound,
                format!("`[mods]` has no disabled mod {}", quote(name)),
            );
            let fix = suggest(name, draft.original.disabled.iter().map(|one| &*one.name));
            problems.push(problem.in_file(draft.original.file.file()).with_fix(fix));
        }
    }
    problems.or_ok(())?;
    let mods = draft.select(&Pins::of(lock.as_deref()), options)?;
    if draft.original.disabled.is_empty() {
        // What is still dormant was needed only by mods that have been removed since.
        let dormant = lock.iter().flat_map(|lock| &lock.dormant);
        for left in dormant.filter(|left| mods.iter().all(|one| one.name() != left.name)) {
            draft.forget(&left.name);
        }
    }
    let set = draft.load(mods, options, builder)?;
    draft.save(set, options)
}
