//! Between values as people write them and cells.

use std::fmt;

use modstep_core::{Fx, Value, whole_number};

use crate::suggest::LISTED_MAX;
use crate::{Field, Hints, TableKind, Type, World, entity};

/// Why a value does not fit a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueError {
    /// Where in the value, such as `[2].item`; empty for the whole of it.
    pub path: String,
    pub cause: String,
    /// The table and the name of the row, if the cause is a reference to a row that is not there.
    pub missing_row: Option<Box<(String, String)>>,
}

impl ValueError {
    fn inside(mut self, step: &str) -> Self {
        self.path.insert_str(0, step);
        self
    }
}

impl From<String> for ValueError {
    fn from(cause: String) -> Self {
        Self { path: String::new(), cause, missing_row: None }
    }
}

impl fmt::Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.trim_start_matches('.') {
            "" => f.write_str(&self.cause),
            path => write!(f, "in `{path}`: {}", self.cause),
        }
    }
}

impl World {
    /// Appends the cells of `value` to `cells`.
    pub fn encode(&self, ty: &Type, value: &Value, cells: &mut Vec<i64>) -> Result<(), ValueError> {
        self.encode_with_hints(ty, value, cells, &mut { Hints::UNLIMITED })
    }

    /// The same, where an error may have a hint only if any is left.
    pub fn encode_with_hints(
        &self,
        ty: &Type,
        value: &Value,
        cells: &mut Vec<i64>,
        hints: &mut Hints,
    ) -> Result<(), ValueError> {
        let end = cells.len() + ty.width();
        match (ty, value) {
            (Type::Fx, Value::Number(text) | Value::Text(text)) => {
                let number = Fx::parse(text).map_err(|error| format!("{}: {error}", quote(value)))?;
                cells.push(number.to_bits());
            }
            (Type::Int, Value::Number(text) | Value::Text(text)) => {
                cells.push(
                    whole_number(text)
                        .ok_or_else(|| format!("{} is not a 64-bit whole number", quote(value)))?,
                );
            }
            (Type::Bool, Value::Bool(flag)) => cells.push(i64::from(*flag)),
            (Type::Enum(variants), Value::Text(name)) => {
                let position = variants.position(name).ok_or_else(|| {
                    let known = variants.iter().map(String::as_str);
                    hints.add(format!("{} is not a choice", quote(value)), name, known)
                })?;
                cells.push(position as i64);
            }
            (Type::Ref(_), Value::None) => {}
            (Type::Ref(table), Value::Number(text) | Value::Text(text)) => {
                let missing = |cause: String| ValueError {
                    missing_row: Some(Box::new((table.to_string(), text.to_string()))),
                    ..cause.into()
                };
                cells.push(self.refer(table, text, hints).map_err(missing)?)
            }
            (Type::Text(max), Value::Text(text)) if text.len() > *max as usize => {
                return Err(format!("the text takes {} bytes; shorten it to {max}", text.len()).into());
            }
            (Type::Text(_), Value::Text(text)) => {
                let start = cells.len() + 1;
                cells.push(text.len() as i64);
                cells.resize(end, 0);
                bytemuck::cast_slice_mut(&mut cells[start..])[..text.len()].copy_from_slice(text.as_bytes());
            }
            (Type::List { max, .. }, Value::List(items)) if items.len() > *max as usize => {
                return Err(format!("the list has {} values; shorten it to {max}", items.len()).into());
            }
            (Type::List { of, .. }, Value::List(items)) => {
                cells.push(items.len() as i64);
                for (position, item) in items.iter().enumerate() {
                    self.encode_with_hints(of, item, cells, hints)
                        .map_err(|error| error.inside(&format!("[{position}]")))?;
                }
            }
            (Type::Record(fields), Value::Record(given)) => {
                self.encode_record(fields, given, cells, hints)?
            }
            _ => return Err(format!("expected {}, but found {}", expected(ty), value.sort()).into()),
        }
        cells.resize(end, 0);
        Ok(())
    }

