//! The thread that syncs a log, so that the game's thread does not wait for the disk.

use std::fs::File;
use std::io;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::era::Era;

/// The least time between two syncs.
const INTERVAL: Duration = Duration::from_secs(1);

/// Dropping it syncs the log a last time, and waits for that.
pub struct Syncer {
    /// There is none once the thread has been told to stop.
    thread: Option<Thread>,
    /// Gets a message when the earlier logs and this log's name are on the disk.
    starting: Receiver<()>,
    has_started: bool,
}

struct Thread {
    requests: SyncSender<()>,
    /// Dropping this cuts the thread's rest short.
    running: Sender<()>,
    handle: JoinHandle<io::Result<()>>,
}

impl Syncer {
    /// `file` is the log of this serial number. The thread of `previous` is taken over and stopped.
    pub fn start(file: File, era: Era, serial: u64, previous: Option<&mut Self>) -> io::Result<Self> {
        let (requests, requested) = sync_channel(1);
        let (running, stopped) = channel();
        let (started, starting) = channel();
        let (hand_over, handed_over) = channel::<Thread>();
        let handle = thread::Builder::new().name("log".into()).spawn(move || {
            if let Ok(previous) = handed_over.recv() {
                previous.stop()?;
            }
            file.sync_all()?;
            modstep_os::sync_folder(&era.folder)?;
            // This only helps to notice a missing log, so the game goes on without it.
            _ = era.write_head(serial);
            _ = started.send(());
            while requested.recv().is_ok() {
                file.sync_data()?;
                _ = stopped.recv_timeout(INTERVAL);
            }
            Ok(())
        })?;
        // This comes after the spawn, so that the previous log is still synced if that fails.
        if let Some(previous) = previous.and_then(|syncer| syncer.thread.take()) {
            _ = hand_over.send(previous);
        }
        Ok(Self { thread: Some(Thread { requests, running, handle }), starting, has_started: false })
    }

    /// Asks for a sync within the interval. It fails if an earlier one has failed.
    pub fn request(&mut self) -> io::Result<()> {
        if let Some(failed) = self.thread.take_if(|thread| thread.handle.is_finished()) {
            failed.stop()?;
        }
        let thread = self.thread.as_ref().ok_or_else(|| io::Error::other("an earlier sync has failed"))?;
        _ = thread.requests.try_send(());
        Ok(())
    }

    /// Waits until the earlier logs and this log's name are on the disk.
    pub fn wait_for_start(&mut self) -> io::Result<()> {
        if self.has_started || self.starting.recv().is_ok() {
            self.has_started = true;
            return Ok(());
        }
        self.thread.take().map_or(Ok(()), Thread::stop)?;
        Err(io::Error::other("an earlier sync has failed"))
    }
}

impl Thread {
    /// The thread first serves a request that is still waiting.
    fn stop(self) -> io::Result<()> {
        drop((self.requests, self.running));
        self.handle.join().unwrap_or_else(|_| Err(io::Error::other("the thread that syncs has crashed")))
    }
}

impl Drop for Syncer {
    fn drop(&mut self) {
        _ = self.thread.take().map(Thread::stop);
    }
}
