//! A table: its columns, and the sets and indexes that follow from them.

mod blocks;
mod draft;
mod keys;
mod life;
mod read_only;
mod restore;
mod send_time;
mod sleep;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use life::CreatorRows;
pub use send_time::SendTime;

use self::blocks::Blocks;
use crate::generations::Generations;
use crate::index::Index;
use crate::key::Key;
use crate::timers::Timers;
use crate::{Bitset, Column, Page, TableSchema};

#[derive(Clone, Debug)]
pub struct Table {
    schema: Arc<TableSchema>,
    /// The name of each prototype, by slot.
    names: Arc<Vec<String>>,
    /// One more than the highest slot whose life cell is not zero.
    extent: u32,
    life: Column,
    sleep: Column,
    columns: Vec<Column>,
    /// By creator.
    holdings: Vec<CreatorRows>,

    // Spawned and despawned since the last boundary.
    arriving: Vec<u32>,
    leaving: Vec<u32>,
    /// For notices, by slot.
    send_times: Vec<SendTime>,

    // The remaining fields are derived from those above, and are not saved.
    slots_by_name: Arc<BTreeMap<String, u32>>,
    /// Whether any slot has a generation above the first. It may be true when none has, which only costs
    /// speed.
    has_reused_slot: bool,
    /// It is empty for messages, which nothing refers to.
    generations: Generations,
    /// A copy of `schema.sleeps`, which saves a cache miss in each wake.
    sleeps: bool,
    alive: Bitset,
    awake: Bitset,
    free: Bitset,
    timers: Timers,
    indexes: Vec<Option<Index>>,
    keys: Vec<Key>,
    /// Only a grid has them.
    blocks: Option<Box<Blocks>>,
}

impl Table {
    pub fn new(schema: TableSchema) -> Self {
        Self {
            names: Arc::default(),
            extent: 0,
            life: Column::new(&[0]),
            sleep: Column::new(&[0]),
            columns: schema.columns.iter().map(Column::of).collect(),
            holdings: Vec::new(),
            arriving: Vec::new(),
            leaving: Vec::new(),
            send_times: Vec::new(),
            slots_by_name: Arc::default(),
            has_reused_slot: false,
            generations: Generations::default(),
            sleeps: schema.sleeps,
            alive: Bitset::default(),
            awake: Bitset::default(),
            free: Bitset::default(),
            timers: Timers::default(),
            indexes: schema.columns.iter().map(Index::for_column).collect(),
            keys: Key::all_of(&schema),
            blocks: schema.grid.map(Blocks::new),
            schema: Arc::new(schema),
        }
    }

    #[inline]
    pub fn schema(&self) -> &TableSchema {
        &self.schema
    }

    /// How many slots have been used.
    #[inline]
    pub fn extent(&self) -> usize {
        self.extent as usize
    }

    /// Whether its rows can sleep.
    #[inline]
    pub fn sleeps(&self) -> bool {
        self.sleeps
    }

    #[inline]
    pub fn alive(&self) -> &Bitset {
        &self.alive
    }

    #[inline]
    pub fn column(&self, column: usize) -> &Column {
        &self.columns[column]
    }

