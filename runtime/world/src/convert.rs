//! Between values as people write them and cells.

use std::fmt;

use modstep_core::{Fx, Value, whole_number};

use crate::suggest::LISTED_MAX;
use crate::{Field, Hints, TableKind, Type, Union, Variants, World, append_text, entity, text_in};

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
        let end_max = cells.len() + Type::VALUE_CELLS_MAX;
        Encoder { world: self, cells, hints, end_max }.encode(ty, value)
    }
}

/// Makes the cells of one value.
struct Encoder<'a> {
    world: &'a World,
    cells: &'a mut Vec<i64>,
    hints: &'a mut Hints,
    /// The length of `cells` past which the value is too long.
    end_max: usize,
}

impl Encoder<'_> {
    fn encode(&mut self, ty: &Type, value: &Value) -> Result<(), ValueError> {
        let Self { world, cells, hints, .. } = self;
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
            (Type::Enum(variants), Value::Text(name)) => cells.push(choose(variants, name, hints)? as i64),
            (Type::Ref(_) | Type::Option(_), Value::None) => self.pad(ty.width()),
            (Type::Ref(table), Value::Number(text) | Value::Text(text)) => {
                let missing = |cause: String| ValueError {
                    missing_row: Some(Box::new((table.to_string(), text.to_string()))),
                    ..cause.into()
                };
                cells.push(world.refer(table, text, hints).map_err(missing)?)
            }
            (Type::Text(max), Value::Text(text)) if text.len() > *max as usize => {
                return Err(format!("the text takes {} bytes; shorten it to {max}", text.len()).into());
            }
            (Type::String, Value::Text(text)) if text.len() / 8 > Type::VALUE_CELLS_MAX => {
                return Err(too_long());
            }
            (Type::Text(_) | Type::String, Value::Text(text)) => {
                append_text(text, cells);
                self.pad((ty.width() - 1).saturating_sub(text.len().div_ceil(8)));
            }
            (Type::List { max, .. }, Value::List(items)) if items.len() > *max as usize => {
                return Err(format!("the list has {} values; shorten it to {max}", items.len()).into());
            }
            (Type::List { of, max }, Value::List(items)) => {
                cells.push(items.len() as i64);
                self.encode_items(std::iter::repeat(&**of), items)?;
                self.pad((*max as usize - items.len()) * of.width());
            }
            (Type::Vec(of), Value::List(items)) => {
                cells.push(items.len() as i64);
                self.encode_items(std::iter::repeat(&**of), items)?;
            }
            (Type::Array { of, length }, Value::List(items)) => {
                check_count(items, *length as usize)?;
                self.encode_items(std::iter::repeat(&**of), items)?;
            }
            // TOML has no way to write nothing.
            (Type::Option(_), Value::Record(given)) if given.is_empty() => self.pad(ty.width()),
            (Type::Option(of), _) => {
                cells.push(1);
                self.encode(of, value)?;
            }
            (Type::Union(union), Value::Text(name)) => self.encode_variant(ty, union, name, None)?,
            (Type::Union(union), Value::Record(given)) if let [(name, held)] = &given[..] => {
                self.encode_variant(ty, union, name, Some(held))?
            }
            (Type::Record(fields), Value::Record(given)) => self.encode_record(fields, given)?,
            _ => return Err(format!("expected {}, but found {}", expected(ty), value.sort()).into()),
        }
        if self.cells.len() > self.end_max { Err(too_long()) } else { Ok(()) }
    }

    fn pad(&mut self, count: usize) {
        self.cells.resize(self.cells.len() + count, 0);
    }

    fn encode_items<'t>(
        &mut self,
        types: impl Iterator<Item = &'t Type>,
        items: &[Value],
    ) -> Result<(), ValueError> {
        for (position, (ty, item)) in types.zip(items).enumerate() {
            self.encode(ty, item).map_err(|error| error.inside(&format!("[{position}]")))?;
        }
        Ok(())
    }

    fn encode_variant(
        &mut self,
        ty: &Type,
        union: &Union,
        name: &str,
        held: Option<&Value>,
    ) -> Result<(), ValueError> {
        let position = choose(union.names(), name, self.hints)?;
        let held_type = union.types()[position].as_ref();
        self.cells.push(position as i64);
        match (held_type, held) {
            (None, None) => {}
            (None, Some(_)) => return Err(format!("`{name}` holds no value; write just \"{name}\"").into()),
            (Some(ty), None) => {
                let wanted = expected_in_variant(ty);
                return Err(format!("`{name}` holds {wanted}; write it like {{ {name} = … }}").into());
            }
            (Some(ty), Some(held)) => {
                self.encode_held(ty, held).map_err(|error| error.inside(&format!(".{name}")))?
            }
        }
        self.pad(ty.width() - 1 - held_type.map_or(0, Type::width));
        Ok(())
    }

    /// Encodes what a variant holds.
    fn encode_held(&mut self, ty: &Type, value: &Value) -> Result<(), ValueError> {
        match (ty.tuple_fields(), value) {
            (None, _) => self.encode(ty, value),
            (Some(fields), Value::List(items)) => {
                check_count(items, fields.len())?;
                self.encode_items(fields.iter().map(|field| &field.ty), items)
            }
            (Some(_), _) => {
                Err(format!("expected {}, but found {}", expected_in_variant(ty), value.sort()).into())
            }
        }
    }

    fn encode_record(&mut self, fields: &[Field], given: &[(String, Value)]) -> Result<(), ValueError> {
        if let Some((name, _)) = given.iter().find(|(name, _)| fields.iter().all(|field| field.name != *name))
        {
            let message = format!("there is no field {}", quote(&Value::Text(name.clone())));
            return Err(self.hints.add(message, name, fields.iter().map(|field| field.name.as_str())).into());
        }
        for Field { name, ty } in fields {
            match given.iter().find(|(key, _)| key == name) {
                Some((_, value)) => self.encode(ty, value).map_err(|e| e.inside(&format!(".{name}")))?,
                None if ty.may_be_left_out() => self.pad(ty.width()),
                None => return Err(format!("`{name}` is missing; give it {}", expected(ty)).into()),
            }
        }
        Ok(())
    }
}

