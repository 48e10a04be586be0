//! The ruler of an unattended seat. It can do only what a player can: issue commands.

use modstep_sdk::prelude::*;

use crate::army::{Army, March};
use crate::government::{SetTax, TAX_RATE_MAX};
use crate::incidents::{Choose, Incident};
use crate::path::moves;
use crate::tables::{Country, Location, Player};
use crate::war::DeclareWar;

/// How far from its capital it looks for a country to attack.
const REACH: Point = Point::from_ints(8, 8);

#[system(Player, ai, every = month, phase = 12)]
pub fn govern(
    country: Ref<Country>,
    #[via(country)] unrest: Fx,
    #[via(country)] enemy: Ref<Country>,
    #[via(country)] incident: Ref<Incident>,
    cx: &mut Cx,
) {
    let tax_rate = cx.stat(country, Country::tax_rate).map_or(Fx::ZERO, |tax| tax.base);
    let need = if enemy.is_some() { fx!(0.25) } else { fx!(0.15) };
    let wanted = (need - unrest / 4).clamp(Fx::ZERO, TAX_RATE_MAX);
    if (wanted - tax_rate).abs() > fx!(0.02) {
        cx.issue(SetTax { rate: tax_rate + (wanted - tax_rate).signum() / 100 });
    }
    if let Some(choices) = cx.get(incident, Incident::choices).filter(|choices| !choices.is_empty()) {
        cx.issue(Choose { choice: cx.dice("choice").below(choices.len() as u64) as i64 });
    }
}

/// A seat's turn is costly, so a few of them make a work unit.
#[system(Player, ai, every = month, phase = 15, unit = 32)]
pub fn wage_war(#[column(country)] id: Ref<Country>, cx: &mut Cx) {
    let Some(country) = cx.row(id) else { return };
    let (Some(army), Some(home)) = (cx.row(country.army), cx.get(country.capital, Location::position)) else {
        return;
    };
    if country.enemy.is_none()
        && let Some(enemy) = pick_victim(id, &army, home, cx)
    {
        return cx.issue(DeclareWar { enemy });
    }
    let to = nearest_target(country.enemy, home, cx).unwrap_or(country.capital);
    if army.path.is_empty() && army.at != to {
        cx.issue(March { to });
    }
}

/// Now and then, a nearby country at peace whose army is not much stronger.
fn pick_victim(us: Ref<Country>, army: &Army, home: Point, cx: &Cx) -> Option<Ref<Country>> {
    let mut dice = cx.dice("war");
    if !dice.chance(fx!(0.015)) {
        return None;
    }
    let nearby = cx.within::<Location>(home - REACH, home + REACH);
    let them = cx.get(*dice.pick(&nearby)?, Location::owner).filter(|&owner| owner != us)?;
    let victim = cx.row(them).filter(|victim| victim.enemy.is_none())?;
    (cx.get(victim.army, Army::soldiers).unwrap_or_default() < army.soldiers * fx!(1.5)).then_some(them)
}

/// The enemy's location that is nearest to home, which keeps a country in one piece.
fn nearest_target(enemy: Ref<Country>, home: Point, cx: &Cx) -> Option<Ref<Location>> {
    let capital = cx.get(enemy, Country::capital)?;
    let mut locations = cx.find(Location::owner, enemy);
    locations.retain(|&location| location != capital);
    let distances =
        cx.get_many(&locations, Location::position).into_iter().flatten().map(|at| moves(home, at));
    distances.zip(locations).min().map(|(_, location)| location)
}
