//! The thread that writes saves and replays, so that the game never waits for them.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, SystemTime};

use modstep_game::{Command, Fingerprint, Problems, Recorder, Snapshot};
use modstep_session::internal::prune;

use super::era::{Era, SAVE};
use crate::log;
use modstep_session::Retention;

const REPLAY_PREFIX: &str = "era-";

#[derive(Clone, Copy)]
pub struct SavePolicy {
    pub autosave: Duration,
    pub saves_kept: u64,
    pub syncs_each_turn: bool,
    pub replays: Retention,
}

pub enum Job {
    /// Each has the serial number of the log that begins at its world.
    Save(u64, Snapshot),
    BeginReplay(u64, Snapshot),
    Step(Vec<Command>, Option<Fingerprint>),
    EndReplay,
    Stop,
}

#[derive(Clone)]
pub struct Saved {
    pub path: PathBuf,
    pub step: u64,
    pub fingerprint: Fingerprint,
    pub time: SystemTime,
}

pub struct SaveWriter {
    pub era: Era,
    pub replays: PathBuf,
    pub policy: SavePolicy,
}

impl SaveWriter {
    /// Answers each [`Job::Save`], and ends at [`Job::Stop`].
    pub fn run(self, jobs: Receiver<Job>, outcomes: &Sender<Result<Saved, Problems>>) {
        let mut recorder: Option<Recorder> = None;
        for job in jobs {
            // The game does not depend on a replay, so a failure only ends that replay.
            let recorded = match job {
                Job::Save(serial, world) => {
                    _ = outcomes.send(self.save(serial, &world));
                    continue;
                }
                Job::BeginReplay(serial, world) => {
                    self.record(serial, &world).map(|next| recorder = Some(next))
                }
                Job::Step(commands, fingerprint) => {
                    let Some(open) = &mut recorder else { continue };
                    let flush = |open: &mut Recorder| fingerprint.map_or(Ok(()), |_| open.flush());
                    open.step(&commands, fingerprint)
                        .and_then(|()| flush(open))
                        .inspect_err(|_| recorder = None)
                }
                Job::EndReplay => recorder.take().map_or(Ok(()), Recorder::finish),
                Job::Stop => return,
            };
            for problem in recorded.err().into_iter().flatten() {
                log::warn("replay", None, &problem.to_string());
            }
        }
    }

    fn save(&self, serial: u64, world: &Snapshot) -> Result<Saved, Problems> {
        let path = self.era.file(serial, world.step(), SAVE);
        world.write(&path)?;
        self.era.prune(self.policy.saves_kept);
        Ok(Saved { path, step: world.step(), fingerprint: world.fingerprint(), time: SystemTime::now() })
    }

    fn record(&self, serial: u64, start: &Snapshot) -> Result<Recorder, Problems> {
        let name = format!("{REPLAY_PREFIX}{}-{serial:08}-step-{}.replay", self.era.number, start.step());
        let recorder = Recorder::create(self.replays.join(name), start);
        prune(&self.replays, REPLAY_PREFIX, self.policy.replays);
        recorder
    }
}
