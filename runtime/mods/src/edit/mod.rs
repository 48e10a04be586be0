//! The operations that change a pack. Each leaves `pack.toml` and `pack.lock` alone if it fails.

mod draft;
mod request;
mod sync;

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use self::draft::{Draft, updates};
pub use self::draft::{Edited, Update};
pub use self::request::ModRequest;
use self::request::Source;
pub use self::sync::{Goal, sync_pack};
use crate::disk::{self, failed};
use crate::document::check_name;
use crate::pack_file::PACK_FILE;
use crate::pack_text::PackText;

use crate::repository::is_address;
use crate::resolve::Pins;
use crate::text::{quote, suggest};
use crate::{
    Builder, Compare, Installation, LoadOptions, Lock, ModSet, Origin, Package, Problem, ProblemKind,
    Problems, Requirement, difference,
};

/// Starts a pack without mods in `folder`, named after it unless `name` is given. Returns its `pack.toml`.
///
/// Folders among `repositories` are taken from the working folder.
pub fn init_pack(folder: &Path, name: Option<&str>, repositories: &[String]) -> Result<PathBuf, Problems> {
    let path = folder.join(PACK_FILE);
    if path.exists() || Installation::is_at(folder) {
        let problem = Problem::of_kind(ProblemKind::AlreadyExists, "there is already a pack here")
            .with_fix("add mods to it, or name another folder")
            .with_command_fix(|command| {
                format!("add mods to it with `{command} pack add`, or name another folder")
            });
        return Err(problem.in_file(folder).into());
    }
    std::fs::create_dir_all(folder).map_err(failed("make the folder", folder))?;
    let whole_path = folder.canonicalize().map_err(failed("find the folder", folder))?;
    let folder_name = whole_path.file_name().map_or("pack".into(), |name| name.to_string_lossy());
    let mut text = PackText::parse(&Origin::new(&path, "[pack]\n\n[mods]\n"))?;
    text.set(&["pack"], "name", name.unwrap_or(&folder_name));
    let place =
        |text: &String| if is_address(text) { Ok(text.clone()) } else { relative(Path::new(text), folder) };
    let repositories = repositories.iter().map(place).collect::<Result<Vec<_>, _>>()?;
    text.set_list(&["pack"], "repositories", &repositories.iter().map(String::as_str).collect::<Vec<_>>());
    disk::write_atomically(&path, text.to_string().as_bytes())?;
    Ok(path)
}

/// Adds mods, with all that they require.
pub fn add_mods(
    path: &Path,
    mods: &[ModRequest],
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<Edited, Problems> {
    let mut draft = Draft::open(path)?;
    let lock = Lock::beside(&draft.original)?;
    let mut unversioned = BTreeSet::new();
    let mut problems = Problems::new();
    for request in mods {
        unversioned.extend(problems.keep(list_mod(&mut draft, request, options)).flatten());
    }
    problems.or_ok(())?;
    let mods = draft.select(&Pins::of(lock.as_ref()), options)?;
    for one in mods.iter().filter(|one| unversioned.contains(one.name())) {
        let chosen =
            semver::Version { build: semver::BuildMetadata::EMPTY, ..one.manifest().version.clone() };
        draft.text.set(&["mods"], one.name(), chosen.to_string());
    }
    let set = draft.load(mods, options, builder)?;
    draft.save(set, lock.as_ref(), options)
}

/// Puts one mod in `[mods]`. Returns its name if its requirement is to follow from the version chosen.
fn list_mod<'a>(
    draft: &mut Draft,
    request: &'a ModRequest,
    options: &LoadOptions,
) -> Result<Option<&'a str>, Problems> {
    match &request.0 {
        Source::Path { path, is_ambiguous } => {
            if *is_ambiguous {
                let name = path.display();
                options.warn(&format!(
                    "`{name}` is taken from the folder of that name; `{name}@*` asks the repositories"
                ));
            }
            let package = Package::read(path)?;
            let folder = disk::parent(draft.original.file.file());
            draft.text.set_path(&package.manifest().name, &relative(path, folder)?);
        }
        Source::Repository { name, requirement: Some(requirement) } => {
            check_name(name, "mod")?;
            Requirement::parse(requirement)?;
            draft.text.set(&["mods"], name, requirement);
        }
        Source::Repository { name, requirement: None } => {
            check_name(name, "mod")?;
            if !draft.original.mods.iter().any(|listed| listed.name == *name) {
                draft.text.set(&["mods"], name, "*");
                return Ok(Some(name));
            }
        }
    }
    Ok(None)
}

