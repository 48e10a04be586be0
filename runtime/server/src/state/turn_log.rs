//! The command log: every turn that the server seals, written down before any client is sent it.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use modstep_game::Problem;
use modstep_mods::failed;
use modstep_os::UnfinishedFile;
use modstep_sim::save::{Format, FrameReader, FrameWriter, ReadError};

use super::era::{Era, LOG};
use super::syncer::Syncer;

pub const FORMAT: Format = Format { noun: "log", signature: *b"\x89MODLOG\n", version: 2 };
const MOD_SET: u8 = b'H';
const TURN: u8 = b'T';
/// How long a write waits for room. A save that does not fit fills the disk until it has failed and is deleted.
const FULL_DISK_PATIENCE: Duration = Duration::from_secs(5);

pub struct TurnLog {
    path: PathBuf,
    file: File,
    /// Its buffer holds the bytes that are not in the file yet.
    frames: FrameWriter<Vec<u8>>,
    syncer: Syncer,
}

/// A log's turns, as far as they can be read.
#[derive(Default)]
pub struct Contents {
    /// The hash of the mod set that they were run with.
    pub mod_set: String,
    pub turns: Vec<Vec<u8>>,
}

impl TurnLog {
    /// Begins a log, without waiting for the disk. Another thread syncs `previous` and then the new log, in that
    /// order, so that a power cut leaves no gap between them.
    pub fn create(
        era: &Era,
        serial: u64,
        step: u64,
        mod_set: &str,
        previous: Option<&mut Self>,
    ) -> Result<Self, Problem> {
        let path = era.file(serial, step, LOG);
        let create = || -> io::Result<Self> {
            let mut frames = FrameWriter::open(Vec::new(), &FORMAT)?;
            frames.write(MOD_SET, mod_set.as_bytes())?;
            let mut unfinished = UnfinishedFile::new(&path)?;
            unfinished.file().write_all(&std::mem::take(&mut frames.sink))?;
            let file = unfinished.replace()?;
            let syncer =
                Syncer::start(file.try_clone()?, era.clone(), serial, previous.map(|log| &mut log.syncer))?;
            Ok(Self { path: path.clone(), file, frames, syncer })
        };
        create().map_err(failed("write the file", &path))
    }

    /// Once it returns, the turn survives the end of this process, and with `syncs_now` a power cut too. After an
    /// error, it must be sent to nobody.
    pub fn append(&mut self, turn: &[u8], syncs_now: bool) -> Result<(), Problem> {
        let mut append = || {
            self.frames.write(TURN, turn)?;
            write_patiently(&mut self.file, &mut self.frames.sink, FULL_DISK_PATIENCE)?;
            // Only one thread syncs, because the system reports a failed write to only one of them.
            if syncs_now { self.sync_now() } else { self.syncer.request() }
        };
        append().map_err(failed("write the command log, without which the game cannot go on", &self.path))
    }

    /// Waits until this log and those before it would survive a power cut.
    pub fn sync(&mut self) -> Result<(), Problem> {
        self.sync_now().map_err(failed("sync the command log", &self.path))
    }

    fn sync_now(&mut self) -> io::Result<()> {
        self.syncer.wait_for_start()?;
        self.file.sync_data()
    }
}

/// Writes and removes all of `bytes`. While the disk is full it tries again, for as long as `patience`.
fn write_patiently(file: &mut impl Write, bytes: &mut Vec<u8>, patience: Duration) -> io::Result<()> {
    let started = Instant::now();
    while !bytes.is_empty() {
        match file.write(bytes) {
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(count) => _ = bytes.drain(..count),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error)
                if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
                    && started.elapsed() < patience =>
            {
                thread::sleep(Duration::from_millis(10));
            }
            Err(error) => return Err(error),
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    /// A disk that takes two bytes, is then full for some writes, and then has room again.
    struct Disk {
        written: Vec<u8>,
        refusals: u32,
    }

    impl Write for Disk {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            if self.written.len() == 2 && self.refusals > 0 {
                self.refusals -= 1;
                return Err(ErrorKind::StorageFull.into());
            }
            self.written.write(&bytes[..1])
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_write_goes_on_where_a_full_disk_stopped_it_or_gives_up_in_time() {
        let mut disk = Disk { written: Vec::new(), refusals: 3 };
        let mut bytes = b"a turn".to_vec();
        let error = write_patiently(&mut disk, &mut bytes, Duration::ZERO).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::StorageFull);
        write_patiently(&mut disk, &mut bytes, Duration::MAX).unwrap();
        assert_eq!(disk.written, b"a turn");
    }
}
