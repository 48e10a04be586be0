//! What one step cost.

use std::time::{Duration, Instant};

use modstep_sim::{Cost, ModId};

pub struct StepCost<'a> {
    pub step: u64,
    pub started: Instant,
    pub time: Duration,
    /// The systems that ran.
    pub systems: Vec<SystemStep<'a>>,
}

/// One system's running totals before and after a step.
pub struct SystemStep<'a> {
    pub name: &'a str,
    pub mod_id: ModId,
    pub before: Cost,
    pub after: Cost,
}

impl SystemStep<'_> {
    pub fn time(&self) -> Duration {
        self.after.time - self.before.time
    }
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
