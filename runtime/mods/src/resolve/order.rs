//! The load order. Nothing here recurses, so a chain of any depth is fine.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::manifest::stand_ins;
use crate::mod_set::LoadGroup;
use crate::text::{quote, suggest};
use crate::{Manifest, Origin, Problem, ProblemKind, Problems};

/// A rule that another mod loads first, and the place that states it.
#[derive(Clone, Copy)]
struct Edge<'a> {
    first: usize,
    origin: &'a Origin,
    is_listed: bool,
}

/// Positions in `mods`, in load order. Those in `listed` keep their order among themselves.
pub(crate) fn load_order(
    mods: &[(&Manifest, LoadGroup)],
    listed: &[(String, Origin)],
) -> Result<Vec<usize>, Problems> {
    let positions: BTreeMap<&str, usize> =
        mods.iter().map(|(manifest, _)| &*manifest.name).zip(0..).collect();
    let stand_ins = stand_ins(mods.iter().map(|&(manifest, _)| manifest));
    let position_of =
        |name: &str| positions.get(name).or_else(|| positions.get(&*stand_ins.get(name)?.name)).copied();
    let mut edges: Vec<Vec<Edge>> = Vec::with_capacity(mods.len());
    for (manifest, _) in mods {
        let ordered = manifest.dependencies().filter(|dependency| dependency.ordered);
        let present = ordered.filter_map(|other| Some((position_of(&other.name)?, &other.origin)));
        edges.push(present.map(|(first, origin)| Edge { first, origin, is_listed: false }).collect());
    }

    let mut problems = Problems::new();
    let mut depths = vec![0; mods.len()];
    let by_dependencies = sort(&edges, |one| one);
    for &one in &by_dependencies {
        depths[one] = edges[one].iter().map(|edge| depths[edge.first] + 1).max().unwrap_or(0);
    }
    report_cycles(mods, &edges, &by_dependencies, &mut problems);
    add_listed(mods, listed, &positions, &mut edges, &mut problems);
    problems.or_ok(())?;
    let mut problems = Problems::new();

    let order = sort(&edges, |one| (mods[one].1, depths[one], natural(&mods[one].0.name), &mods[one].0.name));
    report_cycles(mods, &edges, &order, &mut problems);
    problems.or_ok(order)
}

/// Chains the mods of the pack's `order`, within each group.
fn add_listed<'a>(
    mods: &[(&Manifest, LoadGroup)],
    listed: &'a [(String, Origin)],
    positions: &BTreeMap<&str, usize>,
    edges: &mut [Vec<Edge<'a>>],
    problems: &mut Problems,
) {
    let mut places: Vec<Option<&Origin>> = vec![None; mods.len()];
    let mut chain = Vec::new();
    for (name, origin) in listed {
        let refuse = |what: &str| Problem::invalid(format!("`order` names {}{what}", quote(name))).at(origin);
        match positions.get(&**name) {
            None => problems.push_with(|| {
                refuse(", which is not in the pack").with_fix(suggest(name, positions.keys().copied()))
            }),
            Some(&one) if places[one].is_some() => problems.push(refuse(" twice").with_fix("remove one")),
            Some(&one) => {
                places[one] = Some(origin);
                chain.push((one, origin));
            }
        }
    }
    let mut latest: BTreeMap<LoadGroup, usize> = BTreeMap::new();
    for (one, origin) in chain {
        // Clear this entry, so that `places` holds only the mods that are listed after this one.
        places[one] = None;
        for edge in edges[one].iter().filter(|edge| places[edge.first].is_some()) {
            let [name, needed] = [one, edge.first].map(|one| &mods[one].0.name);
            let problem = Problem::of_kind(
                ProblemKind::Unresolvable,
                format!("`order` puts `{name}` before `{needed}`, which it depends on"),
            );
            problems.push(problem.at(origin).with_fix(format!("move `{needed}` before `{name}`")));
        }
        if let Some(first) = latest.insert(mods[one].1, one) {
            edges[one].push(Edge { first, origin, is_listed: true });
        }
    }
}

