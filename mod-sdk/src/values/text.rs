//! Texts of a bounded length.

use std::fmt;
use std::ops::Deref;

use super::{Value, any};
use crate::describe::Description;

/// Text of at most `N` bytes, which dereferences to `str`. What does not fit is cut off between two
/// characters.
///
/// ```
/// # use modstep_sdk::Text;
/// assert_eq!(Text::<8>::new("Northumbria"), "Northumb");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Text<const N: usize> {
    length: usize,
    /// Zero from `length` on.
    bytes: [u8; N],
}

impl<const N: usize> Text<N> {
    /// As much of `text` as fits.
    pub fn new(text: &str) -> Self {
        let mut new = Self::ZERO;
        new.push_str(text);
        new
    }

    /// Appends as much of `text` as fits.
    pub fn push_str(&mut self, text: &str) {
        let kept = text.floor_char_boundary(N - self.length);
        self.bytes[self.length..][..kept].copy_from_slice(&text.as_bytes()[..kept]);
        self.length += kept;
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        // The host stores only UTF-8.
        str::from_utf8(&self.bytes[..self.length]).unwrap_or_default()
    }
}

impl<const N: usize> Value for Text<N> {
    const ZERO: Self = Self { length: 0, bytes: [0; N] };
}

impl<const N: usize> any::Value for Text<N> {
    const BLANK: Self = Self::ZERO;
    const CELLS: usize = 1 + N.div_ceil(8);

    #[inline]
    fn from_cells(cells: &[i64]) -> Self {
        let mut bytes = [0; N];
        for (bytes, cell) in bytes.chunks_mut(8).zip(&cells[1..]) {
            bytes.copy_from_slice(&cell.to_le_bytes()[..bytes.len()]);
        }
        Self { length: (cells[0] as usize).min(N), bytes }
    }

    #[inline]
    fn to_cells(&self, cells: &mut [i64]) {
        write_bytes(self.length, &self.bytes, cells);
    }

    fn describe(description: &mut Description) {
        description.text("{ text = ");
        description.number(N as i64);
        description.text(" }");
    }
}

/// Writes a text's length, and then `bytes`, eight to a cell.
#[inline(always)]
pub(super) fn write_bytes(length: usize, bytes: &[u8], cells: &mut [i64]) {
    cells[0] = length as i64;
    for (bytes, cell) in bytes.chunks(8).zip(&mut cells[1..]) {
        let mut padded = [0; 8];
        padded[..bytes.len()].copy_from_slice(bytes);
        *cell = i64::from_le_bytes(padded);
    }
}

impl<const N: usize> Default for Text<N> {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<const N: usize> Deref for Text<N> {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl<const N: usize> From<&str> for Text<N> {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl<const N: usize> PartialEq<&str> for Text<N> {
    fn eq(&self, other: &&str) -> bool {
        self.bytes[..self.length] == *other.as_bytes()
    }
}

/// Lets `write!` append. It never fails.
impl<const N: usize> fmt::Write for Text<N> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}

impl<const N: usize> fmt::Display for Text<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl<const N: usize> fmt::Debug for Text<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}
