//! Keeps a running game on the disk: its log, its autosaves and its replays.
//!
//! A log begins with each save and each start, and runs to the next, so any save that is kept leads to the present.

use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::time::Instant;

use crate::session::{Event, Session};
use crate::{Problem, Problems, Snapshot};
use modstep_net::limits::CHECK_STEPS;

use super::archivist::{Archivist, Job, Policy, Saved};
use super::era::LOG;
use super::journal::Journal;
use super::{Era, REPLAYS, State};

/// The steps that may run while a save is written, before the game has to wait.
const JOBS_MAX: usize = 1 << 14;

pub struct Keeper {
    era: Era,
    policy: Policy,
    /// That of the log, and of the save that it begins at if there is one.
    serial: u64,
    journal: Journal,
    jobs: SyncSender<Job>,
    outcomes: Receiver<Result<Saved, Problems>>,
    is_saving: bool,
    /// Whether the last save is out of date. An idle server does not rotate its past away.
    has_news: bool,
    next_autosave: Instant,
}

impl Keeper {
    /// Note the session's first events, and then call [`Keeper::begin`].
    pub fn new(state: &State, era: Era, policy: Policy, session: &Session) -> Result<Self, Problems> {
        let (serial, step) = (era.next_serial(), world_of(session)?.step());
        let journal = Journal::create(
            era.file(serial, step, LOG),
            &session.pack().mod_set_hash(),
            policy.syncs_each_turn,
        )?;
        let ((jobs, queue), (done, outcomes)) = (sync_channel(JOBS_MAX), channel());
        let archivist = Archivist { era: era.clone(), replays: state.path(REPLAYS), policy };
        let thread =
            std::thread::Builder::new().name("saves".into()).spawn(move || archivist.run(queue, &done));
        thread.map_err(|error| Problem::new(format!("cannot start a thread: {error}")))?;
        let next_autosave = Instant::now();
        Ok(Self {
            era,
            policy,
            serial,
            journal,
            jobs,
            outcomes,
            is_saving: false,
            has_news: true,
            next_autosave,
        })
    }

    /// After an error the session must not be polled again, or it would send a turn that is not written down.
    pub fn note(&mut self, session: &mut Session, event: &Event) -> Result<(), Problem> {
        match event {
            Event::Turn(turn) => {
                self.journal.append(turn)?;
                self.has_news = true;
            }
            Event::Stepped { commands, .. } if self.policy.replays.count > 0 => {
                // The session has just hashed the world for its check, so this fingerprint is free.
                let is_at_check =
                    session.game().is_some_and(|game| game.world().step().is_multiple_of(CHECK_STEPS));
                _ = self
                    .jobs
                    .send(Job::Step(commands.clone(), is_at_check.then(|| session.fingerprint()).flatten()));
            }
            // The players have put this server's world right, and the last save may have the wrong one.
            Event::Loaded => {
                (self.has_news, self.next_autosave) = (true, Instant::now());
                _ = self.jobs.send(Job::EndReplay);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn is_saving(&self) -> bool {
        self.is_saving
    }

    pub fn is_due(&self) -> bool {
        self.has_news && Instant::now() >= self.next_autosave
    }

    /// `base` is a save from which the logs lead here. Only without one does it save, and wait for that: a server
    /// that keeps crashing must not rotate its past away.
    pub fn begin(&mut self, session: &Session, base: Option<Saved>) -> Result<Saved, Problems> {
        self.journal.sync()?;
        let world = world_of(session)?;
        let saved = match base {
            Some(saved) => saved,
            None => {
                self.hand_over(world.clone());
                self.wait()?
            }
        };
        let age = saved.time.elapsed().unwrap_or_default();
        self.next_autosave = Instant::now() + self.policy.autosave.saturating_sub(age);
        if !self.is_due() {
            self.begin_replay(world);
        }
        Ok(saved)
    }

    /// The session must have no events left, and no save may be under way. [`Keeper::poll`] has the outcome.
    pub fn begin_save(&mut self, session: &Session) -> Result<(), Problems> {
        self.next_autosave = Instant::now() + self.policy.autosave;
        let world = self.turn_over(session)?;
        self.hand_over(world.clone());
        self.begin_replay(world);
        Ok(())
    }

    /// Saves a session that has ended, and waits for that.
    pub fn save_last(&mut self, session: &Session) -> Result<Saved, Problems> {
        if self.is_saving {
            _ = self.wait();
        }
        let world = self.turn_over(session)?;
        self.hand_over(world);
        self.wait()
    }

    /// Begins the next log. The last is on the disk first, so that a power cut leaves no gap between them.
    fn turn_over(&mut self, session: &Session) -> Result<Snapshot, Problems> {
        self.journal.sync()?;
        let world = world_of(session)?;
        let path = self.era.file(self.serial + 1, world.step(), LOG);
        self.journal = Journal::create(path, &session.pack().mod_set_hash(), self.policy.syncs_each_turn)?;
        self.serial += 1;
        Ok(world)
    }

    fn hand_over(&mut self, world: Snapshot) {
        (self.is_saving, self.has_news, self.next_autosave) =
            (true, false, Instant::now() + self.policy.autosave);
        _ = self.jobs.send(Job::EndReplay);
        _ = self.jobs.send(Job::Save(self.serial, world));
    }

    fn begin_replay(&self, world: Snapshot) {
        if self.policy.replays.count > 0 {
            _ = self.jobs.send(Job::BeginReplay(self.serial, world));
        }
    }

    pub fn poll(&mut self) -> Option<Result<Saved, Problems>> {
        let outcome = self.outcomes.try_recv().ok()?;
        self.is_saving = false;
        self.has_news |= outcome.is_err();
        Some(outcome)
    }

    fn wait(&mut self) -> Result<Saved, Problems> {
        self.is_saving = false;
        self.outcomes.recv().unwrap_or_else(|_| Err(Problem::new("the thread that saves has stopped").into()))
    }
}

fn world_of(session: &Session) -> Result<Snapshot, Problem> {
    session.snapshot().ok_or_else(|| {
        Problem::new("there is no world to save").with_fix("start again: the last save and the log are whole")
    })
}
