use modstep_sdk::prelude::*;

#[table]
struct Herd {
    cows: Vec<i64>,
}

#[system(Herd)]
fn count(
    _cows: &[Fx], //~ the column holds `Vec<i64>`
) {}

fn main() {}
