//! Makes a [`ModSet`] from mods whose versions have been chosen.

use std::collections::BTreeMap;

use crate::configure::{configure, essential_mods, replacements};
use crate::mod_set::LoadGroup;
use crate::pack_file::{Exclusion, ListedMod, PackFile};
use crate::resolve::{check_compatibility, check_disabled, load_order};
use crate::text::closest;
use crate::{
    Builder, LoadOptions, LoadedMod, Location, Manifest, ModSet, Package, Problem, ProblemKind, Problems,
};

/// Checks, orders and configures `mods`. Source mods are left as they are: see [`build_sources`].
pub(crate) fn assemble(
    pack: &PackFile,
    mut mods: Vec<LoadedMod>,
    options: &LoadOptions,
) -> Result<ModSet, Problems> {
    let mut problems = Problems::new();
    // Sort first, so that the order in pack.toml affects nothing, not even the order of problems.
    mods.sort_by(|left, right| left.name().cmp(right.name()));
    for warning in mods.iter().flat_map(|one| one.package.warnings()) {
        options.warn(&warning);
    }
    let manifests: Vec<_> = mods.iter().map(LoadedMod::manifest).collect();
    check_disabled(pack, &manifests)?;
    let present: BTreeMap<_, _> = manifests.iter().map(|&manifest| (&*manifest.name, manifest)).collect();
    check_listed_mods(pack, &present, options, &mut problems);
    check_exclusions(pack, &present, options, &mut problems);
    check_compatibility(&manifests, &|warning| options.warn(warning), &mut problems);
    let is_placed =
        |(name, _): &&(String, _)| present.contains_key(&**name) || !pack.may_be_absent(name, options);
    let listed_order: Vec<_> = pack.order.iter().filter(is_placed).cloned().collect();
    let members: Vec<_> = mods.iter().map(|one| (one.manifest(), one.group())).collect();
    let order = problems.keep(load_order(&members, &listed_order)).unwrap_or_default();
    configure(&mut mods, pack, options, &mut problems);

    let mut unordered: Vec<_> = problems.or_ok(mods)?.into_iter().map(Some).collect();
    let ordered = order.into_iter().filter_map(|position| unordered[position].take());
    let (clients, mods): (_, Vec<_>) = ordered.partition(|one| one.group() == LoadGroup::Client);
    let PackFile { fault_policy, steps_per_second, .. } = *pack;
    let essential_mods = essential_mods(&mods, pack, options);
    let replacements = replacements(pack, &mods, options)?;
    let name = pack.name.clone();
    Ok(ModSet { name, mods, clients, fault_policy, essential_mods, replacements, steps_per_second })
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

fn check_listed_mods(
    pack: &PackFile,
    present: &BTreeMap<&str, &Manifest>,
    options: &LoadOptions,
    problems: &mut Problems,
) {
    for ListedMod { name, version, origin, has_unused_build, .. } in &pack.mods {
        if *has_unused_build {
            options.warn(&format!(
                "{origin}: the `+` part is ignored; to ask for one build, write it like \"=1.2.3+BUILD\""
            ));
        }
        let asked = || format!("the pack asks for {}", version.of(name));
        let (found, fix) = match present.get(&**name) {
            Some(found) if version.matches(&found.version) => continue,
            Some(found) if version.matches_any_build(&found.version) => {
                options.warn(&format!("{origin}: {}, but has another build, {}", asked(), found.version));
                continue;
            }
            Some(found) => {
                let rule = version
                    .prerelease_rule(&found.version)
                    .map(|rule| format!("; {rule}"))
                    .unwrap_or_default();
                (format!("has {}{rule}", found.label()), "change the requirement, or the mod")
            }
            None => {
                ("names no repository".into(), "add `repositories` to `[pack]`, or give the mod a `path`")
            }
        };
        let message = format!("{}, but {found}", asked());
        problems.push(Problem::of_kind(ProblemKind::Unresolvable, message).at(origin).with_fix(fix));
    }
}

fn check_exclusions(
    pack: &PackFile,
    present: &BTreeMap<&str, &Manifest>,
    options: &LoadOptions,
    problems: &mut Problems,
) {
    for found in present.values() {
        if let Some(exclusion) = pack.exclusion(&found.name, &found.version) {
            let message = format!("the pack excludes {}, but has that very release", found.label());
            let problem = Problem::of_kind(ProblemKind::Unresolvable, message).at(&exclusion.origin);
            problems.push(problem.with_fix("use another release, or take this one out of `[exclude]`"));
        }
    }
    for exclusion in
        pack.excluded.iter().filter(|one| !present.contains_key(&*one.name) && !pack.is_disabled(&one.name))
    {
        if let Some(likely) = closest(&exclusion.name, present.keys().copied()) {
            let Exclusion { name, origin, .. } = exclusion;
            options.warn(&format!(
                "{origin}: the pack has no mod `{name}` to exclude; did you mean `{likely}`?"
            ));
        }
    }
}
