//! Choosing versions, with pubgrub.

use std::collections::BTreeMap;

use pubgrub::PubGrubError;

use super::dead_ends::dead_ends;
use super::explain::Failure;
use super::graph::{Candidate, Graph, ROOT, Source, Versions};
use super::order::load_order;
use crate::mod_set::LoadGroup;
use crate::pack_file::PackFile;
use crate::{CancelToken, Problem, ProblemKind, Problems};

/// How often the search starts again to find further failures for one report.
const ROUNDS_MAX: usize = 100;

/// The source of each mod that the pack needs, or every reason why no choice of versions works.
pub(super) fn solve<'a>(
    pack: &PackFile,
    mods: BTreeMap<String, Versions<'a, '_>>,
    cancel: &CancelToken,
) -> Result<Vec<Source<'a>>, Problems> {
    let mut graph = Graph::new(pack, mods, cancel.clone());
    let mut problems = Problems::new();
    for _ in 0..ROUNDS_MAX {
        graph.dead_ends = dead_ends(&graph);
        let unsatisfiable = Failure::of_dead_ends(&graph);
        if !unsatisfiable.is_empty() {
            for failure in &unsatisfiable {
                report(failure, &mut graph, &mut problems);
            }
            continue;
        }
        match pubgrub::resolve(&graph, ROOT, 1usize) {
            Ok(solution) => {
                let mut chosen = graph.needed(&solution.into_iter().collect());
                chosen.retain(|one| !matches!(one.source, Source::StandIn));
                let group = |one: &Candidate| match one.source {
                    Source::Local(group) => group,
                    _ if one.manifest.client => LoadGroup::Client,
                    _ => LoadGroup::Simulation,
                };
                // Look for cycles now, so that they are in the same report and nothing is downloaded in vain.
                let members: Vec<_> = chosen.iter().map(|one| (&one.manifest, group(one))).collect();
                problems.keep(load_order(&members, &[]));
                return problems.or_ok(chosen.iter().map(|one| one.source).collect());
            }
            Err(PubGrubError::NoSolution(proof)) => {
                report(&Failure::of_proof(proof, &graph), &mut graph, &mut problems)
            }
            Err(PubGrubError::ErrorInShouldCancel(problem)) => {
                problems.push(problem.in_file(pack.file.file()));
                return Err(problems);
            }
            Err(error) => {
                return Err(Problem::of_kind(
                    ProblemKind::Unresolvable,
                    format!("cannot choose versions: {error}"),
                )
                .into());
            }
        }
    }
    problems.push(Problem::of_kind(
        ProblemKind::Unresolvable,
        "the search stopped here; there may be more problems",
    ));
    Err(problems)
}

fn report(failure: &Failure, graph: &mut Graph<'_, '_>, problems: &mut Problems) {
    problems.push_with(|| failure.explain(graph));
    graph.ignored.extend(failure.root_causes());
}
