//! The parts from which `#[system]` builds its loop over rows.

use std::fmt::Display;

use crate::host;

/// What a system may return: nothing or, if it handles or vetoes a command, `Result<(), E>`.
///
/// An error refuses the command, and its text is the reason: a locale key or plain words.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    note = "a system returns nothing; one over a command may return `Result<(), &'static str>`"
)]
pub trait Outcome {
    #[doc(hidden)]
    const CAN_REFUSE: bool;

    #[doc(hidden)]
    fn report(self);
}

impl Outcome for () {
    const CAN_REFUSE: bool = false;

    #[inline(always)]
    fn report(self) {}
}

impl<E: Display> Outcome for Result<(), E> {
    const CAN_REFUSE: bool = true;

    fn report(self) {
        if let Err(reason) = self {
            host::refuse(&reason.to_string());
        }
    }
}

/// Moves to the next tile. Sixteen bits hold its rows, and tell the optimiser that no offset can overflow.
#[doc(hidden)]
#[inline(always)]
pub fn tile_rows() -> usize {
    host::next_tile() as u16 as usize
}

/// One parameter's cells for a tile, in the list that the host returned.
#[doc(hidden)]
pub struct TileColumn(Vec<i64>);

impl TileColumn {
    #[inline(always)]
    pub fn read(parameter: u32) -> Self {
        Self(host::read(parameter))
    }

    #[inline(always)]
    pub fn zeros(count: usize) -> Self {
        Self(vec![0; count])
    }

    /// Checks the length once, which spares the loop every bounds check.
    #[inline(always)]
    pub fn cells(&mut self, count: usize) -> &mut [i64] {
        &mut self.0[..count]
    }

    #[inline(always)]
    pub fn write(&self, parameter: u32) {
        host::write(parameter, &self.0);
    }
}

/// Takes cells from the front of a list.
#[doc(hidden)]
pub struct Reader<'a>(pub &'a [i64]);

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> &'a [i64] {
        let front;
        (front, self.0) = self.0.split_at(count);
        front
    }
}

/// Hands out the cells at the front of a list, to be filled.
#[doc(hidden)]
pub struct Writer<'a>(pub &'a mut [i64]);

impl<'a> Writer<'a> {
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> &'a mut [i64] {
        let front;
        (front, self.0) = std::mem::take(&mut self.0).split_at_mut(count);
        front
    }
}
