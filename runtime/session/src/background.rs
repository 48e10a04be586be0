//! Work that the game's thread must not wait for.

use modstep_net::Pending;

use modstep_game::Problems;

/// Does work on a thread of its own, which ends with it.
pub fn in_background<T: Send + Sync + 'static>(
    work: impl FnOnce() -> Result<T, Problems> + Send + 'static,
) -> Pending<T> {
    let later = Pending::default();
    let result = later.clone();
    let run = move || _ = result.set(work().map_err(|problems| problems.to_string()));
    if let Err(error) = std::thread::Builder::new().name("modstep-session".into()).spawn(run) {
        _ = later.set(Err(format!("cannot start a thread: {error}")));
    }
    later
}
