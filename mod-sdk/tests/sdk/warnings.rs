//! What the compiler warns of. A warning that is expected and does not come fails the lints.

#![deny(deprecated, unfulfilled_lint_expectations)]

use modstep_sdk::prelude::*;

#[table(from = "realm")]
struct Location {
    food: Fx,
    #[write]
    ruin: Fx,
}

#[system(Location)]
#[expect(deprecated)]
fn steal(id: Ref<Location>, cx: &mut Cx) {
    cx.add(id, Location::food, fx!(-1));
}

#[system(Location)]
fn raze(id: Ref<Location>, cx: &mut Cx) {
    use Location as Place;
    cx.set(id, Place::ruin, fx!(-1));
}

#[test]
fn a_write_that_is_warned_of_still_does_what_it_says() {
    let mut cx = Cx::detached();
    let place = cx.insert(Location::default());
    steal(place, &mut cx);
    raze(place, &mut cx);
    assert_eq!(cx.row(place), Some(Location { food: fx!(-1), ruin: fx!(-1) }));
}