    fn encode_record(
        &self,
        fields: &[Field],
        given: &[(String, Value)],
        cells: &mut Vec<i64>,
        hints: &mut Hints,
    ) -> Result<(), ValueError> {
        if let Some((name, _)) = given.iter().find(|(name, _)| fields.iter().all(|field| field.name != *name))
        {
            let message = format!("there is no field {}", quote(&Value::Text(name.clone())));
            return Err(hints.add(message, name, fields.iter().map(|field| field.name.as_str())).into());
        }
        for Field { name, ty } in fields {
            match given.iter().find(|(key, _)| key == name) {
                Some((_, value)) => self
                    .encode_with_hints(ty, value, cells, hints)
                    .map_err(|e| e.inside(&format!(".{name}")))?,
                None if ty.may_be_left_out() => cells.resize(cells.len() + ty.width(), 0),
                None => return Err(format!("`{name}` is missing; give it {}", expected(ty)).into()),
            }
        }
        Ok(())
    }

    /// The id that `text` means: a prototype's name, `slot:generation`, or the slot of a living entity.
    pub fn refer(&self, table_name: &str, text: &str, hints: &mut Hints) -> Result<i64, String> {
        let quoted = || quote(&Value::Text(text.to_owned()));
        let table = self.find(table_name).ok_or_else(|| format!("`{table_name}` is not in the game"))?;
        let table = &self[table];
        if table.schema().kind == TableKind::Prototype {
            return table.named(text).ok_or_else(|| {
                let known = table.names().iter().map(String::as_str);
                hints.add(format!("`{table_name}` has no {}", quoted()), text, known)
            });
        }
        let id = match whole_number(text).and_then(|slot| u32::try_from(slot).ok()) {
            Some(slot) => table.alive().contains(slot).then(|| table.id(slot)),
            None => entity::parse(text).filter(|id| table.has_issued(*id)),
        };
        id.ok_or_else(|| {
            format!("`{table_name}` has no entity {}; give a slot, or \"slot:generation\"", quoted())
        })
    }

    /// The value in `cells`, which have passed the checks of their type.
    pub fn decode(&self, ty: &Type, cells: &[i64]) -> Value {
        let first = cells[0];
        match ty {
            Type::Fx => Value::Number(Fx::from_bits(first).to_string()),
            Type::Int => Value::Number(first.to_string()),
            Type::Bool => Value::Bool(first != 0),
            Type::Enum(variants) => Value::Text(variants[first as usize].clone()),
            Type::Ref(_) if first == entity::NONE => Value::None,
            Type::Ref(table) => {
                let name =
                    self.find(table).and_then(|table| self[table].names().get(entity::slot(first) as usize));
                Value::Text(name.cloned().unwrap_or_else(|| entity::label(first)))
            }
            Type::Text(_) => Value::Text(
                String::from_utf8_lossy(&bytemuck::cast_slice(&cells[1..])[..first as usize]).into(),
            ),
            Type::List { of, .. } => {
                let items = cells[1..].chunks_exact(of.width()).take(first as usize);
                Value::List(items.map(|item| self.decode(of, item)).collect())
            }
            Type::Record(fields) => {
                let mut rest = cells;
                let values = fields.iter().map(|Field { name, ty }| {
                    let value;
                    (value, rest) = rest.split_at(ty.width());
                    (name.clone(), self.decode(ty, value))
                });
                Value::Record(values.collect())
            }
        }
    }
}

fn expected(ty: &Type) -> String {
    match ty {
        Type::Fx => "a number".into(),
        Type::Int => "a whole number".into(),
        Type::Bool => "true or false".into(),
        Type::Enum(variants) if variants.len() > LISTED_MAX => {
            format!("one of \"{}\" and more", variants[..LISTED_MAX].join("\", \""))
        }
        Type::Enum(variants) => format!("one of \"{}\"", variants.join("\", \"")),
        Type::Ref(table) => format!("one of `{table}`"),
        Type::Text(_) => "text".into(),
        Type::List { .. } => "a list".into(),
        Type::Record(_) => format!("the fields {}", ty.abridged()),
    }
}

/// A value as a message shows it: escaped, and short.
fn quote(value: &Value) -> String {
    const CHARS_MAX: usize = 80;
    let text = value.to_string();
    match text.char_indices().nth(CHARS_MAX) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
