//! Adds two effects and a measure to the realm's incidents. The realm has never heard of them, and data files of any
//! mod can use them.

use modstep_sdk::Modifier;
use modstep_sdk::prelude::*;

const TITHE_DAYS: i64 = 180;

#[table(from = "realm")]
struct Country {
    tax_rate: Fx,
    #[added]
    #[default(fx!(0.5))]
    piety: Fx,
}

#[prototype(from = "realm")]
struct Effect {}

#[prototype(from = "realm")]
struct Measure {}

#[event(from = "realm")]
struct EffectChosen {
    country: Ref<Country>,
    effect: Ref<Effect>,
    amount: Fx,
}

#[function(from = "realm")]
fn report_measure(country: Ref<Country>, measure: Ref<Measure>, value: Fx, cx: &mut Cx);

#[system(EffectChosen)]
fn take_effect(country: Ref<Country>, effect: Ref<Effect>, amount: Fx, cx: &mut Cx) {
    if Some(effect) == cx.named("tithe") {
        cx.modify(country, Country::tax_rate, Modifier::bonus("tithe", amount).until(cx.step() + TITHE_DAYS));
    } else if Some(effect) == cx.named("piety") {
        cx.add(country, Country::piety, amount);
    }
}

/// The realm looks for incidents on the 10th of each month.
#[system(Country, serial, every = month, phase = 8)]
fn report_piety(id: Ref<Country>, piety: Fx, cx: &mut Cx) {
    report_measure(id, cx.named("piety").unwrap_or_default(), piety, cx);
}

export!(report_measure, take_effect, report_piety);
