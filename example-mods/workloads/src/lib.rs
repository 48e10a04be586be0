//! The benchmarks' workloads, written as any modder would.

mod kernels;

use modstep_sdk::prelude::*;
use modstep_sdk::{Column, Entity};

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Workload {
    Light,
    Heavy,
    Join,
    Churn,
    Events,
    Chase,
    Transfer,
    LookUp,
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

#[table]
struct Chase {
    next: Ref<Chase>,
    rate: Fx,
    size: Fx,
}

/// Follows four references.
#[system(Chase)]
fn chase(next: Ref<Chase>, size: &mut Fx, cx: &mut Cx) {
    let mut link = next;
    for _ in 0..3 {
        link = cx.get(link, Chase::next).unwrap_or_default();
    }
    *size += cx.get(link, Chase::rate).unwrap_or_default();
}

#[table]
struct Transfer {
    neighbour: Ref<Transfer>,
    size: Fx,
}

/// Moves one item to the neighbour, if that has room.
#[system(Transfer, serial)]
fn transfer(neighbour: Ref<Transfer>, size: &mut Fx, cx: &mut Cx) {
    let has_room = cx.get(neighbour, Transfer::size).is_some_and(|held| held < kernels::CAPACITY);
    if has_room && *size >= Fx::ONE {
        *size -= Fx::ONE;
        cx.add(neighbour, Transfer::size, Fx::ONE);
    }
}

#[table]
struct LookUp {
    #[index]
    key: i64,
    wanted: i64,
    size: Fx,
}

#[system(LookUp)]
fn look_up(wanted: i64, size: &mut Fx, cx: &mut Cx) {
    if cx.find_first(LookUp::key, wanted).is_some() {
        *size += Fx::ONE;
    }
}

#[system(setup)]
fn fill(#[setting] workload: Workload, #[setting] rows: i64, #[setting] awake: Fx, cx: &mut Cx) {
    let size = |row| kernels::columns(row)[0];
    let rate = |row| kernels::columns(row)[1];
    match workload {
        Workload::Light | Workload::Heavy => {
            for row in 0..rows {
                let [size, rate, wage, need] = kernels::columns(row);
                let sleeps = kernels::initial(row, 5, Fx::ZERO, Fx::ONE) >= awake;
                if workload == Workload::Light {
                    place(Light { size, rate }, sleeps, cx);
                } else {
                    place(Heavy { size, wealth: Fx::ZERO, rate, wage, need }, sleeps, cx);
                }
            }
        }
        Workload::Join => {
            let places =
                spawn_all(kernels::PLACES, |row| Place { fertility: rate(row), mouths: Fx::ZERO }, cx);
            for row in 0..rows {
                cx.spawn(Join { home: places[kernels::scattered(row, kernels::PLACES)], size: size(row) });
            }
        }
        Workload::Churn => {
            for row in 0..rows {
                cx.spawn(Churn { size: size(row) });
            }
        }
        Workload::Events => {
            let all =
                spawn_all(rows, |row| Events { rate: rate(row), size: size(row), ..Events::default() }, cx);
            link(&all, Events::friend, |row| kernels::scattered(row, rows), cx);
        }
        Workload::Chase => {
            let all =
                spawn_all(rows, |row| Chase { rate: rate(row), size: size(row), ..Chase::default() }, cx);
            link(&all, Chase::next, |row| kernels::scattered(row, rows), cx);
        }
        Workload::Transfer => {
            let all = spawn_all(rows, |row| Transfer { size: size(row), ..Transfer::default() }, cx);
            link(&all, Transfer::neighbour, |row| ((row + 1) % rows) as usize, cx);
        }
        Workload::LookUp => {
            for row in 0..rows {
                let [key, wanted] = kernels::keys(row, rows);
                cx.spawn(LookUp { key, wanted, size: size(row) });
            }
        }
    }
}

fn spawn_all<T: Entity>(count: i64, make: impl Fn(i64) -> T, cx: &mut Cx) -> Vec<Ref<T>> {
    (0..count).map(|row| cx.spawn(make(row))).collect()
}

/// Makes each row refer to the one that `target` chooses for it.
fn link<T: Entity>(all: &[Ref<T>], column: Column<T, Ref<T>>, target: impl Fn(i64) -> usize, cx: &mut Cx) {
    for (row, entity) in (0..).zip(all) {
        cx.set(*entity, column, all[target(row)]);
    }
}

fn place(row: impl Entity, sleeps: bool, cx: &mut Cx) {
    let id = cx.spawn(row);
    if sleeps {
        cx.sleep_entity(id, None);
    }
}

export!(fill, light, heavy, clear, join, churn, give, receive, chase, transfer, look_up);
