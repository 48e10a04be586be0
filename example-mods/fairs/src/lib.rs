//! Every country halves its taxes while the spring fair lasts.

use modstep_sdk::Modifier;
use modstep_sdk::prelude::*;

const DAYS: i64 = 30;

#[table(from = "realm")]
struct Country {
    tax_rate: Fx,
}

#[system(Country, every = year, phase = 60)]
fn open_fair(id: Ref<Country>, cx: &mut Cx) {
    cx.modify(id, Country::tax_rate, Modifier::factor("spring_fair", fx!(0.5)).until(cx.step() + DAYS));
}

export!(open_fair);
