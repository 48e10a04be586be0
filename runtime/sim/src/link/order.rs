//! The order of systems: by stage, then by `before` and `after`, then by load order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use modstep_world::suggestion;

use super::{Linker, Mistake, mistake, split};
use crate::Role;
use crate::plan::description::SystemText;
use crate::program::System;

/// Systems, and which must come before which.
struct Graph {
    by_name: BTreeMap<String, usize>,
    /// The system whose place each takes: itself, unless it replaces another.
    places: Vec<usize>,
    /// For each place, those that must come after it.
    later: Vec<Vec<usize>>,
}

impl<'a> Linker<'a> {
    /// Gives the order of a step's systems, and tells each command its receivers.
    pub(super) fn order(&mut self, systems: &mut [System]) -> Vec<usize> {
        let mut graph = Graph {
            by_name: systems.iter().map(|system| system.name.clone()).zip(0..).collect(),
            places: (0..systems.len()).collect(),
            later: vec![Vec::new(); systems.len()],
        };
        for pass in [Self::replace, Self::constrain] {
            for at in 0..systems.len() {
                let passed = pass(self, &mut graph, systems, at);
                self.note_in(&systems[at], passed);
            }
        }
        let mut order = self.sort(&graph, systems);
        order.iter().enumerate().for_each(|(rank, at)| systems[*at].rank = rank);
        // Vetoes come before handlers, and the sort is stable.
        order.sort_by_key(|at| systems[*at].role != Role::Veto);
        for &at in order.iter().filter(|at| systems[**at].role.takes_commands()) {
            systems[at].subject.table().into_iter().for_each(|table| self.tables[table.0].receivers.push(at));
        }
        order.retain(|at| systems[*at].role.is_scheduled());
        order
    }

    fn note_in(&mut self, system: &System, result: Result<(), Mistake>) {
        self.note(&self.plan.mods[system.owner], &format!("system `{}`", split(&system.name).1), result);
    }

    fn text(&self, system: &System) -> &'a SystemText {
        &self.plan.mods[system.owner].description.systems[system.position as usize]
    }

    fn stage(&self, system: &System) -> usize {
        self.plan.stages.iter().position(|stage| *stage == system.stage).unwrap_or(0)
    }

    /// The system that `system` mentions by this name, unless its mod is absent.
    fn other(&self, graph: &Graph, system: &System, name: &str) -> Result<Option<usize>, Mistake> {
        let (owner, short_name) = split(name);
        match graph.by_name.get(name) {
            _ if !self.can_use_mod(&self.plan.mods[system.owner], owner)? => Ok(None),
            Some(other) => Ok(Some(*other)),
            None => {
                let known = graph.by_name.keys().map(|name| split(name)).filter(|(of, _)| *of == owner);
                let hint = suggestion(short_name, known.map(|(_, name)| name));
                mistake(format!("`{owner}` has no system `{short_name}`"), hint)
            }
        }
    }

    fn replace(&self, graph: &mut Graph, systems: &mut [System], at: usize) -> Result<(), Mistake> {
        let Some(name) = &self.text(&systems[at]).replaces else { return Ok(()) };
        let Some(other) = self.other(graph, &systems[at], name)? else { return Ok(()) };
        let (new, old) = (&systems[at], &systems[other]);
        if old.owner >= new.owner {
            return mistake(
                format!("`{name}` does not load before it"),
                "replace a system of an ordered dependency",
            );
        }
        let is_same_command = !new.role.takes_commands() || old.subject == new.subject;
        if old.role != new.role
            || !is_same_command
            || new.role == Role::Migration
            || self.plan.mods[new.owner].client
        {
            let message = format!("it cannot stand in for `{name}`, a system of role {}", old.role.word());
            return mistake(message, "give it the same role, and for a command the same table");
        }
        // Of all that share a place, the last to load runs.
        let place = graph.places[other];
        systems[at].stage = systems[place].stage.clone();
        (0..at)
            .filter(|earlier| graph.places[*earlier] == place)
            .for_each(|earlier| systems[earlier].replaced_by.push(at));
        graph.places[at] = place;
        Ok(())
    }

    fn constrain(&self, graph: &mut Graph, systems: &mut [System], at: usize) -> Result<(), Mistake> {
        let text = self.text(&systems[at]);
        let mentions =
            text.before.iter().map(|name| (name, true)).chain(text.after.iter().map(|name| (name, false)));
        for (name, is_before) in mentions {
            let Some(other) = self.other(graph, &systems[at], name)? else { continue };
            let (first, second) = if is_before { (at, other) } else { (other, at) };
            let (earlier, later) = (&systems[first], &systems[second]);
            if self.stage(earlier) > self.stage(later) {
                let message = format!(
                    "`{}` in stage `{}` cannot run before `{}` in stage `{}`",
                    earlier.name, earlier.stage, later.name, later.stage
                );
                return mistake(message, "move it to the other's stage");
            }
            graph.later[graph.places[first]].push(graph.places[second]);
        }
        Ok(())
    }

    fn sort(&mut self, graph: &Graph, systems: &[System]) -> Vec<usize> {
        let mut waits_for = vec![0_usize; systems.len()];
        graph.later.iter().flatten().for_each(|later| waits_for[*later] += 1);
        let key = |at: usize| Reverse((self.stage(&systems[at]), at));
        let mut ready: BinaryHeap<_> = (0..systems.len()).filter(|at| waits_for[*at] == 0).map(key).collect();
        let mut ranks = vec![0; systems.len()];
        let mut ranked = 0;
        while let Some(Reverse((_, at))) = ready.pop() {
            ranks[at] = ranked;
            ranked += 1;
            for &later in &graph.later[at] {
                waits_for[later] -= 1;
                ready.extend((waits_for[later] == 0).then(|| key(later)));
            }
        }
        if ranked < systems.len() {
            let cycle = cycle(graph, &waits_for);
            let names: Vec<&str> =
                cycle.iter().chain(&cycle[..1]).map(|at| systems[*at].name.as_str()).collect();
            let message = format!("each of these must run before the next: {}", names.join(" → "));
            let newest = cycle.iter().max().map_or(0, |at| *at);
            self.note_in(&systems[newest], mistake(message, "remove a `before` or an `after`"));
        }
        let mut order: Vec<usize> = (0..systems.len()).collect();
        order.sort_by_key(|at| ranks[graph.places[*at]]);
        order
    }
}

/// A cycle among the systems that still wait. Each of them waits for another that does.
fn cycle(graph: &Graph, waits_for: &[usize]) -> Vec<usize> {
    let mut waiting_on = BTreeMap::new();
    for earlier in (0..waits_for.len()).filter(|at| waits_for[*at] > 0) {
        waiting_on.extend(graph.later[earlier].iter().map(|later| (*later, earlier)));
    }
    let start = waiting_on.keys().next().copied();
    let walk = |from| std::iter::successors(from, |at| waiting_on.get(at).copied());
    let inside = walk(start).nth(waits_for.len());
    let mut cycle: Vec<usize> =
        inside.into_iter().chain(walk(inside).skip(1).take_while(|at| Some(*at) != inside)).collect();
    cycle.reverse();
    cycle
}
