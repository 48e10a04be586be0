//! Recognising and describing a step that holds the game up.

use std::time::Duration;

use modstep_game::printable;
use modstep_session::Session;

/// A step that has lasted this long is reported as slow. A shorter one is simply waited for.
const SLOW_STEP: Duration = Duration::from_secs(1);

pub fn is_in_slow_step(session: &Session) -> bool {
    session.step_time().is_some_and(|time| time >= SLOW_STEP)
}

/// Says what the step in progress is doing, and for how long.
pub fn describe_step(session: &Session) -> String {
    let seconds = session.step_time().unwrap_or_default().as_secs_f64();
    let system = session.running_system().map(|running| {
        format!(
            ", and `{}` of the mod `{}` has been running for {:.1} s",
            running.system,
            running.mod_name,
            running.time.as_secs_f64()
        )
    });
    printable(&format!("it has lasted {seconds:.1} s{}", system.unwrap_or_default()))
}
