//! Questions about any table.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use super::Cx;
use crate::any::{Prototype, Singleton, Table, Value};
use crate::values::{only_cell, with_cells};
use crate::{Column, Number, Point, Ref, host};

/// A scan asks for about this many cells at a time, so that a table of any size fits in memory.
const PAGE_CELLS: usize = 2048;

/// No answer may be longer than the mod's `query_cells` quota; a scan may be of any length.
impl Cx {
    /// One cell, or `None` if the entity is not alive.
    #[inline]
    pub fn get<T: Table, V: Value>(&self, entity: Ref<T>, column: Column<T, V>) -> Option<V> {
        one(column.id(), entity, V::CELLS, V::IS_HEAP, V::from_cells)
    }

    /// A copy of all the columns that `T` lists, or `None` if the entity is not alive.
    #[inline]
    pub fn row<T: Table>(&self, entity: Ref<T>) -> Option<T> {
        one(T::ID, entity, T::CELLS, T::IS_HEAP, T::from_cells)
    }

    /// Whether the entity exists.
    #[inline]
    pub fn is_alive<T: Table>(&self, entity: Ref<T>) -> bool {
        let (source, width, is_heap) = const { short_source::<T>() };
        one(source, entity, width, is_heap, |_| ()).is_some()
    }

    /// [`get`](Cx::get) for many entities, in one call of the host.
    #[inline]
    pub fn get_many<T: Table, V: Value>(&self, entities: &[Ref<T>], column: Column<T, V>) -> Vec<Option<V>> {
        if V::IS_HEAP {
            return many_of_any_length(column.id(), entities, V::CELLS, V::measure, V::from_cells);
        }
        many(column.id(), entities, V::CELLS, V::from_cells)
    }

    /// [`row`](Cx::row) for many entities, in one call of the host.
    #[inline]
    pub fn rows<T: Table>(&self, entities: &[Ref<T>]) -> Vec<Option<T>> {
        if T::IS_HEAP {
            return many_of_any_length(T::ID, entities, T::CELLS, T::measure, T::from_cells);
        }
        many(T::ID, entities, T::CELLS, T::from_cells)
    }

    /// Every living entity of a table with its row, sleepers too, in order of slot.
    #[inline]
    pub fn scan<T: Table>(&self) -> Scan<T, T> {
        Scan::new(T::ID, T::CELLS, T::measure, T::from_cells)
    }

    /// Every living entity of a table with one column's value, in order of slot.
    #[inline]
    pub fn scan_column<T: Table, V: Value>(&self, column: Column<T, V>) -> Scan<T, V> {
        Scan::new(column.id(), V::CELLS, V::measure, V::from_cells)
    }

    /// A singleton's one row, as the target of an effect; none if its mod is absent.
    #[inline]
    pub fn singleton<T: Singleton>(&self) -> Ref<T> {
        #[cfg(not(target_arch = "wasm32"))]
        host::provide_singleton::<T>();
        let cells = host::scan(const { short_source::<T>().0 }, 0, 1);
        Ref::from_bits(cells.first().copied().unwrap_or(0))
    }

    /// A singleton's cell; zero if its mod is absent. An `#[of]` parameter is faster.
    #[inline]
    pub fn single<T: Singleton, V: Value>(&self, column: Column<T, V>) -> V {
        #[cfg(not(target_arch = "wasm32"))]
        host::provide_singleton::<T>();
        host::scan(column.id(), 0, 1).get(1..).map_or(V::BLANK, V::from_cells)
    }

    /// The entities with this value in an `#[index]` column, in order of slot.
    #[inline]
    pub fn find<T: Table, V: crate::Value>(&self, column: Column<T, V>, value: V) -> Vec<Ref<T>> {
        self.find_range(column, value..=value, u32::MAX)
    }

    /// The first entity with this value in an `#[index]` column.
    #[inline]
    pub fn find_first<T: Table, V: crate::Value>(&self, column: Column<T, V>, value: V) -> Option<Ref<T>> {
        host::find_first(column.id(), only_cell(value)).map(Ref::from_bits)
    }

    /// The first `limit` entities whose value in an `#[index]` column is in `range`, in order of value
    /// and then of slot.
    #[inline]
    pub fn find_range<T: Table, V: crate::Value>(
        &self,
        column: Column<T, V>,
        range: RangeInclusive<V>,
        limit: u32,
    ) -> Vec<Ref<T>> {
        references(host::find(column.id(), only_cell(*range.start()), only_cell(*range.end()), limit))
    }

    /// The entities whose `#[position]` is in the rectangle with these opposite corners, edges included,
    /// in order of slot.
    #[inline]
    pub fn within<T: Table>(&self, corner: Point, opposite: Point) -> Vec<Ref<T>> {
        let (left, right) = (corner.x.min(opposite.x), corner.x.max(opposite.x));
        let (top, bottom) = (corner.y.min(opposite.y), corner.y.max(opposite.y));
        references(host::within(T::ID, left.to_bits(), top.to_bits(), right.to_bits(), bottom.to_bits()))
    }

    /// The sum of a column. It is exact until it is clamped to the range of `V`.
    #[inline]
    pub fn sum<T: Table, V: Number>(&self, column: Column<T, V>) -> V {
        V::from_cells(&host::sum(column.id(), None))
    }

    /// The number of a table's entities.
    #[inline]
    pub fn count<T: Table>(&self) -> i64 {
        host::sum(T::ID, None)[0]
    }

