//! The effects and conditions that other mods add to incidents.
//!
//! Each is a prototype, which gives it a name that any data file can use. The realm tells of a chosen effect by an
//! event, and is told of a measure by a call, so it runs no code of the mods that add them.

use modstep_sdk::prelude::*;

use crate::tables::Country;

/// A report that is older than this comes from a mod that has stopped.
const REPORT_DAYS: i64 = 31;

/// Something that a choice can do. The mod that adds it handles [`EffectChosen`].
#[prototype]
pub struct Effect {}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub struct Consequence {
    pub effect: Ref<Effect>,
    /// What it means is up to the effect.
    pub amount: Fx,
}

#[event(locked)]
pub struct EffectChosen {
    pub country: Ref<Country>,
    pub effect: Ref<Effect>,
    pub amount: Fx,
}

/// A number that each country has. The mod that adds it calls [`report_measure`] at least once a month.
#[prototype]
pub struct Measure {}

/// A condition of an incident.
#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub struct Need {
    measure: Ref<Measure>,
    min: Fx,
    max: Fx,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub struct Reading {
    measure: Ref<Measure>,
    value: Fx,
    step: i64,
}

#[table(from = "self", name = "country")]
pub struct Measured {
    #[added]
    #[locked]
    readings: Vec<Reading>,
}

#[function]
pub fn report_measure(country: Ref<Country>, measure: Ref<Measure>, value: Fx, cx: &mut Cx) {
    let mut readings = cx.get(country.cast(), Measured::readings).unwrap_or_default();
    readings.retain(|reading| reading.measure != measure);
    readings.push(Reading { measure, value, step: cx.step() });
    cx.set(country.cast(), Measured::readings, readings);
}

/// A need is not met while nobody reports its measure.
pub fn are_met(needs: &[Need], country: Ref<Country>, cx: &Cx) -> bool {
    needs.iter().all(|need| {
        let readings = cx.get(country.cast(), Measured::readings).unwrap_or_default();
        let mut recent = readings.iter().filter(|reading| cx.step() - reading.step <= REPORT_DAYS);
        recent
            .any(|reading| reading.measure == need.measure && (need.min..=need.max).contains(&reading.value))
    })
}

pub fn announce(consequences: &[Consequence], country: Ref<Country>, cx: &mut Cx) {
    for &Consequence { effect, amount } in consequences {
        cx.send(EffectChosen { country, effect, amount });
    }
}
