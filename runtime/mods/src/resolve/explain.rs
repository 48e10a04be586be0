//! The solver's proof that no versions fit, as a few plain facts and a fix.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use pubgrub::{DerivationTree, External, Ranges};

use super::graph::{Candidate, Graph, ROOT, Source};
use crate::text::{closest, listed};
use crate::{API_VERSION, Manifest, Problem, ProblemKind, Relation, RelationKind};

const FACTS_MAX: usize = 16;

/// The facts that a proof rests on.
#[derive(Default)]
pub(super) struct Failure {
    /// The versions of the first mod whose relation to the second matters. For the API, both are the same.
    facts: BTreeMap<(usize, usize), Ranges<usize>>,
}

impl Failure {
    /// Takes the proof apart in a loop. It can be as deep as the dependencies, so even dropping it by
    /// recursion could overflow the stack.
    pub fn of_proof(
        proof: DerivationTree<usize, Ranges<usize>, &'static str>,
        graph: &Graph<'_, '_>,
    ) -> Self {
        let mut failure = Self::default();
        let mut parts = vec![Arc::new(proof)];
        let mut dead = Vec::new();
        while let Some(part) = parts.pop() {
            // A part that several steps share is read once, when its last reference is dropped.
            match Arc::into_inner(part) {
                Some(DerivationTree::Derived(step)) => parts.extend([step.cause1, step.cause2]),
                Some(DerivationTree::External(External::FromDependencyOf(from, versions, to, _))) => {
                    failure.add((from, to), versions);
                }
                Some(DerivationTree::External(External::Custom(one, versions, _))) => {
                    dead.extend(versions.as_singleton().map(|&version| (one, version)));
                }
                _ => {}
            }
        }
        failure.follow(dead, graph, &mut BTreeSet::new());
        failure
    }

    /// A failure for each demand of the pack that only dead ends meet, except those that share a cause.
    pub fn of_dead_ends(graph: &Graph<'_, '_>) -> Vec<Self> {
        let mut explained = BTreeSet::new();
        let failures = graph.wanted.iter().filter_map(|wanted| {
            let one = graph.number(wanted);
            let versions: Vec<_> = graph.matching(wanted, 1).map(|version| (one, version)).collect();
            if graph.is_ignored(ROOT, one)
                || !versions.iter().all(|version| graph.dead_ends.contains_key(version))
            {
                return None;
            }
            let mut failure = Self::default();
            failure.add((ROOT, one), Ranges::full());
            failure.follow(versions, graph, &mut explained).then_some(failure)
        });
        failures.collect()
    }

    /// Adds why these versions are dead ends. Returns false if another failure `explained` one of them.
    fn follow(
        &mut self,
        mut dead: Vec<(usize, usize)>,
        graph: &Graph<'_, '_>,
        explained: &mut BTreeSet<(usize, usize)>,
    ) -> bool {
        let mut own = BTreeSet::new();
        while let Some(end @ (one, version)) = dead.pop() {
            let Some(&cause) = graph.dead_ends.get(&end) else { continue };
            if !own.insert(end) {
                continue;
            }
            if !explained.insert(end) {
                return false;
            }
            self.add((one, cause), Ranges::singleton(version));
            let needs = graph.mods[one].candidates[version - 1].manifest.required();
            for need in needs.filter(|need| cause != one && graph.number(need) == cause) {
                dead.extend(graph.matching(need, 1).map(|version| (cause, version)));
            }
        }
        true
    }

    fn add(&mut self, pair: (usize, usize), versions: Ranges<usize>) {
        self.facts.entry(pair).and_modify(|known| *known = known.union(&versions)).or_insert(versions);
    }

    fn facts_from(&self, one: usize) -> impl Iterator<Item = (usize, usize)> {
        self.facts.range((one, 0)..(one + 1, 0)).map(|(&pair, _)| pair)
    }

    /// The facts at the far end of the proof. If the solver ignores these, this failure goes away.
    pub fn root_causes(&self) -> Vec<(usize, usize)> {
        let is_last = |&(from, to): &(usize, usize)| from == to || self.facts_from(to).next().is_none();
        // Avoid the pack's own requirements, because ignoring one would hide the failures of its dependencies.
        let ends: Vec<_> =
            self.facts.keys().copied().filter(|pair| pair.0 != ROOT && is_last(pair)).collect();
        // A proof without such an end has a cycle, as when a mod conflicts with one that needs it.
        if ends.is_empty() { self.in_reading_order().pop().into_iter().collect() } else { ends }
    }

