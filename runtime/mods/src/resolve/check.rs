//! Whether mods whose versions are settled can be in one set.

use std::collections::BTreeMap;

use crate::text::closest;
use crate::{Manifest, Problem, ProblemKind, Problems, Relation, RelationKind};

pub(crate) fn check_compatibility(mods: &[&Manifest], problems: &mut Problems) {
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
    for manifest in by_name.values() {
        problems.keep(manifest.check_api());
        for relation in &manifest.relations {
            match by_name.get(&*relation.name) {
                Some(other) => problems.extend(clash(manifest, relation, other)),
                None if relation.kind == RelationKind::Required => {
                    problems.push_with(|| missing(manifest, relation, by_name.keys().copied()));
                }
                None => {}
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

fn clash(manifest: &Manifest, relation: &Relation, other: &Manifest) -> Option<Problem> {
    let Relation { name, version, kind, origin, .. } = relation;
    let own = manifest.label();
    let wanted = version.of(name);
    let found = other.label();
    let replace =
        || format!("use a version of `{name}` that matches, or another version of `{}`", manifest.name);
    let (message, fix) = match kind {
        RelationKind::Conflict if version.covers(&other.version) => (
            format!("{own} conflicts with {wanted}, and the pack has {found}"),
            format!("remove `{}` or `{name}` from the pack", manifest.name),
        ),
        RelationKind::Conflict => return None,
        _ if other.client && !manifest.client => (
            format!("{own} is part of the simulation, so it cannot depend on the client mod `{name}`"),
            "remove the dependency: not every player has a client mod".into(),
        ),
        _ if version.matches(&other.version) => return None,
        RelationKind::Required => (format!("{own} needs {wanted}, but the pack has {found}"), replace()),
        RelationKind::Optional => {
            (format!("{own} works only with {wanted}, but the pack has {found}"), replace())
        }
    };
    Some(Problem::of_kind(ProblemKind::Unresolvable, message).at(origin).with_fix(fix))
}
