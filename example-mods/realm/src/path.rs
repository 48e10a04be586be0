//! The quickest way between two locations, by A*.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use modstep_sdk::prelude::*;

use crate::tables::{Location, Terrain};

/// The locations ahead, the next one last.
pub type Path = List<Ref<Location>, 32>;

/// A search gives up after this many locations, so that no order can exhaust the mod's fuel.
const VISITS_MAX: usize = 2000;

pub fn crossing_days(terrain: Terrain) -> i64 {
    match terrain {
        Terrain::Plains => 6,
        Terrain::Hills => 10,
        Terrain::Mountains => 24,
    }
}

/// The number of moves between two places on the grid.
pub fn moves(from: Point, to: Point) -> i64 {
    ((to.x - from.x).abs() + (to.y - from.y).abs()).to_int()
}

/// `None` if there is no way, or the quickest is longer than a [`Path`].
pub fn find(from: Ref<Location>, to: Ref<Location>, cx: &Cx) -> Option<Path> {
    let goal = cx.get(to, Location::position)?;
    let mut came_from = BTreeMap::new();
    // The least days that the whole way can take, the days so far, a location and the one before it.
    let mut open = BinaryHeap::from([Reverse((0, 0, from, from))]);
    while !came_from.contains_key(&to) {
        let Reverse((_, days, here, before)) = open.pop().filter(|_| came_from.len() < VISITS_MAX)?;
        if came_from.contains_key(&here) {
            continue;
        }
        came_from.insert(here, before);
        let neighbours = cx.get(here, Location::neighbours)?;
        for (next, location) in neighbours.into_iter().zip(cx.rows(&neighbours)) {
            let Some(location) = location.filter(|_| !came_from.contains_key(&next)) else { continue };
            let days = days + crossing_days(location.terrain);
            let rest = moves(location.position, goal) * crossing_days(Terrain::Plains);
            open.push(Reverse((days + rest, days, next, here)));
        }
    }
    let (mut path, mut here) = (Path::new(), to);
    while here != from {
        path.try_push(here).ok()?;
        here = came_from[&here];
    }
    Some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_way_leads_around_a_mountain() {
        let mut cx = Cx::detached();
        // A ring of six: three along the top, with the mountain in the middle, and three back below.
        let ring = [(0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (0, 1)].map(|(x, y)| {
            let terrain = if (x, y) == (1, 0) { Terrain::Mountains } else { Terrain::Plains };
            cx.insert(Location { position: Point::from_ints(x, y), terrain, ..Location::default() })
        });
        for at in 0..6 {
            cx.set(ring[at], Location::neighbours, [ring[(at + 1) % 6], ring[(at + 5) % 6]].into());
        }
        assert_eq!(*find(ring[0], ring[2], &cx).unwrap(), ring[2..]);

        let island = cx.insert(Location::default());
        assert_eq!(find(ring[0], island, &cx), None);
    }
}
