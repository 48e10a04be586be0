//! Writes a table as CSV or JSON, one row at a time, since it may have millions.

use std::io::{self, BufWriter, Write};

use modstep_game::{Snapshot, Table, Value};
use modstep_mods::{Problem, ProblemKind, Problems, printable};
use modstep_sim::Json;
use modstep_world::suggestion;

use crate::json::RowData;

/// The table of a save that a user has named, as `mod.table`.
///
/// # Errors
///
/// [`ProblemKind::NotFound`], with the nearest name as its fix, or the error of [`Snapshot::world`].
pub fn find_table<'a>(save: &'a Snapshot, name: &str) -> Result<Table<'a>, Problems> {
    let world = save.world()?;
    world.table(name).ok_or_else(|| {
        let hint = suggestion(name, world.tables().map(Table::name));
        let problem = Problem::new(format!("the save has no table `{}`", printable(name)));
        problem.with_kind(ProblemKind::NotFound).with_fix(printable(&hint)).into()
    })
}

/// Writes a table as one JSON object with `table`, `columns` and `rows`. Numbers keep all their digits.
///
/// # Errors
///
/// Any error of `out`.
pub fn write_json(table: Table<'_>, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    let column_names = table.columns();
    let name = serde_json::to_string(table.name())?;
    let columns = serde_json::to_string(&column_names)?;
    write!(out, "{{\"table\":{name},\"columns\":{columns},\"rows\":[")?;
    for (position, row) in table.rows().enumerate() {
        out.write_all(if position == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut out, &RowData::new(row, &column_names))?;
    }
    writeln!(out, "\n]}}")?;
    out.flush()
}

/// Writes a table as CSV. Text that a spreadsheet would run or convert gets an apostrophe before it.
///
/// # Errors
///
/// Any error of `out`.
pub fn write_csv(table: Table<'_>, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    let names: String = table.columns().iter().map(|name| format!(",{}", text_cell(name))).collect();
    writeln!(out, "(id),(asleep){names}")?;
    for row in table.rows() {
        write!(out, "{},{}", text_cell(&row.id()), row.is_asleep())?;
        for value in row.values() {
            match &value {
                Value::None => write!(out, ",")?,
                Value::Bool(_) | Value::Number(_) => write!(out, ",{value}")?,
                Value::Text(text) => write!(out, ",{}", text_cell(text))?,
                Value::List(_) | Value::Record(_) => {
                    write!(out, ",{}", quoted(&serde_json::to_string(&Json(&value))?))?;
                }
            }
        }
        writeln!(out)?;
    }
    out.flush()
}

/// A spreadsheet reads `=1+1` as a formula, `12:1` as a time and `May 5` as a date, even in quotes. It does
/// not convert text that starts with an apostrophe.
fn text_cell(text: &str) -> String {
    let is_plain = text.chars().next().is_none_or(char::is_alphabetic)
        && !text.contains(|character: char| character.is_ascii_digit())
        && !["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_plain { quoted(text) } else { quoted(&format!("'{text}")) }
}

fn quoted(text: &str) -> String {
    let text = printable(text);
    if text.contains([',', ';', '"', '\t']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}
