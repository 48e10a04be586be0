//! Building sites, and the construction robots that turn them into buildings.

use std::mem;

use modstep_sdk::prelude::*;

use crate::assembler::Assembler;
use crate::bugs::Wall;
use crate::chest::Chest;
use crate::data::{Blueprint, Item, Kind};
use crate::flight::{self, BATTERY, Task};
use crate::map::Facing;
use crate::roboport::{Project, Roboport};
use crate::turret::Turret;
use crate::{inserter, statistics};

#[table]
pub struct Site {
    #[position(8)]
    pub position: Point,
    pub blueprint: Ref<Blueprint>,
    /// For an inserter.
    pub facing: Facing,
    /// For a chest.
    pub item: Ref<Item>,
    #[index]
    pub network: Ref<Roboport>,
    pub builder: Ref<ConstructionRobot>,
    pub ordered_by: Ref<Seat>,
}

#[table(sleeps)]
pub struct ConstructionRobot {
    #[position(16)]
    pub position: Point,
    #[index]
    pub home: Ref<Roboport>,
    pub energy: i64,
    pub task: Task,
    /// Where its task takes it.
    pub goal: Point,
    pub source: Ref<Chest>,
    pub site: Ref<Site>,
    /// The one item that it carries, or none.
    pub material: Ref<Item>,
}

#[notice]
pub struct Built {
    blueprint: Ref<Blueprint>,
}

#[system(ConstructionRobot, serial)]
pub fn construct(
    id: Ref<ConstructionRobot>,
    position: &mut Point,
    home: Ref<Roboport>,
    energy: &mut i64,
    task: &mut Task,
    goal: &mut Point,
    source: &mut Ref<Chest>,
    site: &mut Ref<Site>,
    material: &mut Ref<Item>,
    #[via(site.network)] site_network: Ref<Roboport>,
    cx: &mut Cx,
) {
    *task = match *task {
        Task::Docked => {
            flight::charge(energy);
            let Some(job) = accept_job(home, *position, *energy, cx) else {
                // While it charges it has something to do.
                return if *energy == BATTERY {
                    cx.sleep()
                };
            };
            (*source, *site) = (job.source, job.site);
            cx.set(job.site, Site::builder, id);
            Task::Fetching
        }
        // The site has left the network, or the world.
        Task::Fetching if site_network != home => Task::Homing,
        Task::Delivering if site_network != home => Task::Returning,

        _ if !flight::fly(position, *goal, energy) => return,

        Task::Fetching if flight::take(*source, home, 1, cx) == 0 => {
            // Someone was quicker. The job is posted again once there is more.
            cx.set(*site, Site::builder, Ref::NONE);
            cx.wake(home);
            Task::Homing
        }
        Task::Fetching => {
            *material = cx.get(*source, Chest::item).unwrap_or_default();
            Task::Delivering
        }
        Task::Delivering => {
            statistics::spend(mem::take(material), 1, cx);
            finish(*site, cx);
            Task::Homing
        }
        Task::Returning => {
            flight::unload(*source, mem::take(material), 1, cx);
            Task::Homing
        }
        Task::Homing => Task::Docked,
    };

    let next = match task {
        Task::Fetching | Task::Returning => cx.get(*source, Chest::position),
        Task::Delivering => cx.get(*site, Site::position),
        Task::Homing | Task::Docked => cx.get(home, Roboport::position),
    };
    *goal = next.unwrap_or(*position);
}

/// Takes the first posted job for which this energy is enough.
fn accept_job(home: Ref<Roboport>, position: Point, energy: i64, cx: &mut Cx) -> Option<Project> {
    let mut jobs = cx.get(home, Roboport::projects)?;
    let cost =
        |job: &Project| flight::energy_for(position, job.source, cx.get(job.site, Site::position)?, cx);
    let job = jobs.remove(jobs.iter().position(|job| cost(job).is_some_and(|cost| cost <= energy))?);
    cx.set(home, Roboport::projects, jobs);
    Some(job)
}

/// Replaces a site with its building.
fn finish(site: Ref<Site>, cx: &mut Cx) {
    let Some(Site { position, blueprint, facing, item, ordered_by, .. }) = cx.row(site) else { return };
    let Some(Blueprint { kind, weapon, .. }) = cx.row(blueprint) else { return };
    match kind {
        Kind::Assembler => _ = cx.spawn(Assembler { position, ..Assembler::default() }),
        Kind::Inserter => inserter::install(position, facing, cx),
        Kind::Chest => _ = cx.spawn(Chest { position, item, ..Chest::default() }),
        Kind::Turret => _ = cx.spawn(Turret { position, weapon, ..Turret::default() }),
        Kind::Wall => _ = cx.spawn(Wall { position, blueprint, ..Wall::default() }),
    }
    cx.despawn_entity(site);
    cx.notify(ordered_by, Built { blueprint });
}
