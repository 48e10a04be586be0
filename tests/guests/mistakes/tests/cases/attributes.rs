use modstep_sdk::prelude::*;

#[table]
struct Herd { home: Ref<Herd>, size: Fx }

#[table(from = "realm")]
struct Pop {
    #[default(fx!(1))] //~ mark it `#[added]`
    sick: Fx,
}

#[table(sleep)] //~ `sleeps`
struct Cart {}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Job {
    Carry(), //~ remove its brackets
}

#[system(Herd, every = monthly)] //~ `day`, `week`, `month` or `year`
fn period() {}

#[system(every = month)]
fn no_table(
    size: Fx, //~ as in `#[system(Herd)]`
) {}

#[system(Herd)]
fn writes_through(
    #[via(home)] size: &mut Fx, //~ use `#[add]`
) {}

#[system(Herd)]
fn takes_the_context(
    cx: Cx, //~ write `&mut Cx`
) {}

fn main() {}
