//! Reading a column as raw cells, for code that has no Rust struct for its table.

use std::ops::Range;

use modstep_world::{PAGE_ROWS, Type};

use crate::Game;
use crate::binding::Bindings;
use crate::typed_column::{PREFETCH_PAGES, RUN_ROWS_MAX, Runs, prefetch};

/// One column's cells, as slices of the world's own memory. [`Game::column_cells`] makes it.
///
/// Each item is a range of slots that all hold living rows, and their values one after another, laid out as
/// `docs/formats/description.md` says. The slices are cut like those of
/// [`TypedColumn::slices`](crate::TypedColumn::slices), and are as fast. If the values differ in length, each has a
/// slice of its own.
pub struct ColumnCells<'a> {
    table: &'a modstep_world::Table,
    column: &'a modstep_world::Column,
    ty: &'a Type,
    bindings: &'a Bindings,
    page: Option<OpenPage<'a>>,
}

/// The page that is being read.
struct OpenPage<'a> {
    number: usize,
    cells: &'a [i64],
    /// The cells of the page that is prefetched meanwhile.
    ahead: &'a [i64],
    runs: Runs<'a>,
}

impl Game {
    /// The cells of a column, if there is one of that name in the table `mod.table`. It is meant for bindings to
    /// other languages. In Rust, [`Game::table`] gives typed values.
    pub fn column_cells(&self, table: &str, column: &str) -> Option<ColumnCells<'_>> {
        let (position, ty) = self.world().table(table)?.find(column)?;
        let world = self.simulation.world();
        let table = &world[world.find(table)?];
        let bindings = &self.pack.0.bindings;
        let mut cells = ColumnCells { table, column: table.column(position), ty, bindings, page: None };
        cells.open_page_from(0);
        Some(cells)
    }
}

impl ColumnCells<'_> {
    /// The column's type, as JSON of the same shape as the `type` in a mod's description.
    pub fn type_json(&self) -> String {
        serde_json::to_string(self.ty).expect("a type has no map")
    }

    /// How many cells each value has, unless that differs between them.
    pub fn width(&self) -> Option<usize> {
        (!self.column.is_heap()).then(|| self.column.width())
    }

    /// Moves to the first page from this one on that has a living row.
    fn open_page_from(&mut self, first: usize) {
        let alive = self.table.alive();
        let default = || match self.column.is_heap() {
            true => &[][..],
            false => self.bindings.default_page(self.column.default_value()),
        };
        self.page = alive.pages_from(first).next().map(|number| OpenPage {
            number,
            cells: self.column.page(number).unwrap_or_else(default),
            ahead: self.column.page(number + PREFETCH_PAGES).unwrap_or_default(),
            runs: Runs::new(alive.mask(number)),
        });
    }
}

impl<'a> Iterator for ColumnCells<'a> {
    type Item = (Range<u32>, &'a [i64]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let page = self.page.as_mut()?;
            let is_heap = self.column.is_heap();
            let rows = if is_heap { page.runs.next_run(1) } else { page.runs.next_run(RUN_ROWS_MAX) };
            let Some(rows) = rows else {
                let next = page.number + 1;
                self.open_page_from(next);
                continue;
            };
            let first = page.number * PAGE_ROWS;
            let slots = (first + rows.start) as u32..(first + rows.end) as u32;
            if is_heap {
                return Some((slots.clone(), self.column.get(slots.start)));
            }
            let width = self.column.width();
            let range = rows.start * width..rows.end * width;
            prefetch(page.ahead.get(range.clone()).unwrap_or_default());
            return Some((slots, &page.cells[range]));
        }
    }
}
