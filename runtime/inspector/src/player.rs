//! Carrying out the orders of a page that plays one seat of a network game.

use std::collections::VecDeque;
use std::sync::mpsc::Receiver;
use std::sync::{Mutex, PoisonError};

use modstep_game::{Command, Problem, Problems};
use modstep_session::Session;

use crate::orders::{Control, Order, QUEUED_MAX};

/// If more commands than this are under way, the oldest are no longer matched with their outcomes.
const SENT_MAX: usize = 4096;

pub struct Player {
    /// It is never locked. It only keeps an inspector `Sync`.
    orders: Mutex<Receiver<Order>>,
    /// The commands that have yet to run, with their tickets, in the order in which they will.
    sent: VecDeque<(u64, Command)>,
}

/// An order that the session did not take.
pub struct Failure {
    pub ticket: u64,
    pub source: String,
    pub reason: String,
}

impl Player {
    pub fn new(orders: Receiver<Order>) -> Self {
        Self { orders: Mutex::new(orders), sent: VecDeque::new() }
    }

    /// Carries out the orders that are waiting.
    pub fn attend(&mut self, session: &mut Session) -> Vec<Failure> {
        let waiting = self.orders.get_mut().unwrap_or_else(PoisonError::into_inner);
        let orders: Vec<_> = waiting.try_iter().take(QUEUED_MAX).collect();
        let failures = orders.into_iter().filter_map(|Order { control, ticket }| {
            let source = control.commands().first().map_or("order", |command| &command.name).to_owned();
            let problems = self.carry_out(control, ticket, session).err()?;
            let reason = problems.iter().next().map(Problem::message).unwrap_or_default().to_owned();
            Some(Failure { ticket, source, reason })
        });
        failures.collect()
    }

    fn carry_out(&mut self, control: Control, ticket: u64, session: &mut Session) -> Result<(), Problems> {
        // The route has checked this too, but the seat may have changed since.
        if let Some(reason) = control.refusal_for_peer(session.me().and_then(|me| me.seat)) {
            return Err(Problem::new(reason).into());
        }
        match (&control, session.rules()) {
            (Control::Pause, _) => session.pause(),
            (Control::Resume, _) if !session.is_started() => session.start(),
            (Control::Resume, _) => session.resume(),
            (Control::Speed(speed), Some(mut rules)) => {
                rules.speed = speed.0;
                session.set_rules(&rules)
            }
            (Control::Command(_) | Control::Commands(_), _) => {
                control.commands().iter().try_for_each(|command| {
                    session.send(command)?;
                    if self.sent.len() == SENT_MAX {
                        self.sent.pop_front();
                    }
                    self.sent.push_back((ticket, command.clone()));
                    Ok(())
                })
            }
            (Control::Step | Control::Speed(_), _) => {
                Err(Problem::new("the world has not arrived yet").into())
            }
        }
    }

    /// The ticket of each of a step's commands that came from the page.
    pub fn tickets(&mut self, commands: &[Command]) -> Vec<Option<u64>> {
        let ticket_of = |command: &Command| {
            let position = self.sent.iter().position(|(_, sent)| sent == command)?;
            // Commands run in order, so any before it were denied.
            self.sent.drain(..=position).next_back().map(|(ticket, _)| ticket)
        };
        commands.iter().map(ticket_of).collect()
    }
}
