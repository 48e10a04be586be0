//! The base game. It is written like any mod, but compiled in.

use modstep_sdk::prelude::*;

/// A kind of boat. `data/hulls.toml` defines these, and mods may patch them.
#[prototype]
pub struct Hull {
    speed: Fx,
    reward: i64,
}

/// Mods may read these and change `speed`, but neither move boats nor make them.
#[table(locked)]
pub struct Boat {
    #[locked]
    pub owner: Ref<Captain>,
    #[locked]
    hull: Ref<Hull>,
    #[locked]
    #[position(8)]
    at: Point,
    speed: Fx,
}

#[table(from = "modstep", name = "seat", spawn)]
pub struct Captain {
    #[added]
    #[locked]
    pub gold: i64,
}

#[command]
pub struct Launch {
    pub lane: i64,
}

#[notice]
struct Landed {
    gold: i64,
}

#[system(setup)]
fn hire(#[setting] starting_gold: i64, cx: &mut Cx) {
    for _ in 0..2 {
        cx.spawn(Captain { gold: starting_gold });
    }
}

#[system(Launch)]
fn launch(lane: i64, cx: &mut Cx) -> Result<(), &'static str> {
    let owner = cx.seat();
    if cx.get(owner, Captain::gold) == Some(0) || !(0..4).contains(&lane) {
        return Err("no gold, or no such lane");
    }
    let hull = cx.named::<Hull>("skiff").ok_or("no boat can be built")?;
    let speed = cx.get(hull, Hull::speed).unwrap_or_default();
    cx.add(owner, Captain::gold, -1);
    cx.spawn(Boat { owner, hull, at: Point::new(Fx::ZERO, Fx::from_int(lane)), speed });
    Ok(())
}

#[system(Boat, stage = "sail")]
fn sail(
    owner: Ref<Captain>,
    at: &mut Point,
    speed: Fx,
    #[via(hull)] reward: i64,
    #[add(owner)] gold: &mut i64,
    cx: &mut Cx,
) {
    at.x += speed;
    if at.x >= fx!(40) {
        *gold = reward;
        cx.notify(owner, Landed { gold: reward });
        cx.despawn();
    }
}

#[system(Boat, view)]
fn show(at: Point, cx: &mut Cx) {
    cx.draw(Shape::circle(at, Fx::HALF));
}

export!(Landed, hire, launch, sail, show);
