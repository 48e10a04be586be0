//! The traits of every table, whether its rows are `Copy` or not.

use std::fmt::Debug;

use super::{Kind, Layout};
use crate::describe::{Description, Item};

/// A struct marked [`#[table]`](macro@crate::table), or as one of the other kinds. A value of the
/// struct is one row. It cannot be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a table",
    note = "mark its struct with `#[table]`, `#[singleton]`, `#[prototype]`, `#[event]`, `#[command]` or `#[notice]`"
)]
pub trait Table: Item + Clone + Debug + Default + PartialEq + 'static {
    #[doc(hidden)]
    const FULL_NAME: &'static str;
    #[doc(hidden)]
    const ID: u64;
    #[doc(hidden)]
    const KIND: Kind;
    #[doc(hidden)]
    const CELLS: usize;
    #[doc(hidden)]
    const IS_HEAP: bool;
    #[doc(hidden)]
    const LAYOUT: &'static [Layout];

    /// A struct with a [`Column`] for each field, so that rustc corrects a misspelt parameter.
    #[doc(hidden)]
    type Columns;
    #[doc(hidden)]
    const COLUMNS: Self::Columns;

    /// The same type for all structs that describe one table.
    #[doc(hidden)]
    type Identity;
    /// The table of a row's entity, which for a command is the seat.
    #[doc(hidden)]
    type Row: Table;

    // These are like the methods of a value.
    #[doc(hidden)]
    fn measure(cells: &[i64]) -> usize;
    #[doc(hidden)]
    fn cell_count(&self) -> usize;
    #[doc(hidden)]
    fn from_cells(cells: &[i64]) -> Self;
    #[doc(hidden)]
    fn to_cells(&self, cells: &mut [i64]);
    #[doc(hidden)]
    fn describe_table(description: &mut Description);
}

/// A [`#[table]`](macro@crate::table), whose rows are spawned and despawned.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not marked `#[table]`",
    note = "entities are spawned, events sent, notices notified and commands issued"
)]
pub trait Entity: Table {
    #[doc(hidden)]
    const BY_THE_MACRO: ();
}

/// A [`#[singleton]`](macro@crate::singleton), which has exactly one row.
#[diagnostic::on_unimplemented(message = "`{Self}` is not marked `#[singleton]`")]
pub trait Singleton: Table {
    #[doc(hidden)]
    const BY_THE_MACRO: ();
}

/// A [`#[prototype]`](macro@crate::prototype), whose rows come from data files.
#[diagnostic::on_unimplemented(message = "`{Self}` is not marked `#[prototype]`")]
pub trait Prototype: Table {
    #[doc(hidden)]
    const BY_THE_MACRO: ();
}

/// An [`#[event]`](macro@crate::event), which systems send to systems.
#[diagnostic::on_unimplemented(message = "`{Self}` is not marked `#[event]`")]
pub trait Event: Table {
    #[doc(hidden)]
    const BY_THE_MACRO: ();
}

/// A [`#[command]`](macro@crate::command), which players and AI systems issue.
#[diagnostic::on_unimplemented(message = "`{Self}` is not marked `#[command]`")]
pub trait Command: Table {
    #[doc(hidden)]
    const BY_THE_MACRO: ();
}

/// A [`#[notice]`](macro@crate::notice), which systems send to players.
#[diagnostic::on_unimplemented(message = "`{Self}` is not marked `#[notice]`")]
pub trait Notice: Table {
    #[doc(hidden)]
    const BY_THE_MACRO: ();
}

/// [`Seat`](crate::Seat), or a mod's own view of that table.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the table of seats",
    note = "use `Seat`, or a struct marked `#[table(from = \"modstep\", name = \"seat\")]`"
)]
pub trait SeatTable: Table {
    #[doc(hidden)]
    const BY_THE_MACRO: ();
}
