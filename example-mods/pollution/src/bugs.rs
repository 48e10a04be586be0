//! Smog makes the nests hatch sooner, and draws their bugs to where it is thickest.

use modstep_sdk::prelude::*;

use crate::air::Air;

/// A nest hatches at once when it has breathed this much.
const PATIENCE: Fx = fx!(1);
/// How far a new bug looks for a wall, which is as far as its nest does.
const SIGHT: Fx = fx!(16);

#[table(from = "factory")]
pub struct Nest {
    position: Point,
    #[write]
    hatches_at: i64,
    #[added]
    anger: Fx,
    #[added]
    #[total]
    provoked: i64,
}

#[table(from = "factory")]
pub struct Wall {
    position: Point,
}

#[table(from = "factory")]
pub struct Bug {
    #[write]
    wall: Ref<Wall>,
    #[write]
    goal: Point,
}

#[event(spawned = Bug)]
pub struct Hatched {
    entity: Ref<Bug>,
    position: Point,
}

/// A nest breathes in half the smog of its square.
#[system(Nest, sleepers, every = 60, spread)]
pub fn provoke(
    id: Ref<Nest>,
    position: Point,
    hatches_at: &mut i64,
    anger: &mut Fx,
    provoked: &mut i64,
    cx: &mut Cx,
) {
    let square = Air::square_at(position);
    *anger += cx.get_at(square, Air::smog) / 2;
    cx.multiply_at(square, Air::smog, Fx::HALF);
    if *anger >= PATIENCE {
        *anger = Fx::ZERO;
        *provoked += 1;
        *hatches_at = cx.step();
        cx.wake(id);
    }
}

/// In clean air a bug keeps the wall that its nest chose.
#[system(Hatched)]
pub fn lure(entity: Ref<Bug>, position: Point, cx: &mut Cx) {
    let reach = Point::new(SIGHT, SIGHT);
    let walls = cx.within::<Wall>(position - reach, position + reach);
    let places = walls.iter().zip(cx.get_many(&walls, Wall::position).into_iter().flatten());
    let smells = places.map(|(wall, at)| (cx.get_at(Air::square_at(at), Air::smog), *wall, at));
    if let Some((_, wall, at)) = smells.filter(|(smog, ..)| *smog > Fx::ZERO).max_by_key(|(smog, ..)| *smog) {
        cx.set(entity, Bug::wall, wall);
        cx.set(entity, Bug::goal, at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bug_goes_for_the_wall_in_the_thickest_smog() {
        let mut cx = Cx::detached();
        let places = [-8, 0, 8].map(|y| Point::from_ints(0, y));
        let walls = places.map(|position| cx.insert(Wall { position }));
        let bug = cx.insert(Bug { wall: walls[0], goal: places[0] });
        lure(bug, Point::from_ints(10, 0), &mut cx);
        assert_eq!(cx.get(bug, Bug::wall), Some(walls[0]));

        cx.set_at(Air::square_at(places[1]), Air::smog, fx!(3));
        cx.set_at(Air::square_at(places[2]), Air::smog, fx!(2));
        lure(bug, Point::from_ints(10, 0), &mut cx);
        assert_eq!(cx.row(bug), Some(Bug { wall: walls[1], goal: places[1] }));
    }
}
