//! Reading one column as typed values or slices.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::TransparentWrapper;
use modstep_sdk::{self as sdk, Fx, Point, Ref};
use modstep_world::{PAGE_ROWS, PageMask};

use crate::binding::Bindings;

/// A run never crosses a multiple of this many rows, so that prefetching and reading alternate in small amounts.
pub(crate) const RUN_ROWS_MAX: usize = 256;
/// How far ahead rows are prefetched. Pages are scattered in memory, so the processor cannot guess the next one.
pub(crate) const PREFETCH_PAGES: usize = 4;

/// One column of the table `T`, whose values have the type `V`. [`TypedTable::column`](crate::TypedTable::column)
/// makes it.
pub struct TypedColumn<'a, T, V> {
    table: &'a modstep_world::Table,
    column: &'a modstep_world::Column,
    bindings: &'a Bindings,
    types: PhantomData<fn() -> (T, V)>,
}

/// A value that the world stores exactly as Rust does, so that a column of it can be read as slices: [`Fx`], `i64`,
/// [`Point`] and [`Ref`]. It cannot be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "a column of `{Self}` cannot be read as slices",
    note = "only `Fx`, `i64`, `Point` and `Ref` are stored as Rust stores them; use `iter()` for other values"
)]
pub trait SliceValue: sdk::Value + sealed::FromCells {}

mod sealed {
    pub trait FromCells: Sized {
        fn slice_of(cells: &[i64]) -> &[Self];
    }
}

macro_rules! plain_values {
    ($($value:ty),*) => {$(
        impl SliceValue for $value {}

        impl sealed::FromCells for $value {
            #[inline]
            fn slice_of(cells: &[i64]) -> &[Self] {
                bytemuck::cast_slice(cells)
            }
        }
    )*};
}

plain_values!(Fx, i64, Point);

impl<T: sdk::any::Table> SliceValue for Ref<T> {}

impl<T> sealed::FromCells for Ref<T> {
    #[inline]
    fn slice_of(cells: &[i64]) -> &[Self] {
        Self::wrap_slice(cells)
    }
}

impl<'a, T: sdk::any::Table, V: sdk::any::Value> TypedColumn<'a, T, V> {
    pub(crate) fn new(table: &'a modstep_world::Table, column: usize, bindings: &'a Bindings) -> Self {
        Self { table, column: table.column(column), bindings, types: PhantomData }
    }

    /// The value in the row that a reference points to, or `None` if it points to nothing or the row has been
    /// despawned.
    #[inline]
    pub fn get(self, row: Ref<T>) -> Option<V> {
        self.table.living(row.to_bits()).map(|slot| V::from_cells(self.column.get(slot)))
    }

    /// The value of each row, in order of slot.
    pub fn iter(self) -> impl Iterator<Item = V> + 'a {
        let width = |cells: &[i64]| if V::IS_HEAP { cells.len() } else { V::CELLS };
        self.cell_runs().flat_map(move |(_, cells)| cells.chunks_exact(width(cells)).map(V::from_cells))
    }

    /// The values of all rows as slices of the world's own memory, in order of slot. Each comes with the slot of
    /// its first value.
    ///
    /// There is no single slice, because a column is stored in pages and despawned rows leave gaps. A slice holds
    /// only living rows, and is never empty. It ends at a gap, and today after at most 256 slots, so that
    /// the rows that come later are fetched while you work on it. All columns of a table are cut at the same slots, so their slices can be zipped.
    ///
    /// ```no_run
    /// use modstep_sdk::prelude::*;
    ///
    /// #[table(from = "realm")]
    /// struct Pop {
    ///     size: Fx,
    /// }
    ///
    /// fn all_sizes(game: &modstep::Game) -> Result<Vec<Fx>, modstep::Problems> {
    ///     let mut sizes = Vec::new();
    ///     for (_first_slot, slice) in game.table::<Pop>()?.column(Pop::size).slices() {
    ///         sizes.extend_from_slice(slice);
    ///     }
    ///     Ok(sizes)
    /// }
    /// ```
    pub fn slices(self) -> impl Iterator<Item = (u32, &'a [V])> + 'a
    where
        V: SliceValue,
    {
        self.cell_runs().map(|(first_slot, cells)| (first_slot, V::slice_of(cells)))
    }

    /// The first slot and the cells of each run of living rows. In a heap column, each row is a run of its own.
    fn cell_runs(self) -> impl Iterator<Item = (u32, &'a [i64])> + 'a {
        let alive = self.table.alive();
        alive.pages_from(0).flat_map(move |page| {
            let cells = self
                .column
                .page(page)
                .unwrap_or_else(|| self.bindings.default_page(self.column.default_value()));
            let mut runs = Runs::new(alive.mask(page));
            let runs = std::iter::from_fn(move || runs.next_run(if V::IS_HEAP { 1 } else { RUN_ROWS_MAX }));
            let ahead = self.column.page(page + PREFETCH_PAGES).unwrap_or_default();
            runs.map(move |rows| {
                let first_slot = (page * PAGE_ROWS + rows.start) as u32;
                if V::IS_HEAP {
                    return (first_slot, self.column.get(first_slot));
                }
                let range = rows.start * V::CELLS..rows.end * V::CELLS;
                prefetch(ahead.get(range.clone()).unwrap_or_default());
                (first_slot, &cells[range])
            })
        })
    }
}

/// Fetches cells into the second-level cache, which allows more requests at once than the first does.
#[inline]
pub(crate) fn prefetch(cells: &[i64]) {
    const LINE_CELLS: usize = 8;
    const SECOND_LEVEL: i32 = 1;
    for line in cells.chunks(LINE_CELLS) {
        branches::prefetch_read_data::<_, SECOND_LEVEL>(line.as_ptr());
    }
}

// A derive would require the same trait of `T` and `V`.
impl<T, V> Clone for TypedColumn<'_, T, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, V> Copy for TypedColumn<'_, T, V> {}

/// The runs of consecutive set bits in one page's mask, found without allocating.
pub(crate) struct Runs<'a> {
    mask: &'a PageMask,
    next_row: usize,
}

impl<'a> Runs<'a> {
    #[inline]
    pub(crate) fn new(mask: &'a PageMask) -> Self {
        Self { mask, next_row: 0 }
    }

    /// The first row in `rows` whose bit equals `is_set`, or else its end. It may look as far as the next
    /// multiple of 64.
    #[inline]
    fn first_row_in(&self, rows: Range<usize>, is_set: bool) -> usize {
        let mut row = rows.start;
        while row < rows.end {
            let word = self.mask[row / 64];
            let matches = (if is_set { word } else { !word }) >> (row % 64);
            if matches != 0 {
                return row + matches.trailing_zeros() as usize;
            }
            row = (row / 64 + 1) * 64;
        }
        rows.end
    }

    /// The next run, which does not cross a multiple of `rows_max`.
    #[inline(always)]
    pub(crate) fn next_run(&mut self, rows_max: usize) -> Option<Range<usize>> {
        let start = self.first_row_in(self.next_row..PAGE_ROWS, true);
        let end_max = (start + 1).next_multiple_of(rows_max).min(PAGE_ROWS);
        self.next_row = self.first_row_in(start..end_max, false).min(end_max);
        (start < PAGE_ROWS).then_some(start..self.next_row)
    }
}
