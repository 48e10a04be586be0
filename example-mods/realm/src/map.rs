//! The political map. View systems run for the part of the world that is on screen, and change nothing.

use modstep_sdk::prelude::*;

use crate::army::Army;
use crate::tables::{Location, Terrain};

const INK: i64 = 0x202020ff;
const RELIEF: i64 = 0x00000030;

#[system(Location, view)]
pub fn draw_location(
    id: Ref<Location>,
    position: Point,
    terrain: Terrain,
    #[via(owner)] colour: i64,
    #[via(owner)] capital: Ref<Location>,
    cx: &mut Cx,
) {
    cx.draw(Shape::rectangle(position, Fx::ONE, Fx::ONE).colour(colour));
    if terrain != Terrain::Plains {
        let side = if terrain == Terrain::Hills { fx!(0.3) } else { fx!(0.6) };
        cx.draw(Shape::rectangle(position, side, side).rotation(Fx::PI / 4).colour(RELIEF).layer(1));
    }
    if id == capital {
        cx.draw(Shape::rectangle(position, fx!(0.4), fx!(0.4)).colour(INK).layer(2));
    }
}

#[system(Army, view)]
pub fn draw_army(position: Point, #[via(owner)] colour: i64, cx: &mut Cx) {
    cx.draw(Shape::circle(position, fx!(0.35)).colour(INK).layer(10));
    cx.draw(Shape::circle(position, fx!(0.25)).colour(colour).layer(11));
}
