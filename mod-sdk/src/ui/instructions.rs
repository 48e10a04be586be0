//! Writes the instructions that docs/formats/panels.md specifies.

/// The host refuses a longer text, so it is cut here. A player's words then cannot make a panel fault.
const TEXT_BYTES_MAX: usize = 4096;

/// Appends an instruction, whose cells `operands` appends.
#[inline(always)]
pub(super) fn append_instruction(number: i64, cells: &mut Vec<i64>, operands: impl FnOnce(&mut Vec<i64>)) {
    cells.extend([number, 0]);
    let start = cells.len();
    operands(cells);
    cells[start - 1] = (cells.len() - start) as i64;
}

#[inline(never)]
pub(super) fn append_text(text: &str, cells: &mut Vec<i64>) {
    let bytes = &text.as_bytes()[..text.floor_char_boundary(TEXT_BYTES_MAX)];
    let (words, rest) = bytes.as_chunks();
    cells.reserve(words.len() + 2);
    cells.push(bytes.len() as i64);
    cells.extend(words.iter().map(|word| i64::from_le_bytes(*word)));
    if !rest.is_empty() {
        cells.push(rest.iter().rev().fold(0, |cell, byte| cell << 8 | i64::from(*byte)));
    }
}

/// Sends instructions to the host, unless the run has already failed.
pub(super) fn output(cells: &[i64]) {
    if !cells.is_empty() && !std::thread::panicking() {
        crate::host::output(cells);
    }
}
