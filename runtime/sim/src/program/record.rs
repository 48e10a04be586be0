//! From a prototype's fields, or a command's arguments, to the cells of a row.

use std::fmt;

use modstep_core::Value;
use modstep_world::{ColumnSchema, Hints, TableKind, ValueError, World};

use crate::RUNTIME;
use crate::program::LinkedTable;

/// Why a record is not a row of its table.
#[derive(Clone, Debug)]
pub struct FieldError {
    /// The field at fault, if one that was given is.
    pub field: Option<String>,
    pub message: String,
    /// As in [`ValueError`].
    pub missing_row: Option<Box<(String, String)>>,
}

impl fmt::Display for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Each column that the record gives, and its cells. There is at least one error if there are any.
pub(crate) fn encode_record(
    world: &World,
    table: &LinkedTable,
    record: &Value,
    hints: &mut Hints,
) -> Result<Vec<(usize, Vec<i64>)>, Vec<FieldError>> {
    let fields = match record {
        Value::Record(fields) => &fields[..],
        Value::None => &[],
        other => {
            return Err(vec![FieldError {
                field: None,
                message: format!("expected named values, but found {}", other.sort()),
                missing_row: None,
            }]);
        }
    };
    // Only a command's first error is reported, so no peer should spend time on finding the others.
    let errors_max = if table.schema.kind == TableKind::Command { 1 } else { usize::MAX };
    let mut values = Vec::new();
    let mut errors = Vec::new();
    let mut is_given = vec![false; table.required.len()];
    // A record with more fields than the table has columns must be wrong, so there is no need to read
    // further.
    for (name, value) in fields.iter().take(is_given.len() + 1) {
        let mut missing_row = None;
        let encoded = column_of(table, name, hints).and_then(|column| {
            if std::mem::replace(&mut is_given[column], true) {
                return Err(format!("`{name}` is given twice"));
            }
            let mut cells = Vec::new();
            let inside = |ValueError { path, cause, missing_row: row }| {
                missing_row = row;
                format!("`{name}{path}`: {cause}")
            };
            world
                .encode_with_hints(&table.schema.columns[column].ty, value, &mut cells, hints)
                .map_err(inside)?;
            Ok((column, cells))
        });
        match encoded {
            Ok(value) => values.push(value),
            Err(message) => errors.push(FieldError { field: Some(name.clone()), message, missing_row }),
        }
        if errors.len() == errors_max {
            return Err(errors);
        }
    }
    let missing =
        table.schema.columns.iter().enumerate().filter(|(at, _)| table.required[*at] && !is_given[*at]);
    errors.extend(missing.take(errors_max).map(|(_, column)| FieldError {
        field: None,
        message: format!("`{}` is missing; give it a value of type {}", column.name, column.ty.abridged()),
        missing_row: None,
    }));
    if errors.is_empty() { Ok(values) } else { Err(errors) }
}

/// The names that [`column_of`] takes for a column, the shortest first.
pub(crate) fn spellings(table: &LinkedTable, column: usize) -> Vec<String> {
    let ColumnSchema { owner, name, .. } = &table.schema.columns[column];
    let is_unambiguous = column_of(table, name, &mut Hints::at_most(0)) == Ok(column);
    is_unambiguous.then(|| name.clone()).into_iter().chain([format!("{owner}.{name}")]).collect()
}

/// A field is `name`, or `mod.name` where several mods have added a column of that name.
pub(crate) fn column_of(table: &LinkedTable, name: &str, hints: &mut Hints) -> Result<usize, String> {
    let schema = &table.schema;
    let (owner, short_name) = name.split_once('.').unwrap_or((schema.owner(), name));
    let open = || schema.columns.iter().enumerate().filter(|(_, column)| column.owner != RUNTIME);
    if let Some(column) = schema.column(owner, short_name).filter(|_| owner != RUNTIME) {
        return Ok(column);
    }
    match open().filter(|(_, column)| column.name == name).collect::<Vec<_>>()[..] {
        [(column, _)] => Ok(column),
        [(first, _), ..] => {
            Err(format!("several mods add `{name}`; write it like \"{}\"", schema.label(first)))
        }
        [] => {
            let shown: String = name.chars().take(64).flat_map(char::escape_debug).collect();
            let known = open().map(|(_, column)| column.name.as_str());
            Err(hints.add(format!("`{}` has no field `{shown}`", schema.name), name, known))
        }
    }
}
