//! Tables, their kinds, and handles to their columns.

pub(crate) mod any;

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use crate::describe::{Description, Item};
use crate::table;
use crate::values::any::Value;

/// A table whose rows are `Copy`, since it has no `Vec` or `String`. [`any::Table`](crate::any::Table) covers every
/// table. It cannot be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a table whose rows are `Copy`",
    note = "for a table with a `Vec` or a `String`, use the bound `modstep_sdk::any::Table`"
)]
pub trait Table: Item + Copy + Debug + Default + PartialEq + any::Table + 'static {
    /// The table's name: `herd` for the mod's own, and `realm.location` for a dependency's.
    const NAME: &'static str;
}

/// A [`#[table]`](macro@crate::table) whose rows are `Copy`. [`any::Entity`](crate::any::Entity) covers the others too.
pub trait Entity: Table + any::Entity {}

/// A [`#[singleton]`](macro@crate::singleton) whose rows are `Copy`. [`any::Singleton`](crate::any::Singleton) covers the others too.
pub trait Singleton: Table + any::Singleton {}

/// A [`#[prototype]`](macro@crate::prototype) whose rows are `Copy`. [`any::Prototype`](crate::any::Prototype) covers the others too.
pub trait Prototype: Table + any::Prototype {}

/// An [`#[event]`](macro@crate::event) whose rows are `Copy`. [`any::Event`](crate::any::Event) covers the others too.
pub trait Event: Table + any::Event {}

/// A [`#[command]`](macro@crate::command) whose rows are `Copy`. [`any::Command`](crate::any::Command) covers the others too.
pub trait Command: Table + any::Command {}

/// A [`#[notice]`](macro@crate::notice) whose rows are `Copy`. [`any::Notice`](crate::any::Notice) covers the others too.
pub trait Notice: Table + any::Notice {}

/// [`Seat`], or a view of that table whose rows are `Copy`. [`any::SeatTable`](crate::any::SeatTable) covers the others too.
pub trait SeatTable: Table + any::SeatTable {}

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

impl<T: any::Table, V: Value> Debug for Column<T, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = T::LAYOUT.iter().find(|column| column.id == self.id).map_or("", |column| column.name);
        write!(f, "{}.{name}", T::FULL_NAME)
    }
}

/// The methods that mention a table. Each also makes sure that the description lists it.
impl Description {
    pub fn include<T: any::Table>(&mut self) {
        self.include_table(T::ID, T::describe_table);
    }

    pub fn include_singleton<T: any::Singleton>(&mut self) {
        self.include::<T>();
    }

    pub fn table_id<T: any::Table>(&mut self) {
        self.include::<T>();
        self.number(T::ID as i64);
    }

    pub fn table_name<T: any::Table>(&mut self) {
        self.include::<T>();
        self.quoted(T::FULL_NAME);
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
    Grid,
}

/// One column's share of a row.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub id: u64,
    pub name: &'static str,
    pub cells: usize,
    pub is_heap: bool,
    pub measure: fn(&[i64]) -> usize,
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
