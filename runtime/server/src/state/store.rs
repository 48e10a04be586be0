//! Keeps a running game on the disk: its log, its autosaves and its replays.
//!
//! A log begins with each save and each start, and runs to the next, so any save that is kept leads to the present.

use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::thread::JoinHandle;
use std::time::Instant;

use modstep_game::{Problem, Problems, Snapshot};
use modstep_net::limits::CHECK_STEPS;
use modstep_session::{Event, Session};

use super::era::Era;
use super::folder::StateFolder;
use super::layout::REPLAYS;
use super::save_writer::{Job, SavePolicy, SaveWriter, Saved};
use super::turn_log::TurnLog;

/// The steps that may run while a save is written, before the game has to wait.
const JOBS_MAX: usize = 1 << 14;

pub struct StateStore {
    era: Era,
    policy: SavePolicy,
    /// The serial number of the log, and of the save that it begins at if there is one.
    serial: u64,
    turn_log: TurnLog,
    jobs: SyncSender<Job>,
    writer: Option<JoinHandle<()>>,
    outcomes: Receiver<Result<Saved, Problems>>,
    is_saving: bool,
    /// Whether the last save is out of date. Autosaves are skipped while idle, so that retention keeps the older saves.
    has_changes: bool,
    next_autosave: Instant,
}

impl StateStore {
    /// Note the session's first events, and then call [`StateStore::begin`].
    pub fn new(
        state: &StateFolder,
        era: Era,
        policy: SavePolicy,
        session: &Session,
    ) -> Result<Self, Problems> {
        let serial = era.next_serial();
        let step = world_of(session)?.step();
        let turn_log = TurnLog::create(&era, serial, step, &session.pack().mod_set_hash(), None)?;
        let (jobs, queue) = sync_channel(JOBS_MAX);
        let (done, outcomes) = channel();
        let save_writer = SaveWriter { era: era.clone(), replays: state.path(REPLAYS), policy };
        let thread =
            std::thread::Builder::new().name("saves".into()).spawn(move || save_writer.run(queue, &done));
        let writer = thread.map_err(|error| Problem::new(format!("cannot start a thread: {error}")))?;
        let next_autosave = Instant::now();
        Ok(Self {
            era,
            policy,
            serial,
            turn_log,
            jobs,
            writer: Some(writer),
            outcomes,
            is_saving: false,
            has_changes: true,
            next_autosave,
        })
    }

    /// After an error the session must not be polled again, or it would send a turn that is not written down.
    pub fn note(&mut self, session: &mut Session, event: &Event) -> Result<(), Problem> {
        match event {
            Event::Turn(turn) => {
                self.turn_log.append(turn, self.policy.syncs_each_turn)?;
                self.has_changes = true;
            }
            Event::Stepped { commands, .. } if self.policy.replays.count > 0 => {
                // The session has just hashed the world for its check, so this fingerprint is free.
                let is_at_check =
                    session.game().is_some_and(|game| game.world().step().is_multiple_of(CHECK_STEPS));
                _ = self
                    .jobs
                    .send(Job::Step(commands.clone(), is_at_check.then(|| session.fingerprint()).flatten()));
            }
            // After a desync the server has taken the players' world, so the last save may hold a wrong one.
            Event::Loaded => {
                self.has_changes = true;
                self.next_autosave = Instant::now();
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
        self.has_changes && Instant::now() >= self.next_autosave
    }

    /// `base` is a save from which the logs lead here. It writes a save, and waits for that, only if there is
    /// none. Otherwise a server that keeps crashing would push all its older saves out.
    pub fn begin(&mut self, session: &Session, base: Option<Saved>) -> Result<Saved, Problems> {
        self.turn_log.sync()?;
        let world = world_of(session)?;
        let saved = match base {
            Some(saved) => saved,
            None => {
                self.queue_save(world.clone());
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

    /// The session must have no events left, and no save may be under way. [`StateStore::poll`] has the outcome.
    pub fn begin_save(&mut self, session: &Session) -> Result<(), Problems> {
        self.next_autosave = Instant::now() + self.policy.autosave;
        let world = self.rotate_log(session)?;
        self.queue_save(world.clone());
        self.begin_replay(world);
        Ok(())
    }

    /// Saves a session that has ended, and waits for that.
    pub fn save_last(&mut self, session: &Session) -> Result<Saved, Problems> {
        if self.is_saving {
            _ = self.wait();
        }
        let world = self.rotate_log(session)?;
        self.turn_log.sync()?;
        self.queue_save(world);
        self.wait()
    }

    /// Finishes the files of a session that has ended without a world. The log leads from the last save to its end.
    pub fn close_without_save(&mut self) -> Result<(), Problem> {
        _ = self.jobs.send(Job::EndReplay);
        self.turn_log.sync()
    }

    /// Begins the next log, and gives the world that it begins at.
    fn rotate_log(&mut self, session: &Session) -> Result<Snapshot, Problems> {
        let world = world_of(session)?;
        let mod_set = session.pack().mod_set_hash();
        self.turn_log =
            TurnLog::create(&self.era, self.serial + 1, world.step(), &mod_set, Some(&mut self.turn_log))?;
        self.serial += 1;
        Ok(world)
    }

    fn queue_save(&mut self, world: Snapshot) {
        self.is_saving = true;
        self.has_changes = false;
        self.next_autosave = Instant::now() + self.policy.autosave;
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
        self.has_changes |= outcome.is_err();
        Some(outcome)
    }

    fn wait(&mut self) -> Result<Saved, Problems> {
        self.is_saving = false;
        self.outcomes.recv().unwrap_or_else(|_| Err(Problem::new("the thread that saves has stopped").into()))
    }
}

/// Waits for the save that is being written, so that nothing writes to the folder once its lock is released.
impl Drop for StateStore {
    fn drop(&mut self) {
        _ = self.jobs.send(Job::Stop);
        if let Some(writer) = self.writer.take() {
            _ = writer.join();
        }
    }
}

fn world_of(session: &Session) -> Result<Snapshot, Problem> {
    session.snapshot().ok_or_else(|| {
        Problem::new("there is no world to save").with_fix("start again: the last save and the log are whole")
    })
}
