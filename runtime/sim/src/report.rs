//! What the simulation tells people. None of it is part of the world.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use modstep_core::Quota;
use modstep_world::{TableId, World};
use serde::Serialize;

use crate::program::LinkedMod;
use crate::usage::Usage;
use crate::{Program, Standing};

/// What happened in a step, in setup or in a view pass.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The runs of systems that were dropped.
    pub faults: Vec<Fault>,
    /// What mods logged.
    pub log: Vec<LogLine>,
    /// For each command that was given, in the order given: why it was refused, if it was. A reason is a
    /// locale key or plain text, and may come from a mod.
    pub refusals: Vec<Option<String>>,
}

/// A run of a system that went wrong, and was dropped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// The number of the step in which it happened.
    pub step: u64,
    /// The mod that answers for it.
    #[serde(rename = "mod")]
    pub mod_name: String,
    /// The system, as `mod.name`; or the spawn or despawn event that the mod had no room for.
    pub system: String,
    /// The row that caused it, if one did, as `mod.table slot:generation`.
    pub entity: Option<String>,
    /// The cause, for people. It may come from the mod, and may differ between computers.
    pub reason: String,
    /// The functions that were running, innermost first.
    pub backtrace: Vec<String>,
    /// The mod's standing afterwards.
    pub standing: Standing,
}

impl Fault {
    /// `reason` is the cause, and after its first line a backtrace.
    pub(crate) fn new(program: &Program, world: &World, blamed: usize, system: &str, reason: &str) -> Self {
        let mut lines = reason.lines();
        Self {
            step: world.step,
            mod_name: program.mods[blamed].spec.name.clone(),
            system: system.to_owned(),
            entity: None,
            reason: lines.next().unwrap_or_default().to_owned(),
            backtrace: lines.map(|line| line.trim().to_owned()).collect(),
            standing: Standing::of(world, blamed),
        }
    }
}

/// A line that a mod wrote for people.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogLine {
    /// The number of the step in which it was written.
    pub step: u64,
    /// Who wrote it.
    pub mod_name: String,
    /// 0 is debug, 1 info, 2 warning and 3 error.
    pub level: u8,
    /// The mod's own text, which may hold any characters.
    pub text: String,
}

/// What one system has cost so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub runs: u64,
    pub instances: u64,
    pub rows: u64,
    pub fuel: u64,
    pub run_fuel_max: u64,
    pub unit_fuel_max: u64,
    pub time: Duration,
    pub run_time_max: Duration,
    /// The part of `time` in which several units were shared out among the threads.
    pub shared_time: Duration,
    pub memory_bytes_max: u64,
    pub query_cells_max: u64,
    /// When the last run began, and how long it took.
    pub last_run: Option<(Instant, Duration)>,
    pub(crate) usage: Usage,
}

impl Cost {
    /// How much it has used in all of a quota that is counted for a step.
    pub fn used(&self, quota: Quota) -> u64 {
        self.usage.of(quota)
    }
}

/// Which of its mod's columns, and the rows of which tables, a system has changed so far.
pub(crate) struct Touched {
    columns: Box<[AtomicBool]>,
    views: Box<[AtomicBool]>,
}

impl Touched {
    pub fn new(linked: &LinkedMod) -> Self {
        let flags = |count| (0..count).map(|_| AtomicBool::new(false)).collect();
        Self { columns: flags(linked.columns.len()), views: flags(linked.views.len()) }
    }

    #[inline]
    pub fn column(&self, column: usize) {
        raise(&self.columns[column]);
    }

    #[inline]
    pub fn view(&self, view: usize) {
        raise(&self.views[view]);
    }

    /// Whether it has changed this column, or with `None` the life or sleep of this table's rows.
    pub fn includes(&self, linked: &LinkedMod, table: TableId, column: Option<usize>) -> bool {
        let mut views = linked.views.iter().zip(&self.views);
        let mut columns = linked.columns.iter().zip(&self.columns).filter(|(_, flag)| flag.load(Relaxed));
        views.any(|(view, flag)| flag.load(Relaxed) && view.table == Some(table))
            || columns.any(|(bound, _)| {
                bound.place.is_some_and(|place| {
                    place.table == table && column.map_or(bound.wakes, |at| at == place.column)
                })
            })
    }
}

/// Reads first, so that workers do not fight over the cache line.
#[inline]
fn raise(flag: &AtomicBool) {
    if !flag.load(Relaxed) {
        flag.store(true, Relaxed);
    }
}

/// Something that a view system drew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The mod's position in the plan.
    pub owner: usize,
    pub entity: Option<(TableId, i64)>,
    pub is_asleep: bool,
    pub layer: i16,
    pub kind: u8,
    /// The bits of x, y, width, height and rotation.
    pub geometry: [i64; 5],
    pub colour: u32,
    pub sprite: u32,
}

impl Shape {
    pub(crate) const CELLS: usize = 9;

    pub(crate) fn new(
        owner: usize,
        entity: Option<(TableId, i64)>,
        is_asleep: bool,
        [layer, kind, geometry @ .., colour, sprite]: [i64; Self::CELLS],
    ) -> Result<Self, &'static str> {
        Ok(Self {
            owner,
            entity,
            is_asleep,
            layer: layer.try_into().or(Err("its layer takes more than 16 bits"))?,
            kind: kind.try_into().ok().filter(|kind| *kind <= 2).ok_or("there is no such shape")?,
            geometry,
            colour: colour.try_into().or(Err("its colour takes more than 32 bits"))?,
            sprite: sprite.try_into().or(Err("its sprite takes more than 32 bits"))?,
        })
    }
}
