//! Waves that slow boats in shallow water.

use modstep_sdk::prelude::*;

const WAVE: i64 = 1;

#[table(from = "harbour")]
struct Boat {
    at: Point,
    #[write]
    speed: Fx,
    #[added]
    is_tossed: bool,
}

#[service]
fn depth(at: Point) -> Fx;

#[system(Boat, stage = "weather", every = 5)]
fn toss(at: Point, speed: &mut Fx, is_tossed: &mut bool, cx: &mut Cx) {
    *is_tossed = cx.dice("wave").chance(Fx::ONE / depth(at));
    *speed = if *is_tossed { fx!(0.1) } else { fx!(0.6) };
}

#[system(Boat, view)]
fn show_wave(at: Point, is_tossed: bool, cx: &mut Cx) {
    if is_tossed {
        cx.draw(Shape::circle(at + Point::new(Fx::ONE, Fx::ZERO), Fx::HALF).sprite(WAVE));
    }
}

export!(depth, toss, show_wave);
