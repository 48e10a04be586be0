//! Loads a `pack.toml` and the mods that it names by path.

use std::path::{Path, PathBuf};

use crate::assemble::{assemble, build_sources};
use crate::configure::apply_overrides;
use crate::pack_file::{ListedMod, PACK_FILE, PackFile};
use crate::package::MANIFEST;
use crate::path_kind::{is_installation, is_modpack};
use crate::repository::Repositories;
use crate::resolve::{Newer, Pins, outdated, select};
use crate::scenario::misplaced_scenarios;
use crate::text::quote;
use crate::trust::{Occasion, check_keys};
use crate::{
    Builder, Listing, LoadOptions, LoadedMod, Location, Lock, ModSet, Package, Problem, ProblemKind,
    Problems, command_hint, disk, native,
};

pub(crate) fn load_file(
    pack: &mut PackFile,
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<ModSet, Problems> {
    let lock = Lock::beside(pack, options)?;
    let pack = &*pack;
    for warning in misplaced_scenarios(disk::parent(pack.file.file())) {
        options.warn(&warning);
    }
    let mut local = local_mods(pack, options, |wanted, path| read_from_disk(pack, wanted, path))?;
    if let Some(lock) = &lock {
        lock.keep_spellings(&mut local);
        lock.check_archives(&local)?;
    }
    let mods = select(pack, local, &Pins::of(lock.as_ref()), options)?;
    check_keys(&mods, lock.as_ref(), Occasion::Load, options)?;
    let mut set = assemble(pack, mods, options)?;
    apply_overrides(&mut set, options)?;
    build_sources(set.all_mut(), builder)?;
    let Some(lock) = lock else { return Ok(set) };
    // Without the game, the pack cannot be compared with a lockfile that the game wrote.
    let needs_game = lock.warn_of_placeholders(&set, options);
    if !needs_game && options.overrides.is_empty() && lock != Lock::after(Some(&lock), &set, pack) {
        let remedy = command_hint("locking the pack again", |command| format!("`{command} pack lock`"));
        options.warn(&format!("pack.lock is out of date; {remedy} records the pack as it is now"));
    }
    Ok(set)
}

/// The `pack.toml` that `path` is or holds.
pub(crate) fn pack_file_of(path: &Path) -> Result<PathBuf, Problem> {
    let file = if path.is_dir() { path.join(PACK_FILE) } else { path.to_owned() };
    let problem = if is_installation(path) || is_modpack(path) {
        Problem::invalid("a .modpack or an installation cannot be edited")
            .with_fix("change the pack.toml that it was made from, then export or install that again")
    } else if path.ends_with(MANIFEST) || !file.exists() && path.join(MANIFEST).exists() {
        Problem::invalid("this is a mod, not a pack")
            .with_fix("name a pack.toml that lists it")
            .with_command_fix(|command| {
                format!(
                    "name a pack.toml that lists it; `{command} pack init` and `{command} pack add` make one"
                )
            })
    } else if path.is_dir() && !file.exists() {
        let problem = Problem::of_kind(ProblemKind::NotFound, "this folder has no pack.toml");
        match disk::misnamed(&file) {
            Some(name) => problem.with_fix(format!("rename {} to `{PACK_FILE}`", quote(&name))),
            None => problem.with_fix("name a pack's folder").with_command_fix(|command| {
                format!("name a pack's folder, or start one with `{command} pack init`")
            }),
        }
    } else {
        return Ok(file);
    };
    Err(problem.in_file(path))
}

pub(crate) fn read_pack_file(path: &Path) -> Result<PackFile, Problems> {
    PackFile::parse(&disk::read_text(&pack_file_of(path)?)?)
}

/// The mods in all repositories of the pack at `path`, by name and then in the order of the repositories.
pub fn list_available(path: &Path, options: &LoadOptions) -> Result<Vec<Listing>, Problems> {
    let repositories = Repositories::new(&read_pack_file(path)?, options)?;
    Ok(repositories.offers()?.values().flatten().map(|offer| offer.listing.clone()).collect())
}

/// The names of the disabled mods of the pack at `path`.
pub fn list_disabled(path: &Path) -> Result<Vec<String>, Problems> {
    Ok(read_pack_file(path)?.disabled.into_iter().map(|one| one.name).collect())
}

/// The mods of the pack at `path` that have newer releases or are withdrawn, by name.
pub fn list_outdated(path: &Path, options: &LoadOptions) -> Result<Vec<Newer>, Problems> {
    let mut pack = read_pack_file(path)?;
    let lock = Lock::beside(&mut pack, options)?;
    let local = local_mods(&pack, options, |wanted, path| read_from_disk(&pack, wanted, path))?;
    outdated(&pack, &local, lock.as_ref(), options)
}

pub(crate) fn read_from_disk(
    pack: &PackFile,
    wanted: &ListedMod,
    path: &Path,
) -> Result<LoadedMod, Problems> {
    let path: PathBuf = pack.folder().join(path).components().collect();
    let location = match path.metadata() {
        Ok(_) if Package::is_source(&path) => Location::Source(path.clone()),
        Ok(found) if found.is_dir() => Location::Folder(path.clone()),
        Ok(_) => Location::Archive(path.clone()),
        Err(error) => {
            let message = format!("cannot read `{}` at {}: {error}", wanted.name, path.display());
            let problem = Problem::of_kind(error.kind().into(), message);
            let fix = "correct the path, which starts at the pack's folder";
            return Err(problem.at(&wanted.origin).with_fix(fix).into());
        }
    };
    Ok(LoadedMod::new(Package::read(&path)?, location))
}

/// The game's native mods, and those that the pack names by path.
pub(crate) fn local_mods(
    pack: &PackFile,
    options: &LoadOptions,
    read: impl Fn(&ListedMod, &Path) -> Result<LoadedMod, Problems>,
) -> Result<Vec<LoadedMod>, Problems> {
    let mut problems = Problems::new();
    let mut mods = problems.keep(native_mods(pack, options)).unwrap_or_default();
    for wanted in &pack.mods {
        options.cancel.check()?;
        let Some(one) = wanted.path.as_ref().and_then(|path| problems.keep(read(wanted, path))) else {
            continue;
        };
        if one.name() != wanted.name {
            let problem =
                Problem::invalid(format!("the mod at this path is `{}`, not `{}`", one.name(), wanted.name));
            problems.push(problem.at(&wanted.origin).with_fix(format!("change the key to `{}`", one.name())));
        }
        mods.push(one);
    }
    problems.or_ok(mods)
}

/// The game's built-in mods or, without a game, placeholders for those that the pack names.
fn native_mods(pack: &PackFile, options: &LoadOptions) -> Result<Vec<LoadedMod>, Problems> {
    if options.natives.is_empty() {
        return native::load_all(pack.natives.iter().map(|(declared, _)| declared));
    }
    let mods = native::load_all(&options.natives)?;
    let mut problems = Problems::new();
    for (declared, origin) in &pack.natives {
        if !mods.iter().any(|one| one.name() == declared.name()) {
            let message = format!("this game does not provide `{}`", declared.name());
            let problem = Problem::of_kind(ProblemKind::Unresolvable, message);
            problems.push(problem.at(origin).with_fix("use the game that the pack was made for"));
        }
    }
    problems.or_ok(mods)
}
