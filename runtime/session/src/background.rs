//! Work that the game's thread must not wait for.

use modstep_net::Pending;

use modstep_game::Problems;

/// Runs `work` on a new thread, which ends when the work is done.
pub fn in_background<T: Send + Sync + 'static>(
    work: impl FnOnce() -> Result<T, Problems> + Send + 'static,
) -> Pending<T> {
    let pending = Pending::default();
    let result = pending.clone();
    let run = move || _ = result.set(work().map_err(|problems| problems.to_string()));
    if let Err(error) = std::thread::Builder::new().name("modstep-session".into()).spawn(run) {
        _ = pending.set(Err(format!("cannot start a thread: {error}")));
    }
    pending
}
