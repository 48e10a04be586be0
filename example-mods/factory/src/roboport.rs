//! Roboports. Each is a network: it is home to some robots, and posts jobs for them.

use modstep_sdk::prelude::*;

use crate::chest::{Chest, Mode};
use crate::construction::{ConstructionRobot, Site};
use crate::data::{Blueprint, Item};
use crate::logistics::{LOAD, LogisticRobot};
use crate::map;

/// A network is the square that extends this far from its roboport.
pub const REACH: Fx = fx!(18);
const JOBS_MAX: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub struct Delivery {
    pub source: Ref<Chest>,
    pub target: Ref<Chest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub struct Project {
    pub source: Ref<Chest>,
    pub site: Ref<Site>,
}

/// A robot takes a job off its list, which wakes the roboport to post more.
#[table(sleeps)]
pub struct Roboport {
    #[position(32)]
    pub position: Point,
    #[watch]
    pub deliveries: List<Delivery, JOBS_MAX>,
    #[watch]
    pub projects: List<Project, JOBS_MAX>,
}

/// The host sends this in the step in which a site can first be found. No system handles it: it is
/// there to wake the roboport.
#[event(spawned = Site)]
pub struct SiteOpened {
    #[target]
    network: Ref<Roboport>,
}

/// The part of a chest that matters here.
#[table(from = "self", name = "chest")]
pub struct Stock {
    item: Ref<Item>,
    count: i64,
    mode: Mode,
    courier: Ref<LogisticRobot>,
}

#[system(Roboport, unit = 128)]
pub fn dispatch(
    id: Ref<Roboport>,
    deliveries: &mut List<Delivery, JOBS_MAX>,
    projects: &mut List<Project, JOBS_MAX>,
    cx: &mut Cx,
) {
    let chests: Vec<Ref<Stock>> = cx.find(Chest::network, id).into_iter().map(Ref::cast).collect();
    let stocks = cx.rows(&chests);
    let stocks = || chests.iter().zip(stocks.iter().flatten());
    let provider = |item: Ref<Item>| {
        let has_it = |stock: &Stock| stock.mode == Mode::Provider && stock.item == item && stock.count > 0;
        stocks().find(|(_, stock)| has_it(stock)).map(|(chest, _)| chest.cast())
    };

    let is_short =
        |stock: &Stock| stock.mode == Mode::Requester && stock.count < LOAD && stock.courier.is_none();
    let mut requests: Vec<_> = stocks().filter(|(_, stock)| is_short(stock)).collect();
    requests.sort_by_key(|(_, stock)| stock.count);
    *deliveries = requests
        .into_iter()
        .filter_map(|(chest, stock)| Some(Delivery { source: provider(stock.item)?, target: chest.cast() }))
        .take(JOBS_MAX)
        .collect();

    let project = |site: Ref<Site>| {
        let waiting = cx.row(site).filter(|site| site.builder.is_none())?;
        Some(Project { source: provider(cx.get(waiting.blueprint, Blueprint::material)?)?, site })
    };
    *projects = cx.find(Site::network, id).into_iter().filter_map(project).take(JOBS_MAX).collect();

    if !deliveries.is_empty() {
        cx.find(LogisticRobot::waits_at, id).into_iter().for_each(|robot| cx.wake(robot));
    }
    if !projects.is_empty() {
        cx.find(ConstructionRobot::waits_at, id).into_iter().for_each(|robot| cx.wake(robot));
    }
    cx.sleep();
}

pub fn network_at(position: Point, cx: &Cx) -> Option<Ref<Roboport>> {
    map::around(position, REACH, cx).first().copied()
}
