//! Searches by a key, which is an index over one or more columns.

use super::Cx;
use crate::any::{Entity, Table};
use crate::values::{Reader, with_cells};
use crate::{KeyColumns, Ref, host};

/// A key has a row from its spawn to its despawn, and does not wait for the step to end. A row that was spawned in this
/// step still reads as not alive, so these give its values too.
impl Cx {
    /// The first row with these values in the first columns of a `key` or a `unique` of its table.
    #[inline]
    pub fn find_row<T: Table, K: KeyColumns<T>>(&self, columns: K, values: K::Values) -> Option<(Ref<T>, T)> {
        next_row(&mut Reader(&search(columns, &values, 1)))
    }

    /// All such rows, in the order of the key's other columns and then of slot.
    #[inline]
    pub fn find_rows<T: Table, K: KeyColumns<T>>(&self, columns: K, values: K::Values) -> Vec<(Ref<T>, T)> {
        let cells = search(columns, &values, u32::MAX);
        let mut reader = Reader(&cells);
        std::iter::from_fn(|| next_row(&mut reader)).collect()
    }

    /// The first row that has the values of `row` in these columns. If there is none, it [spawns](Cx::spawn) `row`.
    ///
    /// # Panics
    ///
    /// In a parallel system, whose rows could not find what the others spawn.
    #[inline]
    pub fn find_or_spawn<T: Entity, K: KeyColumns<T>>(&mut self, columns: K, row: T) -> (Ref<T>, T) {
        assert!(self.run.serial, "only a serial system can use `find_or_spawn`; add `serial` to its options");
        let ids = columns.ids();
        with_cells(row.cell_count(), |cells| {
            row.to_cells(cells);
            let values: Vec<i64> =
                ids.as_ref().iter().flat_map(|id| field::<T>(cells, *id)).copied().collect();
            let found = next_row(&mut Reader(&find_by_key::<T>(ids.as_ref(), &values, 1)));
            found.unwrap_or_else(|| (Ref::from_bits(host::spawn(T::ID, cells)), row))
        })
    }
}

#[inline(always)]
fn search<T: Table, K: KeyColumns<T>>(columns: K, values: &K::Values, limit: u32) -> Vec<i64> {
    with_cells(K::CELLS, |cells| {
        K::to_cells(values, cells);
        find_by_key::<T>(columns.ids().as_ref(), cells, limit)
    })
}

#[inline(always)]
fn find_by_key<T: Table>(columns: &[i64], values: &[i64], limit: u32) -> Vec<i64> {
    #[cfg(not(target_arch = "wasm32"))]
    host::provide_keys::<T>();
    host::find_by_key(T::ID, columns, values, limit)
}

#[inline]
fn next_row<T: Table>(reader: &mut Reader<'_>) -> Option<(Ref<T>, T)> {
    let entity = *reader.0.split_off_first()?;
    let cells = T::measure(reader.0);
    Some((Ref::from_bits(entity), T::from_cells(reader.take(cells))))
}

/// One column's part of a row.
fn field<T: Table>(mut row: &[i64], id: i64) -> &[i64] {
    for column in T::LAYOUT {
        let value;
        (value, row) = row.split_at((column.measure)(row));
        if column.id as i64 == id {
            return value;
        }
    }
    &[]
}
