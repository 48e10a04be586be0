//! Faults, log lines, costs and shapes. None of these is part of the world.

pub(crate) mod calls;
pub(crate) mod senders;
pub(crate) mod shape;
pub(crate) mod shortage;
pub(crate) mod trouble;

use std::time::{Duration, Instant};

use modstep_core::{FaultKind, Quota};
use modstep_world::World;
use serde::Serialize;

use crate::ids::ModId;
use crate::metering::Usage;
use crate::{Actor, Command, Program, Shortage, Standing};
use calls::{CalleeCause, CalleeFault};
use trouble::FaultCause;

/// What happened in a step, in setup or in a view pass.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The runs of systems that were dropped.
    pub faults: Vec<Fault>,
    /// What mods ran out of, where players or other mods may have used it up.
    pub shortages: Vec<Shortage>,
    /// What mods logged, and the warnings of shortages.
    pub log: Vec<LogLine>,
    /// For each command that was given, in the order given: why it was refused, if it was. A reason is a
    /// locale key or plain text, and may come from a mod.
    pub refusals: Vec<Option<String>>,
    /// A command for each run that a [`StepMonitor`](crate::StepMonitor) cut in this step. Add them to the step's
    /// commands in a replay or on another computer, which then reaches the same world without making those runs.
    pub cuts: Vec<Command>,
}

/// A run of a system that went wrong, and was dropped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// The number of the step in which it happened.
    pub step: u64,
    /// The mod whose system it is.
    #[serde(rename = "mod")]
    pub mod_name: String,
    /// The system, as `mod.name`; or the spawn or despawn event that the mod had no room for.
    pub system: String,
    /// Whom it is counted against: the mod itself, the sender of the command, the other mod that spawned or sent the
    /// row, or the mod that called the function. It is `None` if the run was dropped because of a [`Shortage`].
    pub caused_by: Option<Actor>,
    /// The table of the row that caused it, if one did.
    pub table: Option<String>,
    /// That row, as `slot:generation`.
    pub entity: Option<String>,
    /// The sort of cause, for a program to match on. It is left out of the serialized form.
    #[serde(skip)]
    pub kind: FaultKind,
    /// The cause, for people. It may come from the mod, and may differ between computers.
    pub reason: String,
    /// The functions that were running, innermost first.
    pub backtrace: Vec<String>,
    /// The mod's standing afterwards.
    pub standing: Standing,
}

impl Fault {
    /// The row that caused it, for people: `mod.table slot:generation`.
    pub fn row(&self) -> Option<String> {
        Some(format!("{} {}", self.table.as_ref()?, self.entity.as_ref()?))
    }

    /// The reason, followed by who caused the fault unless that is the system's own mod.
    pub fn explanation(&self) -> String {
        let reason = &self.reason;
        match &self.caused_by {
            Some(Actor::Mod(name)) if *name == self.mod_name => reason.clone(),
            Some(actor) => format!("{reason} (caused by {actor})"),
            None => format!("{reason} (no strike, because others share that load)"),
        }
    }

    pub(crate) fn new(
        program: &Program,
        world: &World,
        blamed: ModId,
        system: &str,
        cause: &FaultCause,
    ) -> Self {
        let mut lines = cause.text.lines();
        Self {
            step: world.step,
            mod_name: program.mods[blamed].spec.name.clone(),
            system: system.to_owned(),
            caused_by: Some(Actor::Mod(program.mods[blamed].spec.name.clone())),
            table: None,
            entity: None,
            kind: cause.kind,
            reason: lines.next().unwrap_or_default().to_owned(),
            backtrace: lines.map(|line| line.trim().to_owned()).collect(),
            standing: Standing::of(world, blamed),
        }
    }
}

impl Fault {
    /// Makes it the fault of a function, a veto or a handler that its run called.
    pub(crate) fn in_callee(self, program: &Program, world: &World, fault: Option<CalleeFault>) -> Self {
        let Some(CalleeFault { callee, cause }) = fault else { return self };
        let callee = &program.systems[callee];
        let mod_name = program.mods[callee.mod_id].spec.name.clone();
        if cause == CalleeCause::Suspended {
            return Self { caused_by: Some(Actor::Mod(mod_name)), ..self };
        }
        Self {
            mod_name,
            system: callee.name.clone(),
            reason: format!("{}, in a call from `{}`", self.reason, self.system),
            standing: Standing::of(world, callee.mod_id),
            ..self
        }
    }
}

/// A line that a mod wrote for people.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogLine {
    /// The number of the step in which it was written.
    pub step: u64,
    /// Who wrote it. The runtime's own warnings are from `modstep`.
    pub mod_name: String,
    /// 0 is debug, 1 info, 2 warning and 3 error.
    pub level: u8,
    /// The mod's own text, which may hold any characters.
    pub text: String,
}

impl LogLine {
    pub(crate) const WARNING: u8 = 2;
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
    /// The part of `time` in work that threads can share: several units, or a grouped sum.
    pub shared_time: Duration,
    pub memory_bytes_max: u64,
    pub query_cells_max: u64,
    /// When the last run began, and how long it took.
    pub last_run: Option<(Instant, Duration)>,
    pub(crate) usage: Usage,
    /// What the calls of a system that is not metered would have cost.
    pub(crate) unpaid_fuel: u64,
}

impl Cost {
    pub(crate) fn note_time(&mut self, started: Instant, ended: Instant) {
        let time = ended.saturating_duration_since(started);
        self.last_run = Some((started, time));
        self.time += time;
        self.run_time_max = self.run_time_max.max(time);
    }

    /// Its fuel, whether it had to pay that or not. It is the same on every computer, so a difference shows
    /// that a native system made other calls.
    pub fn counted_fuel(&self) -> u64 {
        self.fuel.saturating_add(self.unpaid_fuel)
    }

    /// How much it has used in all of a quota that is counted for a step.
    pub fn used(&self, quota: Quota) -> u64 {
        self.usage.of(quota)
    }
}
