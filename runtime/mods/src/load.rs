//! From a pack's files to a [`ModSet`].

use std::path::{Path, PathBuf};

use crate::configure::{configure, granted_quotas};
use crate::pack_file::{PACK_FILE, PackFile, Wanted};
use crate::package::MANIFEST;
use crate::resolve::{Group, check_together, load_order};
use crate::{Builder, LoadOptions, LoadedMod, Location, ModSet, NativeMod, Package, Problem, Problems, disk};

/// Loads a `pack.toml`, a folder that holds one, a `.modpack` or an installation.
///
/// Source mods are built last, so a mistake in a manifest or the pack costs no compile.
pub fn load_pack(path: &Path, options: &LoadOptions, builder: &dyn Builder) -> Result<ModSet, Problems> {
    let pack = PackFile::parse(&disk::read_text(&pack_file_of(path)?)?)?;
    let mods = local_mods(&pack, options, read_from_disk)?;
    assemble(&pack, mods, options, builder)
}

/// Whether `path` is something that [`load_pack`] takes, judging by names alone.
pub fn is_pack(path: &Path) -> bool {
    if path.is_dir() {
        return path.join(PACK_FILE).exists();
    }
    let has_extension = |wanted| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
    has_extension("modpack") || has_extension("toml") && !path.ends_with(MANIFEST)
}

/// The `pack.toml` that `path` is or holds.
pub(crate) fn pack_file_of(path: &Path) -> Result<PathBuf, Problem> {
    let file = if path.is_dir() { path.join(PACK_FILE) } else { path.to_owned() };
    if path.ends_with(MANIFEST) || !file.exists() && path.join(MANIFEST).exists() {
        let fix = "name a pack.toml that lists it; `modstep pack init` and `modstep pack add` make one";
        return Err(Problem::new("this is a mod, not a pack").in_file(path).with_fix(fix));
    } else if path.is_dir() && !file.exists() {
        let fix = "name a pack's folder, or start a pack here with `modstep pack init`";
        return Err(Problem::new("this folder has no pack.toml").in_file(path).with_fix(fix));
    }
    Ok(file)
}

pub(crate) fn loaded(package: Package, location: Location) -> LoadedMod {
    let manifest = package.manifest();
    LoadedMod { quotas: granted_quotas(manifest), settings: manifest.settings.clone(), package, location }
}

pub(crate) fn read_from_disk(pack: &PackFile, wanted: &Wanted, path: &Path) -> Result<LoadedMod, Problems> {
    let path = pack.folder().join(path);
    let location = match path.metadata() {
        Ok(_) if Package::is_source(&path) => Location::Source(path.clone()),
        Ok(found) if found.is_dir() => Location::Folder(path.clone()),
        Ok(_) => Location::Archive(path.clone()),
        Err(error) => {
            let problem =
                Problem::new(format!("cannot read `{}` at {}: {error}", wanted.name, path.display()));
            return Err(problem
                .at(&wanted.origin)
                .with_fix("correct the path, which starts at the pack's folder")
                .into());
        }
    };
    Ok(loaded(Package::read(&path)?, location))
}

/// The game's native mods, and those that the pack names by path.
pub(crate) fn local_mods(
    pack: &PackFile,
    options: &LoadOptions,
    read: impl Fn(&PackFile, &Wanted, &Path) -> Result<LoadedMod, Problems>,
) -> Result<Vec<LoadedMod>, Problems> {
    let mut problems = Problems::new();
    let mut natives: Vec<&NativeMod> = options.natives.iter().collect();
    for (declared, origin) in &pack.natives {
        if options.natives.is_empty() {
            natives.push(declared);
        } else if !options.natives.iter().any(|native| native.name == declared.name) {
            let problem = Problem::new(format!("this game does not provide `{}`", declared.name));
            problems.push(problem.at(origin).with_fix("use the game that the pack was made for"));
        }
    }
    let mut mods: Vec<_> =
        natives.into_iter().filter_map(|native| problems.keep(native_mod(native))).collect();
    for wanted in &pack.mods {
        let Some(one) = wanted.path.as_ref().and_then(|path| problems.keep(read(pack, wanted, path))) else {
            continue;
        };
        if one.name() != wanted.name {
            let problem =
                Problem::new(format!("the mod at this path is `{}`, not `{}`", one.name(), wanted.name));
            problems.push(problem.at(&wanted.origin).with_fix(format!("change the key to `{}`", one.name())));
        }
        mods.push(one);
    }
    problems.or_ok(mods)
}

fn native_mod(NativeMod { name, version }: &NativeMod) -> Result<LoadedMod, Problems> {
    let manifest = format!("[mod]\nname = {name:?}\nversion = {version:?}\n");
    let package = Package::from_files(Path::new("(the game)"), [(MANIFEST.into(), manifest.into())].into())?;
    Ok(loaded(package, Location::Native))
}

pub(crate) fn group(one: &LoadedMod) -> Group {
    match one.location {
        Location::Native => Group::Native,
        _ if one.package.manifest().client => Group::Client,
        _ => Group::Simulation,
    }
}

/// Checks, orders, configures and builds mods whose versions are settled.
pub(crate) fn assemble(
    pack: &PackFile,
    mut mods: Vec<LoadedMod>,
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<ModSet, Problems> {
    let mut problems = Problems::new();
    check_wanted(pack, &mods, &mut problems);
    let members: Vec<_> = mods.iter().map(|one| (one.package.manifest(), group(one))).collect();
    check_together(&members.iter().map(|member| member.0).collect::<Vec<_>>(), &mut problems);
    let order = problems.keep(load_order(&members, &pack.order)).unwrap_or_default();
    configure(&mut mods, pack, options, &mut problems);

    let mut unordered: Vec<_> = problems.or_ok(mods)?.into_iter().map(Some).collect();
    let mut mods: Vec<_> = order.into_iter().filter_map(|position| unordered[position].take()).collect();
    let sources = mods.iter_mut().filter_map(|one| match &one.location {
        Location::Source(folder) => Some((folder.clone(), &mut one.package)),
        _ => None,
    });
    Package::build_all(sources.collect(), builder)?;
    let (clients, mods) = mods.into_iter().partition(|one| group(one) == Group::Client);
    let PackFile { fault_policy, steps_per_second, .. } = *pack;
    Ok(ModSet { name: pack.name.clone(), mods, clients, fault_policy, steps_per_second })
}

fn check_wanted(pack: &PackFile, mods: &[LoadedMod], problems: &mut Problems) {
    let present: std::collections::BTreeMap<_, _> =
        mods.iter().map(|one| (one.name(), one.package.manifest())).collect();
    for Wanted { name, version, origin, .. } in &pack.mods {
        let (found, fix) = match present.get(&**name) {
            Some(found) if version.matches(&found.version) => continue,
            Some(found) => (format!("has {}", found.label()), "change the requirement, or the mod"),
            None => {
                ("names no repository".into(), "add `repositories` to `[pack]`, or give the mod a `path`")
            }
        };
        let message = format!("the pack asks for {}, but {found}", version.of(name));
        problems.push(Problem::new(message).at(origin).with_fix(fix));
    }
}
