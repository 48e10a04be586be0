//! What a [`Cx`] is made from.

use modstep_core::DiceKey;

use super::{Cx, RunState};
use crate::host;

/// What all rows of one run share.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Run {
    pub(crate) table: u64,
    pub(crate) dice_key: DiceKey,
    pub(crate) serial: bool,
    pub(crate) has_viewer: bool,
}

impl Run {
    #[inline(always)]
    pub fn begin(table: u64, serial: bool) -> Self {
        RunState::forget_step();
        Self { table, dice_key: DiceKey::from_bits(host::dice_key()), serial, has_viewer: false }
    }

    /// For a panel or a view. In a view over the seats, the seat has always been the current row, and stays so.
    #[inline(always)]
    pub fn with_viewer(self, table: &str) -> Self {
        Self { has_viewer: self.serial || table != "modstep.seat", ..self }
    }

    /// A context is made anew for each row, so that the optimiser knows that its key never changes.
    #[inline(always)]
    pub fn cx(self, entity: i64) -> Cx {
        Cx { run: self, entity }
    }

    #[inline(always)]
    pub fn finish_tile(self) {
        RunState::flush();
    }
}
