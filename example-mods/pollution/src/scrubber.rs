//! Scrubbers, which clean the air around them. A square has at most one.

use modstep_sdk::prelude::*;

use crate::air::Air;

const LEVEL_MAX: i64 = 3;
const DISTANCE_MAX: Fx = fx!(100_000);

#[table(unique = (x, y))]
pub struct Scrubber {
    x: i64,
    y: i64,
    /// How many squares it reaches in each direction.
    level: i64,
}

#[command]
pub struct BuildScrubber {
    at: Point,
}

/// Building where one stands makes that stronger, even if another player built it in the same step.
#[system(BuildScrubber)]
pub fn build(at: Point, cx: &mut Cx) -> Result<(), &'static str> {
    if at.length() > DISTANCE_MAX {
        return Err("pollution.refusal.off_the_map");
    }
    let (x, y) = Air::square_at(at);
    let (id, scrubber) = cx.find_or_spawn((Scrubber::x, Scrubber::y), Scrubber { x, y, level: 0 });
    if scrubber.level == LEVEL_MAX {
        return Err("pollution.refusal.highest_level");
    }
    cx.add(id, Scrubber::level, 1);
    Ok(())
}

#[system(Scrubber, every = 15)]
pub fn scrub(x: i64, y: i64, level: i64, cx: &mut Cx) {
    cx.multiply_area(x - level..x + level + 1, y - level..y + level + 1, Air::smog, fx!(0.75));
}

#[system(Scrubber, view)]
pub fn draw_scrubber(x: i64, y: i64, level: i64, cx: &mut Cx) {
    let radius = Fx::from_int(level + 1) / 3;
    cx.draw(Shape::circle(Air::centre_of((x, y)), radius).colour(0x5fd38dff).layer(51));
}
