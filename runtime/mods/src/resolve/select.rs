//! Completing a pack's local mods with those from its repositories.

use std::collections::{BTreeSet, VecDeque};

use super::candidates::candidates;
use super::check::{check_compatibility, check_disabled};
use super::graph::Source;
use super::newer::warn_of_held_mods;
use super::pins::Pins;
use super::solve::solve;
use crate::manifest::stand_ins;
use crate::pack_file::PackFile;
use crate::repository::{FindError, Pin, Repositories};
use crate::{LoadOptions, LoadedMod, Manifest, Problems, Requirement, command_hint};

/// `local`, and all that the pack and its mods require besides.
pub(crate) fn select(
    pack: &PackFile,
    mut local: Vec<LoadedMod>,
    pins: &Pins<'_>,
    options: &LoadOptions,
) -> Result<Vec<LoadedMod>, Problems> {
    let repositories = Repositories::new(pack, options)?;
    let (pinned, is_complete) = follow_pins(pack, &local, pins, &repositories)?;
    let known: Vec<_> = local.iter().chain(&pinned).map(LoadedMod::manifest).collect();
    check_disabled(pack, &known)?;
    // No index is read, and so no network is used, if the pinned mods are all that is needed. The same holds
    // if all mods are local, because then no other version could solve a conflict.
    let is_settled =
        pack.repositories.is_empty() || is_complete && (pinned.is_empty() || are_compatible(&known));
    if is_settled {
        local.extend(pinned);
        return Ok(local);
    }

    let mods = candidates(pack, &local, &pinned, pins, &repositories)?;
    let mut fetched = Vec::new();
    let mut chosen_pins = BTreeSet::new();
    let mut problems = Problems::new();
    for source in solve(pack, mods, &options.cancel)? {
        match source {
            Source::Local(_) | Source::StandIn => {}
            Source::Pinned(position) => {
                chosen_pins.insert(position);
            }
            Source::Offered(offer) => match pins.kept.get(&*offer.listing.name) {
                Some(&pin) if *pin.version == offer.listing.version => {
                    fetched.extend(find(pin, &repositories, &mut problems)?)
                }
                _ => fetched.push(repositories.fetch(offer)?),
            },
        }
    }
    for (position, one) in pinned.into_iter().enumerate() {
        if chosen_pins.contains(&position) {
            fetched.push(one);
        }
    }
    local.extend(fetched);
    let mods = problems.or_ok(local)?;
    warn_of_held_mods(pack, &mods, pins, repositories.offers()?, options);
    Ok(mods)
}

fn are_compatible(mods: &[&Manifest]) -> bool {
    let mut problems = Problems::new();
    check_compatibility(mods, &|_| {}, &mut problems);
    problems.is_empty()
}

/// Fetches the pinned mods that are still needed. The flag is true if no other mod is needed.
fn follow_pins(
    pack: &PackFile,
    local: &[LoadedMod],
    pins: &Pins<'_>,
    repositories: &Repositories<'_>,
) -> Result<(Vec<LoadedMod>, bool), Problems> {
    fn required(one: &LoadedMod) -> impl Iterator<Item = (String, Requirement)> {
        one.manifest().required().map(|other| (other.name.clone(), other.version.clone()))
    }
    let mut seen: BTreeSet<String> = local.iter().map(|one| one.name().to_owned()).collect();
    seen.extend(local.iter().flat_map(|one| one.manifest().provides.keys().cloned()));
    let wanted = pack.mods.iter().map(|wanted| (wanted.name.clone(), wanted.version.clone()));
    // The pack's own requirements come first, so that a pin which they rule out is never fetched.
    let mut needs: VecDeque<_> = wanted.chain(local.iter().flat_map(required)).collect();
    let mut pinned = Vec::new();
    let mut unpinned = Vec::new();
    let mut problems = Problems::new();
    while let Some((name, version)) = needs.pop_front() {
        if !seen.insert(name.clone()) {
            continue;
        }
        let fits = |pin: &&Pin<'_>| {
            version.matches_any_build(pin.version) && pack.exclusion(&name, pin.version).is_none()
        };
        let Some(&pin) = pins.kept.get(&*name).filter(fits) else {
            unpinned.push(name);
            continue;
        };
        if let Some(one) = find(pin, repositories, &mut problems)? {
            needs.extend(required(&one));
            pinned.push(one);
        }
    }
    let stand_ins = stand_ins(pinned.iter().map(LoadedMod::manifest));
    let is_provided =
        |name: &String| stand_ins.contains_key(&**name) && pack.mods.iter().all(|one| one.name != *name);
    let is_complete = unpinned.iter().all(is_provided);
    problems.or_ok((pinned, is_complete))
}

/// The pinned mod, or `None` after adding to `problems` why no repository has it.
fn find(
    pin: Pin<'_>,
    repositories: &Repositories<'_>,
    problems: &mut Problems,
) -> Result<Option<LoadedMod>, Problems> {
    let problem = match repositories.find(pin) {
        Ok(one) => return Ok(Some(one)),
        Err(FindError::Failed(problems)) => return Err(problems),
        Err(FindError::Unavailable(problem)) => problem,
    };
    let update = command_hint(format!("by updating `{}`", pin.name), |command| {
        format!("with `{command} pack update {}`", pin.name)
    });
    let fix =
        format!("pack.lock pins it: name a repository that has that very file, or accept another {update}");
    problems.push(problem.with_fix(fix));
    Ok(None)
}
