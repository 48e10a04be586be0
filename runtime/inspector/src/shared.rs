//! What the game's loop and the inspector's threads both touch.

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};

use modstep_game::Command;
use serde::Deserialize;

use crate::board::Board;
use modstep_session::Speed;

/// What the page asks of a local run.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Control {
    Pause,
    Resume,
    Step,
    Speed(Speed),
    Command(Command),
}

pub struct Shared {
    board: Mutex<Board>,
    /// Changes whenever the world does.
    pub version: AtomicU64,
    /// Set while the world thread waits for the loop to offer it the world.
    pub wants_world: AtomicBool,
}

impl Shared {
    pub fn new(board: Board) -> Self {
        Self { board: Mutex::new(board), version: 0.into(), wants_world: false.into() }
    }

    /// Nobody holds it for longer than it takes to move a few pointers.
    pub fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
