//! A game on one computer that the page can pause, step and command.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use modstep_game::{Command, Game, Problems, Report, StepError};
use modstep_session::{Rules, Speed};

use crate::activity::{Activity, State};
use crate::board::Status;
use crate::orders::{self, Control, Order, QUEUED_MAX};
use crate::{Inspector, Options};

/// The longest that [`LocalRun::poll`] waits, so that a page never waits long for the world.
const WAIT_MAX: Duration = Duration::from_millis(10);
/// A game that has fallen further behind than this does not hurry to catch up.
const CATCH_UP_MAX: Duration = Duration::from_millis(100);
/// The page's tickets begin at one.
const NO_TICKET: u64 = 0;

/// A game on this computer alone, with an inspector that can also pause it, step it and send it commands.
///
/// It keeps the pace itself: call [`poll`](Self::poll) in each frame in place of [`Game::step`].
pub struct LocalRun {
    game: Game,
    inspector: Inspector,
    orders: Receiver<Order>,
    speed: Speed,
    is_paused: bool,
    /// The single steps that the page has asked for during a pause.
    steps_owed: u32,
    next_step_at: Instant,
    /// The page's commands, which go with the next step, and their tickets.
    queued: Vec<(Command, u64)>,
    /// Why the last step did not run.
    halt: Option<String>,
    alert: Option<String>,
}

/// A step that [`LocalRun::poll`] has run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// All its commands: the caller's, and then the page's.
    pub commands: Vec<Command>,
    /// Its faults, log and refusals.
    pub report: Report,
}

impl LocalRun {
    /// Starts to serve the page. The game runs at its pack's pace, or else at 10 steps a second.
    ///
    /// # Errors
    ///
    /// As for [`Inspector::attach`].
    pub fn new(game: Game, options: &Options) -> Result<Self, Problems> {
        let (sender, orders) = orders::queue();
        let mut run = Self {
            inspector: Inspector::listen(&game, options, Some(sender))?,
            speed: Speed(Rules::new(game.pack()).speed),
            game,
            orders,
            is_paused: false,
            steps_owed: 0,
            next_step_at: Instant::now(),
            queued: Vec::new(),
            halt: None,
            alert: None,
        };
        run.show_status();
        Ok(run)
    }

    /// The page's address. It holds a secret: whoever has it can see and command the game.
    pub fn url(&self) -> &str {
        self.inspector.url()
    }

    /// The game.
    pub fn game(&self) -> &Game {
        &self.game
    }

    /// The game, to reload it or to replace it with another. Open pages follow.
    pub fn game_mut(&mut self) -> &mut Game {
        &mut self.game
    }

    /// Changes the speed, as the page can.
    pub fn set_speed(&mut self, speed: Speed) {
        self.apply(Control::Speed(speed), NO_TICKET);
    }

    /// Pauses or resumes, as the page can.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.apply(if is_paused { Control::Pause } else { Control::Resume }, NO_TICKET);
    }

    /// Shows a text across the top of the page, or with `None` takes it away.
    pub fn set_alert(&mut self, text: Option<String>) {
        self.alert = text;
        self.show_status();
    }

    /// Serves the page, and runs one step if one is due within `wait`; it never waits longer than 10 ms.
    /// That step takes `commands`. If no step runs, they are not kept, so give them again.
    ///
    /// # Errors
    ///
    /// As for [`Game::step`]. After [`StepError::Paused`] the run is paused and the page says why, so that
    /// someone can suspend or resume the mod there; go on polling.
    pub fn poll(&mut self, wait: Duration, commands: &[Command]) -> Result<Option<Step>, StepError> {
        let wait = wait.min(self.time_to_step().unwrap_or(WAIT_MAX)).min(WAIT_MAX);
        let first =
            if wait.is_zero() { self.orders.try_recv().ok() } else { self.orders.recv_timeout(wait).ok() };
        if let Some(Order { control, ticket }) = first {
            self.apply(control, ticket);
        }
        self.inspector.update(&self.game);
        if self.time_to_step() != Some(Duration::ZERO) {
            return Ok(None);
        }
        self.step(commands).map(Some)
    }

    /// Gives `None` during a pause, unless the page has asked for a step.
    fn time_to_step(&self) -> Option<Duration> {
        if self.is_paused {
            (self.steps_owed > 0).then_some(Duration::ZERO)
        } else {
            Some(self.next_step_at.saturating_duration_since(Instant::now()))
        }
    }

    fn apply(&mut self, control: Control, ticket: u64) {
        match control {
            Control::Pause => {
                self.is_paused = true;
                self.steps_owed = 0;
            }
            Control::Resume => {
                self.is_paused = false;
                self.next_step_at = Instant::now();
            }
            Control::Step => {
                self.is_paused = true;
                self.steps_owed = self.steps_owed.saturating_add(1);
            }
            Control::Speed(speed) => {
                self.speed = speed;
                self.next_step_at = Instant::now();
            }
            Control::Command(_) | Control::Commands(_) => self.queue(control.commands(), ticket),
        }
        self.show_status();
    }

    fn queue(&mut self, commands: &[Command], ticket: u64) {
        match commands.first() {
            Some(first) if !self.has_room_for(first) => {
                let reason = format!("{QUEUED_MAX} commands already wait for the next step");
                self.inspector.show_refusal(self.game.world().step(), first, ticket, &reason);
            }
            _ => self.queued.extend(commands.iter().map(|command| (command.clone(), ticket))),
        }
    }

    /// The host's commands are counted separately, since it may take one of those to end a pause.
    fn has_room_for(&self, command: &Command) -> bool {
        self.queued.iter().filter(|(other, _)| other.seat.is_some() == command.seat.is_some()).count()
            < QUEUED_MAX
    }

    fn step(&mut self, given: &[Command]) -> Result<Step, StepError> {
        let started = Instant::now();
        let given = given.iter().map(|command| (command.clone(), None));
        let queued = self.queued.iter().map(|(command, ticket)| (command.clone(), Some(*ticket)));
        let (commands, tickets): (Vec<_>, Vec<_>) = given.chain(queued).unzip();
        self.steps_owed = self.steps_owed.saturating_sub(1);
        let report = self.game.step(&commands).inspect_err(|error| {
            let advice = if matches!(error, StepError::Paused(_)) { "; suspend or resume it" } else { "" };
            self.halt = Some(format!("{error}{advice}"));
            self.set_paused(true);
        })?;
        self.queued.clear();
        self.inspector.show_step(&self.game, &commands, &tickets, &report);
        let interval =
            self.speed.0.and_then(|steps| Duration::from_secs(1).checked_div(steps)).unwrap_or_default();
        let earliest = started.checked_sub(CATCH_UP_MAX).unwrap_or(started);
        self.next_step_at = self.next_step_at.max(earliest) + interval;
        if self.is_paused || self.halt.is_some() {
            self.halt = None;
            self.show_status();
        }
        Ok(Step { commands, report })
    }

    fn show_status(&mut self) {
        let status = Status {
            is_paused: self.is_paused,
            speed: Some(self.speed),
            fingerprint: self.is_paused.then(|| self.game.fingerprint()),
            alert: self.halt.clone().or_else(|| self.alert.clone()),
            activity: if self.is_paused { Activity::new(State::Paused, "") } else { Activity::default() },
            ..Status::default()
        };
        self.inspector.show(Some(&self.game), status);
    }
}