fn choose(variants: &Variants, name: &str, hints: &mut Hints) -> Result<usize, String> {
    variants.position(name).ok_or_else(|| {
        let known = variants.iter().map(String::as_str);
        hints.add(format!("{} is not a choice", quote(&name.into())), name, known)
    })
}

fn check_count(items: &[Value], wanted: usize) -> Result<(), String> {
    match items.len() {
        count if count == wanted => Ok(()),
        count => Err(format!("the list has {count} values; give it exactly {wanted}")),
    }
}

fn too_long() -> ValueError {
    format!("the value takes more than the limit of {} bytes; shorten it", 8 * Type::VALUE_CELLS_MAX).into()
}

impl World {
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
    pub fn decode(&self, ty: &Type, mut cells: &[i64]) -> Value {
        self.decode_next(ty, &mut cells)
    }

    /// Takes a value from the front of `cells`.
    pub fn decode_next(&self, ty: &Type, cells: &mut &[i64]) -> Value {
        let start = *cells;
        let first = start[0];
        if !matches!(ty, Type::Record(_) | Type::Array { .. }) {
            *cells = &start[1..];
        }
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
            Type::Text(_) | Type::String => {
                *cells = &cells[(ty.width() - 1).max((first as usize).div_ceil(8))..];
                Value::Text(text_in(start).into())
            }
            Type::List { of, max } => {
                let items = (0..first).map(|_| self.decode_next(of, cells)).collect();
                *cells = &cells[(*max as usize - first as usize) * of.width()..];
                Value::List(items)
            }
            Type::Vec(of) => Value::List((0..first).map(|_| self.decode_next(of, cells)).collect()),
            Type::Array { of, length } => {
                Value::List((0..*length).map(|_| self.decode_next(of, cells)).collect())
            }
            Type::Record(fields) => {
                let values =
                    fields.iter().map(|Field { name, ty }| (name.clone(), self.decode_next(ty, cells)));
                Value::Record(values.collect())
            }
            Type::Option(of) if first == 0 => {
                *cells = &cells[of.width()..];
                Value::None
            }
            Type::Option(of) => self.decode_next(of, cells),
            Type::Union(union) => {
                let name = union.names()[first as usize].clone();
                let held_type = union.types()[first as usize].as_ref();
                let value = match held_type {
                    Some(ty) => Value::Record(vec![(name, self.decode_held(ty, cells))]),
                    None => Value::Text(name),
                };
                *cells = &cells[ty.width() - 1 - held_type.map_or(0, Type::width)..];
                value
            }
        }
    }

    fn decode_held(&self, ty: &Type, cells: &mut &[i64]) -> Value {
        match ty.tuple_fields() {
            Some(fields) => {
                Value::List(fields.iter().map(|field| self.decode_next(&field.ty, cells)).collect())
            }
            None => self.decode_next(ty, cells),
        }
    }
}

fn expected_in_variant(ty: &Type) -> String {
    ty.tuple_fields().map_or_else(|| expected(ty), |fields| format!("a list of {} values", fields.len()))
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
        Type::Text(_) | Type::String => "text".into(),
        Type::List { .. } | Type::Vec(_) => "a list".into(),
        Type::Array { length, .. } => format!("a list of {length} values"),
        Type::Option(of) => expected(of),
        Type::Union(_) => format!("one variant of {}, as \"name\" or {{ name = value }}", ty.abridged()),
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
