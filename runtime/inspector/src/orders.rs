//! What a page may ask of the game, and the way from the page to the game's loop.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use modstep_game::Command;
use modstep_session::Speed;
use serde::Deserialize;

use crate::shared::Shared;

/// How many of the page's orders wait to be read, and how many of its commands wait for a step.
pub const QUEUED_MAX: usize = 64;

/// What the page asks of the game.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Control {
    Pause,
    Resume,
    Step,
    Speed(Speed),
    Command(Command),
    /// The commands of one input to a panel, which are queued together or not at all.
    #[serde(skip)]
    Commands(Vec<Command>),
}

/// Why an order is not queued.
pub struct Refusal {
    /// As an HTTP status.
    pub status: u16,
    pub reason: String,
}

pub struct Order {
    pub control: Control,
    /// The page finds a command's outcome by this number.
    pub ticket: u64,
}

/// The page's end of the queue.
#[derive(Clone)]
pub struct Orders {
    shared: Arc<Shared>,
    /// `None` if the page may only watch.
    sender: Option<SyncSender<Order>>,
}

pub fn queue() -> (SyncSender<Order>, Receiver<Order>) {
    sync_channel(QUEUED_MAX)
}

impl Control {
    /// The commands in it.
    pub fn commands(&self) -> &[Command] {
        match self {
            Self::Command(command) => std::slice::from_ref(command),
            Self::Commands(commands) => commands,
            _ => &[],
        }
    }

    /// Why a peer that has `seat` may not give this order, if so.
    pub fn refusal_for_peer(&self, seat: Option<u32>) -> Option<String> {
        if matches!(self, Self::Step) {
            return Some("a game over the network cannot be run step by step".into());
        }
        let is_foreign = |command: &Command| command.seat.is_none() || command.seat != seat;
        self.commands().iter().any(is_foreign).then(|| match seat {
            Some(own) => format!("this page commands only its own seat, which is {own}"),
            None => "this peer has no seat, so it can give no commands".into(),
        })
    }
}

impl Orders {
    pub fn new(shared: Arc<Shared>, sender: Option<SyncSender<Order>>) -> Self {
        Self { shared, sender }
    }

    /// Queues an order, and gives its ticket.
    pub fn give(&self, control: Control) -> Result<u64, Refusal> {
        let refusal = |status, reason: &str| Refusal { status, reason: reason.into() };
        let sender = self.sender.as_ref().ok_or_else(|| refusal(403, "the page can only watch this game"))?;
        let forbidden = {
            let board = self.shared.board();
            if board.about.is_local { None } else { control.refusal_for_peer(board.seat) }
        };
        if let Some(reason) = forbidden {
            return Err(refusal(403, &reason));
        }
        let ticket = self.shared.tickets.fetch_add(1, SeqCst);
        sender
            .try_send(Order { control, ticket })
            .map_err(|_| refusal(503, "the game has yet to take earlier orders"))?;
        Ok(ticket)
    }
}