/// Removes mods, with those that only they needed, and the settings and quotas of all that leave.
pub fn remove_mods(
    path: &Path,
    names: &[String],
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<Edited, Problems> {
    let mut draft = Draft::open(path)?;
    let lock = Lock::beside(&draft.original)?;
    let listed: BTreeSet<&str> = draft.original.mods.iter().map(|wanted| &*wanted.name).collect();
    let locked: BTreeSet<&str> = lock.iter().flat_map(Lock::all).map(|one| &*one.name).collect();
    let unlisted = names.iter().filter(|name| !listed.contains(&***name)).map(|name| {
        let fix = match locked.contains(&**name) {
            true => "it is here because another mod needs it: remove that one".into(),
            false => suggest(name, listed.iter().copied()),
        };
        Problem::of_kind(ProblemKind::NotFound, format!("`[mods]` does not list {}", quote(name)))
            .in_file(draft.original.file.file())
            .with_fix(fix)
    });
    unlisted.collect::<Problems>().or_ok(())?;

    for name in names {
        draft.text.remove(&["mods"], name);
    }
    let mods = draft.select(&Pins::of(lock.as_ref()), options)?;
    let staying: BTreeSet<&str> = mods.iter().map(|one| one.name()).collect();
    let mut needed = Problems::new();
    for one in &mods {
        needed.extend(one.manifest().required().filter(|other| names.contains(&other.name)).map(|other| {
            Problem::of_kind(
                ProblemKind::Unresolvable,
                format!("`{}` cannot be removed: {} needs it", other.name, one.manifest().label()),
            )
            .at(&other.origin)
            .with_fix(format!("remove `{}` along with it", one.name()))
        }));
    }
    needed.or_ok(())?;
    let known = names.iter().map(String::as_str).chain(locked);
    for name in known.filter(|name| !staying.contains(name)) {
        draft.text.remove_mod(name);
    }
    let set = draft.load(mods, options, builder)?;
    draft.save(set, lock.as_ref(), options)
}

/// Writes `pack.lock`. Pinned versions stay, except those that `update` names, or all if its list is empty.
pub fn lock_pack(
    path: &Path,
    update: Option<&[String]>,
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<Edited, Problems> {
    let draft = Draft::open(path)?;
    let updates_all = update.is_some_and(<[_]>::is_empty);
    let lock = match Lock::beside(&draft.original) {
        Err(_) if updates_all => None,
        lock => lock?,
    };
    let mut pins = if updates_all { Pins::default() } else { Pins::of(lock.as_ref()) };
    for name in update.unwrap_or_default() {
        pins.unpin(name);
    }
    let set = draft.load(draft.select(&pins, options)?, options, builder)?;
    let known = set.all().map(|one| one.name()).chain(lock.iter().flat_map(Lock::all).map(|one| &*one.name));
    let known: BTreeSet<&str> = known.collect();
    let unknown = pins.updating.difference(&known).map(|name| {
        Problem::of_kind(ProblemKind::NotFound, format!("the pack has no mod {}", quote(name)))
            .with_fix(suggest(name, known.iter().copied()))
    });
    unknown.collect::<Problems>().or_ok(())?;
    draft.save(set, lock.as_ref(), options)
}

/// Loads a pack, and refuses it unless its `pack.lock` describes it exactly. It writes nothing.
pub fn check_lock(path: &Path, options: &LoadOptions, builder: &dyn Builder) -> Result<ModSet, Problems> {
    let draft = Draft::open(path)?;
    let file = Lock::path_for(&draft.original);
    let refuse = |message: String| {
        Problem::of_kind(ProblemKind::ModSetMismatch, message)
            .in_file(&file)
            .with_fix("lock the pack")
            .with_command_fix(|command| format!("run `{command} pack lock`"))
    };
    let mut old = Lock::beside(&draft.original)?
        .ok_or_else(|| refuse("the pack has no lockfile".into()).with_kind(ProblemKind::NotFound))?;
    let set = draft.load(draft.select(&Pins::of(Some(&old)), options)?, options, builder)?;
    let new = Lock::of(&set);
    // Updating modstep must not fail a check of a pack that has not changed.
    if old.identity.metering < new.identity.metering {
        options.warn(
            "pack.lock was written under earlier metering rules; lock the pack to record its present hash",
        );
        old.identity.metering = new.identity.metering;
    }
    let mismatches = difference(&new.identity, &old.identity, Compare::Lobby).mismatches;
    let mut causes: Vec<_> = mismatches.into_iter().map(|mismatch| mismatch.message).collect();
    if causes.is_empty() {
        causes
            .extend(updates(Some(&old), &new).iter().map(|update| format!("`{}` has changed", update.name)));
    }
    if causes.is_empty() && new != old {
        causes.push("a client mod's settings or place have changed".into());
    }
    let stale =
        causes.iter().map(|cause| refuse(format!("the pack (here) is not as locked (there): {cause}")));
    stale.collect::<Problems>().or_ok(set)
}

/// `path` as a `pack.toml` in `folder` should spell it, so that both can move together.
fn relative(path: &Path, folder: &Path) -> Result<String, Problem> {
    let target = path.canonicalize().map_err(failed("find this", path))?;
    let base = folder.canonicalize().map_err(failed("find this", folder))?;
    let shared = target.components().zip(base.components()).take_while(|(left, right)| left == right).count();
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    let spelled: PathBuf = match shared {
        // The two are on different drives, so there is no relative path.
        0 => std::path::absolute(path).map_err(failed("find this", path))?,
        _ => up.chain(target.components().skip(shared)).collect(),
    };
    match spelled.to_str() {
        Some("") => Ok(".".into()),
        Some(text) => Ok(text.replace(std::path::MAIN_SEPARATOR, "/")),
        None => Err(Problem::invalid("this path is not Unicode, so pack.toml cannot hold it").in_file(path)),
    }
}