/// Takes the mod with the least key among those that wait for no other. Leaves out what a cycle blocks.
fn sort<K: Ord>(edges: &[Vec<Edge>], key: impl Fn(usize) -> K) -> Vec<usize> {
    let mut followers = vec![Vec::new(); edges.len()];
    for (one, edges) in edges.iter().enumerate() {
        for edge in edges {
            followers[edge.first].push(one);
        }
    }
    let mut waits: Vec<usize> = edges.iter().map(Vec::len).collect();
    let entry = |one| Reverse((key(one), one));
    let mut ready: BinaryHeap<_> = (0..edges.len()).filter(|&one| waits[one] == 0).map(entry).collect();
    let mut order = Vec::with_capacity(edges.len());
    while let Some(Reverse((_, one))) = ready.pop() {
        order.push(one);
        for &follower in &followers[one] {
            waits[follower] -= 1;
            if waits[follower] == 0 {
                ready.push(entry(follower));
            }
        }
    }
    order
}

/// Searches the mods that [`sort`] left out, depth first, and reports cycles that share no mod.
fn report_cycles(
    mods: &[(&Manifest, LoadGroup)],
    edges: &[Vec<Edge>],
    sorted: &[usize],
    problems: &mut Problems,
) {
    let mut is_done = vec![false; mods.len()];
    for &one in sorted {
        is_done[one] = true;
    }
    let mut starts: Vec<usize> = (0..mods.len()).filter(|&one| !is_done[one]).collect();
    starts.sort_by_key(|&one| &mods[one].0.name);
    let mut place_on_path = vec![None; mods.len()];
    for start in starts {
        // Each mod on the path, with the number of its edges that were followed.
        let mut path = vec![(start, 0)];
        while let Some(&(one, followed)) = path.last() {
            let top = path.len() - 1;
            let Some(edge) = edges[one].get(followed).filter(|_| !is_done[one]) else {
                is_done[one] = true;
                path.pop();
                continue;
            };
            place_on_path[one] = Some(top);
            path[top].1 += 1;
            match place_on_path[edge.first] {
                _ if is_done[edge.first] => {}
                None => path.push((edge.first, 0)),
                Some(place) => {
                    let steps: Vec<_> =
                        path.drain(place..).map(|(one, next)| (one, edges[one][next - 1])).collect();
                    for &(one, _) in &steps {
                        is_done[one] = true;
                    }
                    problems.push(cycle(mods, &steps));
                }
            }
        }
    }
}

fn cycle(mods: &[(&Manifest, LoadGroup)], steps: &[(usize, Edge)]) -> Problem {
    let mut names: Vec<&str> = steps.iter().chain(&steps[..1]).map(|&(one, _)| &*mods[one].0.name).collect();
    if names.len() > 40 {
        names.splice(20..names.len() - 10, ["..."]);
    }
    let circle = names.join(" -> ");
    match steps.iter().find(|(_, edge)| edge.is_listed) {
        Some((_, edge)) => Problem::of_kind(
            ProblemKind::Unresolvable,
            format!("`order` and the dependencies form a cycle: {circle}"),
        )
        .at(edge.origin)
        .with_fix("each of these must load after the next: list a mod after all that it depends on"),
        None => {
            Problem::of_kind(ProblemKind::Unresolvable, format!("the dependencies form a cycle: {circle}"))
                .at(steps[0].1.origin)
                .with_fix("give one of these dependencies `ordered = false`, or remove one of the mods")
        }
    }
}

/// A key under which letter case is ignored and `a2` comes before `a10`.
fn natural(name: &str) -> Vec<u8> {
    let mut key = Vec::with_capacity(name.len() + 2);
    for run in name.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            key.extend([b'0', digits.len() as u8]);
            key.extend(digits);
        } else {
            key.extend(run.to_ascii_lowercase());
        }
    }
    key
}
