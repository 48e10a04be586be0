//! The calls of panels and views about their viewer. No other system may make them, so nothing that differs between
//! viewers can reach a step.

use modstep_core::{Failure, Quota};

use super::{Call, fault};
use crate::Role;
use crate::program::price;

/// A view's output counts as one effect for each so many cells, which is about the size of a shape.
const EFFECT_CELLS: usize = 8;

/// What a panel or a view knows beyond the world.
#[derive(Clone, Copy)]
pub struct ViewerState<'a> {
    /// The viewer's seat as an entity, or zero.
    pub seat: i64,
    /// A value for each of [`Program::locals`](crate::Program::locals). If it is empty, each has its default.
    pub locals: &'a [Vec<i64>],
    /// The answer to `ui.input`.
    pub input: &'a [i64],
}

impl<'a> Call<'a> {
    fn viewer_state(&self) -> Result<&'a ViewerState<'a>, Failure> {
        match self.run.viewer {
            Some(state) if self.run.system.role.has_viewer() => Ok(state),
            _ => fault("it used the interface `ui`, and only panels and views may"),
        }
    }

    pub(super) fn viewer_seat(&mut self) -> Result<i64, Failure> {
        Ok(self.viewer_state()?.seat)
    }

    pub(super) fn read_local(&mut self, id: u64) -> Result<&[i64], Failure> {
        let state = self.viewer_state()?;
        let program = self.run.program;
        let position = program.find_local(self.run.system.mod_id, id).or_else(fault)?;
        let cells = state.locals.get(position).unwrap_or(&program.locals[position].default);
        self.pay(price::SEARCH + cells.len() as u64 * price::CELL)?;
        Ok(cells)
    }

    pub(super) fn read_input(&mut self) -> Result<&[i64], Failure> {
        let input = self.viewer_state()?.input;
        self.pay(input.len() as u64 * price::CELL)?;
        Ok(input)
    }

    /// The cells are only kept here. Whoever shows them checks them, once the run has ended.
    pub(super) fn record_output(&mut self, cells: &[i64]) -> Result<(), Failure> {
        self.viewer_state()?;
        self.pay(cells.len() as u64 * price::ROW)?;
        if self.run.system.role == Role::View {
            self.consume(Quota::Effects, cells.len().div_ceil(EFFECT_CELLS))?;
        } else if self.outcome.ui_output.len() + cells.len() > self.cells_max {
            return Err(self.run.allowance.exceeded(Quota::QueryCells));
        }
        self.outcome.ui_output.extend_from_slice(cells);
        Ok(())
    }
}
