//! The mods and their versions, as pubgrub sees them.
//!
//! To the solver a mod is a number, and its versions are numbers too. Version 0 means that the mod is
//! absent, which turns an optional dependency or a conflict into an ordinary range of versions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::Included;
use std::time::{Duration, Instant};

use pubgrub::{Dependencies, DependencyProvider, PackageResolutionStatistics, Ranges};
use semver::Version;

use crate::mod_set::LoadGroup;
use crate::pack_file::PackFile;
use crate::repository::Offer;
use crate::{CancelToken, Manifest, Problem, ProblemKind, Relation, RelationKind, Requirement};

/// The pack itself, which has one version.
pub(super) const ROOT: usize = 0;
const ABSENT: usize = 0;
/// Choosing versions is NP-hard, and an index may be hostile.
const TIME_MAX: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// Native or named by path, and so the only choice.
    Local(LoadGroup),
    /// Pinned and already fetched, at this position.
    Pinned(usize),
    Offered(&'a Offer),
    /// Another mod provides this one. The manifest requires only that mod.
    StandIn,
}

impl Source<'_> {
    pub fn withdrawal(self) -> Option<String> {
        let Self::Offered(offer) = self else { return None };
        offer.listing.withdrawal()
    }
}

pub(super) struct Candidate<'a> {
    pub manifest: Manifest,
    pub source: Source<'a>,
}

/// The versions of one mod. Version number N is `candidates[N - 1]`, the most wanted first.
#[derive(Default)]
pub(super) struct Versions<'a, 'pin> {
    pub candidates: Vec<Candidate<'a>>,
    pub pinned: Option<&'pin Version>,
    pub is_updating: bool,
    /// The releases that may not be chosen, each with the end of a sentence that says why.
    pub barred: BTreeMap<Version, String>,
}

impl Versions<'_, '_> {
    pub fn is_local(&self) -> bool {
        matches!(self.candidates.first(), Some(Candidate { source: Source::Local(_), .. }))
    }

    pub fn sort(&mut self) {
        let pinned = self.pinned;
        self.candidates.sort_by_cached_key(|Candidate { manifest: Manifest { version, .. }, source }| {
            Reverse((
                pinned == Some(version),
                source.withdrawal().is_none(),
                version.pre.is_empty(),
                version.clone(),
            ))
        });
        // The sort is stable, so the first repository that has a version provides it.
        self.candidates.dedup_by(|later, earlier| later.manifest.version == earlier.manifest.version);
    }
}

/// For each (mod, version) that is a dead end, the mod that it cannot get, or itself if it needs another API.
pub(super) type DeadEnds = BTreeMap<(usize, usize), usize>;

pub(super) struct Graph<'a, 'n> {
    pub names: Vec<String>,
    numbers: BTreeMap<String, usize>,
    pub mods: Vec<Versions<'a, 'n>>,
    /// What the pack requires.
    pub wanted: Vec<Relation>,
    /// Relations, as (from, to), that were reported and are now ignored, to uncover the next failure.
    /// A mod's relation to itself stands for the API that it needs.
    pub ignored: BTreeSet<(usize, usize)>,
    pub dead_ends: DeadEnds,
    deadline: Instant,
    cancel: CancelToken,
}

impl<'a, 'n> Graph<'a, 'n> {
    pub fn new(
        pack: &PackFile,
        mut by_name: BTreeMap<String, Versions<'a, 'n>>,
        cancel: CancelToken,
    ) -> Self {
        let require = |name: &str, version, origin: &crate::Origin| Relation {
            name: name.to_owned(),
            version,
            kind: RelationKind::Required,
            ordered: false,
            origin: origin.clone(),
        };
        let mut wanted: BTreeMap<&str, Relation> = BTreeMap::new();
        for (name, available) in by_name.iter().filter(|(_, available)| available.is_local()) {
            wanted.insert(name, require(name, Requirement::ANY, &available.candidates[0].manifest.origin));
        }
        wanted.extend(
            pack.mods.iter().map(|one| (&*one.name, require(&one.name, one.version.clone(), &one.origin))),
        );
        let wanted: Vec<_> = wanted.into_values().collect();

        let candidates = by_name.values().flat_map(|available| &available.candidates);
        let relations = candidates.flat_map(|one| &one.manifest.relations).chain(&wanted);
        let named: BTreeSet<&str> =
            relations.map(|other| &*other.name).chain(by_name.keys().map(String::as_str)).collect();
        let names: Vec<String> = [""].into_iter().chain(named).map(str::to_owned).collect();
        let mods: Vec<_> = names.iter().map(|name| by_name.remove(&**name).unwrap_or_default()).collect();
        let numbers = names.iter().cloned().zip(0..).collect();
        Self {
            names,
            numbers,
            mods,
            wanted,
            ignored: BTreeSet::new(),
            dead_ends: DeadEnds::new(),
            deadline: Instant::now() + TIME_MAX,
            cancel,
        }
    }

