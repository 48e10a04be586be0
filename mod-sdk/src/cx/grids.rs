//! Reading and changing a grid by coordinates.

use std::ops::Range;

use modstep_core::effect;

use super::Cx;
use crate::any::Value;
use crate::values::{append, with_cells};
use crate::{Column, Fx, Grid, Number, host};

/// No grid has a square that is this far from the origin.
const OUTSIDE: i64 = (1 << 30) + 1;

/// A rectangle as the host takes it.
struct Area {
    left: i64,
    top: i64,
    width: u32,
    height: u32,
}

impl Area {
    #[inline(always)]
    fn square((left, top): (i64, i64)) -> Self {
        Self { left, top, width: 1, height: 1 }
    }

    #[inline]
    fn new(xs: Range<i64>, ys: Range<i64>) -> Self {
        let length =
            |range: &Range<i64>| range.end.saturating_sub(range.start).clamp(0, u32::MAX.into()) as u32;
        Self { left: xs.start, top: ys.start, width: length(&xs), height: length(&ys) }
    }

    /// Its part that any grid can have, so that a range such as `i64::MIN..i64::MAX` means all of one.
    #[inline]
    fn within_reach(xs: Range<i64>, ys: Range<i64>) -> Self {
        let shorten = |range: Range<i64>| range.start.max(-OUTSIDE)..range.end.min(OUTSIDE);
        Self::new(shorten(xs), shorten(ys))
    }

    #[inline(always)]
    fn read<G: Grid, V>(self, column: Column<G, V>) -> Vec<i64> {
        #[cfg(not(target_arch = "wasm32"))]
        host::provide_grid::<G>(G::SIZE);
        host::read_area(column.id(), self.left, self.top, self.width, self.height)
    }

    #[inline(always)]
    #[cfg_attr(target_arch = "wasm32", allow(clippy::extra_unused_type_parameters))]
    fn change<G: Grid>(self, effect: u32, subject: u64, cells: &[i64]) {
        #[cfg(not(target_arch = "wasm32"))]
        host::provide_grid::<G>(G::SIZE);
        host::change_area(effect, subject, self.left, self.top, self.width, self.height, cells);
    }

    #[inline(always)]
    fn change_all<G: Grid, V>(self, effect: u32, column: Column<G, V>, operand: impl Value) {
        with_cells(operand.cell_count(), |cells| {
            operand.to_cells(cells);
            self.change::<G>(effect, column.id(), cells);
        });
    }
}

/// A square is `(x, y)`, and a rectangle is a range of each. Outside the grid a read gives the column's default, and
/// a change is skipped. A parallel system's changes apply after those to its own rows: sets, multiplications, additions.
impl Cx {
    /// One square's value.
    #[inline]
    pub fn get_at<G: Grid, V: Value>(&self, square: (i64, i64), column: Column<G, V>) -> V {
        Area::square(square).read(column).get(..V::CELLS).map_or(V::BLANK, V::from_cells)
    }

    /// The values of a rectangle, line by line. They may be no more cells than the mod's `query_cells` quota.
    #[inline]
    pub fn get_area<G: Grid, V: Value>(
        &self,
        xs: Range<i64>,
        ys: Range<i64>,
        column: Column<G, V>,
    ) -> Vec<V> {
        Area::new(xs, ys).read(column).chunks_exact(V::CELLS).map(V::from_cells).collect()
    }

    /// Gives one square a new value. Of several, the last wins.
    #[inline]
    pub fn set_at<G: Grid, V: Value>(&mut self, square: (i64, i64), column: Column<G, V>, value: V) {
        Area::square(square).change_all(effect::SET, column, value);
    }

    /// Adds to one square's value.
    #[inline]
    pub fn add_at<G: Grid, V: Number>(&mut self, square: (i64, i64), column: Column<G, V>, amount: V) {
        Area::square(square).change_all(effect::ADD, column, amount);
    }

    /// Multiplies one square's value.
    #[inline]
    pub fn multiply_at<G: Grid, V: Number>(&mut self, square: (i64, i64), column: Column<G, V>, factor: Fx) {
        Area::square(square).change_all(effect::MULTIPLY, column, factor);
    }

    /// Gives every square of a rectangle the same value.
    #[inline]
    pub fn set_area<G: Grid, V: Value>(
        &mut self,
        xs: Range<i64>,
        ys: Range<i64>,
        column: Column<G, V>,
        value: V,
    ) {
        Area::within_reach(xs, ys).change_all(effect::SET, column, value);
    }

    /// Adds to every square of a rectangle.
    #[inline]
    pub fn add_area<G: Grid, V: Number>(
        &mut self,
        xs: Range<i64>,
        ys: Range<i64>,
        column: Column<G, V>,
        amount: V,
    ) {
        Area::within_reach(xs, ys).change_all(effect::ADD, column, amount);
    }

    /// Multiplies every square of a rectangle.
    #[inline]
    pub fn multiply_area<G: Grid, V: Number>(
        &mut self,
        xs: Range<i64>,
        ys: Range<i64>,
        column: Column<G, V>,
        factor: Fx,
    ) {
        Area::within_reach(xs, ys).change_all(effect::MULTIPLY, column, factor);
    }

    /// Gives each square of a rectangle a value of its own, line by line.
    ///
    /// # Panics
    ///
    /// If there is not exactly one value for each square.
    pub fn paste_area<G: Grid, V: Value>(
        &mut self,
        xs: Range<i64>,
        ys: Range<i64>,
        column: Column<G, V>,
        values: &[V],
    ) {
        let area = Area::new(xs, ys);
        let squares = u64::from(area.width) * u64::from(area.height);
        assert!(
            values.len() as u64 == squares,
            "`paste_area` got {} values for {squares} squares",
            values.len()
        );
        let mut cells = Vec::with_capacity(values.len() * V::CELLS);
        values.iter().for_each(|value| append(value, &mut cells));
        area.change::<G>(effect::SET, column.id(), &cells);
    }

    /// Wakes the blocks that a rectangle touches, and adds those that are missing, so that systems run for them.
    /// `G` must list a column that the mod may change.
    #[inline]
    pub fn wake_area<G: Grid>(&mut self, xs: Range<i64>, ys: Range<i64>) {
        Area::within_reach(xs, ys).change::<G>(effect::WAKE, G::ID, &[]);
    }
}
