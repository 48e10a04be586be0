//! A table as CSV or JSON. It is written a row at a time, since it may have millions.

use std::io::{self, BufWriter, Write};

use crate::{Problem, Problems, Table, Value, printable};
use modstep_sim::Json;

use super::saves::{RowJson, record};
use crate::cli::answer::Answer;

pub fn export(table: Table<'_>, as_json: bool) -> Result<Answer, Problems> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = if as_json { write_json(table, &mut out) } else { write_csv(table, &mut out) };
    match written.and_then(|()| out.flush()) {
        // A closed stream is the reader's choice.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Problem::new(format!("cannot write the table: {error}")).into())
        }
        _ => Ok(Answer::printed()),
    }
}

fn write_json(table: Table<'_>, out: &mut impl Write) -> io::Result<()> {
    let names = table.columns();
    let (name, columns) = (serde_json::to_string(table.name())?, serde_json::to_string(&names)?);
    write!(out, "{{\"table\":{name},\"columns\":{columns},\"rows\":[")?;
    for (position, row) in table.rows().enumerate() {
        out.write_all(if position == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut *out, &RowJson::new(row, &record(&names, row)))?;
    }
    writeln!(out, "\n]}}")
}

fn write_csv(table: Table<'_>, out: &mut impl Write) -> io::Result<()> {
    let names: String = table.columns().iter().map(|name| format!(",{}", text_cell(name))).collect();
    writeln!(out, "(id),(asleep){names}")?;
    for row in table.rows() {
        write!(out, "{},{}", text_cell(&row.id()), row.is_asleep())?;
        for value in row.values() {
            match &value {
                Value::None => write!(out, ","),
                Value::Bool(_) | Value::Number(_) => write!(out, ",{value}"),
                Value::Text(text) => write!(out, ",{}", text_cell(text)),
                Value::List(_) | Value::Record(_) => {
                    write!(out, ",{}", quoted(&serde_json::to_string(&Json(&value))?))
                }
            }?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// A spreadsheet takes `=1+1` for a formula, `12:1` for a time and `May 5` for a date, in quotes too, but
/// leaves alone what follows an apostrophe.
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
