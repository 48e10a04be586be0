//! Reading rows as the SDK's structs, and making commands from them.

use std::marker::PhantomData;

use modstep_mods::Problems;
use modstep_sdk::{self as sdk, Ref};

use crate::binding::{Binding, Bindings};
use crate::typed_column::TypedColumn;
use crate::{Command, Game};

/// A row of at most this many cells is put together on the stack.
const STACK_CELLS: usize = 64;

/// One table of a game, read through the struct `T`. [`Game::table`] makes it.
pub struct TypedTable<'a, T> {
    table: &'a modstep_world::Table,
    binding: &'a Binding,
    bindings: &'a Bindings,
    row: PhantomData<fn() -> T>,
}

impl Game {
    /// The table that the struct `T` describes, for reading.
    ///
    /// `T` is a struct of one of the game's built-in mods, or one that names a mod with `from`. It may be of any
    /// kind, and needs only the fields that you read. Names and types are checked on the first call for each
    /// pack. Later calls are cheap, so call this wherever you need the table.
    ///
    /// ```no_run
    /// use modstep_sdk::prelude::*;
    ///
    /// #[table(from = "realm")]
    /// struct Pop {
    ///     home: Ref<Location>,
    ///     size: Fx,
    /// }
    ///
    /// #[table(from = "realm")]
    /// struct Location {
    ///     ruin: Fx,
    /// }
    ///
    /// fn people_in_ruins(game: &modstep::Game) -> Result<Fx, modstep::Problems> {
    ///     let locations = game.table::<Location>()?;
    ///     let mut people = Fx::ZERO;
    ///     for (_, pop) in game.table::<Pop>()?.iter() {
    ///         if locations.get(pop.home).is_some_and(|home| home.ruin > Fx::HALF) {
    ///             people += pop.size;
    ///         }
    ///     }
    ///     Ok(people)
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// There is a problem for each field that does not fit.
    ///
    /// - [`ProblemKind::NotFound`](crate::ProblemKind::NotFound) if the table or a column is not in the game, for
    ///   example because its mod is not in the pack.
    /// - [`ProblemKind::InvalidInput`](crate::ProblemKind::InvalidInput) if the table is of another kind, or a
    ///   column has another type.
    pub fn table<T: sdk::any::Table>(&self) -> Result<TypedTable<'_, T>, Problems> {
        let pack = &self.pack.0;
        let binding = pack.bindings.get::<T>(&pack.program, &pack.about.mod_set)?;
        let table = &self.simulation.world()[binding.table];
        Ok(TypedTable { table, binding, bindings: &pack.bindings, row: PhantomData })
    }

    /// The one row of a singleton.
    ///
    /// # Errors
    ///
    /// The same as [`Game::table`].
    pub fn singleton<T: sdk::any::Singleton>(&self) -> Result<T, Problems> {
        Ok(self.table::<T>()?.read(0))
    }

    /// Makes a command from a struct that is marked `#[command]`, for the player in `seat`.
    ///
    /// The result is like any other [`Command`]: it names prototypes and variants, so it can be sent, recorded or
    /// written as JSON. Whether it is carried out is decided when it runs; see [`Game::try_command`].
    ///
    /// ```no_run
    /// use modstep_sdk::prelude::*;
    ///
    /// #[command(from = "realm")]
    /// struct SetTax {
    ///     rate: Fx,
    /// }
    ///
    /// fn raise_tax(game: &mut modstep::Game) -> Result<modstep::Report, modstep::Problems> {
    ///     let command = game.command(0, SetTax { rate: fx!(0.2) })?;
    ///     Ok(game.step(&[command])?)
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// The same as [`Game::table`].
    pub fn command<T: sdk::any::Command>(&self, seat: u32, arguments: T) -> Result<Command, Problems> {
        let TypedTable { table, binding, .. } = self.table::<T>()?;
        let schema = table.schema();
        let mut cells = vec![0; arguments.cell_count()];
        arguments.to_cells(&mut cells);
        let mut fields = &cells[..];
        let mut command = Command::new(seat, &schema.name);
        for &column in &binding.columns {
            let ty = &schema.columns[column].ty;
            command =
                command.with(schema.label(column), self.simulation.world().decode_next(ty, &mut fields));
        }
        Ok(command)
    }
}