    /// The sums of a column, grouped by the entity to which `by` refers.
    #[inline]
    pub fn sum_by<T: Table, V: Number, G>(
        &self,
        column: Column<T, V>,
        by: Column<T, Ref<G>>,
    ) -> Groups<G, V> {
        Groups { cells: host::sum(column.id(), Some(by.id())), types: PhantomData }
    }

    /// For each entity to which `by` refers, the number of rows that do.
    #[inline]
    pub fn count_by<T: Table, G>(&self, by: Column<T, Ref<G>>) -> Groups<G, i64> {
        Groups { cells: host::sum(T::ID, Some(by.id())), types: PhantomData }
    }

    /// The prototype of this name.
    #[inline]
    pub fn named<T: Prototype>(&self, name: &str) -> Option<Ref<T>> {
        Ref::from_bits(host::named(T::ID, name)).some()
    }
}

/// What to ask for to learn only whether a row is there: its id, its width, and whether it has heap values. Those are
/// avoided if the table has any other column.
const fn short_source<T: Table>() -> (u64, usize, bool) {
    let mut columns = T::LAYOUT;
    while T::IS_HEAP
        && let [column, rest @ ..] = columns
    {
        if !column.is_heap {
            return (column.id, column.cells, false);
        }
        columns = rest;
    }
    (T::ID, T::CELLS, T::IS_HEAP)
}

#[inline(always)]
fn one<T, V>(
    source: u64,
    entity: Ref<T>,
    width: usize,
    is_heap: bool,
    load: impl FnOnce(&[i64]) -> V,
) -> Option<V> {
    let entity = entity.some()?.to_bits();
    if is_heap {
        let cells = host::get(source, &[entity]);
        return (cells[0] != 0).then(|| load(&cells[1..]));
    }
    with_cells(1 + width, |cells| {
        host::get_into(source, entity, cells);
        (cells[0] != 0).then(|| load(&cells[1..]))
    })
}

#[inline]
fn many<T, V>(source: u64, entities: &[Ref<T>], width: usize, load: fn(&[i64]) -> V) -> Vec<Option<V>> {
    let entities: Vec<i64> = entities.iter().map(|entity| entity.to_bits()).collect();
    let cells = host::get(source, &entities);
    let rows = (0..entities.len()).map(|row| cells.get(row * (1 + width)..(row + 1) * (1 + width)));
    rows.map(|row| row.filter(|row| row[0] != 0).map(|row| load(&row[1..]))).collect()
}

fn many_of_any_length<T, V>(
    source: u64,
    entities: &[Ref<T>],
    width: usize,
    measure: fn(&[i64]) -> usize,
    load: fn(&[i64]) -> V,
) -> Vec<Option<V>> {
    let entities: Vec<i64> = entities.iter().map(|entity| entity.to_bits()).collect();
    let cells = host::get(source, &entities);
    let mut rest = &cells[..];
    let next = |_| {
        let is_alive = *rest.split_off_first()? != 0;
        let value = rest.split_off(..if is_alive { measure(rest) } else { width })?;
        is_alive.then(|| load(value))
    };
    (0..entities.len()).map(next).collect()
}

#[inline]
fn references<T>(entities: Vec<i64>) -> Vec<Ref<T>> {
    // The standard library reuses the allocation.
    entities.into_iter().map(Ref::from_bits).collect()
}

/// The iterator of [`Cx::scan`] and [`Cx::scan_column`].
///
/// It fetches many rows at a time, so a serial system may not see its own changes to the rows ahead.
#[must_use]
pub struct Scan<T, V> {
    source: u64,
    width: usize,
    measure: fn(&[i64]) -> usize,
    load: fn(&[i64]) -> V,
    page: Vec<i64>,
    position: usize,
    next_slot: u32,
    table: PhantomData<T>,
}

impl<T, V> Scan<T, V> {
    #[inline]
    fn new(source: u64, width: usize, measure: fn(&[i64]) -> usize, load: fn(&[i64]) -> V) -> Self {
        Self { source, width, measure, load, page: Vec::new(), position: 0, next_slot: 0, table: PhantomData }
    }
}

impl<T, V> Iterator for Scan<T, V> {
    type Item = (Ref<T>, V);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let mut stride = 1 + self.width;
        if self.position == self.page.len() {
            self.page = host::scan(self.source, self.next_slot, (PAGE_CELLS / stride).max(1) as u32);
            self.position = 0;
        }
        // Every heap value needs dropping, so for the others this is not even compiled.
        if std::mem::needs_drop::<V>() {
            stride = 1 + (self.measure)(self.page.get(self.position + 1..)?);
        }
        let row = self.page.get(self.position..self.position + stride)?;
        self.position += stride;
        self.next_slot = row[0] as u32 + 1;
        Some((Ref::from_bits(row[0]), (self.load)(&row[1..])))
    }
}

/// A number for each entity of table `G`: the answer of [`Cx::sum_by`] and [`Cx::count_by`].
pub struct Groups<G, V> {
    cells: Vec<i64>,
    types: PhantomData<(Ref<G>, V)>,
}

impl<G, V: Number> Groups<G, V> {
    /// One entity's number; zero if no row refers to it.
    pub fn get(&self, entity: Ref<G>) -> V {
        let pairs = self.cells.as_chunks::<2>().0;
        let found = pairs.binary_search_by_key(&entity, |pair| Ref::from_bits(pair[0]));
        found.map_or(V::ZERO, |position| V::from_cells(&pairs[position][1..]))
    }

    /// The entities to which some row refers, each with its number, in order of slot.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Ref<G>, V)> {
        self.cells.as_chunks::<2>().0.iter().map(|pair| (Ref::from_bits(pair[0]), V::from_cells(&pair[1..])))
    }
}
