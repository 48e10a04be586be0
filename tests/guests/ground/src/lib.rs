//! The dependency of `everything`. Released fixtures were built from this, so only add to it.

use modstep_sdk::prelude::*;

#[prototype]
struct Crop {
    harvest: Fx,
    pests: List<i64, 4>,
}

#[table(sleeps)]
struct Field {
    crop: Ref<Crop>,
    #[total]
    grain: Fx,
    #[locked]
    number: i64,
}

#[singleton(locked)]
struct Weather {
    #[default(fx!(1))]
    rain: Fx,
}

#[command]
struct Burn {
    field: Ref<Field>,
}

#[system(setup)]
fn clear_land(cx: &mut Cx) {
    for (number, (crop, _)) in (0..).zip(cx.scan::<Crop>()) {
        cx.spawn(Field { crop, grain: Fx::ONE, number });
    }
}

#[system(Field)]
fn grow(grain: &mut Fx) {
    *grain += Fx::ONE;
}

#[system(Weather, every = week, stage = early)]
fn change(rain: &mut Fx, cx: &Cx) {
    *rain = cx.dice("rain").range(fx!(0.5), fx!(1.5));
}

#[system(Burn)]
fn burn(field: Ref<Field>, cx: &mut Cx) {
    cx.set(field, Field::grain, Fx::ZERO);
}

export!(clear_land, grow, change, burn);
