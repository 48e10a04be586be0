//! A server from its start to its stop.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::session::{Event, Session};
use crate::{Problem, Problems};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use tracing::Level;

use super::Serve;
use super::launcher::Launcher;
use super::metrics::Metrics;
use super::steward::Steward;
use crate::cli::answer::Answer;
use crate::cli::options::warn_of_saved_settings;
use crate::cli::session::Attendant;
use crate::cli::state::State;
use crate::cli::terminal::Terminal;

struct Server<'a> {
    terminal: &'a Terminal,
    attendant: Attendant<'a>,
    metrics: Option<Metrics>,
    /// There is one if there is a state folder.
    steward: Option<Steward<'a>>,
    is_signalled: Arc<AtomicBool>,
}

pub fn run(options: &Serve, pack_path: &Path, terminal: &Terminal) -> Result<Answer, Problems> {
    let state = options.state.as_deref().map(State::open).transpose()?;
    let mut launcher = Launcher::new(options, pack_path, terminal)?;
    let metrics = options.metrics.map(|address| Metrics::listen(address, terminal)).transpose()?;
    // A mistake in it is found before anything is loaded or written.
    options.peer.script()?;
    options.peer.check_save()?;
    let (mut session, steward) = match state {
        Some(state) => Steward::start(state, launcher).map(|(session, steward)| (session, Some(steward)))?,
        None => (launcher.host_once(&launcher.load_pack()?)?, None),
    };
    if options.load.is_some() || session.game().is_some_and(|game| game.world().step() > 0) {
        warn_of_saved_settings(&options.settings, session.pack(), terminal);
    }
    let attendant = options.peer.attendant(session.pack(), options.evidence_retention, terminal)?;
    let mut server = Server { terminal, attendant, metrics, steward, is_signalled: catch_signals()? };
    loop {
        let mut problems = server.attend(&mut session)?.err().unwrap_or_default();
        let Some(steward) = &mut server.steward else {
            return Ok(server.attendant.conclude(&mut session, problems));
        };
        let is_sound = problems.is_empty() && !server.is_signalled.load(SeqCst);
        match problems.keep(steward.finish(&session, is_sound)).flatten() {
            Some(switch) => session = steward.switch(session, switch)?,
            None => return Ok(server.attendant.conclude(&mut session, problems)),
        }
        server.attendant.turn_to(&session)?;
    }
}

impl Server<'_> {
    /// Runs a session, and gives the outcome that it ends with. After an error it must not be polled again.
    fn attend(&mut self, session: &mut Session) -> Result<Result<(), Problems>, Problems> {
        let address = session.address().map(|address| address.to_string()).unwrap_or_default();
        self.terminal.event(
            Level::INFO,
            "start",
            None,
            &format!("Mod set: {}", session.pack().mod_set_hash()),
        );
        self.terminal.event(Level::INFO, "listening", None, &format!("Listening on {address}"));
        for event in self.steward.iter_mut().flat_map(Steward::take_first_events) {
            self.attendant.witness.note(session, event);
        }
        let mut is_stopping = false;
        loop {
            if let Some(event) = self.attendant.poll(session)? {
                self.steward.iter_mut().try_for_each(|steward| steward.note(session, &event))?;
                self.metrics.iter_mut().for_each(|metrics| metrics.note(session, &event));
                match event {
                    Event::Ended(outcome) => return Ok(outcome),
                    event => self.attendant.witness.note(session, event),
                }
            }
            // Until every event is out, the world and the members are ahead of the log.
            if session.has_events() {
                continue;
            }
            if self.is_signalled.load(SeqCst) && !std::mem::replace(&mut is_stopping, true) {
                self.terminal.event(
                    Level::INFO,
                    "stop",
                    None,
                    "Stopping, on a signal; a second one stops at once",
                );
                session.leave();
                continue;
            }
            let witness = &self.attendant.witness;
            let saves = self.steward.as_ref().map(|steward| &steward.saves);
            self.metrics.iter_mut().for_each(|metrics| metrics.publish(session, &witness.tally, saves));
            self.steward.iter_mut().for_each(|steward| steward.do_chores(session, witness));
        }
    }
}

fn catch_signals() -> Result<Arc<AtomicBool>, Problem> {
    let is_signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // In this order, the first signal only arms the exit.
        flag::register_conditional_shutdown(signal, 1, is_signalled.clone())
            .and_then(|_| flag::register(signal, is_signalled.clone()))
            .map_err(|error| Problem::new(format!("cannot catch signals: {error}")))?;
    }
    Ok(is_signalled)
}
