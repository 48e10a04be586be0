//! Bounds through which rustc explains a mistake in a system's parameters.

use crate::any::Table;
use crate::{Column, Number, Ref};

/// Relates a column's type to that of a parameter.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "the column holds `{Self}`, not `{Declared}`",
    label = "write `{Self}` here"
)]
pub trait Holds<Declared> {}

#[diagnostic::do_not_recommend]
impl<V> Holds<V> for V {}

/// The id of a column, which must hold values of type `Declared`.
#[doc(hidden)]
pub fn holding<Declared, T, V: Holds<Declared>>(column: Column<T, V>) -> i64 {
    column.id() as i64
}

/// The type of a column that `#[via]` and `#[add]` can follow.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "this column holds `{Self}`, so it leads nowhere",
    label = "not a `Ref`"
)]
pub trait Leads {
    type Target: Table;
}

#[diagnostic::do_not_recommend]
impl<T: Table> Leads for Ref<T> {
    type Target = T;
}

#[doc(hidden)]
pub const fn target_columns<T, V: Leads>(_: Column<T, V>) -> <V::Target as Table>::Columns {
    V::Target::COLUMNS
}

/// A type that an `id` parameter may have in a system whose rows are entities of `Row`.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "this system's `id` is a `Ref<{Row}>`, not `{Self}`",
    note = "a command's `id` is the seat that sent it; for a column named `id`, write `#[column(id)]`"
)]
pub trait IdOf<Row> {
    fn from_entity(entity: i64) -> Self;
}

#[diagnostic::do_not_recommend]
impl<Row: Table, View: Table> IdOf<Row> for Ref<View>
where
    View::Identity: Holds<Row::Identity>,
{
    #[inline(always)]
    fn from_entity(entity: i64) -> Self {
        Self::from_bits(entity)
    }
}

#[doc(hidden)]
#[inline(always)]
pub fn own_id<Row, Id: IdOf<Row>>(entity: i64) -> Id {
    Id::from_entity(entity)
}

#[doc(hidden)]
pub const fn number<V: Number>() {}

/// Whether a system may change a column. Calling `write` warns if it may not.
#[doc(hidden)]
pub struct Writable<const IS_WRITABLE: bool>;

impl Writable<true> {
    #[inline(always)]
    pub fn write() {}
}

impl Writable<false> {
    #[deprecated(
        note = "this mod may only read the column, so this call will fault; mark the field `#[write]`"
    )]
    #[inline(always)]
    pub fn write() {}
}
