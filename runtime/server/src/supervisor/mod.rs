//! All that a server does because it has a state folder: it keeps the game, and serves its admin.

mod requests;
mod status;
mod switch;

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use crate::session::{Event, Session};
use crate::{Command, Problem, Problems, printable};
use serde_json::json;
use tracing::Level;

use super::launcher::Launcher;
use super::opening::{Opened, open};
use super::upgrade::{Candidate, Trial, Verdict};
use crate::cli::admin_link::{Caller, Desk};
use crate::cli::answer::Answer;
use crate::cli::state::{Decisions, Era, Keeper, Saved, State};
use crate::cli::witness::Witness;
use modstep_game::internal::thousands;

/// A game at full speed would otherwise ask the system for the admin's calls after every step.
const CHORES_INTERVAL: Duration = Duration::from_millis(10);
/// How long an admin waits for a step to take a command, before being told that it waits.
const STEP_PATIENCE: Duration = Duration::from_secs(2);

pub struct Steward<'a> {
    launcher: Launcher<'a>,
    desk: Desk,
    state: State,
    keeper: Keeper,
    decisions: Decisions,
    pub saves: Saves,
    started: Instant,
    first_events: Vec<Event>,
    trial: Option<(Caller, Trial)>,
    /// Why the session is ending, if the admin is the reason.
    ending: Option<(Caller, Option<Switch>)>,
    /// Answers that go out once what they report is in the log.
    answers: Vec<(Caller, Result<Answer, Problems>)>,
    /// Those who wait for a step to take their command, and since when.
    commanders: Vec<(Caller, Command, Instant)>,
    /// Those who wait for the next save, and for the one that is being written.
    next_savers: Vec<Caller>,
    savers: Vec<Caller>,
    /// The host's commands that steps have taken since the last chores, and why they were refused.
    taken: Vec<(Command, u64, Option<String>)>,
    next_chores: Instant,
}

pub enum Switch {
    /// To an era that has its world already.
    To(Era),
    Upgrade(Box<Candidate>),
}

/// Since the process started.
pub struct Saves {
    pub count: u64,
    pub failures: u64,
    pub last: Saved,
}

impl<'a> Steward<'a> {
    /// Goes on with the folder's game, or begins one there.
    pub fn start(mut state: State, mut launcher: Launcher<'a>) -> Result<(Session, Self), Problems> {
        let options = launcher.options;
        if let Some(save) = options.load.as_ref().filter(|_| state.record().is_some()) {
            let problem = Problem::new("the state folder has a game already, which this save would replace");
            let fix =
                "leave --load out to go on with that game, or replace it with `modstep admin restore SAVE`";
            return Err(problem.in_file(save).with_fix(fix).into());
        }
        // A bad key or a port that is taken is found before the game's files change.
        let desk = Desk::open(&state, options.admin.unwrap_or((Ipv4Addr::LOCALHOST, 0).into()))?;
        let Opened { session, keeper, decisions, events, saved } = open(&mut state, &mut launcher)?;
        desk.announce(&state)?;
        let steward = Self {
            launcher,
            desk,
            state,
            keeper,
            decisions,
            saves: Saves { count: 0, failures: 0, last: saved },
            started: Instant::now(),
            first_events: events,
            trial: None,
            ending: None,
            answers: Vec::new(),
            commanders: Vec::new(),
            next_savers: Vec::new(),
            savers: Vec::new(),
            taken: Vec::new(),
            next_chores: Instant::now(),
        };

        Ok((session, steward))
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
        self.keeper.note(session, event)
    }

    /// Call it only when the session has no events, so that all that it has done is in the log.
    pub fn do_chores(&mut self, session: &mut Session, witness: &Witness<'_>) {
        if Instant::now() < self.next_chores {
            return;
        }
        self.next_chores = Instant::now() + CHORES_INTERVAL;
        self.send_answers(STEP_PATIENCE);
        self.tend_saves(session);
        if let Some((caller, trial)) = self.trial.take_if(|(_, trial)| trial.is_over()) {
            self.conclude_trial(caller, trial, session);
        } else if let Some((caller, request)) = self.desk.poll() {
            self.obey(caller, request, session, witness);
        }
    }

