//! Finds dead ends: versions that can never be chosen, because they need another API or a missing mod.
//!
//! The solver would find these too, but by backtracking, at a cost that grows much faster than the graph.

use std::collections::BTreeMap;

use super::graph::{DeadEnds, Graph, ROOT};
use crate::Relation;

/// A requirement, and the first version of the other mod that may still meet it.
struct Need<'a> {
    of: (usize, usize),
    relation: &'a Relation,
    first_version: usize,
}

/// Each need watches one version that meets it, and moves on only when that version is a dead end.
pub(super) fn dead_ends(graph: &Graph<'_, '_>) -> DeadEnds {
    let mut dead = DeadEnds::new();
    let mut unmet = Vec::new();
    for (one, available) in graph.mods.iter().enumerate().skip(ROOT + 1) {
        for (candidate, version) in available.candidates.iter().zip(1..) {
            if candidate.manifest.check_api().is_err() && !graph.is_ignored(one, one) {
                dead.insert((one, version), one);
            }
            let needs = candidate.manifest.required();
            unmet.extend(needs.map(|relation| Need { of: (one, version), relation, first_version: 1 }));
        }
    }
    let mut watchers: BTreeMap<(usize, usize), Vec<Need>> = BTreeMap::new();
    while let Some(need) = unmet.pop() {
        let other = graph.number(need.relation);
        if other == need.of.0 || graph.is_ignored(need.of.0, other) || dead.contains_key(&need.of) {
            continue;
        }
        let mut matching = graph.matching(need.relation, need.first_version);
        if let Some(version) = matching.find(|&version| !dead.contains_key(&(other, version))) {
            watchers.entry((other, version)).or_default().push(Need { first_version: version + 1, ..need });
        } else {
            dead.insert(need.of, other);
            unmet.extend(watchers.remove(&need.of).unwrap_or_default());
        }
    }
    dead
}
