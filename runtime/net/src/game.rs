//! All that the protocol knows of the simulation.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

/// The result of work that may go on in the background, so that it delays no heartbeat.
pub type Pending<T> = Arc<OnceLock<Result<T, String>>>;

/// A simulation. A joiner's has no world until [`Game::load`] has succeeded.
pub trait Game {
    /// A world as it was, cheap to take and to clone.
    type Snapshot: Clone;
    /// What a step has to tell.
    type Report;

    /// Why a peer that describes its engine and mods like this cannot play with us, if it cannot.
    fn difference(&self, identity: &[u8]) -> Option<String>;

    /// The file of the mod at this place in the load order.
    fn package(&mut self, position: u32) -> Pending<Vec<u8>>;

    /// The seats that players can take, in ascending order.
    fn seats(&self) -> Vec<u32>;

    /// Whether these bytes encode a command at all. Whether it is allowed is decided when it runs.
    fn is_well_formed(&self, command: &[u8]) -> bool;

    /// False while the game waits for a decision of the host's that is not among these commands.
    fn may_step(&self, host_commands: &[&[u8]]) -> bool;

    /// Whether the condition of this name holds, under which the speed is capped.
    fn condition_holds(&self, condition: &str) -> bool;

    /// After an error the world must be loaded again.
    fn step(&mut self, commands: &[SeatAction]) -> Result<Self::Report, String>;

    fn fingerprint(&mut self) -> u64;

    fn snapshot(&mut self) -> Self::Snapshot;

    fn encode(&mut self, snapshot: Self::Snapshot) -> Pending<Vec<u8>>;

    /// Takes on an encoded world if it has this step and fingerprint, and otherwise keeps its own.
    fn load(&mut self, bytes: &[u8], step: u64, fingerprint: u64) -> Result<(), String>;

    fn compute_hashes(
        &mut self,
        evidence: &Arc<Evidence<Self::Snapshot>>,
        query: &HashQuery,
    ) -> Pending<HashReply>;

    /// Names the place that a path of [`HashQuery::Hashes`] leads to.
    fn describe(&self, path: &[u32]) -> Location;
}

/// One command of a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeatAction {
    /// `None` for the host's own.
    pub seat: Option<u32>,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// A player takes the seat from the AI.
    Attend,
    /// The AI takes it.
    Leave,
    /// What the game encoded.
    Order(Vec<u8>),
}

/// What one peer had when a check failed.
pub struct Evidence<S> {
    /// The step of the check.
    pub step: u64,
    /// The world there.
    pub suspect: S,
    /// The world at the check before, if it is still held.
    pub agreed: Option<S>,
    /// The commands of each step from the one to the other.
    pub steps: Vec<Vec<SeatAction>>,
}

/// What both sides of a desync are asked about their evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HashQuery {
    /// The fingerprint after each step of a replay from the agreed world.
    Trace,
    /// The hashes beneath a path of table, chunk and row: in the replay at a step, or else in the suspect.
    Hashes { replayed_to: Option<u64>, path: Vec<u32> },
}

#[derive(Clone, Debug, Default)]
pub struct HashReply {
    pub hashes: Vec<u64>,
    /// The entity in the row, if the path names one. It is not sent.
    pub entity: Option<String>,
}

/// Where two worlds differ, as far as that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub table: Option<String>,
    pub chunk: Option<u32>,
    pub row: Option<u32>,
    pub column: Option<String>,
    /// The systems that write there.
    pub writers: Vec<String>,
}
