//! All the tables, and the step that they stand before.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use crate::{Layout, PAGE_ROWS, Table, TableId, TableSchema, Tables, Type, WorldImage, WorldSlice};

#[derive(Clone, Debug)]
pub struct World {
    pub seed: u64,
    /// The number of the step that is running, or that runs next.
    pub step: u64,
    tables: Vec<Table>,
    by_name: Arc<BTreeMap<String, TableId>>,
}

/// A world at a boundary, for another thread to read. It is far cheaper to open than an image is to restore.
#[derive(Debug)]
pub struct ReadOnlyWorld(World);

impl ReadOnlyWorld {
    /// Returns a world that can be read but not stepped, since it has no timers and no free list. Indexes of
    /// `earlier` that are still correct are reused.
    pub fn open(self, earlier: Option<World>) -> World {
        let mut earlier = earlier.into_iter().flat_map(|world| world.tables);
        let Self(mut world) = self;
        for table in &mut world.tables {
            table.rebuild_indexes(earlier.next());
        }
        world
    }
}

impl World {
    /// A world of empty tables.
    pub fn new(seed: u64, schemas: impl IntoIterator<Item = TableSchema>) -> Self {
        Self::of(seed, 0, schemas.into_iter().map(Table::new).collect())
    }

    fn of(seed: u64, step: u64, tables: Vec<Table>) -> Self {
        let names = tables.iter().map(|table| table.schema().name.clone());
        Self { seed, step, by_name: Arc::new(names.zip((0..).map(TableId)).collect()), tables }
    }

    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    pub fn tables_mut(&mut self) -> &mut [Table] {
        &mut self.tables
    }

    /// All the tables, for reading only.
    pub fn slice(&self) -> WorldSlice<'_> {
        WorldSlice {
            seed: self.seed,
            step: self.step,
            read_only: &self.tables,
            writable: &mut [],
            first_writable: TableId(0),
        }
    }

    /// All the tables, for writing.
    pub fn slice_mut(&mut self) -> WorldSlice<'_> {
        WorldSlice {
            seed: self.seed,
            step: self.step,
            read_only: &[],
            writable: &mut self.tables,
            first_writable: TableId(0),
        }
    }

    pub fn find(&self, name: &str) -> Option<TableId> {
        self.by_name.get(name).copied()
    }

    pub fn layout(&self, ty: &Type) -> Layout {
        Layout::new([ty], &|name| self.find(name))
    }

    /// A snapshot, which shares the world's storage. The world must be at a boundary.
    pub fn image(&self) -> WorldImage {
        WorldImage {
            seed: self.seed,
            step: self.step,
            tables: self.tables.iter().map(Table::image).collect(),
        }
    }

    /// A copy on which a command can be tried and undone, though not committed. It shares the world's storage,
    /// and copies only what it changes. The world must be at a boundary.
    pub fn fork(&self) -> Self {
        Self { tables: self.tables.iter().map(Table::fork).collect(), by_name: self.by_name.clone(), ..*self }
    }

    /// Shares the world's storage with a reader. The world must be at a boundary.
    pub fn read_only(&self) -> ReadOnlyWorld {
        ReadOnlyWorld(Self::of(self.seed, self.step, self.tables.iter().map(Table::read_only).collect()))
    }

    /// The world that gave `image`, in which rows have so many possible creators. The error says why no
    /// world can have given it.
    pub fn restore(image: WorldImage, creators: usize) -> Result<Self, String> {
        if image.step >= i64::MAX as u64 / 2 {
            return Err(format!("no game reaches step {}", image.step));
        }
        let tables = image.tables.into_iter().map(|table| {
            let name = table.schema.name.clone();
            table
                .schema
                .verify()
                .and_then(|()| Table::restore(table, image.step, creators))
                .map_err(|cause| format!("table `{}`: {cause}", name.escape_debug()))
        });
        let world = Self::of(image.seed, image.step, tables.collect::<Result<_, _>>()?);
        if world.by_name.len() != world.tables.len() {
            return Err("two tables have one name".into());
        }
        world.tables.iter().try_for_each(|table| world.check_values(table))?;
        Ok(world)
    }

    fn check_values(&self, table: &Table) -> Result<(), String> {
        for (position, schema) in table.schema().columns.iter().enumerate() {
            let layout = self.layout(&schema.ty);
            let column = table.column(position);
            if layout.is_plain() {
                continue;
            }
            let pages = (0..table.extent().div_ceil(PAGE_ROWS)).filter(|page| column.page(*page).is_some());
            let slots = pages.flat_map(|page| page * PAGE_ROWS..(page + 1) * PAGE_ROWS);
            let mut values = slots.map(|slot| column.get(slot as u32)).chain([column.default_value()]);
            values.try_for_each(|value| self.check_value(&layout, value)).map_err(|cause| {
                format!("`{}`: {cause}", format!("{}.{}", table.schema().name, schema.name).escape_debug())
            })?;
        }
        Ok(())
    }
}

impl Tables for World {}

impl Index<TableId> for World {
    type Output = Table;

    #[inline]
    fn index(&self, table: TableId) -> &Table {
        &self.tables[table.0]
    }
}

impl IndexMut<TableId> for World {
    #[inline]
    fn index_mut(&mut self, table: TableId) -> &mut Table {
        &mut self.tables[table.0]
    }
}
