//! The enemy: nests, the bugs that they send, and the walls that those attack.

use modstep_sdk::prelude::*;

use crate::construction::Site;
use crate::data::Blueprint;
use crate::statistics::Score;
use crate::turret::{Alarm, SIGHT};
use crate::{map, roboport};

pub const BUG_HEALTH: i64 = 12;
pub const WALL_HEALTH: i64 = 2;
/// Tiles a step.
const SPEED: Fx = fx!(0.07);

#[table(sleeps)]
pub struct Nest {
    #[position(32)]
    pub position: Point,
    pub hatches_at: i64,
}

#[table]
pub struct Bug {
    #[position(16)]
    pub position: Point,
    #[default(BUG_HEALTH)]
    pub health: i64,
    pub wall: Ref<Wall>,
    pub goal: Point,
}

#[table(sleeps)]
pub struct Wall {
    #[position(16)]
    pub position: Point,
    pub blueprint: Ref<Blueprint>,
    #[watch]
    #[default(WALL_HEALTH)]
    pub health: i64,
}

#[notice]
pub struct WallLost {
    x: Fx,
    y: Fx,
}

#[system(Nest)]
pub fn hatch(position: Point, hatches_at: &mut i64, #[setting] wave: i64, cx: &mut Cx) {
    let now = cx.step();
    if now >= *hatches_at {
        let (walls, mut dice) = (map::around::<Wall>(position, SIGHT, cx), cx.dice("wave"));
        for _ in 0..dice.between(wave.min(1), wave) {
            let Some(&wall) = dice.pick(&walls) else { break };
            let scatter = Point::new(dice.range(-Fx::ONE, Fx::ONE), dice.range(fx!(-2), fx!(2)));
            let goal = cx.get(wall, Wall::position).unwrap_or(position);
            cx.spawn(Bug { position: position + scatter, wall, goal, ..Bug::default() });
        }
        // The alarms arrive in the next step, as the bugs do.
        map::around(position, SIGHT, cx).into_iter().for_each(|turret| cx.send(Alarm { turret }));
        *hatches_at = now + dice.between(400, 800);
    }
    cx.sleep_until(*hatches_at);
}

/// A bug that reaches its wall bursts against it.
#[system(Bug, unit = 2048)]
pub fn crawl(position: &mut Point, health: i64, wall: Ref<Wall>, goal: Point, cx: &mut Cx) {
    if health <= 0 {
        cx.add(cx.singleton(), Score::kills, 1);
        return cx.despawn();
    }
    *position = position.towards(goal, SPEED);
    if *position == goal {
        cx.add(wall, Wall::health, -1);
        cx.despawn();
    }
}

/// A broken wall leaves a site, so that robots build it again.
#[system(Wall)]
pub fn crumble(position: Point, blueprint: Ref<Blueprint>, health: i64, cx: &mut Cx) {
    if health > 0 {
        return cx.sleep();
    }
    let network = roboport::network_at(position, cx).unwrap_or_default();
    cx.spawn(Site { position, blueprint, network, ..Site::default() });
    cx.notify_all(WallLost { x: position.x, y: position.y });
    cx.despawn();
}
