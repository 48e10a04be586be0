//! A game that the page commands.

use std::time::{Duration, Instant};

use crate::session::Rules;
use crate::{Command, Game, Problems, Script, StepError};

use super::board::Status;
use super::inspector::Inspector;
use super::shared::Control;
use crate::cli::answer::Answer;
use crate::cli::speed::Speed;
use crate::cli::summary::{Happenings, Refusal, summarise};
use crate::cli::terminal::Terminal;

/// How long the loop may leave the inspector waiting for a glance.
const NAP: Duration = Duration::from_millis(10);
/// A game that has fallen further behind than this does not hurry to catch up.
const ARREARS_MAX: Duration = Duration::from_millis(100);
const QUEUED_MAX: usize = 64;

pub struct LocalRun {
    pub game: Game,
    pub inspector: Inspector,
    script: Script,
    speed: Speed,
    is_paused: bool,
    /// Steps that were asked for during a pause.
    steps_owed: u32,
    next_step_at: Instant,
    /// The page's commands, which go with the next step.
    queued: Vec<Command>,
    /// Why the last step did not run.
    halt: Option<String>,
    alert: Option<String>,
    /// Kept only by a run that ends, since it grows.
    happenings: Option<Happenings>,
    /// The step before which it ends, if it does.
    end: Option<u64>,
}

impl LocalRun {
    pub fn new(
        game: Game,
        inspector: Inspector,
        script: Script,
        speed: Option<Speed>,
        is_paused: bool,
    ) -> Self {
        let speed = speed.unwrap_or(Speed(Rules::new(game.pack()).speed));
        let mut run = Self {
            game,
            inspector,
            script,
            speed,
            is_paused,
            steps_owed: 0,
            next_step_at: Instant::now(),
            queued: Vec::new(),
            halt: None,
            alert: None,
            happenings: None,
            end: None,
        };
        run.show_status();
        run
    }

    pub fn ending_after(self, steps: u64) -> Self {
        let mut happenings = Happenings::default();
        self.game.setup_report().faults.iter().for_each(|fault| happenings.note_fault(fault.clone()));
        Self {
            end: Some(self.game.world().step().saturating_add(steps)),
            happenings: Some(happenings),
            ..self
        }
    }

    pub fn is_over(&self) -> bool {
        self.end == Some(self.game.world().step())
    }

    pub fn finish(mut self) -> Answer {
        summarise(&mut self.game, self.happenings.unwrap_or_default())
    }

    /// Goes on with another game, which may have other mods.
    pub fn replace_game(&mut self, game: Game) -> Result<(), Problems> {
        self.inspector.begin(&game)?;
        self.game = game;
        self.alert(None);
        Ok(())
    }

    /// Shows a notice on the page until the next, or with `None` takes it away.
    pub fn alert(&mut self, text: Option<String>) {
        self.alert = text;
        self.show_status();
    }

    /// Takes an order or waits a moment, and runs a step if one is due.
    pub fn turn(&mut self, terminal: &Terminal) -> Result<(), Problems> {
        let wait = self.time_to_step().map_or(NAP, |time| time.min(NAP));
        if let Some(order) = self.inspector.next_order(wait) {
            self.obey(order);
            self.show_status();
        }
        if self.time_to_step() == Some(Duration::ZERO) {
            self.step(terminal)?;
        }
        self.inspector.offer(&self.game);
        Ok(())
    }

    fn time_to_step(&self) -> Option<Duration> {
        match self.is_paused {
            true => (self.steps_owed > 0).then_some(Duration::ZERO),
            false => Some(self.next_step_at.saturating_duration_since(Instant::now())),
        }
    }

    fn obey(&mut self, order: Control) {
        match order {
            Control::Pause => (self.is_paused, self.steps_owed) = (true, 0),
            Control::Resume => (self.is_paused, self.next_step_at) = (false, Instant::now()),
            Control::Step => (self.is_paused, self.steps_owed) = (true, self.steps_owed.saturating_add(1)),
            Control::Speed(speed) => (self.speed, self.next_step_at) = (speed, Instant::now()),
            Control::Command(command) if self.has_room_for(&command) => self.queued.push(command),
            Control::Command(command) => {
                let reason = format!("{QUEUED_MAX} commands already wait for the next step");
                self.inspector.note_command(self.game.world().step(), &command, Some(&reason));
            }
        }
    }

    /// The host's commands are counted apart, since it may take one of those to end a pause.
    fn has_room_for(&self, command: &Command) -> bool {
        self.queued.iter().filter(|other| other.seat.is_some() == command.seat.is_some()).count() < QUEUED_MAX
    }

    fn step(&mut self, terminal: &Terminal) -> Result<(), Problems> {
        let (step, started) = (self.game.world().step(), Instant::now());
        let commands = [self.script.at(step), &self.queued].concat();
        self.steps_owed = self.steps_owed.saturating_sub(1);
        let report = match self.game.step(&commands) {
            Ok(report) => report,
            // A run that is to end by itself may have nobody at the page to decide on the mod.
            Err(error @ StepError::Paused(_)) if self.happenings.is_none() => {
                let halt = format!("{error}; suspend or resume it");
                terminal.warn(&halt);
                (self.halt, self.is_paused, self.steps_owed) = (Some(halt), true, 0);
                self.show_status();
                return Ok(());
            }
            Err(error) => return Err(error.into()),
        };
        self.queued.clear();
        self.inspector.after_step(&self.game, &commands, &report);
        report.log.iter().for_each(|line| terminal.log(line));
        report.faults.iter().for_each(|fault| terminal.fault(fault, None));
        if let Some(happenings) = &mut self.happenings {
            happenings.note_step(self.game.last_step_time());
            report.faults.into_iter().for_each(|fault| happenings.note_fault(fault));
            happenings.refusals.extend(commands.into_iter().zip(report.refusals).filter_map(
                |(command, reason)| {
                    let reason = self.inspector.locale().text(&reason?).to_owned();
                    Some(Refusal { step, seat: command.seat, command: command.name, reason })
                },
            ));
        }
        let earliest = started.checked_sub(ARREARS_MAX).unwrap_or(started);
        self.next_step_at = self.next_step_at.max(earliest) + self.speed.interval();
        if self.is_paused || self.halt.is_some() {
            self.halt = None;
            self.show_status();
        }
        Ok(())
    }

    fn show_status(&mut self) {
        let status = Status {
            is_paused: self.is_paused,
            speed: Some(self.speed),
            fingerprint: self.is_paused.then(|| self.game.fingerprint()),
            alert: self.halt.clone().or_else(|| self.alert.clone()),
            ..Status::default()
        };
        self.inspector.show(&self.game, status);
    }
}
