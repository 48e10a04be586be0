//! Reading and writing values that follow one another.

use super::any::Value;

/// Takes cells from the front of a list.
#[doc(hidden)]
pub struct Reader<'a>(pub &'a [i64]);

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> &'a [i64] {
        let front;
        (front, self.0) = self.0.split_at(count);
        front
    }

    #[inline(always)]
    pub fn value<V: Value>(&mut self) -> V {
        V::from_cells(self.take(V::measure(self.0)))
    }
}

/// Hands out the cells at the front of a list, to be filled.
#[doc(hidden)]
pub struct Writer<'a>(pub &'a mut [i64]);

impl<'a> Writer<'a> {
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> &'a mut [i64] {
        let front;
        (front, self.0) = std::mem::take(&mut self.0).split_at_mut(count);
        front
    }

    #[inline(always)]
    pub fn value<V: Value>(&mut self, value: &V) {
        value.to_cells(self.take(value.cell_count()));
    }
}