    /// Gives the prototype in each slot its name.
    pub fn name_rows(&mut self, names: Arc<Vec<String>>) {
        self.slots_by_name = Arc::new(names.iter().cloned().zip(0..).collect());
        self.names = names;
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The prototype of this name.
    pub fn named(&self, name: &str) -> Option<i64> {
        self.slots_by_name.get(name).map(|&slot| self.id(slot))
    }

    /// Stores a value, and says whether that changed anything. Waking is left to the caller.
    #[inline]
    pub fn set(&mut self, column: usize, slot: u32, value: &[i64]) -> bool {
        if let Some(index) = &mut self.indexes[column]
            && self.alive.contains(slot)
        {
            index.update(&self.columns[column], slot, value);
        }
        if self.is_in_a_key(column) {
            return self.set_in_keys(column, slot, value);
        }
        self.columns[column].set(slot, value)
    }

    /// Stores the value of a column that is one cell wide, without looking whether that changes anything.
    #[inline(always)]
    pub fn set_cell(&mut self, column: usize, slot: u32, cell: i64) {
        if let Some(index) = &mut self.indexes[column]
            && self.alive.contains(slot)
        {
            index.update(&self.columns[column], slot, &[cell]);
        }
        if self.is_in_a_key(column) {
            self.set_in_keys(column, slot, &[cell]);
            return;
        }
        self.columns[column].overwrite(slot, cell);
    }

    /// Stores a value in each of `slots`.
    pub fn scatter(&mut self, column: usize, slots: &[u32], values: &[i64]) {
        if !self.is_indexed(column) {
            let column = &mut self.columns[column];
            return column.scatter(slots, values, column.width());
        }
        for (&slot, value) in slots.iter().zip(values.chunks_exact(self.columns[column].width())) {
            self.set(column, slot, value);
        }
    }

    /// Overwrites the start of the value in each of `slots`, in a column that has no index. For each slot, `cells` has
    /// a length and then so many cells.
    pub fn scatter_starts(&mut self, column: usize, slots: &[u32], mut cells: &[i64]) {
        assert!(!self.is_indexed(column));
        for &slot in slots {
            let start;
            (start, cells) = cells[1..].split_at(cells[0] as usize);
            self.columns[column].update_runs(&[slot], |_, value| value[..start.len()].copy_from_slice(start));
        }
    }

    /// Gives rows that are arriving their values, each `stride` cells after the one before.
    pub fn fill(&mut self, column: usize, slots: &[u32], values: &[i64], stride: usize) {
        let column = &mut self.columns[column];
        // A column that nobody has written takes no memory.
        let is_default = |value: &[i64]| value.iter().zip(column.default_value()).all(|(a, b)| a == b);
        if !values.chunks(stride).all(is_default) {
            column.scatter(slots, values, stride);
        }
    }

    /// Adds to each of the first slots of a column of numbers that has no index.
    pub fn add_all(&mut self, column: usize, amounts: &[i64]) {
        assert!(!self.is_indexed(column));
        self.columns[column].add_all(amounts);
    }

    /// Replaces a whole page of a column that has no index, and gives back the old one.
    pub fn swap_page(&mut self, column: usize, page: usize, cells: Page) -> Option<Page> {
        assert!(!self.is_indexed(column));
        self.columns[column].swap_page(page, cells)
    }

    #[inline]
    pub fn is_indexed(&self, column: usize) -> bool {
        self.indexes[column].is_some() || self.is_in_a_key(column)
    }

    /// The living rows whose value in an indexed column is in the range, by value and then by slot.
    ///
    /// For a single value, the first row comes from a hash table. The ordered index is searched only if more
    /// rows are asked for, and there may be more.
    #[inline]
    pub fn find(&self, column: usize, low: i64, high: i64) -> impl Iterator<Item = u32> + '_ {
        let index = self.indexes[column].as_ref();
        let mut first = None;
        let mut unsearched = index;
        if low == high {
            first = index.and_then(|index| index.first_row(&self.columns[column], low));
            unsearched = index.filter(|_| first.is_some_and(|first| first.may_have_more));
        }
        let skipped = usize::from(first.is_some());
        let mut rest = None;
        std::iter::from_fn(move || {
            if let Some(first) = first.take() {
                return Some(first.slot);
            }
            if let Some(index) = unsearched.take() {
                rest = Some(index.between(low, high).skip(skipped));
            }
            rest.as_mut()?.next()
        })
    }

    /// The lowest living row that has this value in an indexed column.
    #[inline]
    pub fn find_first(&self, column: usize, value: i64) -> Option<u32> {
        let first = self.indexes[column].as_ref()?.first_row(&self.columns[column], value)?;
        Some(first.slot)
    }

    /// Appends the living rows whose position is in `area` (left, top, right, bottom), in order of slot.
    /// `charge` is called before each piece of work, with whether that is a search of the index rather
    /// than a look at the next row, and may stop it.
    pub fn within<E>(
        &self,
        area: [i64; 4],
        found: &mut Vec<u32>,
        mut charge: impl FnMut(bool) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(column) = self.schema.position_column() else { return Ok(()) };
        let Some(index) = &self.indexes[column] else { return Ok(()) };
        let first = found.len();
        let [left, top, right, bottom] = area;
        index.near(area, |slot| {
            charge(slot.is_none())?;
            found.extend(slot.filter(|&slot| {
                let position = self.columns[column].get(slot);
                (left..=right).contains(&position[0]) && (top..=bottom).contains(&position[1])
            }));
            Ok(())
        })?;
        found[first..].sort_unstable();
        Ok(())
    }

    /// Every column that is saved and fingerprinted, in that order: life, sleep, then the schema's.
    pub fn stored(&self) -> impl Iterator<Item = &Column> {
        [&self.life, &self.sleep].into_iter().chain(&self.columns)
    }

    /// One row's value in each of the [stored](Table::stored) columns.
    pub(crate) fn stored_row(&self, slot: u32) -> impl Iterator<Item = &[i64]> {
        let record = self.record_of(slot);
        let values = self.columns.iter().map(move |column| column.get(slot));
        [self.life.get(record), self.sleep.get(record)].into_iter().chain(values)
    }

    pub(crate) fn stored_mut(&mut self) -> impl Iterator<Item = &mut Column> {
        [&mut self.life, &mut self.sleep].into_iter().chain(&mut self.columns)
    }
}
