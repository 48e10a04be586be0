//! The versions of each mod among which the solver may choose.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::{Candidate, Source, Versions};
use super::pins::Pins;
use crate::pack_file::PackFile;
use crate::repository::Repositories;
use crate::{LoadedMod, Manifest, Problems, Relation, RelationKind, Requirement};

type Candidates<'a, 'pin> = BTreeMap<String, Versions<'a, 'pin>>;

/// `pinned` are the pinned mods that have been fetched already.
pub(super) fn candidates<'a, 'pin>(
    pack: &PackFile,
    local: &[LoadedMod],
    pinned: &[LoadedMod],
    pins: &Pins<'pin>,
    repositories: &'a Repositories<'_>,
) -> Result<Candidates<'a, 'pin>, Problems> {
    let mut mods = Candidates::new();
    for one in local {
        let candidate = Candidate { manifest: one.manifest().clone(), source: Source::Local(one.group()) };
        mods.insert(one.name().into(), Versions { candidates: vec![candidate], ..Versions::default() });
    }
    let exact: BTreeMap<&str, _> =
        pack.mods.iter().filter_map(|one| Some((&*one.name, one.version.exact()?))).collect();
    let kept =
        pinned.iter().enumerate().map(|(position, one)| (one.manifest().clone(), Source::Pinned(position)));
    let offers = repositories.offers()?.values().flatten();
    for (manifest, source) in
        kept.chain(offers.map(|offer| (repositories.manifest(offer), Source::Offered(offer))))
    {
        let Manifest { name, version, .. } = &manifest;
        let available = mods.entry(name.clone()).or_default();
        available.pinned = pins.kept.get(&**name).map(|pin| pin.version);
        available.is_updating = pins.updating.contains(&**name);
        let is_named = pins.locked.get(&**name) == Some(&version) || exact.get(&**name) == Some(version);
        if available.is_local() {
            continue;
        } else if pack.exclusion(name, version).is_some() {
            available.barred.insert(version.clone(), "is excluded in pack.toml".into());
        } else if let Some(reason) = source.withdrawal().filter(|_| !is_named) {
            available.barred.insert(version.clone(), reason);
        } else {
            available.candidates.push(Candidate { manifest, source });
        }
    }
    // `=1.0.0` also matches `1.0.0+other`, but not if there is a release with exactly that version.
    for (name, version) in &exact {
        if let Some(Versions { candidates, .. }) = mods.get_mut(*name)
            && candidates.iter().any(|one| one.manifest.version == *version)
        {
            candidates.retain(|one| one.manifest.version == *version);
        }
    }
    for available in mods.values_mut() {
        available.sort();
    }
    if mods.values().flat_map(|available| &available.candidates).any(|one| !one.manifest.provides.is_empty())
    {
        add_stand_ins(pack, &mut mods);
    }
    Ok(mods)
}

/// For each name that a mod of the pack provides, adds a first choice that does nothing but require that mod.
///
/// A mod that the pack would not have anyway is never brought in because of what it provides.
fn add_stand_ins(pack: &PackFile, mods: &mut Candidates<'_, '_>) {
    let local = mods.iter().filter(|(_, available)| available.is_local()).map(|(name, _)| name.clone());
    let own: BTreeSet<String> = local.chain(pack.mods.iter().map(|one| one.name.clone())).collect();
    let any = Requirement::ANY;
    // The last is visited first, so the pack's own requirements come before those of its mods.
    let mut unvisited: Vec<(&str, &Requirement)> = own.iter().map(|name| (&**name, &any)).collect();
    unvisited.extend(pack.mods.iter().map(|one| (&*one.name, &one.version)));
    let mut reached = BTreeSet::new();
    let mut found: BTreeMap<String, Vec<Manifest>> = BTreeMap::new();
    let mut replaced = BTreeSet::new();
    while let Some((name, wanted)) = unvisited.pop() {
        let Some(available) = mods.get(name).filter(|_| reached.insert(name)) else { continue };
        let manifests = available.candidates.iter().map(|one| &one.manifest);
        let fitting: Vec<_> = manifests.filter(|one| wanted.matches_any_build(&one.version)).collect();
        let Some(likeliest) = fitting.first() else { continue };
        let needs = likeliest.required().filter(|other| !own.contains(&other.name));
        unvisited.extend(needs.map(|other| (&*other.name, &other.version)));
        for provided in likeliest.provides.keys().filter(|provided| !own.contains(*provided)) {
            let stand_ins: Vec<_> = fitting.iter().filter_map(|one| as_provided(one, provided)).collect();
            if own.contains(name) && stand_ins.len() == fitting.len() {
                replaced.insert(provided.clone());
            }
            found.entry(provided.clone()).or_default().extend(stand_ins);
        }
    }
    for (name, stand_ins) in found {
        let is_replaced = replaced.contains(&name);
        let available = mods.entry(name).or_default();
        if is_replaced {
            available.candidates.clear();
        }
        available.candidates.splice(
            ..0,
            stand_ins.into_iter().map(|manifest| Candidate { manifest, source: Source::StandIn }),
        );
    }
}

fn as_provided(provider: &Manifest, name: &str) -> Option<Manifest> {
    let version = provider.provides.get(name)?.clone();
    let only_need = Relation {
        name: provider.name.clone(),
        version: Requirement::exactly(&provider.version),
        kind: RelationKind::Required,
        ordered: false,
        origin: provider.origin.clone(),
    };
    Some(Manifest {
        name: name.to_owned(),
        version,
        relations: vec![only_need],
        provides: BTreeMap::new(),
        ..provider.clone()
    })
}
