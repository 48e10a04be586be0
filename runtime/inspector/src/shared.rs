//! What the game's loop and the inspector's threads both touch.

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::board::Board;

pub struct Shared {
    board: Mutex<Board>,
    /// Changes whenever the world does.
    pub version: AtomicU64,
    /// Set while the world thread waits for the loop to offer it the world.
    pub wants_world: AtomicBool,
    /// The number of the next order.
    pub tickets: AtomicU64,
}

impl Shared {
    pub fn new(board: Board) -> Self {
        Self { board: Mutex::new(board), version: 0.into(), wants_world: false.into(), tickets: 1.into() }
    }

    /// Nobody holds it for longer than it takes to move a few pointers.
    pub fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
