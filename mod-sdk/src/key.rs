//! The columns by which a key is searched.

use crate::any::Table;
use crate::{Column, Value};

/// The first columns of one of the keys of table `T`: a column such as `Slot::chest`, or a tuple of up to six. It cannot
/// be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a column of `{T}`, or a tuple of them",
    note = "write the columns in the order of the table's `key` or `unique`; none may hold a `Vec` or a `String`"
)]
pub trait KeyColumns<T>: Copy {
    /// A value for the column, or a tuple of one for each.
    type Values;

    #[doc(hidden)]
    const CELLS: usize;

    #[doc(hidden)]
    fn ids(self) -> impl AsRef<[i64]>;

    #[doc(hidden)]
    fn to_cells(values: &Self::Values, cells: &mut [i64]);
}

impl<T: Table, V: Value> KeyColumns<T> for Column<T, V> {
    type Values = V;

    const CELLS: usize = V::CELLS;

    #[inline(always)]
    fn ids(self) -> impl AsRef<[i64]> {
        [self.id() as i64]
    }

    #[inline(always)]
    fn to_cells(value: &V, cells: &mut [i64]) {
        value.to_cells(cells);
    }
}

macro_rules! tuples {
    ($(($($value:ident $position:tt),*))*) => {$(
        impl<T: Table, $($value: Value),*> KeyColumns<T> for ($(Column<T, $value>,)*) {
            type Values = ($($value,)*);

            const CELLS: usize = 0 $(+ $value::CELLS)*;

            #[inline(always)]
            fn ids(self) -> impl AsRef<[i64]> {
                [$(self.$position.id() as i64),*]
            }

            #[inline(always)]
            fn to_cells(values: &Self::Values, cells: &mut [i64]) {
                let mut writer = crate::values::Writer(cells);
                $(writer.value(&values.$position);)*
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
