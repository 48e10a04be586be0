//! A step that runs on the pack's threads, while the session's own thread serves the network.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use modstep_game::internal::PackInternals;
use modstep_game::{Command, Game, Report, StepError, StepMonitor};

/// The most that the time between two looks at a step counts towards a mod's limit.
const GAP_MAX: Duration = Duration::from_millis(250);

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
    /// When [`StepJob::cut_after`] last looked at the step, and the time so far that does not count.
    last_look: Instant,
    stalled_time: Duration,
}

impl StepJob {
    pub fn begin(mut game: Game, commands: Vec<Command>) -> Self {
        let (sender, receiver) = sync_channel(1);
        let job = Self {
            monitor: game.monitor(),
            result: Arc::new(Mutex::new(receiver)),
            is_finished: false,
            last_look: Instant::now(),
            stalled_time: Duration::ZERO,
        };
        let waiter = Arc::downgrade(&job.result);
        game.pack().workers().clone().spawn(move || {
            if waiter.strong_count() > 0 {
                let outcome = catch_unwind(AssertUnwindSafe(|| game.step(&commands)));
                _ = sender.send(outcome.map(|outcome| FinishedStep { game, commands, outcome }));
            }
        });
        job
    }

    /// Cuts a run whose mod has taken `limit`. A long gap between two calls means that the process may have stood
    /// still, as under a debugger. That is no mod's fault, so most of the gap is added to any limit but zero.
    pub fn cut_after(&mut self, limit: Duration) {
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.last_look, now);
        self.stalled_time += gap.saturating_sub(GAP_MAX.min(limit / 4));
        self.monitor.cut_after(if limit.is_zero() { limit } else { limit + self.stalled_time });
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
