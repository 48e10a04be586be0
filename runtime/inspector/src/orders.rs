//! What a page may ask of the game, and the way from the page to the game's loop.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use modstep_game::Command;
use modstep_http::Response;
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
    /// Why a peer that has `seat` may not give this order, if so.
    pub fn refusal_for_peer(&self, seat: Option<u32>) -> Option<String> {
        match (self, seat) {
            (Self::Step, _) => Some("a game over the network cannot be run step by step".into()),
            (Self::Command(_), None) => Some("this peer has no seat, so it can give no commands".into()),
            (Self::Command(command), Some(own)) if command.seat != seat => {
                Some(format!("this page commands only its own seat, which is {own}"))
            }
            _ => None,
        }
    }
}

impl Orders {
    pub fn new(shared: Arc<Shared>, sender: Option<SyncSender<Order>>) -> Self {
        Self { shared, sender }
    }

    /// Queues an order, and gives its ticket.
    pub fn give(&self, control: Control) -> Result<u64, Response> {
        let sender = self
            .sender
            .as_ref()
            .ok_or_else(|| Response::refusal(403, "the page can only watch this game"))?;
        let refusal = {
            let board = self.shared.board();
            if board.about.is_local { None } else { control.refusal_for_peer(board.seat) }
        };
        if let Some(reason) = refusal {
            return Err(Response::refusal(403, &reason));
        }
        let ticket = self.shared.tickets.fetch_add(1, SeqCst);
        sender
            .try_send(Order { control, ticket })
            .map_err(|_| Response::refusal(503, "the game has yet to take earlier orders"))?;
        Ok(ticket)
    }
}
