//! An overlay for the factory. A client mod only draws, so it is outside the mod-set hash: one player
//! can use it while the others don't.

use modstep_sdk::prelude::*;

const LAYER: i16 = 100;
const STARVED: i64 = 0xff4d4dff;
const BACKED_UP: i64 = 0xffc933ff;
const ROUTE: i64 = 0xffffff38;

#[table(from = "factory")]
struct Assembler {
    position: Point,
    output: i64,
    done_at: i64,
}

#[table(from = "factory")]
struct LogisticRobot {
    position: Point,
    goal: Point,
    cargo: i64,
}

/// A lamp on each assembler that is not crafting.
#[system(Assembler, view, unit = 1024)]
fn mark_stalled(position: Point, output: i64, done_at: i64, cx: &mut Cx) {
    if done_at == 0 {
        let colour = if output > 0 { BACKED_UP } else { STARVED };
        cx.draw(
            Shape::circle(position + Point::new(fx!(1.2), fx!(-1.2)), fx!(0.35)).colour(colour).layer(LAYER),
        );
    }
}

#[system(LogisticRobot, view)]
fn trace_delivery(position: Point, goal: Point, cargo: i64, cx: &mut Cx) {
    if cargo > 0 {
        cx.draw(Shape::line(position, goal).colour(ROUTE).layer(LAYER));
    }
}

export!(mark_stalled, trace_delivery);
