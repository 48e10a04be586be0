//! The thread that writes saves and replays, so that the game never waits for them.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, SystemTime};

use crate::{Command, Fingerprint, Problems, Recorder, Snapshot};
use tracing::Level;

use super::Era;
use super::era::SAVE;
use crate::cli::logging;
use crate::cli::retention::Retention;

const REPLAY_PREFIX: &str = "era-";

#[derive(Clone, Copy)]
pub struct Policy {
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
}

#[derive(Clone)]
pub struct Saved {
    pub path: PathBuf,
    pub step: u64,
    pub fingerprint: Fingerprint,
    pub time: SystemTime,
}

pub struct Archivist {
    pub era: Era,
    pub replays: PathBuf,
    pub policy: Policy,
}

impl Archivist {
    /// Answers each [`Job::Save`], and ends when no more jobs can come.
    pub fn run(self, jobs: Receiver<Job>, outcomes: &Sender<Result<Saved, Problems>>) {
        let mut recorder: Option<Recorder> = None;
        for job in jobs {
            // A replay is a convenience, so its failure costs only the rest of it.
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
            };
            for problem in recorded.err().into_iter().flatten() {
                logging::tell(Level::WARN, "replay", None, &problem.to_string());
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
        self.policy.replays.apply(&self.replays, REPLAY_PREFIX);
        recorder
    }
}
