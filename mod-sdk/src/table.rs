//! Tables, their kinds, and handles to their columns.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use crate::describe::{Description, Item};
use crate::{Value, table};

/// A struct marked [`#[table]`](macro@crate::table), or as one of the other kinds. A value of the
/// struct is one row. It cannot be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a table",
    note = "mark its struct with `#[table]`, `#[singleton]`, `#[prototype]`, `#[event]`, `#[command]` or `#[notice]`"
)]
pub trait Table: Item + Copy + Debug + Default + PartialEq + 'static {
    /// The table's name: `herd` for the mod's own, and `realm.location` for a dependency's.
    const NAME: &'static str;

    #[doc(hidden)]
    const ID: u64;
    #[doc(hidden)]
    const KIND: Kind;
    #[doc(hidden)]
    const CELLS: usize;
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

/// [`Seat`], or a mod's own view of that table.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the table of seats",
    note = "use `Seat`, or a struct marked `#[table(from = \"modstep\", name = \"seat\")]`"
)]
pub trait SeatTable: Table {
    #[doc(hidden)]
    const BY_THE_MACRO: ();
}

/// A place for a player, which an AI system may play while it is unattended.
///
/// To give seats more columns, declare a view of this table:
///
/// ```
/// # use modstep_sdk::prelude::*;
/// #[table(from = "modstep", name = "seat")]
/// struct Player {
///     #[added]
///     score: i64,
/// }
/// ```
#[table(from = "modstep")]
pub struct Seat {
    /// Whether a player sits here.
    pub attended: bool,
}

/// A column of table `T` that holds values of type `V`. Each field has one, named like it: `Herd::size`.
pub struct Column<T, V> {
    id: u64,
    writable: bool,
    types: PhantomData<fn() -> (T, V)>,
}

#[doc(hidden)]
impl<T, V> Column<T, V> {
    pub const fn new(id: u64, writable: bool) -> Self {
        Self { id, writable, types: PhantomData }
    }

    #[inline(always)]
    pub const fn id(self) -> u64 {
        self.id
    }

    pub const fn is_writable(self) -> bool {
        self.writable
    }
}

impl<T, V> Clone for Column<T, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, V> Copy for Column<T, V> {}

impl<T: Table, V: Value> Debug for Column<T, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = T::LAYOUT.iter().find(|column| column.id == self.id).map_or("", |column| column.name);
        write!(f, "{}.{name}", T::NAME)
    }
}

/// The methods that mention a table. Each also makes sure that the description lists it.
impl Description {
    pub fn include<T: Table>(&mut self) {
        self.include_table(T::ID, T::describe_table);
    }

    pub fn include_singleton<T: Singleton>(&mut self) {
        self.include::<T>();
    }

    pub fn table_id<T: Table>(&mut self) {
        self.include::<T>();
        self.number(T::ID as i64);
    }

    pub fn table_name<T: Table>(&mut self) {
        self.include::<T>();
        self.quoted(T::NAME);
    }
}

/// What sort of table a struct declares.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Entity,
    Singleton,
    Prototype,
    Event,
    Command,
    Notice,
}

/// One column's share of a row.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub id: u64,
    pub name: &'static str,
    pub cells: usize,
    pub is_position: bool,
}

/// A table's name as a type.
#[doc(hidden)]
pub struct Named<const HASH: u64>;

/// The description's `id` for the item at this Rust path: FNV-1a, cut to the 63 bits that TOML holds.
#[doc(hidden)]
pub const fn item_id(path: &str) -> u64 {
    let bytes = path.as_bytes();
    let mut position = 0;
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    while position < bytes.len() {
        hash = (hash ^ bytes[position] as u64).wrapping_mul(0x100_0000_01b3);
        position += 1;
    }
    hash & i64::MAX as u64
}
