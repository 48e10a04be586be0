//! Logistic robots, which carry items from provider chests to requesters.

use std::mem;

use modstep_sdk::prelude::*;

use crate::chest::Chest;
use crate::data::Item;
use crate::flight::{self, BATTERY, Hop, Task};
use crate::roboport::{Delivery, Roboport};

/// The most that a robot carries. A requester asks for more when it holds fewer.
pub const LOAD: i64 = 8;

#[table(sleeps)]
pub struct LogisticRobot {
    #[position(16)]
    pub position: Point,
    pub home: Ref<Roboport>,
    /// Its home while it is charged and has no job, and otherwise none.
    #[index]
    pub waits_at: Ref<Roboport>,
    pub energy: i64,
    pub task: Task,
    /// Where its task takes it.
    pub goal: Point,
    pub hop: Hop,
    pub source: Ref<Chest>,
    pub target: Ref<Chest>,
    pub item: Ref<Item>,
    #[total]
    pub cargo: i64,
}

#[system(LogisticRobot, serial)]
pub fn haul(
    id: Ref<LogisticRobot>,
    position: &mut Point,
    home: Ref<Roboport>,
    waits_at: &mut Ref<Roboport>,
    energy: &mut i64,
    task: &mut Task,
    goal: &mut Point,
    hop: &mut Hop,
    source: &mut Ref<Chest>,
    target: &mut Ref<Chest>,
    item: &mut Ref<Item>,
    cargo: &mut i64,
    #[via(target.network)] target_network: Ref<Roboport>,
    cx: &mut Cx,
) {
    if cx.step() < hop.ends_at {
        return cx.sleep_until(hop.ends_at);
    }
    if *task == Task::Docked {
        flight::charge(energy);
    } else {
        *position = hop.to;
    }
    let last_task = *task;
    *task = match *task {
        Task::Docked => match accept_job(home, *position, *energy, cx) {
            Some(job) => {
                *waits_at = Ref::NONE;
                (*source, *target) = (job.source, job.target);
                *item = cx.get(job.target, Chest::item).unwrap_or_default();
                cx.set(job.target, Chest::courier, id);
                Task::Fetching
            }
            None if *energy < BATTERY => Task::Docked,
            None => {
                *waits_at = home;
                return cx.sleep();
            }
        },
        // The target has left the network, or the world.
        Task::Fetching if target_network != home => Task::Homing,
        Task::Delivering if target_network != home => Task::Returning,

        _ if position != goal => last_task,

        Task::Fetching => {
            *cargo = flight::take(*source, home, LOAD, cx);
            if *cargo > 0 { Task::Delivering } else { Task::Homing }
        }
        Task::Delivering | Task::Returning => {
            let chest = if *task == Task::Delivering { *target } else { *source };
            flight::unload(chest, *item, mem::take(cargo), cx);
            Task::Homing
        }
        Task::Homing => Task::Docked,
    };

    if *task != last_task {
        if matches!(task, Task::Returning | Task::Homing) {
            cx.set(mem::take(target), Chest::courier, Ref::NONE);
        }
        let next = match task {
            Task::Fetching | Task::Returning => cx.get(*source, Chest::position),
            Task::Delivering => cx.get(*target, Chest::position),
            Task::Homing | Task::Docked => cx.get(home, Roboport::position),
        };
        *goal = next.unwrap_or(*position);
    }
    *hop = Hop::begin(*position, *goal, energy, cx);
}

/// Takes the first posted job for which this energy is enough.
fn accept_job(home: Ref<Roboport>, position: Point, energy: i64, cx: &mut Cx) -> Option<Delivery> {
    let mut jobs = cx.get(home, Roboport::deliveries)?;
    let cost =
        |job: &Delivery| flight::energy_for(position, job.source, cx.get(job.target, Chest::position)?, cx);
    let job = jobs.remove(jobs.iter().position(|job| cost(job).is_some_and(|cost| cost <= energy))?);
    cx.set(home, Roboport::deliveries, jobs);
    Some(job)
}
