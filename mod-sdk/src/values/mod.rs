//! The types that a column can hold, and their layout in cells.

mod containers;
mod cursors;
mod list;
mod point;
mod text;

use std::fmt::Debug;

pub use cursors::{Reader, Writer};
pub use list::List;
pub use point::Point;
pub use text::Text;

use crate::Fx;
use crate::describe::Description;

/// A type of a fixed size that a column can hold: [`Fx`], `i64`, `bool`, [`Ref`](crate::Ref), [`Text`], [`List`],
/// [`Point`], an `Option` or an array of those, or an enum or a struct that [derives](macro@crate::Value) it and
/// `Copy`. [`any::Value`](crate::any::Value) also covers `Vec` and `String`. It cannot be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a value of a fixed size",
    note = "a `List` holds only values that are `Copy`; a `Vec` holds any",
    note = "an enum or a struct of your own needs `#[derive(Clone, Copy, Debug, PartialEq, Value)]`"
)]
pub trait Value: Copy + Debug + PartialEq + any::Value + 'static {
    /// What a column holds if it has no default: zero, false, none, empty, or the first variant.
    const ZERO: Self;
}

pub(crate) mod any {
    use std::fmt::Debug;

    use crate::describe::Description;

    /// A type that a column can hold: any [`Value`](trait@crate::Value), a `String`, a `Vec`, an `Option` or an array
    /// of these, or an enum or a struct that [derives](macro@crate::Value) it. It cannot be implemented by hand.
    #[diagnostic::on_unimplemented(
        message = "a column cannot hold `{Self}`",
        label = "not a value",
        note = "use `Fx` for a fraction, `i64` for a whole number, `String` for text, `Vec<T>` for a list, and `Ref<T>` for an entity or none",
        note = "an enum or a struct of your own needs `#[derive(Clone, Debug, PartialEq, Value)]`"
    )]
    pub trait Value: Clone + Debug + PartialEq + 'static {
        /// The value whose cells are all zero.
        #[doc(hidden)]
        const BLANK: Self;

        /// The cells of a value whose `Vec`s and `String`s are empty.
        #[doc(hidden)]
        const CELLS: usize;

        /// Whether it has a `Vec` or a `String`, so that a value can be longer than `CELLS`.
        #[doc(hidden)]
        const IS_HEAP: bool = false;

        /// The length of the value at the start of `cells`.
        #[doc(hidden)]
        #[inline(always)]
        fn measure(_cells: &[i64]) -> usize {
            Self::CELLS
        }

        #[doc(hidden)]
        #[inline(always)]
        fn cell_count(&self) -> usize {
            Self::CELLS
        }

        /// `cells` are exactly one value.
        #[doc(hidden)]
        fn from_cells(cells: &[i64]) -> Self;

        /// Like `from_cells`, and may reuse the memory of a value that is no longer needed.
        #[doc(hidden)]
        #[inline(always)]
        fn refill(self, cells: &[i64]) -> Self {
            Self::from_cells(cells)
        }

        /// `cells` is exactly `cell_count` long, and each is overwritten.
        #[doc(hidden)]
        fn to_cells(&self, cells: &mut [i64]);

        #[doc(hidden)]
        #[inline]
        fn append_to(&self, cells: &mut Vec<i64>) {
            let start = cells.len();
            cells.resize(start + self.cell_count(), 0);
            self.to_cells(&mut cells[start..]);
        }

        #[doc(hidden)]
        fn describe(description: &mut Description);
    }
}

/// A value that can be added to and summed: [`Fx`] or `i64`.
#[diagnostic::on_unimplemented(message = "only `Fx` and `i64` can be added or multiplied, not `{Self}`")]
pub trait Number: Value + sealed::Number {}

mod sealed {
    pub trait Number {}

    impl Number for crate::Fx {}
    impl Number for i64 {}
}

impl Number for Fx {}
impl Number for i64 {}

macro_rules! one_cell {
    ($type:ty, $name:literal, $zero:expr, $from_cell:expr, $to_cell:expr) => {
        impl Value for $type {
            const ZERO: Self = $zero;
        }

        impl any::Value for $type {
            const BLANK: Self = $zero;
            const CELLS: usize = 1;

            #[inline(always)]
            fn from_cells(cells: &[i64]) -> Self {
                $from_cell(cells[0])
            }

            #[inline(always)]
            fn to_cells(&self, cells: &mut [i64]) {
                cells[0] = $to_cell(*self);
            }

            fn describe(description: &mut Description) {
                description.quoted($name);
            }
        }
    };
}

one_cell!(Fx, "fx", Fx::ZERO, Fx::from_bits, Fx::to_bits);
one_cell!(i64, "int", 0, i64::from, i64::from);
one_cell!(bool, "bool", false, |cell| cell != 0, i64::from);

impl Description {
    /// Writes a value as the list of its cells.
    pub fn cells<V: any::Value>(&mut self, value: V) {
        with_cells(value.cell_count(), |cells| {
            value.to_cells(cells);
            self.numbers(cells);
        });
    }
}

/// Calls `body` with `count` zeroed cells. Unless it is that of a heap value, the count is a constant, so
/// only one branch is compiled.
#[inline(always)]
pub(crate) fn with_cells<R>(count: usize, body: impl FnOnce(&mut [i64]) -> R) -> R {
    match count {
        0..=1 => body(&mut [0; 1][..count]),
        2 => body(&mut [0; 2]),
        3..=4 => body(&mut [0; 4][..count]),
        5..=16 => body(&mut [0; 16][..count]),
        _ => body(&mut vec![0; count]),
    }
}

/// The cell of a value that has only one.
#[inline(always)]
pub(crate) fn only_cell<V: Value>(value: V) -> i64 {
    const { assert!(V::CELLS == 1, "only a column of one cell can be searched") };
    let mut cell = [0];
    value.to_cells(&mut cell);
    cell[0]
}

/// Appends a value's cells.
#[doc(hidden)]
#[inline]
pub fn append<V: any::Value>(value: &V, cells: &mut Vec<i64>) {
    value.append_to(cells);
}

/// The greatest of the widths of an enum's variants.
#[doc(hidden)]
pub const fn widest(widths: &[usize]) -> usize {
    let mut widest = 0;
    let mut position = 0;
    while position < widths.len() {
        if widths[position] > widest {
            widest = widths[position];
        }
        position += 1;
    }
    widest
}
