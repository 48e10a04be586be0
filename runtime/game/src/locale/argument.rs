//! The values that texts are filled in with.

use std::borrow::Cow;

use modstep_core::{Fx, Value};
use modstep_world::{Field, Type};

use crate::{Row, World};

/// A value for a placeholder.
#[derive(Clone)]
pub(crate) enum Argument<'a> {
    None,
    Bool(bool),
    Int(i64),
    Fx(Fx),
    /// Shown as it is.
    Text(Cow<'a, str>),
    /// A locale key, shown as its text.
    Key(&'a str),
    /// A prototype or an entity, shown as its name.
    Row(Row<'a>),
    /// A variant's name and its fields.
    Variant(Cow<'a, str>, Vec<(&'a str, Argument<'a>)>),
    List(Vec<Argument<'a>>),
    Record(Vec<(&'a str, Argument<'a>)>),
}

impl<'a> Row<'a> {
    /// Its value in the column at this position.
    pub(crate) fn argument(self, position: usize) -> Argument<'a> {
        let table = self.table();
        Argument::of_value(table.world(), &table.schema().columns[position].ty, self.value(position))
    }
}

impl<'a> Argument<'a> {
    /// A value that the world has decoded as `ty`.
    pub fn of_value(world: World<'a>, ty: &'a Type, value: Value) -> Self {
        match (ty, value) {
            (_, Value::None) => Self::None,
            (Type::Option(of), value) => Self::of_value(world, of, value),
            (_, Value::Bool(flag)) => Self::Bool(flag),
            (Type::Fx, Value::Number(digits)) => Fx::parse(&digits).map_or(Self::None, Self::Fx),
            (_, Value::Number(digits)) => digits.parse().map_or(Self::None, Self::Int),
            (Type::Enum(_) | Type::Union(_), Value::Text(name)) => Self::Variant(name.into(), Vec::new()),
            (Type::Union(union), Value::Record(mut held)) => {
                let Some((name, value)) = held.pop() else { return Self::None };
                let ty = union.names().position(&name).and_then(|position| union.types()[position].as_ref());
                Self::Variant(
                    name.into(),
                    ty.map(|ty| Self::fields_of_variant(world, ty, value)).unwrap_or_default(),
                )
            }
            (Type::Ref(table), Value::Text(id)) => {
                let row = world.table(table).and_then(|table| table.row(&id));
                row.map_or(Self::Text(id.into()), Self::Row)
            }
            (_, Value::Text(text)) => Self::Text(text.into()),
            (Type::List { of, .. } | Type::Array { of, .. } | Type::Vec(of), Value::List(items)) => {
                Self::List(items.into_iter().map(|item| Self::of_value(world, of, item)).collect())
            }
            (Type::Record(fields), Value::Record(values)) => {
                Self::Record(Self::named(world, fields, values.into_iter().map(|(_, value)| value)))
            }
            (_, other) => Self::Text(other.to_string().into()),
        }
    }

    /// Fields without names are called `0`, `1` and so on.
    fn fields_of_variant(world: World<'a>, ty: &'a Type, value: Value) -> Vec<(&'a str, Self)> {
        match (ty, value) {
            (Type::Record(fields), Value::List(values)) => Self::named(world, fields, values.into_iter()),
            (_, value) => match Self::of_value(world, ty, value) {
                Self::Record(fields) => fields,
                only => vec![("0", only)],
            },
        }
    }

    fn named(
        world: World<'a>,
        fields: &'a [Field],
        values: impl Iterator<Item = Value>,
    ) -> Vec<(&'a str, Self)> {
        let pairs = fields.iter().zip(values);
        pairs.map(|(field, value)| (field.name.as_str(), Self::of_value(world, &field.ty, value))).collect()
    }

    /// The argument that a placeholder names, which may be a field of one: `at.x`.
    pub(super) fn find<'b>(arguments: &'b [(&str, Self)], path: &str) -> Option<&'b Self> {
        let named = |wanted: &str| arguments.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value);
        named(path).or_else(|| {
            let (name, rest) = path.split_once('.')?;
            named(name)?.field(rest)
        })
    }

    /// A field of a record or of a variant, or a field of that.
    pub fn field(&self, path: &str) -> Option<&Self> {
        match self {
            Self::Record(fields) | Self::Variant(_, fields) => Self::find(fields, path),
            _ => None,
        }
    }

    /// Whether `test` holds for it, or for any value within it.
    pub fn any(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::List(items) => items.iter().any(|item| item.any(test)),
                Self::Record(fields) | Self::Variant(_, fields) => {
                    fields.iter().any(|(_, field)| field.any(test))
                }
                _ => false,
            }
    }

    /// The word by which `select` and `name` choose a text.
    pub fn word(&self) -> Cow<'_, str> {
        match self {
            Self::Text(word) | Self::Variant(word, _) => Cow::Borrowed(word),
            Self::Key(key) => Cow::Borrowed(key),
            _ => match self.to_value() {
                Value::Text(id) => id.into(),
                other => other.to_string().into(),
            },
        }
    }

    /// The value as a data file would have it.
    pub(super) fn to_value(&self) -> Value {
        let record = |fields: &[(&str, Self)]| {
            Value::Record(fields.iter().map(|(name, field)| ((*name).to_owned(), field.to_value())).collect())
        };
        match self {
            Self::None => Value::None,
            Self::Bool(flag) => (*flag).into(),
            Self::Int(number) => (*number).into(),
            Self::Fx(number) => (*number).into(),
            Self::Text(text) => text.as_ref().into(),
            Self::Key(key) => (*key).into(),
            Self::Row(row) => row.id().into(),
            Self::Variant(name, fields) if fields.is_empty() => name.as_ref().into(),
            Self::Variant(name, fields) => Value::Record(vec![(name.to_string(), record(fields))]),
            Self::List(items) => Value::List(items.iter().map(Self::to_value).collect()),
            Self::Record(fields) => record(fields),
        }
    }
}
