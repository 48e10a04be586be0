//! The parts from which `#[system]` builds its loop over rows.

use std::fmt::Display;
use std::marker::PhantomData;

use modstep_core::DiceKey;

use crate::cx::Pending;
use crate::{Cx, Value, host};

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

/// What all rows of one run share.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Run {
    pub(crate) table: u64,
    pub(crate) dice_key: DiceKey,
    pub(crate) serial: bool,
}

impl Run {
    #[inline(always)]
    pub fn begin(table: u64, serial: bool) -> Self {
        Pending::forget_step();
        Self { table, dice_key: DiceKey::from_bits(host::dice_key()), serial }
    }

    /// A context is made anew for each row, so that the optimiser knows that its key never changes.
    #[inline(always)]
    pub fn cx(self, entity: i64) -> Cx {
        Cx { run: self, entity }
    }

    #[inline(always)]
    pub fn finish_tile(self) {
        Pending::flush();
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
pub struct Lane<V> {
    cells: Vec<i64>,
    value: PhantomData<V>,
}

impl<V: Value> Lane<V> {
    #[inline(always)]
    pub fn read(parameter: u32) -> Self {
        Self { cells: host::read(parameter), value: PhantomData }
    }

    #[inline(always)]
    pub fn zeros(rows: usize) -> Self {
        Self { cells: vec![0; rows * V::CELLS], value: PhantomData }
    }

    /// Checks the length once, which spares the loop every bounds check.
    #[inline(always)]
    pub fn rows(&mut self, rows: usize, flagged: bool) -> &mut [i64] {
        &mut self.cells[..rows * (V::CELLS + usize::from(flagged))]
    }

    #[inline(always)]
    pub fn get(cells: &[i64], row: usize) -> V {
        V::from_cells(&cells[row * V::CELLS..][..V::CELLS])
    }

    #[inline(always)]
    pub fn get_flagged(cells: &[i64], row: usize) -> Option<V> {
        Reader(&cells[row * (V::CELLS + 1)..][..V::CELLS + 1]).take_flagged()
    }

    #[inline(always)]
    pub fn set(cells: &mut [i64], row: usize, value: &V) {
        value.to_cells(&mut cells[row * V::CELLS..][..V::CELLS]);
    }

    #[inline(always)]
    pub fn write(&self, parameter: u32) {
        host::write(parameter, &self.cells);
    }
}

/// The value of a parameter that is the same for all rows.
#[doc(hidden)]
#[inline]
pub fn uniform<V: Value>(parameter: u32) -> V {
    Reader(&host::read(parameter)).take()
}

/// Takes values from the front of some cells.
#[doc(hidden)]
pub struct Reader<'a>(pub &'a [i64]);

impl Reader<'_> {
    #[inline(always)]
    pub fn take<V: Value>(&mut self) -> V {
        let (front, rest) = self.0.split_at(V::CELLS);
        self.0 = rest;
        V::from_cells(front)
    }

    /// A value after a cell that says whether there is one.
    #[inline(always)]
    pub fn take_flagged<V: Value>(&mut self) -> Option<V> {
        let (present, value) = (self.take::<bool>(), self.take());
        present.then_some(value)
    }
}

/// Puts values at the front of some cells.
#[doc(hidden)]
pub struct Writer<'a>(pub &'a mut [i64]);

impl Writer<'_> {
    #[inline(always)]
    pub fn put<V: Value>(&mut self, value: &V) {
        let (front, rest) = std::mem::take(&mut self.0).split_at_mut(V::CELLS);
        self.0 = rest;
        value.to_cells(front);
    }
}
