//! Completing a pack's local mods with those from its repositories.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::check::check_compatibility;
use super::graph::{Candidate, Source, Versions};
use super::solve::solve;
use crate::pack_file::PackFile;
use crate::repository::{FindError, Pin, Repositories};
use crate::{LoadOptions, LoadedMod, Lock, Problems, Requirement, command_hint};

/// The versions to keep where that is possible.
#[derive(Default)]
pub(crate) struct Pins<'a> {
    pub kept: BTreeMap<&'a str, Pin<'a>>,
    /// Mods that get their newest version even if others must then move.
    pub updating: BTreeSet<&'a str>,
}

impl<'a> Pins<'a> {
    /// The mods that `lock` took from repositories.
    pub fn of(lock: Option<&'a Lock>) -> Self {
        let Some(lock) = lock else { return Self::default() };
        let pins = lock.all().map(|one| Pin::of(one, lock)).filter(|pin| pin.sha256.is_some());
        Self { kept: pins.map(|pin| (pin.name, pin)).collect(), updating: BTreeSet::new() }
    }

    pub fn unpin(&mut self, name: &'a str) {
        self.kept.remove(name);
        self.updating.insert(name);
    }
}

/// `local`, and all that the pack and its mods require besides.
pub(crate) fn select(
    pack: &PackFile,
    mut local: Vec<LoadedMod>,
    pins: &Pins<'_>,
    options: &LoadOptions,
) -> Result<Vec<LoadedMod>, Problems> {
    let repositories = Repositories::new(pack, options)?;
    let (pinned, is_complete) = follow_pins(pack, &local, pins, &repositories)?;
    // No index is read, and so no network is used, if the pinned mods are all that is needed. The same holds
    // if all mods are local, because then no other version could solve a conflict.
    let is_settled =
        pack.repositories.is_empty() || is_complete && (pinned.is_empty() || are_compatible(&local, &pinned));
    if is_settled {
        local.extend(pinned);
        return Ok(local);
    }

    let mut mods: BTreeMap<&str, Versions> = BTreeMap::new();
    for one in &local {
        let candidate = Candidate { manifest: one.manifest().clone(), source: Source::Local(one.group()) };
        mods.insert(one.name(), Versions { candidates: vec![candidate], ..Versions::default() });
    }
    let kept = pinned
        .iter()
        .enumerate()
        .map(|(position, one)| (one.name(), one.manifest().clone(), Source::Pinned(position)));
    let offers = repositories.offers()?.values().flatten();
    let offered =
        offers.map(|offer| (&*offer.listing.name, repositories.manifest(offer), Source::Offered(offer)));
    for (name, manifest, source) in kept.chain(offered) {
        let available = mods.entry(name).or_default();
        available.pinned = pins.kept.get(name).map(|pin| pin.version);
        available.is_updating = pins.updating.contains(name);
        if !available.is_local() {
            available.candidates.push(Candidate { manifest, source });
        }
    }
    let mut fetched = Vec::new();
    let mut chosen_pins = BTreeSet::new();
    let mut problems = Problems::new();
    for source in solve(pack, mods, &options.cancel)? {
        match source {
            Source::Local(_) => {}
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
    problems.or_ok(local)
}

fn are_compatible(local: &[LoadedMod], pinned: &[LoadedMod]) -> bool {
    let mut problems = Problems::new();
    check_compatibility(
        &local.iter().chain(pinned).map(LoadedMod::manifest).collect::<Vec<_>>(),
        &mut problems,
    );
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
    let wanted = pack.mods.iter().map(|wanted| (wanted.name.clone(), wanted.version.clone()));
    // The pack's own requirements come first, so that a pin which they rule out is never fetched.
    let mut needs: VecDeque<_> = wanted.chain(local.iter().flat_map(required)).collect();
    let mut pinned = Vec::new();
    let mut is_complete = true;
    let mut problems = Problems::new();
    while let Some((name, version)) = needs.pop_front() {
        if !seen.insert(name.clone()) {
            continue;
        }
        let Some(&pin) = pins.kept.get(&*name).filter(|pin| version.matches(pin.version)) else {
            is_complete = false;
            continue;
        };
        if let Some(one) = find(pin, repositories, &mut problems)? {
            needs.extend(required(&one));
            pinned.push(one);
        }
    }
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
