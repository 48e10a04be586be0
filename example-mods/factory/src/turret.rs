//! Turrets, whose shots either hit at once or are projectiles that travel.

use modstep_sdk::prelude::*;

use crate::bugs::Bug;
use crate::chest::Chest;
use crate::data::{Item, Weapon};
use crate::{map, statistics};

/// A turret hears a nest, and stays alert for a bug, in the square that extends this far.
pub const SIGHT: Fx = fx!(16);
/// How often an alert turret looks again when it cannot fire.
const GLANCE_STEPS: i64 = 10;

#[table(sleeps)]
pub struct Turret {
    #[position(16)]
    pub position: Point,
    pub weapon: Ref<Weapon>,
    /// A new turret has missed the alarms so far, so it begins by looking around.
    #[default(true)]
    pub is_alert: bool,
    pub ready_at: i64,
    /// From the turret to its last target.
    #[default(Point::from_ints(1, 0))]
    pub aim: Point,
    pub fired_at: i64,
    #[total]
    pub shots: i64,
}

#[table]
pub struct Projectile {
    #[position(16)]
    pub position: Point,
    pub weapon: Ref<Weapon>,
    pub target: Ref<Bug>,
    /// Where the target was last seen.
    pub goal: Point,
}

#[event]
pub struct Alarm {
    #[target]
    pub turret: Ref<Turret>,
}

#[system(Alarm)]
pub fn heed(turret: Ref<Turret>, cx: &mut Cx) {
    cx.set(turret, Turret::is_alert, true);
}

/// It is serial because turrets may share a chest, and should not shoot a bug that is already dead.
#[system(Turret, serial)]
pub fn shoot(
    position: Point,
    weapon: Ref<Weapon>,
    is_alert: &mut bool,
    ready_at: &mut i64,
    aim: &mut Point,
    fired_at: &mut i64,
    shots: &mut i64,
    cx: &mut Cx,
) {
    let now = cx.step();
    if *is_alert && now >= *ready_at {
        let (arms, nearest) = (cx.row(weapon).unwrap_or_default(), nearest_bug(position, cx));
        (*is_alert, *ready_at) = (nearest.is_some(), now + GLANCE_STEPS);
        if let Some((target, goal)) = nearest
            && position.distance(goal) <= arms.range
            && load(position, arms.ammunition, cx)
        {
            if arms.speed > Fx::ZERO {
                cx.spawn(Projectile { position, weapon, target, goal });
            } else {
                cx.add(target, Bug::health, -arms.damage);
            }
            (*aim, *fired_at, *ready_at) = (goal - position, now, now + arms.reload_steps);
            *shots += 1;
        }
    }
    if *is_alert { cx.sleep_until(*ready_at) } else { cx.sleep() }
}

fn nearest_bug(position: Point, cx: &Cx) -> Option<(Ref<Bug>, Point)> {
    let bugs = map::around::<Bug>(position, SIGHT, cx);
    let living = bugs.iter().zip(cx.rows(&bugs).into_iter().flatten()).filter(|(_, bug)| bug.health > 0);
    living.map(|(id, bug)| (*id, bug.position)).min_by_key(|(_, at)| {
        let way = *at - position;
        way.x * way.x + way.y * way.y
    })
}

/// Takes a round from a chest beside the turret, if one has any.
fn load(position: Point, ammunition: Ref<Item>, cx: &mut Cx) -> bool {
    let has_any =
        |chest: &Ref<Chest>| cx.row(*chest).is_some_and(|chest| chest.item == ammunition && chest.count > 0);
    let Some(chest) = map::around(position, Fx::ONE, cx).into_iter().find(has_any) else { return false };
    cx.add(chest, Chest::count, -1);
    statistics::spend(ammunition, 1, cx);
    true
}

/// A projectile follows its target, and bursts where that is or last was.
#[system(Projectile, unit = 2048)]
pub fn travel(
    position: &mut Point,
    goal: &mut Point,
    #[via(target.position)] seen: Option<Point>,
    #[via(weapon)] speed: Fx,
    #[via(weapon)] blast: Fx,
    #[via(weapon)] damage: i64,
    cx: &mut Cx,
) {
    *goal = seen.unwrap_or(*goal);
    *position = position.towards(*goal, speed);
    if position == goal {
        map::around::<Bug>(*position, blast, cx)
            .into_iter()
            .for_each(|bug| cx.add(bug, Bug::health, -damage));
        cx.despawn();
    }
}
