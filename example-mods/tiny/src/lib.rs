//! A mod that is all overhead: five systems over ten rows.

use modstep_sdk::prelude::*;

#[table]
struct Counter {
    size: Fx,
    rate: Fx,
}

#[system(setup)]
fn fill(cx: &mut Cx) {
    for row in 1..=10 {
        cx.spawn(Counter { size: Fx::from_int(row), rate: fx!(0.0001) });
    }
}

macro_rules! growing {
    ($($name:ident),*) => {$(
        #[system(Counter)]
        fn $name(size: &mut Fx, rate: Fx) {
            *size += *size * rate;
        }
    )*};
}

growing!(first, second, third, fourth, fifth);

export!(Counter, fill, first, second, third, fourth, fifth);
