//! The signals on which a server saves and stops.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::Problem;

/// Notes SIGINT, SIGTERM and SIGHUP. A second SIGINT or SIGTERM ends the process at once.
pub struct StopSignals(Arc<AtomicBool>);

impl StopSignals {
    pub fn catch() -> Result<Self, Problem> {
        let have_come = Arc::new(AtomicBool::new(false));
        register(&have_come).map_err(|error| Problem::new(format!("cannot catch signals: {error}")))?;
        Ok(Self(have_come))
    }

    pub fn have_come(&self) -> bool {
        self.0.load(SeqCst)
    }
}

fn register(have_come: &Arc<AtomicBool>) -> std::io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        // In this order, the first signal only sets the flag that makes the second one exit.
        flag::register_conditional_shutdown(signal, 1, have_come.clone())?;
        flag::register(signal, have_come.clone())?;
    }
    // A terminal that closes can send SIGHUP twice, so a second one does not exit. Under `nohup` it stays ignored.
    #[cfg(unix)]
    if !is_ignored(libc::SIGHUP) {
        flag::register(libc::SIGHUP, have_come.clone())?;
    }
    Ok(())
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "no safe library reads a signal's action without replacing it")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: All zeros are a valid `sigaction`. With a null new action, the call only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
