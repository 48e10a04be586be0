//! The command log: every turn that the server seals, written down before any client is sent it.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use modstep_game::Problem;
use modstep_mods::failed;
use modstep_sim::save::{Format, FrameReader, FrameWriter, ReadError};

pub const FORMAT: Format = Format { noun: "log", signature: *b"\x89MODLOG\n", version: 1 };
const MOD_SET: u8 = b'H';
const TURN: u8 = b'T';
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

pub struct TurnLog {
    path: PathBuf,
    frames: FrameWriter<BufWriter<File>>,
    /// Wakes the thread that syncs, which ends at its first error. Without it, each turn is synced at once.
    syncer: Option<(SyncSender<()>, JoinHandle<io::Result<()>>)>,
}

/// A log's turns, as far as they can be read.
#[derive(Default)]
pub struct Contents {
    /// The hash of the mod set that they were run with.
    pub mod_set: String,
    pub turns: Vec<Vec<u8>>,
}

impl TurnLog {
    pub fn create(path: PathBuf, mod_set: &str, syncs_each_turn: bool) -> Result<Self, Problem> {
        let open = |file: &mut File| {
            let mut frames = FrameWriter::open(BufWriter::new(file.try_clone()?), &FORMAT)?;
            frames.write(MOD_SET, mod_set.as_bytes())?;
            frames.sink.flush()?;
            if syncs_each_turn {
                return Ok((frames, None));
            }
            let file = file.try_clone()?;
            let (waker, wakes) = sync_channel(1);
            let thread =
                thread::Builder::new().name("log".into()).spawn(move || keep_synced(&file, &wakes))?;
            Ok((frames, Some((waker, thread))))
        };
        let (frames, syncer) = modstep_mods::write_atomically_with(&path, open)?;
        Ok(Self { path, frames, syncer })
    }

    /// Once it returns, the turn survives the end of this process. After an error, it must be sent to nobody.
    pub fn append(&mut self, turn: &[u8]) -> Result<(), Problem> {
        let mut append = || {
            if let Some((_, thread)) = self.syncer.take_if(|(_, thread)| thread.is_finished()) {
                thread.join().unwrap_or(Ok(()))?;
            }
            self.frames.write(TURN, turn)?;
            self.frames.sink.flush()?;
            match &self.syncer {
                Some((waker, _)) => _ = waker.try_send(()),
                None => self.frames.sink.get_ref().sync_data()?,
            }
            Ok(())
        };
        append().map_err(failed("write the command log, without which the game cannot go on", &self.path))
    }

    pub fn sync(&self) -> Result<(), Problem> {
        self.frames.sink.get_ref().sync_data().map_err(failed("sync the command log", &self.path))
    }
}

fn keep_synced(file: &File, wakes: &Receiver<()>) -> io::Result<()> {
    while wakes.recv().is_ok() {
        file.sync_data()?;
        thread::sleep(SYNC_INTERVAL);
    }
    Ok(())
}

/// A log has no end marker, so it is no error if a crash has cut it short.
pub fn read(path: &Path, contents: &mut Contents) -> Result<(), ReadError> {
    let mut frames = FrameReader::open(BufReader::new(File::open(path)?), &FORMAT)?;
    loop {
        match frames.read() {
            Ok((MOD_SET, hash)) => contents.mod_set = String::from_utf8_lossy(&hash).into(),
            Ok((TURN, turn)) => contents.turns.push(turn),
            Ok(_) => return Err(ReadError::Damaged("a part is of no known kind".into())),
            Err(ReadError::CutShort) => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}