impl<'a, T: sdk::any::Table> TypedTable<'a, T> {
    /// How many rows it has.
    pub fn len(self) -> usize {
        self.table.alive().len()
    }

    /// Whether it has no rows.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Its rows and the reference to each, in order of slot. Rows that are asleep are included.
    pub fn iter(self) -> impl Iterator<Item = (Ref<T>, T)> + 'a {
        self.table.alive().iter().map(move |slot| (Ref::from_bits(self.table.id(slot)), self.read(slot)))
    }

    /// The row that a reference points to, or `None` if it points to nothing or the row has been despawned.
    ///
    /// If the reference is to another struct for the same table, convert it with [`Ref::cast`].
    pub fn get(self, row: Ref<T>) -> Option<T> {
        self.table.living(row.to_bits()).map(|slot| self.read(slot))
    }

    /// The reference to the row in a slot, if the slot has one. The slot of a seat is the seat's number.
    pub fn at_slot(self, slot: u32) -> Option<Ref<T>> {
        self.table.alive().contains(slot).then(|| Ref::from_bits(self.table.id(slot)))
    }

    /// One of its columns, such as `Pop::size`. This is the fastest way to read many rows.
    pub fn column<V: sdk::any::Value>(self, column: sdk::Column<T, V>) -> TypedColumn<'a, T, V> {
        let field = T::LAYOUT.iter().position(|field| field.id == column.id());
        let field = field.expect("the SDK makes a column's handle only for a field of its struct");
        TypedColumn::new(self.table, self.binding.columns[field], self.bindings)
    }

    #[inline]
    fn read(self, slot: u32) -> T {
        if T::IS_HEAP {
            let values = self.binding.columns.iter().map(|column| self.table.column(*column).get(slot));
            T::from_cells(&values.collect::<Vec<_>>().concat())
        } else if T::CELLS <= STACK_CELLS {
            self.read_into(slot, &mut [0; STACK_CELLS][..T::CELLS])
        } else {
            self.read_into(slot, &mut vec![0; T::CELLS])
        }
    }

    #[inline]
    fn read_into(self, slot: u32, cells: &mut [i64]) -> T {
        let mut fields = sdk::__private::Writer(cells);
        for (position, field) in T::LAYOUT.iter().enumerate() {
            let column = self.table.column(self.binding.columns[position]);
            fields.take(field.cells).copy_from_slice(column.get(slot));
        }
        T::from_cells(cells)
    }
}

impl<'a, T: sdk::Grid> TypedTable<'a, T> {
    /// The square at `(x, y)`. One that has not been touched, or is outside the grid, has the columns' defaults.
    pub fn at(self, square: (i64, i64)) -> T {
        let unused_slot = self.table.extent() as u32;
        self.read(self.table.slot_at(square.into()).unwrap_or(unused_slot))
    }

    /// The squares of the blocks that exist, each with its `(x, y)`, in order of slot.
    pub fn squares(self) -> impl Iterator<Item = ((i64, i64), T)> + 'a {
        let slots = self.table.alive().iter();
        slots.filter_map(move |slot| Some((self.table.square_in(slot)?.into(), self.read(slot))))
    }
}

impl<'a, T: sdk::any::Prototype> TypedTable<'a, T> {
    /// The prototype of this name, as data files and commands write it.
    pub fn named(self, name: &str) -> Option<Ref<T>> {
        self.table.named(name).map(Ref::from_bits)
    }

    /// The name of a prototype.
    pub fn name_of(self, row: Ref<T>) -> Option<&'a str> {
        let slot = self.table.living(row.to_bits())?;
        self.table.names().get(slot as usize).map(String::as_str)
    }
}

// A derive would require the same trait of `T`.
impl<T> Clone for TypedTable<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for TypedTable<'_, T> {}
