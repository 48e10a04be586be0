//! Taking mods out of a pack: for good, for a while, or only one release.

use std::collections::BTreeSet;
use std::path::Path;

use super::draft::{Draft, Edited};
use crate::repository::{Repositories, find_release, parse_version};
use crate::resolve::Pins;
use crate::text::{quote, suggest};
use crate::{Builder, LoadOptions, LoadedMod, Problem, ProblemKind, Problems};

/// Removes mods, with those that only they needed, and the settings and quotas of all that leave.
pub fn remove_mods(
    path: &Path,
    names: &[String],
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<Edited, Problems> {
    let mut draft = Draft::open(path, options)?;
    let known = known_mods(&mut draft, options);
    for name in names {
        draft.text.remove(&["mods"], name);
    }
    let mods = select_without(&draft, names, &known, "remove", options)?;
    let staying: BTreeSet<&str> = mods.iter().map(|one| one.name()).collect();
    let mut needed = Problems::new();
    for one in &mods {
        let is_replaced = |name: &str| mods.iter().any(|other| other.manifest().provides.contains_key(name));
        let removed = one
            .manifest()
            .required()
            .filter(|other| names.contains(&other.name) && !is_replaced(&other.name));
        needed.extend(removed.map(|other| {
            Problem::of_kind(
                ProblemKind::Unresolvable,
                format!("`{}` cannot be removed: {} needs it", other.name, one.manifest().label()),
            )
            .at(&other.origin)
            .with_fix(format!("remove `{}` along with it", one.name()))
        }));
    }
    needed.or_ok(())?;
    // A mod that nothing needs now may be needed by a disabled one, so it keeps its settings while there is any.
    let has_disabled = draft.original.disabled.iter().any(|one| !names.contains(&one.name));
    let leaving = names.iter().chain(known.iter().filter(|_| !has_disabled));
    for name in leaving.filter(|name| !staying.contains(name.as_str())) {
        draft.forget(name);
    }
    let set = draft.load(mods, options, builder)?;
    draft.save(set, options)
}

/// Disables mods. They keep their lines, settings, places and pins, and so do those that only they needed.
pub fn disable_mods(
    path: &Path,
    names: &[String],
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<Edited, Problems> {
    let mut draft = Draft::open(path, options)?;
    let known = known_mods(&mut draft, options);
    for name in names {
        if draft.original.is_disabled(name) {
            options.warn(&format!("`{name}` is disabled already"));
        } else if draft.original.mods.iter().any(|one| one.name == *name) {
            draft.text.set_enabled(name, false);
        }
    }
    let mods = select_without(&draft, names, &known, "disable", options)?;
    let set = draft.load(mods, options, builder)?;
    draft.save(set, options)
}

/// The mods that the pack had before the change, as far as that can be told: it may be broken.
fn known_mods(draft: &mut Draft, options: &LoadOptions) -> BTreeSet<String> {
    if draft.lock.is_none() {
        let quiet = LoadOptions { listener: None, ..options.clone() };
        let mods = draft.select(&Pins::default(), &quiet).unwrap_or_default();
        draft.original.locked = mods.iter().map(|one| one.name().to_owned()).collect();
    }
    draft.original.locked.clone()
}

/// The mods of the changed pack. A mod that `[mods]` does not list may be named only if it leaves with the others.
fn select_without(
    draft: &Draft,
    names: &[String],
    known: &BTreeSet<String>,
    verb: &str,
    options: &LoadOptions,
) -> Result<Vec<LoadedMod>, Problems> {
    let pack = &draft.original;
    let listed = || pack.mods.iter().chain(&pack.disabled).map(|one| &*one.name);
    let unlisted = || names.iter().filter(|name| listed().all(|other| other != *name));
    let refuse = |name: &str, fix: String| {
        let problem =
            Problem::of_kind(ProblemKind::NotFound, format!("`[mods]` does not list {}", quote(name)));
        problem.in_file(pack.file.file()).with_fix(fix)
    };
    let unknown = unlisted().filter(|name| !known.contains(*name));
    unknown.map(|name| refuse(name, suggest(name, listed()))).collect::<Problems>().or_ok(())?;

    let mods = draft.select(&Pins::of(draft.lock.as_deref()), options)?;
    let staying = unlisted().filter(|name| mods.iter().any(|one| one.name() == *name)).map(|name| {
        let user = mods.iter().find(|one| one.manifest().required().any(|other| other.name == *name));
        refuse(
            name,
            match user {
                Some(user) => format!("it is here because another mod needs it: {verb} `{}`", user.name()),
                None => "it is built into the game, and always loads".into(),
            },
        )
    });
    staying.collect::<Problems>().or_ok(mods)
}

/// Rules out one release of a mod, and moves the pack off it. With `is_excluded` false, allows it again.
pub fn exclude_release(
    path: &Path,
    name: &str,
    version: &str,
    is_excluded: bool,
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<Edited, Problems> {
    let mut draft = Draft::open(path, options)?;
    let pack = &draft.original;
    let version = parse_version(version)?;
    let mut versions: BTreeSet<_> =
        pack.excluded.iter().filter(|one| one.name == name).map(|one| &one.version).collect();
    if is_excluded {
        let mut locked = draft.lock.iter().flat_map(|lock| lock.remembered());
        if !locked.any(|one| one.name == name && one.version == version) {
            let repositories = Repositories::new(pack, options)?;
            find_release(
                repositories.offers()?.values().flatten().map(|offer| &offer.listing),
                name,
                &version,
            )?;
        }
        versions.insert(&version);
    } else if !versions.remove(&version) {
        let problem = Problem::of_kind(
            ProblemKind::NotFound,
            format!("the pack does not exclude {} {version}", quote(name)),
        );
        return Err(problem
            .in_file(pack.file.file())
            .with_fix("name a release that is under `[exclude]`")
            .into());
    }
    let versions: Vec<_> = versions.iter().map(ToString::to_string).collect();
    if !versions.is_empty() {
        draft.text.set_list(&["exclude"], name, &versions.iter().map(String::as_str).collect::<Vec<_>>());
    } else if pack.excluded.iter().all(|one| one.name == name) {
        draft.text.remove(&[], "exclude");
    } else {
        draft.text.remove(&["exclude"], name);
    }
    let lock = draft.lock.clone();
    let set = draft.load(draft.select(&Pins::of(lock.as_deref()), options)?, options, builder)?;
    draft.save(set, options)
}
