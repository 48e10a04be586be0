//! What a server with a state folder does beside its session: it stores the game, and serves its admin.

mod during_step;
mod requests;
mod status;
mod switch;

use std::time::{Duration, Instant};

use modstep_game::{Command, Problem, ProblemKind, Problems, Report, printable};
use modstep_session::{Event, Session};
use serde_json::json;

use self::during_step::HeldRequest;
use crate::admin::{AdminListener, Caller, Reply};
use crate::launcher::Launcher;
use crate::log;
use crate::observer::Observer;
use crate::opening::{Opened, open};
use crate::state::{Decisions, Era, Saved, StateFolder, StateStore};
use crate::upgrade::{Candidate, Trial, Verdict};
use modstep_game::internal::thousands;

/// Without this interval, a game at full speed would check for the admin's requests after every step.
const MAINTENANCE_INTERVAL: Duration = Duration::from_millis(10);
/// How long an admin waits for a step to take a command, before being told that it waits.
const STEP_PATIENCE: Duration = Duration::from_secs(2);

pub struct Supervisor {
    launcher: Launcher,
    listener: AdminListener,
    // These two are dropped before `state`, so that their last writes happen under the lock.
    trial: Option<(Caller, Trial)>,
    store: StateStore,
    state: StateFolder,
    decisions: Decisions,
    saves: Saves,
    started: Instant,
    first_events: Vec<Event>,
    /// Why the session is ending, if the admin is the reason.
    ending: Option<(Caller, Option<Switch>)>,
    /// Answers that go out once what they report is in the log.
    answers: Vec<(Caller, Result<Reply, Problems>)>,
    /// The requests that wait for the end of the step in progress.
    held: Vec<HeldRequest>,
    /// The admins who wait for a step to take their command, and since when they wait.
    awaiting_step: Vec<(Caller, Command, Instant)>,
    /// The admins who wait for a save that has not begun.
    awaiting_next_save: Vec<Caller>,
    /// The admins who wait for the save that is being written.
    awaiting_save: Vec<Caller>,
    /// The host's commands that steps have taken since the last maintenance, and why they were refused.
    taken: Vec<(Command, u64, Option<String>)>,
    next_maintenance: Instant,
    /// Whether the last maintenance was during a step, and so left some work undone.
    is_behind: bool,
}

pub enum Switch {
    /// A switch to an era that has its world already.
    To(Era),
    Upgrade(Box<Candidate>),
    /// The game could not be saved for the switch, for these reasons. Its own era goes on.
    Abandoned(Problems),
}

/// The saves since the server started.
pub struct Saves {
    pub count: u64,
    pub failures: u64,
    pub last: Saved,
}

impl Supervisor {
    /// Goes on with the folder's game, or begins one there.
    pub fn start(mut state: StateFolder, mut launcher: Launcher) -> Result<(Session, Self), Problems> {
        if let Some(save) = launcher.config.load.as_ref().filter(|_| state.record().is_some()) {
            return Err(Problem::new("the state folder has a game already, which this save would replace")
                .with_kind(ProblemKind::AlreadyExists)
                .in_file(save)
                .with_fix("load no save to go on with that game, or let the admin restore this one")
                .with_command_fix(|command| {
                    format!("leave --load out to go on with that game, or replace it with `{command} admin restore SAVE`")
                })
                .into());
        }
        // This comes first, so that a bad key or a port that is taken is found before the game's files change.
        let listener = AdminListener::open(&state, launcher.config.admin)?;
        let Opened { session, store, decisions, events, saved } = open(&mut state, &mut launcher)?;
        listener.announce(&state)?;
        let supervisor = Self {
            launcher,
            listener,
            state,
            store,
            decisions,
            saves: Saves { count: 0, failures: 0, last: saved },
            started: Instant::now(),
            first_events: events,
            trial: None,
            ending: None,
            answers: Vec::new(),
            held: Vec::new(),
            awaiting_step: Vec::new(),
            awaiting_next_save: Vec::new(),
            awaiting_save: Vec::new(),
            taken: Vec::new(),
            next_maintenance: Instant::now(),
            is_behind: false,
        };

        Ok((session, supervisor))
    }

    pub fn saves(&self) -> &Saves {
        &self.saves
    }

    pub fn setup_report(&self) -> &Report {
        &self.launcher.setup_report
    }

