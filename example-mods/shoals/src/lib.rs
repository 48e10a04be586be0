//! Fish that share the food of their reef. `../shoals-c` is the same mod in C.

use modstep_sdk::prelude::*;

#[table]
struct Reef {
    food: Fx,
    /// The fish that were counted in the last step, and those counted so far in this one.
    mouths: Fx,
    counted: Fx,
}

#[table]
struct Shoal {
    home: Ref<Reef>,
    #[total]
    size: Fx,
}

#[system(setup)]
fn stock(cx: &mut Cx) {
    let mut dice = cx.dice("food");
    for _ in 0..500 {
        let home =
            cx.spawn(Reef { food: dice.range(fx!(1000), fx!(5000)), mouths: Fx::ZERO, counted: Fx::ZERO });
        for _ in 0..dice.between(1, 6) {
            cx.spawn(Shoal { home, size: fx!(20) });
        }
    }
}

#[system(Shoal)]
fn feed(
    home: Ref<Reef>,
    size: &mut Fx,
    #[via(home)] food: Fx,
    #[via(home)] mouths: Fx,
    #[add(home)] counted: &mut Fx,
    #[setting] growth: Fx,
    cx: &mut Cx,
) {
    *size += *size * growth * (Fx::ONE - mouths / food);
    *counted = *size;
    if cx.dice("sharks").chance(fx!(0.02) / size.sqrt()) {
        cx.despawn();
    } else if *size > fx!(100) {
        *size /= fx!(2);
        cx.spawn(Shoal { home, size: *size });
    }
}

#[system(Reef)]
fn census(mouths: &mut Fx, counted: &mut Fx) {
    *mouths = std::mem::take(counted);
}

export!(Reef, Shoal, stock, feed, census);
