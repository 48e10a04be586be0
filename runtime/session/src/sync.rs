//! Building a pack with a host's mods.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use modstep_game::internal::{LoaderInternals, PackInternals};
use modstep_game::{Pack, Problem, ProblemKind, Problems, printable};
use modstep_mods::{Compare, Goal, Identity, LoadOptions, ModSet, NoBuilder, Package, write_atomically};

/// The most that all of a host's mods together may unpack to.
const UNPACKED_BYTES_MAX: u64 = 2 << 30;

/// A pack with the mod set `wanted`, and with the loader of `pack`. `download` is called for each mod that neither
/// `pack` nor the cache has, with the mod's place in the load order and its file name.
pub(crate) fn synced_pack(
    pack: &Pack,
    wanted: &Identity,
    download: impl FnMut(u32, &str) -> Result<Vec<u8>, Problems>,
) -> Result<Pack, Problems> {
    let own = pack.mod_set();
    let mut packages = collect_packages(pack, wanted, download)?;
    let options = LoadOptions { overrides: Vec::new(), ..pack.loader().load_options() };
    let goal = Goal::new(wanted.clone(), Compare::Lobby);
    let host_count = packages.len();
    packages.extend(own.clients.iter().map(|one| one.package.clone()));
    // This peer's own client mods stay, if they work with the host's mods.
    let mut set = match assemble(&packages, &goal, &options) {
        Ok(set) => set,
        Err(problems) if problems.has(ProblemKind::Cancelled) => return Err(problems),
        Err(_) => assemble(&packages[..host_count], &goal, &options)?,
    };
    set.name = own.name.clone();
    set.steps_per_second = own.steps_per_second;
    Pack::from_mod_set(pack.loader().clone(), Arc::new(set))
}

fn collect_packages(
    pack: &Pack,
    wanted: &Identity,
    mut download: impl FnMut(u32, &str) -> Result<Vec<u8>, Problems>,
) -> Result<Vec<Package>, Problems> {
    let cancel = pack.loader().load_options().cancel;
    let mut packages = Vec::new();
    let mut digests = BTreeSet::new();
    let mut unpacked_bytes = 0;
    for (position, one) in (0..).zip(&wanted.mods).filter(|(_, one)| !one.native) {
        cancel.check()?;
        if !digests.insert(one.digest) {
            let problem = Problem::new("the host lists one mod twice").with_kind(ProblemKind::Damaged);
            return Err(problem.with_fix("tell its admin").into());
        }
        let cache_file = pack.loader().cache_path().join("synced").join(format!("{}.mod", one.digest));
        let is_wanted = |package: &Package| package.digest() == one.digest;
        let own = pack.mod_set().mods.iter().map(|own| &own.package).find(|package| is_wanted(package));
        if let Some(package) = own.cloned().or_else(|| Package::read(&cache_file).ok().filter(is_wanted)) {
            count_bytes(&package, &mut unpacked_bytes)?;
            packages.push(package);
            continue;
        }
        let file_name = printable(&format!("{}-{}.mod", one.name, one.version));
        let bytes = download(position, &file_name)?;
        let package = Package::from_archive(Path::new(&file_name), &bytes)?;
        if !is_wanted(&package) {
            let problem = Problem::new(format!(
                "what the host sent as {file_name} has another digest than it announced"
            ));
            return Err(problem.with_kind(ProblemKind::Damaged).with_fix("get the mod elsewhere").into());
        }
        count_bytes(&package, &mut unpacked_bytes)?;
        packages.push(package);
        write_atomically(&cache_file, &bytes)?;
    }
    Ok(packages)
}

/// Adds a package's files to `total`, and fails if that passes the limit.
fn count_bytes(package: &Package, total: &mut u64) -> Result<(), Problem> {
    *total += package.files().into_iter().map(|(_, bytes)| bytes.len() as u64).sum::<u64>();
    if *total > UNPACKED_BYTES_MAX {
        return Err(Problem::new(format!("the host's mods unpack to more than {UNPACKED_BYTES_MAX} bytes"))
            .with_kind(ProblemKind::TooLarge)
            .with_fix("install its pack from a .modpack instead"));
    }
    Ok(())
}

/// Writes the packages to a scratch folder and loads that, so that they get the same checks as any other pack.
fn assemble(packages: &[Package], goal: &Goal, options: &LoadOptions) -> Result<ModSet, Problems> {
    let folder = tempfile::tempdir().map_err(|error| {
        Problem::new(format!("cannot make a scratch folder: {error}")).with_kind(ProblemKind::Io)
    })?;
    let mut text = String::from("[pack]\nname = \"synced\"\n\n[mods]\n");
    for package in packages {
        package.write(&folder.path().join(package.file_name()))?;
        _ = writeln!(text, "{:?} = {{ path = {:?} }}", package.manifest().name, package.file_name());
    }
    write_atomically(&folder.path().join("pack.toml"), text.as_bytes())?;
    modstep_mods::sync_pack(folder.path(), Some(goal.clone()), options, &NoBuilder)?;
    modstep_mods::load_pack(folder.path(), options, &NoBuilder)
}
