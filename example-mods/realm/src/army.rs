//! Each country's army, which sleeps unless it has somewhere to be.

use modstep_sdk::prelude::*;

use crate::government::{Verdict, own_country};
use crate::path::{self, Path};
use crate::tables::{Country, Location, Player};
use crate::war::Arrival;

/// Fewer soldiers than this are no army.
pub const SOLDIERS_MIN: Fx = fx!(50);

#[table(sleeps)]
pub struct Army {
    pub owner: Ref<Country>,
    pub at: Ref<Location>,
    #[position(16)]
    pub position: Point,
    #[total]
    pub soldiers: Fx,
    /// Watched, so that a new order wakes the army.
    #[watch]
    pub path: Path,
    /// It cannot move on before this step, however often it is woken.
    pub ready_step: i64,
}

/// Brings the army a little nearer to what the country can pay, or founds one.
#[system(Country, every = month, phase = 6)]
pub fn raise(
    id: Ref<Country>,
    capital: Ref<Location>,
    levy: Fx,
    army: &mut Ref<Army>,
    #[via(capital)] position: Point,
    #[via(army)] soldiers: Option<Fx>,
    #[add(army.soldiers)] recruits: &mut Fx,
    cx: &mut Cx,
) {
    match soldiers {
        Some(soldiers) => *recruits = (levy - soldiers) / 10,
        None if levy >= SOLDIERS_MIN * 2 => {
            // This reference is provisional. The host puts the real one in its place.
            *army =
                cx.spawn(Army { owner: id, at: capital, position, soldiers: levy / 2, ..Army::default() });
        }
        None => {}
    }
}

#[event(spawned = Army)]
pub struct ArmyRaised {
    pub entity: Ref<Army>,
    pub owner: Ref<Country>,
}

#[notice]
pub struct ArmyReady {
    pub army: Ref<Army>,
}

#[system(ArmyRaised)]
pub fn announce(entity: Ref<Army>, #[via(owner)] seat: Ref<Player>, cx: &mut Cx) {
    cx.notify(seat, ArmyReady { army: entity });
}

#[command]
pub struct March {
    pub to: Ref<Location>,
}

#[system(March)]
pub fn march(to: Ref<Location>, cx: &mut Cx) -> Verdict {
    let (_, country) = own_country(cx)?;
    let from = cx.get(country.army, Army::at).ok_or("realm.refusal.no_army")?;
    let path = path::find(from, to, cx).ok_or("realm.refusal.no_path")?;
    cx.set(country.army, Army::path, path);
    Ok(())
}

#[system(Army)]
pub fn advance(
    id: Ref<Army>,
    at: &mut Ref<Location>,
    position: &mut Point,
    path: &mut Path,
    ready_step: &mut i64,
    cx: &mut Cx,
) {
    let today = cx.step();
    if today >= *ready_step {
        let Some(next) = path.pop() else { return cx.sleep() };
        let Some(location) = cx.row(next) else { return path.clear() };
        (*at, *position) = (next, location.position);
        *ready_step = today + path::crossing_days(location.terrain);
        cx.send(Arrival { army: id, location: next });
    }
    cx.sleep_until(*ready_step);
}
