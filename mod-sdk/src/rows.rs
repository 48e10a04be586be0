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

/// Hands back one row's cells, and says whether there is another row. That is then in `row`, whatever its length.
#[doc(hidden)]
#[inline]
pub fn replace_row(written: &[i64], row: &mut Vec<i64>) -> bool {
    *row = host::next_row(written);
    !row.is_empty()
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

    /// All the cells, for heap values.
    #[inline(always)]
    pub fn all(&mut self) -> &mut [i64] {
        &mut self.0
    }

    #[inline(always)]
    pub fn write(&self, parameter: u32) {
        host::write(parameter, &self.0);
    }

    /// Writes heap values, which cannot be changed in place.
    #[inline(always)]
    pub fn write_new(parameter: u32, cells: &[i64]) {
        host::write(parameter, cells);
    }
}
