//! The interface through which the protocol uses the simulation.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The result of work that may run in the background, so that it does not delay heartbeats.
pub type Pending<T> = Arc<OnceLock<Result<T, String>>>;

/// A simulation. That of a joiner has no world until [`Game::load`] has succeeded.
///
/// While a step is in progress, the protocol calls nothing that needs the world, except [`Game::seats`].
pub trait Game {
    /// A world as it was, cheap to take and to clone.
    type Snapshot: Clone;
    /// The output of a step, which is passed on to the peer's owner.
    type Report;

    /// How the engine and mods in another peer's `identity` differ from ours, or `None` if they match.
    fn difference(&self, identity: &[u8]) -> Option<String>;

    /// The file of the mod at this place in the load order.
    fn package(&mut self, position: u32) -> Pending<Vec<u8>>;

    /// The seats that players can take, in ascending order.
    fn seats(&self) -> Vec<u32>;

    /// Whether these bytes encode a command at all. Whether it is allowed is decided when it runs.
    fn is_well_formed(&self, command: &[u8]) -> bool;

    /// False while the game waits for a decision of the host's that is not among these commands.
    fn may_step(&self, host_commands: &[&[u8]]) -> bool;

    /// Whether the named condition holds. The rules use one to cap the speed.
    fn condition_holds(&self, condition: &str) -> bool;

    /// Starts a step, and returns without waiting for it.
    fn begin_step(&mut self, commands: &[SeatAction]);

    /// Waits up to `wait` for the step in progress. It returns true if the step has ended.
    fn wait_for_step(&mut self, wait: Duration) -> bool;

    /// The result of the step in progress, once it has ended. Until then the game cuts the work that has taken
    /// longer than `limit`. After an error the world must be loaded again.
    fn poll_step(&mut self, limit: Option<Duration>) -> Option<Result<Stepped<Self::Report>, String>>;

    /// Gives up the step in progress, without waiting for it. The world must then be loaded again.
    fn abandon_step(&mut self);

    fn fingerprint(&mut self) -> u64;

    fn snapshot(&mut self) -> Self::Snapshot;

    fn encode(&mut self, snapshot: Self::Snapshot) -> Pending<Vec<u8>>;

    /// Replaces the world with an encoded one, but only if that has this step and fingerprint.
    fn load(&mut self, bytes: &[u8], step: u64, fingerprint: u64) -> Result<(), String>;

    /// Answers one query of a desync search.
    fn compute_hashes(
        &mut self,
        evidence: &Arc<Evidence<Self::Snapshot>>,
        query: &HashQuery,
    ) -> Pending<HashReply>;

    /// Names the place that a path of [`HashQuery::Hashes`] leads to.
    fn describe(&self, path: &[u32]) -> Location;
}

/// The result of a step.
pub struct Stepped<R> {
    pub report: R,
    /// A command of the host's for each cut that this peer made. With these after its other commands, the step gives
    /// the same world on any peer.
    pub cuts: Vec<Vec<u8>>,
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
    /// A command, as the game encoded it.
    Order(Vec<u8>),
}

/// What one peer had when a check failed.
pub struct Evidence<S> {
    /// The step of the check.
    pub step: u64,
    /// The world at the failed check.
    pub suspect: S,
    /// The world at the check before, if it is still held.
    pub agreed: Option<S>,
    /// The commands of each step between the two checks.
    pub steps: Vec<Vec<SeatAction>>,
}

/// What both sides of a desync are asked about their evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HashQuery {
    /// The fingerprint after each step of a replay from the agreed world.
    Trace,
    /// The hashes of the children of a path of table, chunk and row. They are taken from the replay at step
    /// `replayed_to`, or from the suspect world if that is `None`.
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
