//! Which mods of a pack have newer releases, and what holds them back.

use std::collections::BTreeMap;
use std::path::Path;

use semver::{BuildMetadata, Version};

use super::candidates::candidates;
use super::graph::Source;
use super::pins::Pins;
use super::solve::solve;
use crate::pack_file::PackFile;
use crate::repository::{Offers, Repositories};
use crate::{
    Listing, LoadOptions, LoadedMod, Location, Lock, Manifest, Problems, RelationKind, command_hint,
};

/// A mod that has a newer release, or whose release was withdrawn.
#[derive(Debug)]
pub struct Newer {
    /// The mod.
    pub name: String,
    /// The version that the pack has.
    pub current: Version,
    /// The version that an update of all mods would give it, unless it would then leave the pack.
    pub update: Option<Version>,
    /// The newest version that is neither withdrawn nor excluded, or else the present one.
    pub latest: Version,
    /// Why an update does not reach `latest`.
    pub held_back: Option<String>,
    /// The reason for which the present version was withdrawn, which may be empty.
    pub withdrawn: Option<String>,
    /// Whether the index lists `latest` under another key than the lockfile pins, or under none.
    pub changes_key: bool,
}

/// It reads the indexes and fetches no mod.
pub(crate) fn outdated(
    pack: &PackFile,
    local: &[LoadedMod],
    lock: Option<&Lock>,
    options: &LoadOptions,
) -> Result<Vec<Newer>, Problems> {
    let repositories = Repositories::new(pack, options)?;
    let offers = repositories.offers()?;
    let pins = Pins::afresh(lock);
    let sources = solve(pack, candidates(pack, local, &[], &pins, &repositories)?, &options.cancel)?;
    let offered = sources.into_iter().filter_map(|source| match source {
        Source::Offered(offer) => Some(repositories.manifest(offer)),
        _ => None,
    });
    let offered: Vec<_> = offered.collect();
    let updated: Vec<_> = local.iter().map(LoadedMod::manifest).chain(&offered).collect();
    let updates: BTreeMap<&str, &Version> = updated.iter().map(|one| (&*one.name, &one.version)).collect();
    let mut current: BTreeMap<&str, &Version> = match lock {
        Some(lock) => lock.all().map(|one| (&*one.name, &one.version)).collect(),
        None => updates.clone(),
    };
    for one in local {
        match one.location {
            Location::Native => current.remove(one.name()),
            _ => current.insert(one.name(), &one.manifest().version),
        };
    }
    let newer =
        current.into_iter().filter(|(name, _)| !pack.is_disabled(name)).filter_map(|(name, current)| {
            let update = updates.get(name).copied();
            let latest = latest(pack, name, current, offers);
            let own = offers.get(name)?.iter().find(|offer| offer.listing.version == *current);
            let withdrawn = own.and_then(|offer| offer.listing.withdrawn.clone());
            let is_held = |latest: &&Listing| update.is_some_and(|update| *update < latest.version);
            let pinned_key = lock.and_then(|lock| lock.keys.get(name));
            (latest.is_some() || withdrawn.is_some()).then(|| Newer {
                name: name.to_owned(),
                current: current.clone(),
                update: update.cloned(),
                latest: latest.map_or(current, |latest| &latest.version).clone(),
                held_back: latest.filter(is_held).map(|latest| obstacle(pack, latest, &updated)),
                withdrawn,
                changes_key: pinned_key.is_some()
                    && latest.is_some_and(|latest| latest.key.as_ref() != pinned_key),
            })
        });
    Ok(newer.collect())
}

/// Says why each mod that was to be updated has not got its newest release.
pub(super) fn warn_of_held_mods(
    pack: &PackFile,
    mods: &[LoadedMod],
    pins: &Pins<'_>,
    offers: &Offers,
    options: &LoadOptions,
) {
    let manifests: Vec<_> = mods.iter().map(LoadedMod::manifest).collect();
    let fetched = mods.iter().filter(|one| matches!(one.location, Location::Repository { .. }));
    for one in fetched.filter(|one| pins.updates_all || pins.updating.contains(one.name())) {
        if let Some(latest) = latest(pack, one.name(), &one.manifest().version, offers) {
            let obstacle = obstacle(pack, latest, &manifests);
            options.warn(&format!("`{}` does not move to {}: {obstacle}", one.name(), latest.version));
        }
    }
}

/// The newest release after `current` that may be used. A pre-release counts only after another.
fn latest<'a>(pack: &PackFile, name: &str, current: &Version, offers: &'a Offers) -> Option<&'a Listing> {
    let listings = offers.get(name)?.iter().map(|offer| &offer.listing);
    let usable =
        listings.filter(|one| one.withdrawn.is_none() && pack.exclusion(name, &one.version).is_none());
    let newer = usable.filter(|one| one.version.cmp_precedence(current).is_gt());
    // Of equal versions the last is taken, and the first repository's must win.
    newer
        .filter(|one| one.version.pre.is_empty() || !current.pre.is_empty())
        .rev()
        .max_by_key(|one| &one.version)
}

fn obstacle(pack: &PackFile, latest: &Listing, mods: &[&Manifest]) -> String {
    let Listing { name, version, .. } = latest;
    let listed = pack.mods.iter().find(|one| one.name == *name);
    if listed.is_some_and(|listed| listed.path.is_some()) {
        return "the pack names it by path".into();
    }
    if latest.manifest(Path::new("")).check_api().is_err() {
        return "that release is for another engine".into();
    }
    for one in mods {
        for relation in one.relations.iter().filter(|relation| relation.name == *name) {
            match relation.kind {
                RelationKind::Conflict if relation.version.covers(version) => {
                    return format!("{} conflicts with it", one.label());
                }
                RelationKind::Conflict => {}
                _ if relation.version.matches(version) => {}
                _ => return format!("{} needs {}", one.label(), relation.version),
            }
        }
    }
    let Some(listed) = listed.filter(|listed| !listed.version.matches(version)) else {
        return "that release's dependencies and conflicts do not fit the other mods".into();
    };
    let asked = format!("the pack asks for {}", listed.version);
    let version = Version { build: BuildMetadata::EMPTY, ..version.clone() };
    command_hint(&asked, |command| format!("{asked}; `{command} pack add {name}@{version}` changes that"))
}
