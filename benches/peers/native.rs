//! The workloads as plain Rust loops over slices, with the same `Fx` operations and no scheduler.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use modstep::Fx;
use modstep_core::DiceKey;

use crate::diffusion;
use crate::kernels::{self, PLACES};

/// Runs the step of this number, or with `None` gives the sizes of the living rows in order.
pub type Native = Box<dyn FnMut(Option<u64>) -> Vec<Fx>>;

fn id(slot: usize, generation: u64) -> u64 {
    generation << 32 | slot as u64
}

fn key(step: u64) -> DiceKey {
    DiceKey::new(0, step, "workloads")
}

fn engine(mut size: Vec<Fx>, mut run: impl FnMut(&mut [Fx], u64) + 'static) -> Native {
    Box::new(move |step| match step {
        Some(step) => {
            run(&mut size, step);
            Vec::new()
        }
        None => size.clone(),
    })
}

pub fn start(workload: &str, rows: i64) -> Native {
    let [size, rate, wage, need] =
        [0, 1, 2, 3].map(|at| (0..rows).map(|row| kernels::columns(row)[at]).collect::<Vec<_>>());
    match workload {
        "light" => engine(size, move |size, _| {
            size.iter_mut().zip(&rate).for_each(|(size, rate)| kernels::light(size, *rate))
        }),
        "heavy" => {
            let mut wealth = vec![Fx::ZERO; size.len()];
            engine(size, move |size, step| {
                let key = key(step);
                let written = size.iter_mut().zip(&mut wealth);
                let read = rate.iter().zip(&wage).zip(&need);
                for (slot, ((size, wealth), ((rate, wage), need))) in written.zip(read).enumerate() {
                    kernels::heavy(size, wealth, *rate, *wage, *need, key.dice("luck", id(slot, 1)));
                }
            })
        }
        "join" => {
            let homes: Vec<u32> = (0..rows).map(|row| kernels::scattered(row, PLACES) as u32).collect();
            let fertility: Vec<Fx> = (0..PLACES).map(|place| kernels::columns(place)[1]).collect();
            let mut mouths = vec![Fx::ZERO; fertility.len()];
            engine(size, move |size, _| {
                mouths.fill(Fx::ZERO);
                for (size, &home) in size.iter_mut().zip(&homes) {
                    mouths[home as usize] += kernels::join(size, fertility[home as usize]);
                }
                std::hint::black_box(&mouths);
            })
        }
        "sparse" => {
            let is_awake = |row: &i64| kernels::initial(*row, 5, Fx::ZERO, Fx::ONE) < modstep::sdk::fx!(0.01);
            let awake: Vec<usize> = (0..rows).filter(is_awake).map(|row| row as usize).collect();
            engine(size, move |size, _| {
                awake.iter().for_each(|&row| kernels::light(&mut size[row], rate[row]))
            })
        }
        "events" => {
            let friends: Vec<usize> = (0..rows).map(|row| kernels::scattered(row, rows)).collect();
            let mut gifts: Vec<(usize, Fx)> = Vec::new();
            engine(size, move |size, _| {
                gifts.drain(..).for_each(|(to, amount)| size[to] += amount);
                gifts.extend(friends.iter().copied().zip(rate.iter().copied()));
            })
        }
        "chase" => {
            let next: Vec<usize> = (0..rows).map(|row| kernels::scattered(row, rows)).collect();
            engine(size, move |size, _| {
                for (size, &first) in size.iter_mut().zip(&next) {
                    *size += rate[next[next[next[first]]]];
                }
            })
        }
        "transfer" => {
            let neighbours: Vec<usize> = (0..rows).map(|row| ((row + 1) % rows) as usize).collect();
            engine(size, move |size, _| {
                for (row, &neighbour) in neighbours.iter().enumerate() {
                    if size[neighbour] < kernels::CAPACITY && size[row] >= Fx::ONE {
                        size[row] -= Fx::ONE;
                        size[neighbour] += Fx::ONE;
                    }
                }
            })
        }
        "look-up" => {
            let index: HashMap<i64, i64> = (0..rows).map(|row| (kernels::keys(row, rows)[0], row)).collect();
            let wanted: Vec<i64> = (0..rows).map(|row| kernels::keys(row, rows)[1]).collect();
            engine(size, move |size, _| {
                for (size, wanted) in size.iter_mut().zip(&wanted) {
                    if index.contains_key(wanted) {
                        *size += Fx::ONE;
                    }
                }
            })
        }
        "many-mods" => {
            let rate = vec![modstep::sdk::fx!(0.0001); 10];
            engine((0..rows).map(|row| Fx::from_int(row % 10 + 1)).collect(), move |size, _| {
                for of_one_mod in size.chunks_mut(10) {
                    (0..5).for_each(|_| {
                        of_one_mod.iter_mut().zip(&rate).for_each(|(size, rate)| kernels::light(size, *rate))
                    });
                }
            })
        }
        "grid" => grid(),
        _ => churn(size),
    }
}

/// It reuses the lowest free slot and counts generations, as modstep does, since the dice follow the id.
fn churn(mut size: Vec<Fx>) -> Native {
    let mut generations = vec![1_u32; size.len()];
    let mut alive = vec![true; size.len()];
    let mut free = BinaryHeap::new();
    let mut ended = Vec::new();
    Box::new(move |step| {
        let Some(step) = step else {
            return size.iter().zip(&alive).filter(|(_, alive)| **alive).map(|(size, _)| *size).collect();
        };
        let key = key(step);
        let rows = generations.iter().zip(&alive).enumerate();
        let ends =
            |slot, generation: u32| key.dice("end", id(slot, generation.into())).chance(kernels::CHURN);
        ended.extend(
            rows.filter(|(slot, (generation, alive))| **alive && ends(*slot, **generation))
                .map(|(slot, _)| slot),
        );
        for &old in &ended {
            let Reverse(slot) = free.pop().unwrap_or(Reverse(size.len()));
            if slot == size.len() {
                size.push(Fx::ZERO);
                generations.push(0);
                alive.push(false);
            }
            size[slot] = size[old] + Fx::ONE;
            alive[slot] = true;
            alive[old] = false;
            generations[slot] += 1;
        }
        free.extend(ended.drain(..).map(Reverse));
        Vec::new()
    })
}

/// Two flat arrays take turns. Each has a border of zeros, so the inner loop has no branch and no bounds check.
fn grid() -> Native {
    const SIDE: usize = diffusion::SIDE as usize;
    let mut old = vec![[Fx::ZERO; SIDE + 2]; SIDE + 2];
    for (y, line) in (0..).zip(&mut old[1..=SIDE]) {
        (0..).zip(&mut line[1..=SIDE]).for_each(|(x, heat)| *heat = diffusion::initial(x, y));
    }
    let mut new = old.clone();
    Box::new(move |step| {
        if step.is_none() {
            return old[1..=SIDE].iter().flat_map(|line| &line[1..=SIDE]).copied().collect();
        }
        for ([above, line, below], result) in old.array_windows().zip(&mut new[1..]) {
            for x in 1..=SIDE {
                result[x] = diffusion::diffuse(line[x], [above[x], line[x + 1], below[x], line[x - 1]]);
            }
        }
        std::mem::swap(&mut old, &mut new);
        Vec::new()
    })
}
