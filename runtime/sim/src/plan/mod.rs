//! What a simulation is made from: mods in load order, and what the game adds.

pub(crate) mod description;
mod notices;
pub(crate) mod panels;
pub(crate) mod stand_ins;
pub(crate) mod stat_name;

use std::collections::BTreeMap;
use std::sync::Arc;

use modstep_core::{Code, FaultPolicy, Quotas};
use modstep_world::{Type, append_text};
use semver::Version;

use crate::{Description, StandIns};

#[derive(Clone)]
pub struct Plan {
    /// The simulation's mods in load order, and then the client mods.
    pub mods: Vec<Mod>,
    pub fault_policy: FaultPolicy,
    /// The mods that the policy never suspends, beside the native ones.
    pub essential_mods: Vec<String>,
    /// For a system that mods replace: the mod whose system is to run, which may be its own.
    pub replacements: BTreeMap<String, String>,
    /// In order.
    pub stages: Vec<String>,
    pub services: Vec<Service>,
    /// The mods that stand in for others. The descriptions have the new names already.
    pub stand_ins: StandIns,
    /// Whether native mods are held to all their quotas, as they were in release 0.1.0. Its replays need that.
    pub meters_native_mods: bool,
    /// The steps before this one follow version 1 of the metering rules, under which a replay or a log recorded them.
    pub metering_1_until: u64,
}

impl Plan {
    pub fn new(mods: Vec<Mod>) -> Self {
        let stages = ["early", "update", "late"].map(String::from).into();
        Self {
            mods,
            fault_policy: FaultPolicy::default(),
            essential_mods: Vec::new(),
            replacements: BTreeMap::new(),
            stages,
            services: Vec::new(),
            stand_ins: StandIns::default(),
            meters_native_mods: false,
            metering_1_until: 0,
        }
    }

    /// The quotas that are enforced on one of its mods.
    pub(crate) fn enforced_quotas(&self, spec: &Mod) -> Quotas {
        if spec.is_native() && !self.meters_native_mods { spec.quotas.for_native_mod() } else { spec.quotas }
    }
}

#[derive(Clone)]
pub struct Mod {
    pub name: String,
    pub version: Version,
    pub client: bool,
    /// The mods that its manifest names as dependencies, whether they are present or not.
    pub dependencies: Vec<String>,
    /// As the mod set states them. [`Program::quotas`](crate::Program::quotas) gives those that are enforced.
    pub quotas: Quotas,
    pub settings: Vec<Setting>,
    pub description: Description,
    pub code: Option<Arc<dyn Code>>,
}

impl Mod {
    pub(crate) fn is_native(&self) -> bool {
        self.code.as_ref().is_some_and(|code| code.is_native())
    }
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub name: String,
    pub scope: Scope,
    /// A type of one cell, of which `value`, `min` and `max` are cells. Or else it is `String`: the value is then `text`,
    /// and `max` counts bytes.
    pub ty: Type,
    pub value: i64,
    pub text: String,
    pub min: i64,
    pub max: i64,
}

impl Setting {
    /// The cells of its value.
    pub fn cells(&self) -> Vec<i64> {
        let mut cells = Vec::new();
        match self.ty {
            Type::String => append_text(&self.text, &mut cells),
            _ => cells.push(self.value),
        }
        cells
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Startup,
    Runtime,
    Seat,
}

/// A native function that mods can call. It must be a pure function of its arguments.
#[derive(Clone)]
pub struct Service {
    pub name: String,
    pub takes: Vec<Type>,
    pub gives: Vec<Type>,
    pub function: Arc<ServiceFunction>,
}

/// Takes the arguments' cells and the caller's fuel, from which it pays for its work, and appends the
/// result's cells. An error is the caller's fault.
pub type ServiceFunction = dyn Fn(&[i64], &mut u64, &mut Vec<i64>) -> Result<(), String> + Send + Sync;
