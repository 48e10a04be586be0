//! The save and the replay that a peer keeps of a desync.

use std::path::PathBuf;
use std::thread::JoinHandle;

use crate::{Command, Problems, Recorder, Snapshot};

use crate::cli::retention::Retention;
use crate::cli::terminal::Terminal;

pub const RETENTION: Retention = Retention { count: 16, megabytes: 1000 };
/// Each holds two worlds in memory, and a hostile peer can claim desyncs faster than a disk takes them.
const WRITERS_MAX: usize = 4;
const PREFIX: &str = "desync-";

pub struct Evidence {
    folder: PathBuf,
    retention: Retention,
    writers: Vec<JoinHandle<()>>,
}

impl Evidence {
    pub fn new(folder: PathBuf, retention: Retention) -> Self {
        Self { folder, retention, writers: Vec::new() }
    }

    /// On a thread of its own, so that a large world delays no heartbeat.
    pub fn keep(
        &mut self,
        peer: &str,
        suspect: Snapshot,
        agreed: Option<Snapshot>,
        steps: Vec<Vec<Command>>,
        terminal: &Terminal,
    ) {
        self.writers.retain(|writer| !writer.is_finished());
        if self.retention.count == 0 || self.writers.len() >= WRITERS_MAX {
            return;
        }
        let stem = self.folder.join(format!("{PREFIX}{}-peer-{peer}", suspect.step()));
        let write = move || -> Result<(), Problems> {
            suspect.write(stem.with_extension("save"))?;
            let Some(agreed) = agreed else { return Ok(()) };
            let mut recorder = Recorder::create(stem.with_extension("replay"), &agreed)?;
            for (at, commands) in steps.iter().enumerate() {
                recorder.step(commands, (at + 1 == steps.len()).then(|| suspect.fingerprint()))?;
            }
            recorder.finish()
        };
        let (folder, retention, terminal) = (self.folder.clone(), self.retention, terminal.clone());
        self.writers.push(std::thread::spawn(move || {
            write().err().into_iter().flatten().for_each(|problem| terminal.warn(&problem.to_string()));
            retention.apply(&folder, PREFIX);
        }));
    }

    pub fn finish(self) {
        self.writers.into_iter().for_each(|writer| _ = writer.join());
    }
}
