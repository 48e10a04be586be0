//! Who sends commands, and what those cost.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::Serialize;

use crate::Program;
use crate::ids::{ModId, SystemId};

/// A mod or a seat, as the cause of some work or of a fault. As JSON it is `{"mod": NAME}` or `{"seat": NUMBER}`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Actor {
    /// The mod of this name, through its systems or the commands of its AI.
    Mod(String),
    /// The player in the seat of this number, through commands.
    Seat(u32),
}

/// What the commands of one sender have cost in one veto or handler, since the game was started or loaded.
///
/// It is part of that system's own cost, and not in addition to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CommandCost {
    /// The seat that sent them, or the mod whose AI did.
    pub sender: Actor,
    /// The veto or the handler, as `mod.name`.
    pub system: String,
    /// Its mod.
    pub mod_name: String,
    /// How many commands it ran for.
    pub runs: u64,
    /// The fuel that they used.
    pub fuel: u64,
    /// The time that they took, by the clock.
    pub time: Duration,
}

/// An [`Actor`] of one program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sender {
    Mod(ModId),
    Seat(u32),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct SenderCost {
    pub runs: u64,
    pub fuel: u64,
    pub time: Duration,
    /// The spawns, effects and messages.
    pub changes: u64,
}

#[derive(Default)]
pub(crate) struct SenderCosts(BTreeMap<(Sender, SystemId), SenderCost>);

impl Sender {
    pub fn to_actor(self, program: &Program) -> Actor {
        match self {
            Self::Mod(mod_id) => Actor::Mod(program.mods[mod_id].spec.name.clone()),
            Self::Seat(seat) => Actor::Seat(seat),
        }
    }
}

impl SenderCosts {
    pub fn add(&mut self, sender: Sender, system_id: SystemId, cost: SenderCost) {
        let total = self.0.entry((sender, system_id)).or_default();
        total.runs += cost.runs;
        total.fuel = total.fuel.saturating_add(cost.fuel);
        total.time += cost.time;
        total.changes += cost.changes;
    }

    pub fn iter(&self) -> impl Iterator<Item = (Sender, SystemId, &SenderCost)> {
        self.0.iter().map(|((sender, system_id), cost)| (*sender, *system_id, cost))
    }

    pub fn report(&self, program: &Program) -> Vec<CommandCost> {
        let costs = self.iter().map(|(sender, system_id, &SenderCost { runs, fuel, time, .. })| {
            let system = &program.systems[system_id];
            let mod_name = program.mods[system.mod_id].spec.name.clone();
            CommandCost {
                sender: sender.to_actor(program),
                system: system.name.clone(),
                mod_name,
                runs,
                fuel,
                time,
            }
        });
        costs.collect()
    }
}

/// Prints as the mod's name, or as `seat 3`.
impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mod(name) => f.write_str(name),
            Self::Seat(seat) => write!(f, "seat {seat}"),
        }
    }
}
