//! Wars, in which armies take the enemy's locations as they pass through.

use modstep_sdk::prelude::*;

use crate::army::{Army, SOLDIERS_MIN};
use crate::government::{Reader, Verdict, own_country};
use crate::tables::{Chronicle, Country, Good, Location, Market, Player};

const WAR_DAYS: i64 = 365;

#[command]
pub struct DeclareWar {
    pub enemy: Ref<Country>,
}

#[notice]
pub struct WarDeclared {
    pub attacker: Text<16>,
    pub defender: Text<16>,
}

#[system(DeclareWar)]
pub fn declare_war(enemy: Ref<Country>, cx: &mut Cx) -> Verdict {
    let (us, attacker) = own_country(cx)?;
    let defender = cx.row(enemy).filter(|_| enemy != us).ok_or("realm.refusal.no_enemy")?;
    if attacker.enemy.is_some() {
        return Err("realm.refusal.at_war");
    }
    if defender.enemy.is_some() {
        return Err("realm.refusal.enemy_at_war");
    }
    for (side, other) in [(us, enemy), (enemy, us)] {
        cx.set(side, Country::enemy, other);
        cx.set(side, Country::peace_step, cx.step() + WAR_DAYS);
    }
    cx.add(cx.singleton(), Chronicle::wars, 1);
    cx.notify_all(WarDeclared { attacker: attacker.name, defender: defender.name });
    Ok(())
}

#[event]
pub struct Arrival {
    pub army: Ref<Army>,
    pub location: Ref<Location>,
}

#[notice]
pub struct LocationLost {
    pub location: Ref<Location>,
    pub enemy: Text<16>,
}

/// Serial, so that a siege sees the losses and conquests of those before it on the same day.
#[system(Arrival, serial)]
pub fn besiege(
    army: Ref<Army>,
    location: Ref<Location>,
    #[via(army.owner)] us: Ref<Country>,
    #[via(army)] soldiers: Fx,
    #[via(location.owner)] them: Ref<Country>,
    #[via(location)] good: Ref<Good>,
    cx: &mut Cx,
) {
    let (Some(attacker), Some(defender)) = (cx.row(us), cx.row(them)) else { return };
    if attacker.enemy != them || defender.capital == location {
        return;
    }
    let defenders = cx.get(defender.army, Army::soldiers).unwrap_or_default();
    let losses = soldiers.min(defenders) / 5;
    for (army, soldiers) in [(army, soldiers), (defender.army, defenders)] {
        cx.add(army, Army::soldiers, -losses);
        if soldiers - losses < SOLDIERS_MIN {
            cx.despawn_entity(army);
        }
    }
    cx.set(location, Location::ruin, fx!(0.3));
    if cx.dice_for(army, "siege").chance(soldiers / (soldiers + defenders * 2)) {
        let market = attacker.markets.into_iter().find(|&market| cx.get(market, Market::good) == Some(good));
        cx.set(location, Location::owner, us);
        cx.set(location, Location::market, market.unwrap_or_default());
        cx.add(cx.singleton(), Chronicle::conquests, 1);
        cx.notify(defender.seat, LocationLost { location, enemy: attacker.name });
    }
}

#[notice]
pub struct PeaceMade {
    pub enemy: Text<16>,
}

/// Both sides have the same `peace_step`, so they stop together.
#[system(Country, every = week)]
pub fn make_peace(
    seat: Ref<Player>,
    enemy: &mut Ref<Country>,
    peace_step: i64,
    #[via(enemy)] name: &Text<16>,
    cx: &mut Cx,
) {
    if enemy.is_some() && cx.step() >= peace_step {
        *enemy = Ref::NONE;
        cx.notify(seat, PeaceMade { enemy: *name });
    }
}

/// A host can cap the speed while a singleton's `caps_speed` is true.
#[singleton]
pub struct Pace {
    pub caps_speed: bool,
}

/// Two people at war with each other need time to think.
#[system(Pace, stage = late)]
pub fn watch_wars(caps_speed: &mut bool, cx: &Cx) {
    let attended = cx.scan::<Reader>().filter(|(_, seat)| seat.attended);
    let countries: Vec<_> = attended.map(|(_, seat)| seat.country).collect();
    let mut enemies = cx.get_many(&countries, Country::enemy).into_iter().flatten();
    *caps_speed = enemies.any(|enemy| enemy.is_some() && countries.contains(&enemy));
}
