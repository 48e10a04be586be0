//! Texts as cells: the length in bytes, and then UTF-8, eight bytes to a cell.

use std::borrow::Cow;

/// Appends a text as a `String` holds it. A `Text` has zeros after that, to fill its room.
pub fn append_text(text: &str, cells: &mut Vec<i64>) {
    cells.push(text.len() as i64);
    let start = cells.len();
    cells.resize(start + text.len().div_ceil(8), 0);
    bytemuck::cast_slice_mut(&mut cells[start..])[..text.len()].copy_from_slice(text.as_bytes());
}

/// The `Text` or the `String` at the start of cells that have been checked.
pub fn text_in(cells: &[i64]) -> Cow<'_, str> {
    String::from_utf8_lossy(&bytemuck::cast_slice(&cells[1..])[..cells[0] as usize])
}
