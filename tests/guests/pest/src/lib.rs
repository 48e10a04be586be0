//! A mod for the realm that stalls steps, and floods the log and the realm's commands, as its settings say.

use modstep_sdk::prelude::*;

#[singleton]
struct Nest {
    steps: i64,
}

#[command(from = "realm", spawn)]
struct SetTax {
    rate: Fx,
}

/// The pack must give it fuel for minutes, so that only a cut ends the loop.
#[system(Nest)]
fn stall(steps: &mut i64, #[setting] first_stall: i64, #[setting] stall_interval: i64, cx: &mut Cx) {
    *steps += 1;
    let since = cx.step() - first_stall;
    while core::hint::black_box(first_stall >= 0 && since >= 0 && since % stall_interval == 0) {}
}

#[system]
fn chatter(#[setting] lines: i64, cx: &mut Cx) {
    if lines > 0 {
        info!("the same again");
    }
    for line in 0..lines {
        info!("line {line} of step {}", cx.step());
    }
}

#[system(Seat, ai)]
fn nag(#[setting] commands: i64, cx: &mut Cx) {
    for _ in 0..commands {
        cx.issue(SetTax { rate: fx!(0.1) });
    }
}

export!(Nest, SetTax, stall, chatter, nag);
