//! Waiting for a child process in a way that can be cancelled.

use std::io;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use modstep_mods::{CANCEL_POLL_INTERVAL, CancelToken};
use wait_timeout::ChildExt;

/// The child's exit status, or `None` if it was killed because of `cancel` or `time_max`.
pub(crate) fn wait(
    child: &mut Child,
    cancel: &CancelToken,
    time_max: Duration,
) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    while !cancel.is_cancelled() && start.elapsed() < time_max {
        if let Some(status) = child.wait_timeout(CANCEL_POLL_INTERVAL)? {
            return Ok(Some(status));
        }
    }
    child.kill()?;
    child.wait()?;
    Ok(None)
}
