//! The picture. View systems run for the part of the world that is on screen, and change nothing.
//!
//! Motion is worked out from the step, so a machine moves on screen while it sleeps on its timer.

use modstep_sdk::prelude::*;

use crate::assembler::Assembler;
use crate::bugs::{BUG_HEALTH, Bug, Nest, WALL_HEALTH, Wall};
use crate::chest::{CAPACITY, Chest, Mode};
use crate::construction::{ConstructionRobot, Site};
use crate::data::{Item, Kind, Stack};
use crate::flight::{Hop, Task};
use crate::inserter::{Inserter, SWING_STEPS};
use crate::logistics::LogisticRobot;
use crate::map::{Facing, Plot};
use crate::roboport::{REACH, Roboport};
use crate::setup::Block;
use crate::turret::{Projectile, Turret};

// Within a layer, later shapes cover earlier ones.
const GROUND: i16 = 0;
const BUILDINGS: i16 = 10;
const ARMS: i16 = 20;
const AIR: i16 = 30;

const SOIL: i64 = 0x1d2420ff;
const CONCRETE: i64 = 0x2a3038ff;
const INK: i64 = 0x14171cff;
const STEEL: i64 = 0x8793a3ff;
const RED: i64 = 0xe5484dff;
const ORANGE: i64 = 0xff9f45ff;
const YELLOW: i64 = 0xffd24aff;
const GREEN: i64 = 0x5fd38dff;
const BLUE: i64 = 0x4c9affff;
const VIOLET: i64 = 0xc56cf0ff;

fn square(centre: Point, side: Fx) -> Shape {
    Shape::rectangle(centre, side, side)
}

/// A line with a width.
fn rod(from: Point, way: Point, width: Fx) -> Shape {
    Shape::rectangle(from + way * Fx::HALF, way.length(), width).rotation(way.y.atan2(way.x))
}

fn faint(colour: i64, opacity: u8) -> i64 {
    colour & !0xff | i64::from(opacity)
}

fn colour_of(item: Ref<Item>, cx: &Cx) -> Option<i64> {
    cx.get(item, Item::colour)
}

#[system(Block, view)]
pub fn draw_block(position: Point, cx: &mut Cx) {
    cx.draw(Shape::rectangle(position + Point::from_ints(7, 0), fx!(52), fx!(40)).colour(SOIL).layer(GROUND));
    cx.draw(square(position, REACH * 2 + Fx::ONE).colour(CONCRETE).layer(GROUND + 1));
}

#[system(Assembler, view, unit = 1024)]
pub fn draw_assembler(
    position: Point,
    done_at: i64,
    #[via(recipe)] ingredients: &[Stack],
    #[via(recipe)] product: Ref<Item>,
    #[via(recipe)] steps: i64,
    cx: &mut Cx,
) {
    let is_laboratory = product.is_none() && !ingredients.is_empty();
    let colour = colour_of(product, cx).unwrap_or(if is_laboratory { BLUE } else { STEEL });
    let progress = match done_at {
        0 => Fx::ZERO,
        _ => (Fx::ONE - Fx::ratio(done_at - cx.step(), steps)).clamp(Fx::ZERO, Fx::ONE),
    };
    let mut draw = |shape: Shape, colour| cx.draw(shape.colour(colour).layer(BUILDINGS));
    draw(square(position, fx!(2.9)), STEEL);
    draw(square(position, fx!(2.6)), INK);
    let hub = position - Point::new(Fx::ZERO, fx!(0.15));
    if is_laboratory {
        draw(Shape::circle(hub, fx!(0.95)), faint(colour, 0x70));
        draw(Shape::circle(hub, fx!(0.3) + progress * fx!(0.6)), colour);
    } else if ingredients.is_empty() {
        draw(Shape::circle(hub, fx!(0.95)), colour);
        draw(Shape::rectangle(hub, fx!(1.7), fx!(0.3)).rotation(progress * Fx::PI), INK);
    } else {
        let turn = progress * Fx::PI / 4;
        draw(square(hub, fx!(1.35)).rotation(turn), colour);
        draw(square(hub, fx!(1.35)).rotation(turn + Fx::PI / 4), colour);
        draw(Shape::circle(hub, fx!(0.3)), INK);
    }
    let length = progress * fx!(2.2);
    draw(Shape::rectangle(position + Point::new(length / 2 - fx!(1.1), fx!(1.05)), length, fx!(0.2)), GREEN);
}

#[system(Chest, view, unit = 1024)]
pub fn draw_chest(position: Point, count: i64, mode: Mode, #[via(item)] colour: i64, cx: &mut Cx) {
    let rim = match mode {
        Mode::Plain => STEEL,
        Mode::Provider => RED,
        Mode::Requester => BLUE,
    };
    let level = Fx::ratio(count.min(CAPACITY), CAPACITY) * fx!(0.7);
    let contents = Shape::rectangle(position + Point::new(Fx::ZERO, fx!(0.35) - level / 2), fx!(0.7), level);
    cx.draw(square(position, fx!(0.95)).colour(rim).layer(BUILDINGS));
    cx.draw(square(position, fx!(0.7)).colour(INK).layer(BUILDINGS));
    cx.draw(contents.colour(colour).layer(BUILDINGS));
}