    /// The facts, starting from the pack.
    fn in_reading_order(&self) -> Vec<(usize, usize)> {
        let mut ordered = Vec::new();
        let mut reached = BTreeSet::new();
        let mut queue = VecDeque::from([ROOT]);
        while let Some(one) = queue.pop_front() {
            ordered.extend(self.facts_from(one));
            queue.extend(
                self.facts_from(one).map(|pair| pair.1).filter(|&to| to != one && reached.insert(to)),
            );
        }
        ordered
    }

    pub fn explain(&self, graph: &Graph<'_, '_>) -> Problem {
        let ordered = self.in_reading_order();
        let root_causes = self.root_causes();
        let mut lines: Vec<_> = ordered.iter().flat_map(|&pair| self.sentences(pair, graph)).collect();
        let targets: BTreeSet<_> =
            root_causes.iter().filter(|pair| pair.0 != pair.1).map(|pair| pair.1).collect();
        for one in targets {
            lines.extend(available_versions(one, graph));
            lines.extend(self.notes(one, graph));
        }
        if lines.len() > FACTS_MAX {
            let skipped = FACTS_MAX / 2..lines.len() - FACTS_MAX / 2;
            lines.splice(skipped.clone(), [format!("({} more)", skipped.len())]);
        }
        let (title, fix) = match root_causes.first() {
            Some(&pair) => self.title_and_fix(pair, graph),
            None => ("no choice of versions works".into(), "change the requirements in `[mods]`".into()),
        };
        let problem =
            Problem::of_kind(ProblemKind::Unresolvable, format!("{title}\n- {}", lines.join("\n- ")))
                .with_fix(fix);
        // The line of pack.toml that leads to the trouble.
        let leads_on = |pair: &&(usize, usize)| pair.0 == ROOT && self.facts_from(pair.1).next().is_some();
        let start = ordered.iter().find(leads_on).or(ordered.first());
        match start.and_then(|&pair| self.relations(pair, graph).pop_first()) {
            Some((_, (relation, _))) => problem.at(&relation.origin),
            None => problem,
        }
    }

