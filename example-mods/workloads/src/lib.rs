//! The benchmarks' workloads, written as any modder would.

mod kernels;

use modstep_sdk::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Workload {
    Light,
    Heavy,
    Join,
    Churn,
    Events,
}

#[table(sleeps)]
struct Light {
    size: Fx,
    rate: Fx,
}

#[system(Light)]
fn light(size: &mut Fx, rate: Fx) {
    kernels::light(size, rate);
}

#[table(sleeps)]
struct Heavy {
    size: Fx,
    wealth: Fx,
    rate: Fx,
    wage: Fx,
    need: Fx,
}

#[system(Heavy)]
fn heavy(size: &mut Fx, wealth: &mut Fx, rate: Fx, wage: Fx, need: Fx, cx: &mut Cx) {
    kernels::heavy(size, wealth, rate, wage, need, cx.dice("luck"));
}

#[table]
struct Place {
    fertility: Fx,
    mouths: Fx,
}

#[table]
struct Join {
    home: Ref<Place>,
    size: Fx,
}

#[system(Place)]
fn clear(mouths: &mut Fx) {
    *mouths = Fx::ZERO;
}

#[system(Join)]
fn join(size: &mut Fx, #[via(home)] fertility: Fx, #[add(home)] mouths: &mut Fx) {
    *mouths = kernels::join(size, fertility);
}

#[table]
struct Churn {
    size: Fx,
}

#[system(Churn)]
fn churn(size: Fx, cx: &mut Cx) {
    if cx.dice("end").chance(kernels::CHURN) {
        cx.despawn();
        cx.spawn(Churn { size: size + Fx::ONE });
    }
}

#[table]
struct Events {
    friend: Ref<Events>,
    rate: Fx,
    size: Fx,
}

#[event]
struct Gift {
    to: Ref<Events>,
    amount: Fx,
}

#[system(Events)]
fn give(friend: Ref<Events>, rate: Fx, cx: &mut Cx) {
    cx.send(Gift { to: friend, amount: rate });
}

#[system(Gift)]
fn receive(amount: Fx, #[add(to)] size: &mut Fx) {
    *size = amount;
}

#[system(setup)]
fn fill(#[setting] workload: Workload, #[setting] rows: i64, #[setting] awake: Fx, cx: &mut Cx) {
    let places = (0..if workload == Workload::Join { kernels::PLACES } else { 0 })
        .map(|place| cx.spawn(Place { fertility: kernels::columns(place)[1], mouths: Fx::ZERO }));
    let (places, mut givers): (Vec<_>, _) = (places.collect(), Vec::new());
    for row in 0..rows {
        let [size, rate, wage, need] = kernels::columns(row);
        let sleeps = kernels::initial(row, 5, Fx::ZERO, Fx::ONE) >= awake;
        match workload {
            Workload::Light => place(Light { size, rate }, sleeps, cx),
            Workload::Heavy => place(Heavy { size, wealth: Fx::ZERO, rate, wage, need }, sleeps, cx),
            Workload::Join => {
                _ = cx.spawn(Join { home: places[kernels::scattered(row, kernels::PLACES)], size })
            }
            Workload::Churn => _ = cx.spawn(Churn { size }),
            Workload::Events => givers.push(cx.spawn(Events { rate, size, ..Events::default() })),
        }
    }
    for (row, giver) in (0..).zip(&givers) {
        cx.set(*giver, Events::friend, givers[kernels::scattered(row, rows)]);
    }
}

fn place(row: impl modstep_sdk::Entity, sleeps: bool, cx: &mut Cx) {
    let id = cx.spawn(row);
    if sleeps {
        cx.sleep_entity(id, None);
    }
}

export!(fill, light, heavy, clear, join, churn, give, receive);
