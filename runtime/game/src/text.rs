//! Laying out text for people.

use std::fmt::{Display, Write};

/// A longer cell sticks out, so that one of them does not pad every other row to its length.
const WIDTH_MAX: usize = 120;

/// Rows as aligned columns. Those whose positions are in `right` are aligned to the right.
pub fn columns(rows: &[Vec<String>], right: &[usize]) -> String {
    let width = |at: usize| {
        rows.iter()
            .filter_map(|row| row.get(at))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
            .min(WIDTH_MAX)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let lines = rows.iter().map(|row| {
        let cells = row.iter().zip(&widths).enumerate().map(|(at, (cell, width))| {
            let room = " ".repeat(width.saturating_sub(cell.chars().count()));
            if right.contains(&at) { format!("  {room}{cell}") } else { format!("  {cell}{room}") }
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    });
    lines.collect()
}

/// A whole number with its thousands set apart.
pub fn thousands(number: impl ToString) -> String {
    let mut text = number.to_string();
    let first_digit = usize::from(text.starts_with('-'));
    for at in (first_digit + 1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// A title with its lines indented beneath it.
pub fn section(title: &str, lines: &[impl Display]) -> String {
    let mut text = if lines.is_empty() { format!("{title}: none\n") } else { format!("{title}:\n") };
    for line in lines {
        _ = writeln!(text, "  {line}");
    }
    text
}
