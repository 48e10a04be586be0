//! The admin's requests that arrive during a step. Most need the world or the log, and so wait for its end.

use std::time::{Duration, Instant};

use modstep_game::{Problem, ProblemKind, Problems, printable};
use modstep_session::Session;
use serde_json::json;

use super::Supervisor;
use crate::admin::{Caller, Reply, Request};
use crate::observer::Observer;
use crate::slow_step::{describe_step, is_in_slow_step};

/// How long a request waits for the step before it is refused. A step that the usual rule cuts ends well before.
const HOLD_MAX: Duration = Duration::from_secs(10);

pub struct HeldRequest {
    caller: Caller,
    request: Request,
    since: Instant,
}

impl Supervisor {
    /// Takes the next request, and handles all that can be handled now.
    pub(super) fn serve_requests(&mut self, session: &mut Session, observer: &Observer) {
        if let Some((caller, request)) = self.listener.poll() {
            self.held.push(HeldRequest { caller, request, since: Instant::now() });
        }
        for held in std::mem::take(&mut self.held) {
            if can_handle(&held.request, session) {
                self.handle_request(held.caller, held.request, session, observer);
            } else if held.since.elapsed() < HOLD_MAX {
                self.held.push(held);
            } else {
                self.listener.answer(held.caller, Err(step_goes_on(session)));
            }
        }
    }

    /// Refuses the requests that are still waiting when the session has ended.
    pub(super) fn refuse_held(&mut self) {
        for held in self.held.drain(..) {
            self.listener.answer(held.caller, Err(super::busy("the server is stopping or switching")));
        }
    }
}

fn can_handle(request: &Request, session: &Session) -> bool {
    match request {
        _ if session.step_time().is_none() => true,
        Request::Players | Request::Bans | Request::AllowList { enforce: None } | Request::Stop => true,
        // An ordinary step is over in a moment. The status then has a fingerprint, and nothing is cut without need.
        Request::Status | Request::Suspend { .. } | Request::Cut => is_in_slow_step(session),
        _ => false,
    }
}

fn step_goes_on(session: &Session) -> Problems {
    Problem::new(format!("this cannot be done until the step ends: {}", describe_step(session)))
        .with_kind(ProblemKind::Busy)
        .with_fix("cut the step short, or suspend its mod, and try again")
        .with_command_fix(|command| {
            format!("run `{command} admin cut` or `{command} admin suspend MOD`, and try again")
        })
        .into()
}

pub(super) fn cut(session: &mut Session) -> Result<Reply, Problems> {
    if session.step_time().is_none() {
        let problem = Problem::new("no slow step is running, so there is nothing to cut");
        return Err(problem
            .with_kind(ProblemKind::NotFound)
            .with_fix("to stop a mod for good, suspend it")
            .into());
    }
    let cut = session.cut()?;
    let text = format!("Cut `{}` in step {}, after {:.1} s.", cut.system, cut.step, cut.time.as_secs_f64());
    let json = json!({ "step": cut.step, "system": cut.system, "mod": cut.mod_name, "seconds": cut.time.as_secs_f64() });
    Ok(Reply::new(printable(&text), json))
}
