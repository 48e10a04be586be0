//! Calls a function of `callee` once for each row, for the benchmark of calls.

use modstep_sdk::prelude::*;

#[table(from = "callee")]
struct Good {}

#[function(from = "callee")]
fn add(a: i64, b: i64) -> i64;

#[function(from = "callee")]
fn price(good: Ref<Good>) -> i64;

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Call {
    Nothing,
    Add,
    Price,
}

#[table]
struct Order {
    good: Ref<Good>,
    total: i64,
}

#[system(setup)]
fn fill(#[setting] rows: i64, cx: &mut Cx) {
    let Some((good, _)) = cx.scan::<Good>().next() else { return };
    for _ in 0..rows {
        cx.spawn(Order { good, total: 0 });
    }
}

#[system(Order)]
fn add_up(good: Ref<Good>, total: &mut i64, #[setting] call: Call) {
    *total = match call {
        Call::Nothing => *total + 3,
        Call::Add => add(*total, 3),
        Call::Price => *total + price(good),
    };
}

export!(add, price, fill, add_up);
