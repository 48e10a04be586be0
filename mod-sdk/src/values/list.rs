//! Lists of a bounded length.

use std::ops::{Deref, DerefMut};
use std::{array, fmt, iter, slice};

use super::{Value, any};
use crate::describe::Description;

/// A list of at most `N` values, which dereferences to a slice. Every row pays for all `N`.
///
/// ```
/// # use modstep_sdk::List;
/// let mut stops: List<i64, 3> = [4, 5].into();
/// stops.push(6);
/// assert_eq!(stops.try_push(7), Err(7));
/// assert_eq!(stops.remove(0), 4);
/// assert_eq!(*stops, [5, 6]);
/// ```
#[derive(Clone, Copy)]
pub struct List<T, const N: usize> {
    length: usize,
    items: [T; N],
}

impl<T: Value, const N: usize> List<T, N> {
    /// An empty list.
    #[inline]
    pub const fn new() -> Self {
        Self { length: 0, items: [T::ZERO; N] }
    }

    /// Whether it holds `N` values.
    #[inline]
    pub const fn is_full(&self) -> bool {
        self.length == N
    }

    /// Appends a value, or gives it back if the list is full.
    #[inline]
    pub fn try_push(&mut self, value: T) -> Result<(), T> {
        *self.items.get_mut(self.length).ok_or(value)? = value;
        self.length += 1;
        Ok(())
    }

    /// Appends a value. Panics if the list is full.
    #[inline]
    #[track_caller]
    pub fn push(&mut self, value: T) {
        assert!(self.try_push(value).is_ok(), "the list is full: it holds {N} values");
    }

    /// Removes the last value.
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        let last = *self.last()?;
        self.length -= 1;
        Some(last)
    }

    /// Inserts a value before the one at `position`. Panics if the list is full or shorter than that.
    #[track_caller]
    pub fn insert(&mut self, position: usize, value: T) {
        assert!(position <= self.length, "the list ends before position {position}");
        self.push(value);
        self.items.copy_within(position..self.length - 1, position + 1);
        self[position] = value;
    }

    /// Removes the value at `position`, and moves the rest up. Panics if there is none.
    #[track_caller]
    pub fn remove(&mut self, position: usize) -> T {
        let removed = self[position];
        self.copy_within(position + 1.., position);
        self.length -= 1;
        removed
    }

    /// Keeps only the values for which `keep` is true.
    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        *self = self.iter().copied().filter(keep).collect();
    }

    /// Keeps at most the first `length` values.
    #[inline]
    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    /// Removes every value.
    #[inline]
    pub fn clear(&mut self) {
        self.length = 0;
    }
}

impl<T: Value, const N: usize> Value for List<T, N> {
    const ZERO: Self = Self::new();
}

impl<T: Value, const N: usize> any::Value for List<T, N> {
    const BLANK: Self = Self::new();
    const CELLS: usize = 1 + N * T::CELLS;

    #[inline]
    fn from_cells(cells: &[i64]) -> Self {
        let mut list = Self::new();
        list.length = (cells[0] as usize).min(N);
        for (item, cells) in list.iter_mut().zip(cells[1..].chunks_exact(T::CELLS)) {
            *item = T::from_cells(cells);
        }
        list
    }

    #[inline]
    fn to_cells(&self, cells: &mut [i64]) {
        cells.fill(0);
        cells[0] = self.length as i64;
        for (item, cells) in self.iter().zip(cells[1..].chunks_exact_mut(T::CELLS)) {
            item.to_cells(cells);
        }
    }

    fn describe(description: &mut Description) {
        description.text("{ list = { of = ");
        T::describe(description);
        description.text(", max = ");
        description.number(N as i64);
        description.text(" } }");
    }
}

impl<T: Value, const N: usize> Default for List<T, N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T, const N: usize> Deref for List<T, N> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items[..self.length]
    }
}

impl<T, const N: usize> DerefMut for List<T, N> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.length]
    }
}

impl<T: PartialEq, const N: usize> PartialEq for List<T, N> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Eq, const N: usize> Eq for List<T, N> {}

impl<T: fmt::Debug, const N: usize> fmt::Debug for List<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// Panics past `N` values; `take(N)` first to drop those.
impl<T: Value, const N: usize> FromIterator<T> for List<T, N> {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut list = Self::new();
        for value in values {
            list.push(value);
        }
        list
    }
}

/// An array longer than `N` does not compile.
impl<T: Value, const N: usize, const LENGTH: usize> From<[T; LENGTH]> for List<T, N> {
    fn from(values: [T; LENGTH]) -> Self {
        const { assert!(LENGTH <= N, "the array is longer than the list") };
        values.into_iter().collect()
    }
}

impl<T, const N: usize> IntoIterator for List<T, N> {
    type Item = T;
    type IntoIter = iter::Take<array::IntoIter<T, N>>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.items.into_iter().take(self.length)
    }
}

impl<'a, T, const N: usize> IntoIterator for &'a List<T, N> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T, const N: usize> IntoIterator for &'a mut List<T, N> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
