//! The signals on which a server saves and stops.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

#[cfg(windows)]
use self::console::register;
use crate::Problem;

/// Notes SIGINT, SIGTERM and SIGHUP, or on Windows the console's events. A second SIGINT, SIGTERM, Ctrl-C or Ctrl-Break
/// ends the process at once.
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

#[cfg(unix)]
fn register(have_come: &Arc<AtomicBool>) -> std::io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::flag;

    for signal in [SIGINT, SIGTERM] {
        // In this order, the first signal only sets the flag that makes the second one exit.
        flag::register_conditional_shutdown(signal, 1, have_come.clone())?;
        flag::register(signal, have_come.clone())?;
    }
    // A terminal that closes can send SIGHUP twice, so a second one does not exit. Under `nohup` it stays ignored.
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

/// Windows has console events instead of signals.
#[cfg(windows)]
#[expect(unsafe_code, reason = "signal-hook sees only Ctrl-C")]
mod console {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    use std::sync::{Arc, OnceLock};

    use windows_sys::Win32::Foundation::{FALSE, TRUE};
    use windows_sys::Win32::System::Console::{
        CTRL_BREAK_EVENT, CTRL_C_EVENT, CTRL_CLOSE_EVENT, CTRL_SHUTDOWN_EVENT, SetConsoleCtrlHandler,
    };
    use windows_sys::core::BOOL;

    static HAVE_COME: OnceLock<Arc<AtomicBool>> = OnceLock::new();

    pub fn register(have_come: &Arc<AtomicBool>) -> std::io::Result<()> {
        // A process runs one server.
        _ = HAVE_COME.set(have_come.clone());
        // SAFETY: The handler lasts as long as the program, and may run on any thread.
        match unsafe { SetConsoleCtrlHandler(Some(handle), TRUE) } {
            FALSE => Err(std::io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    /// Windows calls this on a new thread. `FALSE` passes the event on to the next handler.
    extern "system" fn handle(event: u32) -> BOOL {
        let Some(have_come) = HAVE_COME.get() else { return FALSE };
        match event {
            CTRL_C_EVENT | CTRL_BREAK_EVENT => {
                if have_come.swap(true, SeqCst) {
                    std::process::exit(1);
                }
                TRUE
            }
            CTRL_CLOSE_EVENT | CTRL_SHUTDOWN_EVENT => {
                have_come.store(true, SeqCst);
                // Windows ends the process as soon as this returns. Until then it gives the server five seconds.
                loop {
                    std::thread::park();
                }
            }
            _ => FALSE,
        }
    }
}
