//! The standard library's containers as values: `Vec`, `String`, `Option` and arrays.

use std::array;

use super::{Reader, Value, Writer, any};
use crate::describe::Description;

/// The length of so many values at the start of `cells`.
#[inline]
fn measure_many<T: any::Value>(count: usize, cells: &[i64]) -> usize {
    if T::IS_HEAP { (0..count).fold(0, |at, _| at + T::measure(&cells[at..])) } else { count * T::CELLS }
}

#[inline]
fn count_cells<T: any::Value>(items: &[T]) -> usize {
    if T::IS_HEAP { items.iter().map(T::cell_count).sum() } else { items.len() * T::CELLS }
}

#[inline]
fn write_all<T: any::Value>(items: &[T], cells: &mut [i64]) {
    let mut writer = Writer(cells);
    for item in items {
        writer.value(item);
    }
}

impl<T: any::Value> any::Value for Vec<T> {
    const BLANK: Self = Self::new();
    const CELLS: usize = 1;
    // Asking `T` makes the compiler refuse a type that contains itself, whose description would never end.
    const IS_HEAP: bool = T::IS_HEAP | true;

    #[inline]
    fn measure(cells: &[i64]) -> usize {
        1 + measure_many::<T>(cells[0] as usize, &cells[1..])
    }

    #[inline]
    fn cell_count(&self) -> usize {
        1 + count_cells(self)
    }

    #[inline]
    fn from_cells(cells: &[i64]) -> Self {
        Self::with_capacity(cells[0] as usize).refill(cells)
    }

    #[inline(always)]
    fn refill(mut self, cells: &[i64]) -> Self {
        self.clear();
        if T::IS_HEAP {
            let mut reader = Reader(&cells[1..]);
            self.extend((0..cells[0]).map(|_| reader.value::<T>()));
        } else {
            self.extend(cells[1..].chunks_exact(T::CELLS).map(T::from_cells));
        }
        self
    }

    #[inline]
    fn to_cells(&self, cells: &mut [i64]) {
        cells[0] = self.len() as i64;
        write_all(self, &mut cells[1..]);
    }

    fn describe(description: &mut Description) {
        description.require("heap");
        description.text("{ vec = ");
        T::describe(description);
        description.text(" }");
    }
}

impl any::Value for String {
    const BLANK: Self = Self::new();
    const CELLS: usize = 1;
    const IS_HEAP: bool = true;

    #[inline]
    fn measure(cells: &[i64]) -> usize {
        1 + (cells[0] as usize).div_ceil(8)
    }

    #[inline]
    fn cell_count(&self) -> usize {
        1 + self.len().div_ceil(8)
    }

    fn from_cells(cells: &[i64]) -> Self {
        Self::new().refill(cells)
    }

    fn refill(self, cells: &[i64]) -> Self {
        let mut bytes = self.into_bytes();
        bytes.clear();
        bytes.extend(cells[1..].iter().flat_map(|cell| cell.to_le_bytes()));
        bytes.truncate(cells[0] as usize);
        // The host stores only UTF-8.
        Self::from_utf8(bytes).unwrap_or_default()
    }

    fn to_cells(&self, cells: &mut [i64]) {
        super::text::write_bytes(self.len(), self.as_bytes(), cells);
    }

    fn describe(description: &mut Description) {
        description.require("heap");
        description.quoted("string");
    }
}

impl<T: Value> Value for Option<T> {
    const ZERO: Self = None;
}

impl<T: any::Value> any::Value for Option<T> {
    const BLANK: Self = None;
    const CELLS: usize = 1 + T::CELLS;
    const IS_HEAP: bool = T::IS_HEAP;

    /// `None` is followed by zeros, which measure as a value too.
    #[inline]
    fn measure(cells: &[i64]) -> usize {
        1 + T::measure(&cells[1..])
    }

    #[inline]
    fn cell_count(&self) -> usize {
        1 + self.as_ref().map_or(T::CELLS, T::cell_count)
    }

    #[inline]
    fn from_cells(cells: &[i64]) -> Self {
        (cells[0] != 0).then(|| T::from_cells(&cells[1..]))
    }

    #[inline]
    fn to_cells(&self, cells: &mut [i64]) {
        match self {
            Some(value) => {
                cells[0] = 1;
                value.to_cells(&mut cells[1..]);
            }
            None => cells.fill(0),
        }
    }

    fn describe(description: &mut Description) {
        description.require("variants");
        description.text("{ option = ");
        T::describe(description);
        description.text(" }");
    }
}

impl<T: Value, const N: usize> Value for [T; N] {
    const ZERO: Self = [T::ZERO; N];
}

impl<T: any::Value, const N: usize> any::Value for [T; N] {
    const BLANK: Self = [const { T::BLANK }; N];
    const CELLS: usize = N * T::CELLS;
    const IS_HEAP: bool = T::IS_HEAP;

    #[inline]
    fn measure(cells: &[i64]) -> usize {
        measure_many::<T>(N, cells)
    }

    #[inline]
    fn cell_count(&self) -> usize {
        count_cells(self)
    }

    #[inline]
    fn from_cells(cells: &[i64]) -> Self {
        let mut reader = Reader(cells);
        array::from_fn(|_| reader.value())
    }

    #[inline]
    fn to_cells(&self, cells: &mut [i64]) {
        write_all(self, cells);
    }

    fn describe(description: &mut Description) {
        description.require("variants");
        description.text("{ array = { of = ");
        T::describe(description);
        description.text(", length = ");
        description.number(N as i64);
        description.text(" } }");
    }
}