    /// The manifests of the versions that a fact is about.
    fn manifests<'g>(&self, pair: (usize, usize), graph: &'g Graph<'_, '_>) -> Vec<&'g Manifest> {
        let candidates = graph.mods[pair.0].candidates.iter().zip(1..);
        let meant = candidates.filter(|(_, version)| self.facts[&pair].contains(version));
        meant.map(|(candidate, _)| &candidate.manifest).collect()
    }

    /// Each different relation behind a fact, with the versions that declare it.
    fn relations<'g>(
        &self,
        pair: (usize, usize),
        graph: &'g Graph<'_, '_>,
    ) -> BTreeMap<(RelationKind, String), (&'g Relation, Vec<&'g Manifest>)> {
        let of_pack = graph.wanted.iter().filter(|_| pair.0 == ROOT).map(|relation| (relation, None));
        let manifests = self.manifests(pair, graph).into_iter();
        let of_mods =
            manifests.flat_map(|manifest| manifest.relations.iter().map(move |one| (one, Some(manifest))));
        let mut grouped = BTreeMap::new();
        for (relation, manifest) in of_pack.chain(of_mods).filter(|found| found.0.name == graph.names[pair.1])
        {
            let key = (relation.kind, relation.version.to_string());
            grouped.entry(key).or_insert((relation, Vec::new())).1.extend(manifest);
        }
        grouped
    }

    fn sentences(&self, pair @ (from, to): (usize, usize), graph: &Graph<'_, '_>) -> Vec<String> {
        if from == to {
            let needs = |one: &Manifest| format!("{} needs the mod API {}", one.label(), one.api);
            let offered = format!("this engine offers the mod API {API_VERSION}");
            return self.manifests(pair, graph).into_iter().map(needs).chain([offered]).collect();
        }
        let sentence = |(relation, manifests): (&Relation, Vec<&Manifest>)| {
            let object = relation.version.of(&relation.name);
            let verb = match relation.kind {
                _ if from == ROOT => return format!("the pack asks for {object}"),
                RelationKind::Required => "needs",
                RelationKind::Optional => "works only with",
                RelationKind::Conflict => "conflicts with",
            };
            format!("`{}` {} {verb} {object}", graph.names[from], versions(manifests))
        };
        self.relations(pair, graph).into_values().map(sentence).collect()
    }

    /// Why releases of a mod that look as if they would do cannot be chosen.
    fn notes(&self, one: usize, graph: &Graph<'_, '_>) -> Vec<String> {
        let pairs = self.facts.keys().filter(|pair| pair.1 == one && pair.0 != one);
        let relations =
            pairs.flat_map(|&pair| self.relations(pair, graph).into_values()).map(|found| found.0);
        let wanted: Vec<_> = relations
            .filter(|relation| relation.kind != RelationKind::Conflict)
            .map(|relation| &relation.version)
            .collect();
        let available = &graph.mods[one];
        let barred = available
            .barred
            .iter()
            .rev()
            .filter(|(version, _)| wanted.iter().any(|wanted| wanted.matches(version)));
        let mut versions = available.candidates.iter().map(|candidate| &candidate.manifest.version);
        let rule =
            versions.find_map(|version| wanted.iter().find_map(|wanted| wanted.prerelease_rule(version)));
        barred.map(|(version, why)| format!("`{}` {version} {why}", graph.names[one])).chain(rule).collect()
    }

    /// A title and a fix.
    fn title_and_fix(&self, pair @ (from, to): (usize, usize), graph: &Graph<'_, '_>) -> (String, String) {
        let [dependent, name] = [from, to].map(|one| &graph.names[one]);
        if from == to {
            let fix = "use a newer engine, or allow a version of the mod that was made for this one";
            (format!("`{name}` was made for another engine"), fix.into())
        } else if graph.mods[to].candidates.is_empty() && !graph.mods[to].barred.is_empty() {
            let fix = "take a release out of `[exclude]`, or ask for a withdrawn one by its exact version, like \"=1.2.3\"";
            (format!("no version of `{name}` may be used"), fix.into())
        } else if graph.mods[to].candidates.is_empty() {
            let existing =
                graph.names.iter().zip(&graph.mods).filter(|(_, available)| !available.candidates.is_empty());
            let likely = closest(name, existing.map(|(name, _)| &**name).filter(|other| other != dependent));
            let fix = format!("add a repository that has `{name}`, or name it by `path` in `[mods]`");
            let fix = likely.map_or(fix.clone(), |likely| format!("did you mean `{likely}`? If not, {fix}"));
            (format!("`{name}` is missing: no repository has it"), fix)
        } else if self.relations(pair, graph).keys().all(|key| key.0 == RelationKind::Conflict) {
            (
                format!("`{dependent}` conflicts with `{name}`"),
                "remove one of them, or the mod that needs it".into(),
            )
        } else if from == ROOT {
            (format!("no version of `{name}` fits"), "ask for a version that there is".into())
        } else {
            let fix = format!(
                "allow another version of `{dependent}` or `{name}` in `[mods]`, or remove `{dependent}`"
            );
            (format!("no version of `{name}` fits"), fix)
        }
    }
}

/// Which versions of a mod there are, if any.
fn available_versions(one: usize, graph: &Graph<'_, '_>) -> Option<String> {
    let available = &graph.mods[one];
    if available.candidates.is_empty() {
        return None;
    }
    let holder = match &available.candidates[0] {
        Candidate { source: Source::Local(_), .. } => "the pack has".into(),
        Candidate { source: Source::StandIn, manifest } => {
            format!("`{}` stands in for", manifest.relations[0].name)
        }
        _ => "the repositories have".to_owned(),
    };
    let manifests = available.candidates.iter().map(|candidate| &candidate.manifest).collect();
    Some(format!("{holder} `{}` {}", graph.names[one], versions(manifests)))
}

fn versions(mut manifests: Vec<&Manifest>) -> String {
    manifests.sort_by(|left, right| right.version.cmp(&left.version));
    listed(manifests.iter().map(|manifest| &manifest.version))
}