    pub fn is_ignored(&self, from: usize, to: usize) -> bool {
        self.ignored.contains(&(from, to))
    }

    /// The number of the mod that `relation` names.
    pub fn number(&self, relation: &Relation) -> usize {
        self.numbers[&relation.name]
    }

    /// The versions from `first` on that the other mod may have, if it is present.
    pub fn matching(&self, relation: &Relation, first: usize) -> impl Iterator<Item = usize> {
        let candidates = self.mods[self.number(relation)].candidates[first - 1..].iter().zip(first..);
        let allowed = candidates.filter(|(candidate, _)| match relation.kind {
            RelationKind::Conflict => !relation.version.covers(&candidate.manifest.version),
            _ if matches!(candidate.source, Source::Local(_)) => {
                relation.version.matches_any_build(&candidate.manifest.version)
            }
            _ => relation.version.matches(&candidate.manifest.version),
        });
        allowed.map(|(_, version)| version)
    }

    fn relations(&self, one: usize, version: usize) -> &[Relation] {
        match (one, version) {
            (ROOT, _) => &self.wanted,
            (_, ABSENT) => &[],
            _ => &self.mods[one].candidates[version - 1].manifest.relations,
        }
    }

    /// The chosen mods that the pack requires, directly or not.
    pub fn needed(&self, versions: &BTreeMap<usize, usize>) -> Vec<&Candidate<'a>> {
        let version = |one: usize| versions.get(&one).copied().unwrap_or(ABSENT);
        let mut reached = BTreeSet::new();
        let mut unvisited = vec![ROOT];
        while let Some(one) = unvisited.pop() {
            let required =
                self.relations(one, version(one)).iter().filter(|other| other.kind == RelationKind::Required);
            unvisited.extend(required.map(|other| self.number(other)).filter(|&other| reached.insert(other)));
        }
        reached
            .into_iter()
            .filter_map(|one| self.mods[one].candidates.get(version(one).checked_sub(1)?))
            .collect()
    }

    /// The versions of the other mod that `relation` allows.
    fn allowed(&self, relation: &Relation) -> Ranges<usize> {
        let absent = (relation.kind != RelationKind::Required).then_some(ABSENT);
        let versions = absent.into_iter().chain(self.matching(relation, 1));
        versions.map(|version| (Included(version), Included(version))).collect()
    }
}

impl DependencyProvider for Graph<'_, '_> {
    type P = usize;
    type V = usize;
    type VS = Ranges<usize>;
    type M = &'static str;
    type Err = Problem;
    type Priority = (bool, bool, bool, u32, Reverse<usize>, Reverse<usize>);

    /// Whatever is decided first gets its most wanted version. Absences are decided last.
    fn prioritize(
        &self,
        &one: &usize,
        range: &Self::VS,
        statistics: &PackageResolutionStatistics,
    ) -> Self::Priority {
        let Versions { is_updating, pinned, .. } = self.mods[one];
        let conflicts = statistics.conflict_count();
        let choices = range.iter().count();
        (!range.contains(&ABSENT), is_updating, pinned.is_some(), conflicts, Reverse(choices), Reverse(one))
    }

    fn choose_version(&self, &one: &usize, range: &Self::VS) -> Result<Option<usize>, Problem> {
        let last = if one == ROOT { 1 } else { self.mods[one].candidates.len() };
        Ok((ABSENT..=last).find(|version| range.contains(version)))
    }

    fn get_dependencies(
        &self,
        &one: &usize,
        &version: &usize,
    ) -> Result<Dependencies<usize, Self::VS, Self::M>, Problem> {
        if self.dead_ends.contains_key(&(one, version)) {
            return Ok(Dependencies::Unavailable("it is a dead end"));
        }
        let mut ranges: BTreeMap<usize, Self::VS> = BTreeMap::new();
        for relation in self.relations(one, version) {
            let other = self.number(relation);
            if other != one && !self.is_ignored(one, other) {
                let allowed = self.allowed(relation);
                ranges
                    .entry(other)
                    .and_modify(|range| *range = range.intersection(&allowed))
                    .or_insert(allowed);
            }
        }
        Ok(Dependencies::Available(ranges.into_iter().collect()))
    }

    fn should_cancel(&self) -> Result<(), Problem> {
        self.cancel.check()?;
        if Instant::now() < self.deadline {
            return Ok(());
        }
        Err(Problem::of_kind(
            ProblemKind::Unresolvable,
            format!("the search for versions was given up after {} seconds", TIME_MAX.as_secs()),
        )
        .with_fix("narrow it with exact versions in `[mods]`, such as \"=1.2.3\""))
    }
}