    fn conclude_trial(&mut self, caller: Caller, trial: Trial, session: &mut Session) {
        match trial.conclude(self.ending.is_some()) {
            Verdict::Switch(candidate) => self.end(caller, Some(Switch::Upgrade(candidate)), session),
            Verdict::Stay(answer) => {
                self.launcher.terminal.event(
                    Level::INFO,
                    "switch",
                    None,
                    "The trial is over, and nothing is switched",
                );
                self.desk.answer(caller, answer);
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
                self.launcher.terminal.warn(&problem.to_string());
            }
            let Some(at) = self.commanders.iter().position(|(_, given, _)| *given == command) else {
                continue;
            };
            let answer = Answer::new(format!("Done, in step {}.", thousands(step)), json!({ "step": step }));
            let refusal =
                refusal.map(|reason| Problem::new(format!("it was refused: {}", printable(&reason))));
            self.answers
                .push((self.commanders.remove(at).0, refusal.map_or(Ok(answer), |one| Err(one.into()))));
        }
        for (caller, ..) in self.commanders.extract_if(.., |(.., since)| since.elapsed() >= patience) {
            let text = "The game stands still. This is noted, and is done in its next step.";
            self.answers.push((caller, Ok(Answer::new(text, json!({ "step": null })))));
        }
        self.answers.drain(..).for_each(|(caller, answer)| self.desk.answer(caller, answer));
    }

    fn tend_saves(&mut self, session: &Session) {
        if let Some(outcome) = self.keeper.poll() {
            self.note_save(&outcome);
        }
        if !self.keeper.is_saving() && (self.keeper.is_due() || !self.next_savers.is_empty()) {
            self.savers.append(&mut self.next_savers);
            if let Err(problems) = self.keeper.begin_save(session) {
                self.note_save(&Err(problems));
            }
        }
    }

    /// The game goes on after a failure: the log still leads from the last good save to the present.
    fn note_save(&mut self, outcome: &Result<Saved, Problems>) {
        let terminal = self.launcher.terminal;
        match outcome {
            Ok(saved) => {
                terminal.event(
                    Level::INFO,
                    "save",
                    Some(saved.step),
                    &format!("saved {}", saved.path.display()),
                );
                (self.saves.count, self.saves.last) = (self.saves.count + 1, saved.clone());
            }
            Err(problems) => {
                problems
                    .iter()
                    .for_each(|one| terminal.event(Level::ERROR, "save_failed", None, &one.to_string()));
                self.saves.failures += 1;
            }
        }
        self.savers.drain(..).for_each(|caller| self.desk.answer(caller, answer_of(outcome)));
    }

    /// Saves a session that has ended, and gives what follows it if the server is to go on.
    pub fn finish(
        &mut self,
        session: &Session,
        may_go_on: bool,
    ) -> Result<Option<(Caller, Switch)>, Problems> {
        self.send_answers(Duration::ZERO);
        let outcome = self.keeper.save_last(session);
        self.savers.append(&mut self.next_savers);
        self.note_save(&outcome);
        match self.ending.take() {
            Some((caller, Some(switch))) if may_go_on && outcome.is_ok() => {
                return Ok(Some((caller, switch)));
            }
            Some((caller, Some(_))) => {
                self.desk.answer(
                    caller,
                    Err(Problem::new("the server has stopped, and has switched nothing").into()),
                );
            }
            Some((caller, None)) => self.desk.answer(caller, answer_of(&outcome)),
            None => {}
        }
        outcome.map(|_| None)
    }
}

fn answer_of(outcome: &Result<Saved, Problems>) -> Result<Answer, Problems> {
    let Saved { path, step, fingerprint, .. } = outcome.clone()?;
    let path = std::path::absolute(&path).unwrap_or(path).to_string_lossy().into_owned();
    let text = format!("Saved step {} as {}", thousands(step), printable(&path));
    Ok(Answer::new(text, json!({ "path": path, "step": step, "fingerprint": fingerprint })))
}