    /// The events that had to be logged before the session's first save.
    pub fn take_first_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.first_events)
    }

    pub fn note(&mut self, session: &mut Session, event: &Event) -> Result<(), Problem> {
        if let (Event::Stepped { commands, report, .. }, Some(game)) = (event, session.game()) {
            let hosts = commands.iter().zip(&report.refusals).filter(|(command, _)| command.seat.is_none());
            let step = game.world().step() - 1;
            self.taken.extend(hosts.map(|(command, refusal)| (command.clone(), step, refusal.clone())));
        }
        self.store.note(session, event)
    }

    /// Call it only when the session has no events, so that all that it has done is in the log.
    pub fn maintain(&mut self, session: &mut Session, observer: &Observer) {
        let is_stepping = session.step_time().is_some();
        let can_catch_up = self.is_behind && !is_stepping;
        if Instant::now() < self.next_maintenance && !can_catch_up {
            return;
        }
        self.is_behind = is_stepping;
        self.next_maintenance = Instant::now() + MAINTENANCE_INTERVAL;
        self.send_answers(STEP_PATIENCE);
        self.drive_saves(session);
        if let Some((_, trial)) = &self.trial {
            trial.cut_slow_run();
        }
        if let Some((caller, trial)) = self.trial.take_if(|(_, trial)| !is_stepping && trial.is_over()) {
            self.conclude_trial(caller, trial, session);
        } else {
            self.serve_requests(session, observer);
        }
        // A save that was just asked for begins now, because the next step may be slow.
        if !session.has_events() {
            self.drive_saves(session);
        }
    }

    fn conclude_trial(&mut self, caller: Caller, trial: Trial, session: &mut Session) {
        match trial.conclude(self.ending.is_some()) {
            Verdict::Switch(candidate) => self.end(caller, Some(Switch::Upgrade(candidate)), session),
            Verdict::Stay(answer) => {
                log::info("switch", None, "The trial is over, and nothing is switched");
                self.listener.answer(caller, answer);
            }
        }
    }

    /// The caller is answered when the session has ended, and what follows it has begun.
    fn end(&mut self, caller: Caller, next: Option<Switch>, session: &mut Session) {
        self.ending = Some((caller, next));
        session.leave();
    }

    fn send_answers(&mut self, patience: Duration) {
        for (command, step, refusal) in std::mem::take(&mut self.taken) {
            if let Some(at) = self.decisions.waiting.iter().position(|waiting| *waiting == command)
                && let Err(problem) = self.decisions.change(&self.state, |all| _ = all.waiting.remove(at))
            {
                log::warn("note", None, &problem.to_string());
            }
            let Some(at) = self.awaiting_step.iter().position(|(_, given, _)| *given == command) else {
                continue;
            };
            let answer = Reply::new(format!("Done, in step {}.", thousands(step)), json!({ "step": step }));
            let outcome = match refusal {
                Some(reason) => Err(refused(&format!("it was refused: {}", printable(&reason)))),
                None => Ok(answer),
            };
            let (caller, ..) = self.awaiting_step.remove(at);
            self.answers.push((caller, outcome));
        }
        for (caller, ..) in self.awaiting_step.extract_if(.., |(.., since)| since.elapsed() >= patience) {
            let text = "The game stands still. This is noted, and is done in its next step.";
            self.answers.push((caller, Ok(Reply::new(text, json!({ "step": null })))));
        }
        self.answers.drain(..).for_each(|(caller, answer)| self.listener.answer(caller, answer));
    }

    fn drive_saves(&mut self, session: &Session) {
        if let Some(outcome) = self.store.poll() {
            self.note_save(&outcome);
        }
        let is_wanted = self.store.is_due() || !self.awaiting_next_save.is_empty();
        if is_wanted && !self.store.is_saving() && session.game().is_some() {
            self.awaiting_save.append(&mut self.awaiting_next_save);
            if let Err(problems) = self.store.begin_save(session) {
                self.note_save(&Err(problems));
            }
        }
    }

    /// The game goes on after a failure: the log still leads from the last good save to the present.
    fn note_save(&mut self, outcome: &Result<Saved, Problems>) {
        match outcome {
            Ok(saved) => {
                log::info("save", Some(saved.step), &format!("saved {}", saved.path.display()));
                self.saves.count += 1;
                self.saves.last = saved.clone();
            }
            Err(problems) => {
                for one in problems {
                    log::error("save_failed", None, &one.to_string());
                }
                self.saves.failures += 1;
            }
        }
        self.awaiting_save.drain(..).for_each(|caller| self.listener.answer(caller, reply_to_save(outcome)));
    }

    /// Finishes a session that has abandoned a step in order to stop, and so has no world to save.
    pub fn finish_without_world(&mut self) -> Result<(), Problems> {
        self.send_answers(Duration::ZERO);
        self.refuse_held();
        let outcome = self.store.close_without_save().map_err(Problems::from);
        let text = "The step would not end, so there is no new save. The log holds every step before it.";
        log::warn("stop", None, text);
        if let Some((caller, _)) = self.ending.take() {
            let reply = Reply::new(text, json!({ "path": null, "step": null, "fingerprint": null }));
            self.listener.answer(caller, outcome.clone().map(|()| reply));
        }
        outcome
    }

    /// Saves a session that has ended, and gives what follows it if the server is to go on.
    pub fn finish(
        &mut self,
        session: &Session,
        may_go_on: bool,
    ) -> Result<Option<(Caller, Switch)>, Problems> {
        self.send_answers(Duration::ZERO);
        self.refuse_held();
        let outcome = self.store.save_last(session);
        self.awaiting_save.append(&mut self.awaiting_next_save);
        self.note_save(&outcome);
        match self.ending.take() {
            Some((caller, Some(switch))) if may_go_on => {
                return Ok(Some((caller, outcome.map_or_else(Switch::Abandoned, |_| switch))));
            }
            Some((caller, Some(_))) => {
                let mut problems = outcome.clone().err().unwrap_or_default();
                problems.push(Problem::new("the server has stopped, and has switched nothing"));
                self.listener.answer(caller, Err(problems));
            }
            Some((caller, None)) => self.listener.answer(caller, reply_to_save(&outcome)),
            None => {}
        }
        outcome.map(|_| None)
    }
}

fn reply_to_save(outcome: &Result<Saved, Problems>) -> Result<Reply, Problems> {
    let Saved { path, step, fingerprint, .. } = outcome.clone()?;
    let path = std::path::absolute(&path).unwrap_or(path).to_string_lossy().into_owned();
    let text = format!("Saved step {} as {}", thousands(step), printable(&path));
    Ok(Reply::new(text, json!({ "path": path, "step": step, "fingerprint": fingerprint })))
}

fn busy(reason: &str) -> Problems {
    Problem::new(reason).with_kind(ProblemKind::Busy).with_fix("try again in a moment").into()
}

fn refused(message: &str) -> Problems {
    Problem::new(message).with_kind(ProblemKind::NotAllowed).into()
}
