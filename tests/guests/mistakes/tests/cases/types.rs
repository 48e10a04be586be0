use modstep_sdk::prelude::*;

#[table]
struct Herd {
    size: f32, //~ use `Fx` for a fraction
}

#[event]
struct Stampede {}

struct Plain;

#[system(Herd)]
fn effects(id: Ref<Herd>, cx: &mut Cx) {
    cx.spawn(Stampede {}); //~ events sent
    cx.get(id, Herd::sise); //~ similar name
}

export!(
    Herd,
    Plain, //~ cannot be exported
);

fn main() {}
