//! Events that put a choice to a ruler. They are defined wholly in data files, which any mod can add to.

use modstep_sdk::prelude::*;

use crate::army::Army;
use crate::effects::{self, Consequence, Need};
use crate::government::{Verdict, own_country};
use crate::tables::{Chronicle, Country, Location};

const DAYS_TO_ANSWER: i64 = 90;

#[prototype]
pub struct Incident {
    #[default(Condition::Always)]
    pub when: Condition,
    /// Further conditions, on measures that other mods report.
    pub needs: Vec<Need>,
    /// For each month in which the condition holds.
    pub chance: Fx,
    /// The first is taken for a ruler who does not answer.
    pub choices: Vec<Choice>,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Condition {
    Always,
    AtWar,
    AtPeace,
    /// Wages in the capital are not enough to live on.
    Hungry,
    Restless,
}

#[derive(Clone, Debug, PartialEq, Value)]
pub struct Choice {
    pub name: Text<16>,
    /// The part of the treasury that is gained, or lost if negative.
    pub treasury: Fx,
    /// Added to unrest.
    pub unrest: Fx,
    /// The part of the army that is gained, or lost if negative.
    pub army: Fx,
    /// Further effects, which other mods carry out.
    pub effects: Vec<Consequence>,
    /// The incident that follows at once, if one does.
    pub then: Ref<Incident>,
}

#[notice]
pub struct IncidentBegan {
    pub incident: Ref<Incident>,
}

#[system(Country, every = month, phase = 9)]
pub fn befall(id: Ref<Country>, cx: &mut Cx) {
    let Some(country) = cx.row(id) else { return };
    if let Some(choices) = cx.get(country.incident, Incident::choices) {
        if cx.step() >= country.incident_deadline {
            decide(id, &country, choices.first(), cx);
        }
        return;
    }
    let mut dice = cx.dice("incident");
    let can_begin =
        |incident: Incident| holds(incident.when, &country, cx) && effects::are_met(&incident.needs, id, cx);
    let mut rolled = cx.scan_column(Incident::chance).filter(|(_, chance)| dice.chance(*chance));
    if let Some((incident, _)) = rolled.find(|(incident, _)| cx.row(*incident).is_some_and(can_begin)) {
        begin(incident, id, &country, cx);
    }
}

fn begin(incident: Ref<Incident>, id: Ref<Country>, country: &Country, cx: &mut Cx) {
    cx.set(id, Country::incident, incident);
    cx.set(id, Country::incident_deadline, cx.step() + DAYS_TO_ANSWER);
    cx.notify(country.seat, IncidentBegan { incident });
}

fn holds(condition: Condition, country: &Country, cx: &Cx) -> bool {
    match condition {
        Condition::Always => true,
        Condition::AtWar => country.enemy.is_some(),
        Condition::AtPeace => country.enemy.is_none(),
        Condition::Hungry => cx.get(country.capital, Location::wage).is_some_and(|wage| wage < fx!(0.95)),
        Condition::Restless => country.unrest > fx!(0.3),
    }
}

#[command]
pub struct Choose {
    /// Counted from zero.
    pub choice: i64,
}

#[system(Choose)]
pub fn choose(choice: i64, cx: &mut Cx) -> Verdict {
    let (id, country) = own_country(cx)?;
    let choices = cx.get(country.incident, Incident::choices).ok_or("realm.refusal.no_incident")?;
    let chosen = usize::try_from(choice).ok().and_then(|position| choices.get(position));
    decide(id, &country, Some(chosen.ok_or("realm.refusal.no_choice")?), cx);
    Ok(())
}

/// Ends a country's incident. One without choices just passes.
fn decide(id: Ref<Country>, country: &Country, choice: Option<&Choice>, cx: &mut Cx) {
    cx.set(id, Country::incident, Ref::NONE);
    let Some(choice) = choice else { return };
    cx.multiply(id, Country::treasury, (Fx::ONE + choice.treasury).max(Fx::ZERO));
    cx.set(id, Country::unrest, (country.unrest + choice.unrest).clamp(Fx::ZERO, Fx::ONE));
    cx.multiply(country.army, Army::soldiers, (Fx::ONE + choice.army).max(Fx::ZERO));
    cx.add(cx.singleton(), Chronicle::decisions, 1);
    effects::announce(&choice.effects, id, cx);
    if let Some(next) = choice.then.some() {
        begin(next, id, country, cx);
    }
}
