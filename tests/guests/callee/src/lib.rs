//! The functions that the benchmark of calls calls.

use modstep_sdk::prelude::*;

#[table]
struct Good {
    price: i64,
}

#[system(setup)]
fn fill(cx: &mut Cx) {
    cx.spawn(Good { price: 3 });
}

#[function]
fn add(a: i64, b: i64) -> i64 {
    a.wrapping_add(b)
}

#[function]
fn price(good: Ref<Good>, cx: &Cx) -> i64 {
    cx.get(good, Good::price).unwrap_or_default()
}

export!(fill, add, price);
