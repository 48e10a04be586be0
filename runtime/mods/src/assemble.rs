//! Makes a [`ModSet`] from mods whose versions have been chosen.

use std::collections::BTreeMap;

use crate::configure::{configure, essential_mods};
use crate::mod_set::LoadGroup;
use crate::pack_file::{ListedMod, PackFile};
use crate::resolve::{check_compatibility, load_order};
use crate::{Builder, LoadOptions, LoadedMod, Location, ModSet, Package, Problem, ProblemKind, Problems};

/// Checks, orders and configures `mods`. Source mods are left as they are: see [`build_sources`].
pub(crate) fn assemble(
    pack: &PackFile,
    mut mods: Vec<LoadedMod>,
    options: &LoadOptions,
) -> Result<ModSet, Problems> {
    let mut problems = Problems::new();
    // Sort first, so that the order in pack.toml affects nothing, not even the order of problems.
    mods.sort_by(|left, right| left.name().cmp(right.name()));
    check_listed_mods(pack, &mods, &mut problems);
    check_compatibility(&mods.iter().map(LoadedMod::manifest).collect::<Vec<_>>(), &mut problems);
    let members: Vec<_> = mods.iter().map(|one| (one.manifest(), one.group())).collect();
    let order = problems.keep(load_order(&members, &pack.order)).unwrap_or_default();
    configure(&mut mods, pack, options, &mut problems);

    let mut unordered: Vec<_> = problems.or_ok(mods)?.into_iter().map(Some).collect();
    let ordered = order.into_iter().filter_map(|position| unordered[position].take());
    let (clients, mods): (_, Vec<_>) = ordered.partition(|one| one.group() == LoadGroup::Client);
    let PackFile { fault_policy, steps_per_second, .. } = *pack;
    let essential_mods = essential_mods(&mods, pack, options);
    Ok(ModSet { name: pack.name.clone(), mods, clients, fault_policy, essential_mods, steps_per_second })
}

/// Gives the source mods among `mods` their components.
pub(crate) fn build_sources<'a>(
    mods: impl IntoIterator<Item = &'a mut LoadedMod>,
    builder: &dyn Builder,
) -> Result<(), Problems> {
    let sources = mods.into_iter().filter_map(|one| match &one.location {
        Location::Source(folder) => Some((folder.clone(), &mut one.package)),
        _ => None,
    });
    Package::build_all(sources.collect(), builder)
}

fn check_listed_mods(pack: &PackFile, mods: &[LoadedMod], problems: &mut Problems) {
    let present: BTreeMap<_, _> = mods.iter().map(|one| (one.name(), one.manifest())).collect();
    for ListedMod { name, version, origin, .. } in &pack.mods {
        let (found, fix) = match present.get(&**name) {
            Some(found) if version.matches(&found.version) => continue,
            Some(found) => (format!("has {}", found.label()), "change the requirement, or the mod"),
            None => {
                ("names no repository".into(), "add `repositories` to `[pack]`, or give the mod a `path`")
            }
        };
        let message = format!("the pack asks for {}, but {found}", version.of(name));
        problems.push(Problem::of_kind(ProblemKind::Unresolvable, message).at(origin).with_fix(fix));
    }
}