#[system(Inserter, view, unit = 1024)]
pub fn draw_inserter(
    position: Point,
    facing: Facing,
    hand: i64,
    rests_at: i64,
    #[via(chest)] item: Ref<Item>,
    cx: &mut Cx,
) {
    let to_go = Fx::ratio((rests_at - cx.step()).max(0), SWING_STEPS);
    let (angle, ahead) = (Fx::PI * if hand > 0 { to_go } else { Fx::ONE - to_go }, facing.step());
    let arm = (ahead * angle.cos() + Point::new(ahead.y, -ahead.x) * angle.sin()) * fx!(0.75);
    cx.draw(Shape::circle(position, fx!(0.28)).colour(STEEL).layer(BUILDINGS));
    cx.draw(rod(position, arm, fx!(0.16)).colour(YELLOW).layer(ARMS));
    if let Some(colour) = colour_of(item, cx).filter(|_| hand > 0) {
        cx.draw(Shape::circle(position + arm, fx!(0.2)).colour(colour).layer(ARMS));
    }
}

#[system(Roboport, view)]
pub fn draw_roboport(position: Point, cx: &mut Cx) {
    cx.draw(square(position, fx!(2.9)).colour(STEEL).layer(BUILDINGS));
    cx.draw(Shape::circle(position, fx!(1.25)).colour(ORANGE).layer(BUILDINGS));
    cx.draw(Shape::circle(position, fx!(1.05)).colour(INK).layer(BUILDINGS));
}

#[system(Site, view)]
pub fn draw_site(position: Point, #[via(blueprint)] kind: Kind, cx: &mut Cx) {
    let side = Plot::new(position, kind).side() - fx!(0.1);
    cx.draw(square(position, side).colour(faint(BLUE, 0x60)).layer(BUILDINGS));
}

#[system(LogisticRobot, view)]
pub fn draw_logistic_robot(
    id: Ref<LogisticRobot>,
    position: Point,
    hop: Hop,
    task: Task,
    item: Ref<Item>,
    cargo: i64,
    cx: &mut Cx,
) {
    let perch = Point::new(fx!(0.32) * (id.slot() % 6) as i64 - fx!(0.8), fx!(-0.25));
    draw_robot(position, hop, perch, task, ORANGE, colour_of(item, cx).filter(|_| cargo > 0), cx);
}

#[system(ConstructionRobot, view)]
pub fn draw_construction_robot(
    id: Ref<ConstructionRobot>,
    position: Point,
    hop: Hop,
    task: Task,
    material: Ref<Item>,
    cx: &mut Cx,
) {
    let perch = Point::new(fx!(0.5) * (id.slot() % 2) as i64 - fx!(0.25), fx!(0.35));
    draw_robot(position, hop, perch, task, GREEN, colour_of(material, cx), cx);
}

fn draw_robot(
    position: Point,
    hop: Hop,
    perch: Point,
    task: Task,
    colour: i64,
    load: Option<i64>,
    cx: &mut Cx,
) {
    if task == Task::Docked {
        return cx.draw(Shape::circle(position + perch, fx!(0.16)).colour(colour).layer(ARMS));
    }
    let position = hop.progress(position, cx);
    let body = position - Point::new(Fx::ZERO, fx!(0.6));
    cx.draw(Shape::ellipse(position, fx!(0.7), fx!(0.3)).colour(faint(INK, 0x90)).layer(ARMS));
    cx.draw(square(body, fx!(0.65)).rotation(Fx::PI / 4).colour(colour).layer(AIR));
    cx.draw(Shape::circle(body, fx!(0.22)).colour(load.unwrap_or(INK)).layer(AIR));
}

#[system(Wall, view)]
pub fn draw_wall(position: Point, health: i64, cx: &mut Cx) {
    let colour = if health < WALL_HEALTH { 0xa07a5cff } else { 0xd8d2c4ff };
    cx.draw(square(position, fx!(0.92)).colour(colour).layer(BUILDINGS));
}

#[system(Turret, view)]
pub fn draw_turret(position: Point, aim: Point, fired_at: i64, #[via(weapon)] speed: Fx, cx: &mut Cx) {
    let is_hitscan = speed <= Fx::ZERO;
    let (colour, bore) = if is_hitscan { (YELLOW, fx!(0.18)) } else { (RED, fx!(0.36)) };
    cx.draw(Shape::circle(position, fx!(0.55)).colour(STEEL).layer(BUILDINGS));
    cx.draw(rod(position, aim / aim.length(), bore).colour(colour).layer(ARMS));
    cx.draw(Shape::circle(position, fx!(0.32)).colour(colour).layer(ARMS));
    if is_hitscan && fired_at > 0 && cx.step() - fired_at <= 5 {
        cx.draw(Shape::line(position, position + aim).colour(YELLOW).layer(AIR));
    }
}

#[system(Projectile, view)]
pub fn draw_projectile(position: Point, goal: Point, cx: &mut Cx) {
    let trail = position - position.towards(goal, fx!(0.9));
    cx.draw(rod(position, trail, fx!(0.14)).colour(faint(ORANGE, 0xb0)).layer(AIR));
    cx.draw(Shape::circle(position, fx!(0.2)).colour(RED).layer(AIR));
}

#[system(Nest, view)]
pub fn draw_nest(position: Point, cx: &mut Cx) {
    cx.draw(Shape::ellipse(position, fx!(6), fx!(8)).colour(faint(VIOLET, 0x28)).layer(GROUND + 2));
    cx.draw(Shape::circle(position, fx!(1.5)).colour(faint(VIOLET, 0xb0)).layer(BUILDINGS));
    cx.draw(Shape::circle(position, fx!(0.7)).colour(INK).layer(BUILDINGS));
}

#[system(Bug, view)]
pub fn draw_bug(position: Point, goal: Point, health: i64, cx: &mut Cx) {
    let (way, colour) = (goal - position, if health < BUG_HEALTH { RED } else { VIOLET });
    cx.draw(
        Shape::ellipse(position, fx!(0.9), fx!(0.55)).rotation(way.y.atan2(way.x)).colour(colour).layer(ARMS),
    );
    cx.draw(Shape::circle(position.towards(goal, fx!(0.5)), fx!(0.2)).colour(colour).layer(ARMS));
}
