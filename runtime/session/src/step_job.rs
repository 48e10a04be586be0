//! A step that runs on the pack's threads, while the session's own thread serves the network.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use modstep_game::internal::PackInternals;
use modstep_game::{Command, Game, Report, StepError, StepMonitor};

/// A step that has run, and the game that it gives back.
pub struct FinishedStep {
    pub game: Game,
    pub commands: Vec<Command>,
    pub outcome: Result<Report, StepError>,
}

/// Dropping it abandons a step that has not finished, without waiting for that.
pub struct StepJob {
    pub monitor: StepMonitor,
    /// The mutex keeps a session `Sync`. The job holds a weak reference, by which it knows that it is still wanted.
    result: Arc<Mutex<Receiver<thread::Result<FinishedStep>>>>,
    is_finished: bool,
}

impl StepJob {
    pub fn begin(mut game: Game, commands: Vec<Command>) -> Self {
        let (sender, receiver) = sync_channel(1);
        let job =
            Self { monitor: game.monitor(), result: Arc::new(Mutex::new(receiver)), is_finished: false };
        let waiter = Arc::downgrade(&job.result);
        game.pack().workers().clone().spawn(move || {
            if waiter.strong_count() > 0 {
                let outcome = catch_unwind(AssertUnwindSafe(|| game.step(&commands)));
                _ = sender.send(outcome.map(|outcome| FinishedStep { game, commands, outcome }));
            }
        });
        job
    }

    /// Waits up to `wait` for the step's end. A panic in the step goes on in the caller.
    pub fn wait(&mut self, wait: Duration) -> Option<FinishedStep> {
        let result = self.result.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(wait).ok()?;
        self.is_finished = true;
        Some(result.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

impl Drop for StepJob {
    fn drop(&mut self) {
        if !self.is_finished {
            self.monitor.abandon();
        }
    }
}
