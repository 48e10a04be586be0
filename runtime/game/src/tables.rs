//! Reading a world by the names of its tables and columns.

use modstep_core::{Fx, Value};
use modstep_world::Type;

/// A world's tables, for reading by name. This suits code that does not know the mods in advance. For tables that
/// you know, [`Game::table`](crate::Game::table) is faster and checks the types.
#[derive(Clone, Copy)]
pub struct World<'a>(pub(crate) &'a modstep_world::World);

/// One table of a [`World`].
#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub(crate) world: &'a modstep_world::World,
    table: &'a modstep_world::Table,
}

/// One living row of a [`Table`].
#[derive(Clone, Copy)]
pub struct Row<'a> {
    of: Table<'a>,
    slot: u32,
}

impl<'a> World<'a> {
    /// How many steps have run, which is also the number of the next.
    pub fn step(self) -> u64 {
        self.0.step
    }

    /// The seed with which the game began.
    pub fn seed(self) -> u64 {
        self.0.seed
    }

    /// Every table: the runtime's own, named `modstep.*`, and then the mods' in load order.
    pub fn tables(self) -> impl Iterator<Item = Table<'a>> {
        self.0.tables().iter().map(move |table| Table { world: self.0, table })
    }

    /// The table named `mod.table`.
    pub fn table(self, name: &str) -> Option<Table<'a>> {
        self.0.find(name).map(|table| Table { world: self.0, table: &self.0[table] })
    }

    pub(crate) fn living_row(self, table: modstep_world::TableId, id: i64) -> Option<Row<'a>> {
        let of = Table { world: self.0, table: &self.0[table] };
        of.table.living(id).map(|slot| Row { of, slot })
    }
}

impl<'a> Table<'a> {
    /// Its name, as `mod.table`.
    pub fn name(self) -> &'a str {
        &self.table.schema().name
    }

    /// `entity`, `singleton`, `prototype`, `event`, `command`, `notice` or `grid`.
    pub fn kind(self) -> &'static str {
        self.table.schema().kind.word()
    }

    /// How many rows it has. Those of a grid are the squares of the blocks that have been touched.
    pub fn len(self) -> usize {
        self.table.alive().len()
    }

    /// Whether it has no rows.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// How many of its rows are not asleep.
    pub fn awake(self) -> usize {
        self.table.awake().len()
    }

    /// The names of its columns. One that another mod added is `mod.name`.
    pub fn columns(self) -> Vec<String> {
        let schema = self.table.schema();
        (0..schema.columns.len()).map(|column| schema.label(column)).collect()
    }

    /// Its rows, in order of slot.
    pub fn rows(self) -> impl Iterator<Item = Row<'a>> {
        self.rows_from(0)
    }

    /// Its rows from this slot on.
    pub fn rows_from(self, slot: u32) -> impl Iterator<Item = Row<'a>> {
        self.table.alive().iter_from(slot).map(move |slot| Row { of: self, slot })
    }

    /// The row that this names: a prototype's name, a slot, `slot:generation`, or a square's `x,y`.
    pub fn row(self, name: &str) -> Option<Row<'a>> {
        if let Some(square) = modstep_world::parse_square(name).filter(|_| self.table.is_grid()) {
            return self.table.slot_at(square).map(|slot| Row { of: self, slot });
        }
        let id = self.world.refer(self.name(), name, &mut modstep_world::Hints::at_most(0)).ok()?;
        self.table.living(id).map(|slot| Row { of: self, slot })
    }

    /// The sum of a column of numbers, to the nearest whole number. It is exact, however large.
    pub fn total(self, column: &str) -> Option<i128> {
        let (position, ty) = self.find(column).filter(|(_, ty)| ty.is_number())?;
        let cells = self.table.column(position);
        let sum: i128 = self.table.alive().iter().map(|slot| i128::from(cells.cell(slot))).sum();
        // An `Fx` has 32 bits after the point, so this adds one half and rounds down.
        Some(if *ty == Type::Fx { (sum + (1 << 31)) >> 32 } else { sum })
    }

    /// The totals that its mods marked as worth showing, by column.
    pub fn totals(self) -> Vec<(String, i128)> {
        let columns = self.columns().into_iter().zip(&self.table.schema().columns);
        columns
            .filter(|(_, column)| column.total)
            .filter_map(|(name, _)| Some((name.clone(), self.total(&name)?)))
            .collect()
    }

    pub(crate) fn schema(self) -> &'a modstep_world::TableSchema {
        self.table.schema()
    }

    pub(crate) fn stored(self) -> &'a modstep_world::Table {
        self.table
    }

    /// The row in a slot that is alive.
    pub(crate) fn at(self, slot: u32) -> Row<'a> {
        Row { of: self, slot }
    }

    pub(crate) fn world(self) -> World<'a> {
        World(self.world)
    }

    pub(crate) fn find(self, column: &str) -> Option<(usize, &'a Type)> {
        let schema = self.table.schema();
        let (owner, name) = column.split_once('.').unwrap_or((schema.owner(), column));
        schema.column(owner, name).map(|position| (position, &schema.columns[position].ty))
    }
}

impl<'a> Row<'a> {
    pub(crate) fn send_time(self) -> modstep_world::SendTime {
        self.of.table.send_time(self.slot)
    }

    /// Its place in the table, which it keeps for life. For a seat it is the seat's number.
    pub fn slot(self) -> u32 {
        self.slot
    }

    /// How references to it are written: a prototype's name, or else `slot:generation`. For a square it is `x,y`.
    pub fn id(self) -> String {
        self.of.table.label(self.slot)
    }

    /// Its `x` and `y`, if it is a square of a grid.
    pub fn coordinates(self) -> Option<(i64, i64)> {
        self.of.table.square_in(self.slot).map(Into::into)
    }

    /// The cell that a reference to it holds, as in [`Game::column_cells`](crate::Game::column_cells).
    pub fn entity(self) -> i64 {
        self.of.table.id(self.slot)
    }

    /// Whether systems skip it until it is woken.
    pub fn is_asleep(self) -> bool {
        !self.of.table.awake().contains(self.slot)
    }

    /// Its value in a column.
    pub fn get(self, column: &str) -> Option<Value> {
        self.of.find(column).map(|(position, _)| self.value(position))
    }

    /// Its value in a column of `Fx`.
    pub fn fx(self, column: &str) -> Option<Fx> {
        self.cell(column, &Type::Fx).map(Fx::from_bits)
    }

    /// Its value in a column of whole numbers.
    pub fn int(self, column: &str) -> Option<i64> {
        self.cell(column, &Type::Int)
    }

    /// The living row to which a column of references points.
    pub fn follow(self, column: &str) -> Option<Self> {
        let (position, Type::Ref(name)) = self.of.find(column)? else { return None };
        let of = World(self.of.world).table(name)?;
        of.table.living(self.of.table.column(position).cell(self.slot)).map(|slot| Self { of, slot })
    }

    /// All its values, in the order of [`Table::columns`].
    pub fn values(self) -> Vec<Value> {
        (0..self.of.table.schema().columns.len()).map(|position| self.value(position)).collect()
    }

    /// The table that it is in.
    pub fn table(self) -> Table<'a> {
        self.of
    }

    pub(crate) fn value(self, position: usize) -> Value {
        let Table { world, table } = self.of;
        world.decode(&table.schema().columns[position].ty, table.column(position).get(self.slot))
    }

    fn cell(self, column: &str, wanted: &Type) -> Option<i64> {
        let (position, _) = self.of.find(column).filter(|(_, ty)| *ty == wanted)?;
        Some(self.of.table.column(position).cell(self.slot))
    }
}
