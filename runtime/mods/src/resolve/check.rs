//! Whether mods whose versions are settled can be in one set.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use crate::manifest::stand_ins;
use crate::pack_file::PackFile;
use crate::text::{closest, likeness};
use crate::{Manifest, Problem, ProblemKind, Problems, Relation, RelationKind};

/// Refuses each mod that needs a disabled one.
pub(crate) fn check_disabled(pack: &PackFile, mods: &[&Manifest]) -> Result<(), Problems> {
    let stand_ins = stand_ins(mods.iter().copied());
    let disabled: BTreeSet<&str> = pack.disabled.iter().map(|one| &*one.name).collect();
    let needs = mods.iter().flat_map(|one| one.required().map(move |other| (one, other)));
    let unmet =
        needs.filter(|(_, other)| disabled.contains(&*other.name) && !stand_ins.contains_key(&*other.name));
    let problem = |(one, other): (&&Manifest, &Relation)| {
        let [name, needed] = [&one.name, &other.name];
        let is_listed = pack.mods.iter().any(|listed| listed.name == *name);
        let dependent = if is_listed { format!("`{name}`") } else { format!("the mods that need `{name}`") };
        Problem::of_kind(
            ProblemKind::Unresolvable,
            format!("`{needed}` cannot be disabled: {} needs it", one.label()),
        )
        .at(&other.origin)
        .with_fix(format!("disable {dependent} along with it, or have `{needed}` enabled"))
    };
    unmet.map(problem).collect::<Problems>().or_ok(())
}

pub(crate) fn check_compatibility(mods: &[&Manifest], warn: &dyn Fn(&str), problems: &mut Problems) {
    let mut by_name: BTreeMap<&str, &Manifest> = BTreeMap::new();
    let mut by_folded_name = BTreeMap::new();
    for &manifest in mods {
        by_name.insert(&manifest.name, manifest);
        if let Some(other) = by_folded_name.insert(manifest.name.to_ascii_lowercase(), manifest) {
            let message =
                format!("{} and {} have the same name, ignoring case", other.label(), manifest.label());
            problems.push(
                Problem::of_kind(ProblemKind::Unresolvable, message)
                    .at(&manifest.origin)
                    .with_fix("remove or rename one of them"),
            );
        }
    }
    let mut provided: BTreeMap<&str, (&Manifest, &Version)> = BTreeMap::new();
    for (manifest, (name, version)) in
        by_name.values().flat_map(|&one| one.provides.iter().map(move |entry| (one, entry)))
    {
        let rival = provided.insert(name, (manifest, version)).map(|(other, _)| other);
        if let Some(other) = rival.or(by_name.get(&**name).copied()) {
            let message = format!(
                "{} stands in for `{name}`, so it cannot be in a pack with {}",
                manifest.label(),
                other.label()
            );
            let fix = format!("remove `{}` or `{}` from pack.toml", other.name, manifest.name);
            problems.push(
                Problem::of_kind(ProblemKind::Unresolvable, message).at(&manifest.origin).with_fix(fix),
            );
        }
    }
    let by_likeness: BTreeMap<_, _> = by_name.keys().map(|&name| (likeness(name), name)).collect();
    for manifest in by_name.values() {
        problems.keep(manifest.check_api());
        for relation in &manifest.relations {
            let Relation { name, version: wanted, kind, origin, .. } = relation;
            let found = by_name.get(&**name).map(|&other| (other, &other.version));
            match found.or(provided.get(&**name).copied()) {
                Some((other, version)) => {
                    problems.extend(clash(manifest, relation, other, version));
                    if *kind != RelationKind::Conflict
                        && wanted.matches_any_build(version)
                        && !wanted.matches(version)
                    {
                        warn(&format!(
                            "{} asks for {}, and the pack has another build, {version}",
                            manifest.label(),
                            wanted.of(name)
                        ));
                    }
                }
                None if *kind == RelationKind::Required => {
                    problems.push_with(|| missing(manifest, relation, by_name.keys().copied()));
                }
                None => {
                    if let Some(likely) =
                        by_likeness.get(&likeness(name)).filter(|other| **other != manifest.name)
                    {
                        warn(&format!(
                            "{origin}: `{}` names `{name}`, which is not in the pack; did it mean `{likely}`?",
                            manifest.name
                        ));
                    }
                }
            }
        }
    }
}

fn missing<'a>(manifest: &Manifest, relation: &Relation, present: impl Iterator<Item = &'a str>) -> Problem {
    let Relation { name, version, origin, .. } = relation;
    let mut fix = format!("add `{name}` to `[mods]` in pack.toml, or name a repository that has it");
    if let Some(likely) = closest(name, present.filter(|&other| other != manifest.name)) {
        fix += &format!("; or did the mod mean `{likely}`?");
    }
    let message = format!("{} needs {}, which is missing from the pack", manifest.label(), version.of(name));
    Problem::of_kind(ProblemKind::Unresolvable, message).at(origin).with_fix(fix)
}

/// `other` is the mod that `relation` names, or its stand-in, and counts as `other_version`.
fn clash(
    manifest: &Manifest,
    relation: &Relation,
    other: &Manifest,
    other_version: &Version,
) -> Option<Problem> {
    let Relation { name, version, kind, origin, .. } = relation;
    let own = manifest.label();
    let wanted = version.of(name);
    let mut found = other.label();
    if other.name != *name {
        found += &format!(", which stands in for `{name}` {other_version}");
    }
    if let Some(rule) = version.prerelease_rule(other_version).filter(|_| *kind != RelationKind::Conflict) {
        found += &format!("; {rule}");
    }
    let replace =
        || format!("use a version of `{name}` that matches, or another version of `{}`", manifest.name);
    let (message, fix) = match kind {
        RelationKind::Conflict if version.covers(other_version) => (
            format!("{own} conflicts with {wanted}, and the pack has {found}"),
            format!("remove `{}` or `{}` from the pack", manifest.name, other.name),
        ),
        RelationKind::Conflict => return None,
        _ if other.client && !manifest.client => (
            format!("{own} is part of the simulation, so it cannot depend on the client mod `{name}`"),
            "remove the dependency: not every player has a client mod".into(),
        ),
        _ if version.matches_any_build(other_version) => return None,
        RelationKind::Required => (format!("{own} needs {wanted}, but the pack has {found}"), replace()),
        RelationKind::Optional => {
            (format!("{own} works only with {wanted}, but the pack has {found}"), replace())
        }
    };
    Some(Problem::of_kind(ProblemKind::Unresolvable, message).at(origin).with_fix(fix))
}
