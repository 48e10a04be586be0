//! The thread that waits for a game's step, so that the session's own thread can serve the network meanwhile.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use modstep_game::{Command, Game, Report, StepError};

/// A step that has run, and the game that it gives back.
pub struct FinishedStep {
    pub game: Game,
    pub commands: Vec<Command>,
    pub outcome: Result<Report, StepError>,
}

/// When this is dropped, the thread ends after the step in progress. Nothing waits for that.
pub struct StepThread {
    jobs: Sender<(Game, Vec<Command>)>,
    /// The mutex only keeps a session `Sync`.
    results: Mutex<Receiver<thread::Result<FinishedStep>>>,
}

impl StepThread {
    pub fn start() -> Result<Self, String> {
        let (jobs, queue) = channel::<(Game, Vec<Command>)>();
        let (finished, results) = channel();
        let run = move || {
            for (mut game, commands) in queue {
                let outcome = catch_unwind(AssertUnwindSafe(|| game.step(&commands)));
                _ = finished.send(outcome.map(|outcome| FinishedStep { game, commands, outcome }));
            }
        };
        let spawned = thread::Builder::new().name("modstep-step".into()).spawn(run);
        spawned.map_err(|error| format!("cannot start a thread: {error}"))?;
        Ok(Self { jobs, results: Mutex::new(results) })
    }

    pub fn begin(&self, game: Game, commands: Vec<Command>) {
        self.jobs.send((game, commands)).expect("the thread runs for as long as it has a sender");
    }

    /// Waits up to `wait` for the step's end. A panic in the step goes on in the caller.
    pub fn wait(&mut self, wait: Duration) -> Option<FinishedStep> {
        match self.results.get_mut().unwrap_or_else(PoisonError::into_inner).recv_timeout(wait) {
            Ok(result) => Some(result.unwrap_or_else(|panic| resume_unwind(panic))),
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => None,
        }
    }
}
