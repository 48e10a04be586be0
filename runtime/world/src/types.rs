//! The types of values, and how many cells each takes.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use crate::Variants;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Type {
    Fx,
    Int,
    Bool,
    Enum(Variants),
    /// An entity or a prototype of the table of this name.
    Ref(String),
    /// At most this many bytes of UTF-8.
    Text(u32),
    List {
        of: Box<Type>,
        max: u32,
    },
    Record(Vec<Field>),
    /// UTF-8 of any length.
    String,
    /// Any number of values.
    Vec(Box<Type>),
    Option(Box<Type>),
    Array {
        of: Box<Type>,
        length: u32,
    },
    /// An enum whose variants can hold values.
    Union(Union),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Variant>", into = "Vec<Variant>")]
pub struct Union {
    names: Variants,
    /// What each variant holds.
    types: Vec<Option<Type>>,
    /// The width of the widest of those.
    widest: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    pub name: String,
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub ty: Option<Type>,
}

impl Union {
    pub fn names(&self) -> &Variants {
        &self.names
    }

    /// What each variant holds, in the order of [`Union::names`].
    pub fn types(&self) -> &[Option<Type>] {
        &self.types
    }
}

impl From<Vec<Variant>> for Union {
    fn from(variants: Vec<Variant>) -> Self {
        let (names, types): (Vec<_>, Vec<_>) = variants.into_iter().map(|one| (one.name, one.ty)).unzip();
        let widest = types.iter().flatten().map(Type::width).max().unwrap_or(0);
        Self { names: names.into(), types, widest }
    }
}

impl From<Union> for Vec<Variant> {
    fn from(Union { names, types, .. }: Union) -> Self {
        names.iter().cloned().zip(types).map(|(name, ty)| Variant { name, ty }).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
}

impl Type {
    /// The most cells that a value can take while its `Vec`s and `String`s are empty.
    pub const WIDTH_MAX: usize = 256;
    /// The most cells that a value can take with all that it holds.
    pub const VALUE_CELLS_MAX: usize = 1 << 16;

    /// The cells of one value, without what its `Vec`s and `String`s hold. So many zeros are a value of the type.
    /// It saturates, so that it is safe to ask before [`Type::verify`].
    pub fn width(&self) -> usize {
        match self {
            Self::Fx | Self::Int | Self::Bool | Self::Enum(_) | Self::Ref(_) => 1,
            Self::String | Self::Vec(_) => 1,
            Self::Text(bytes) => 1 + bytes.div_ceil(8) as usize,
            Self::List { of, max } => of.width().saturating_mul(*max as usize).saturating_add(1),
            Self::Array { of, length } => of.width().saturating_mul(*length as usize),
            Self::Record(fields) => fields.iter().fold(0, |sum, field| field.ty.width().saturating_add(sum)),
            Self::Option(of) => of.width().saturating_add(1),
            Self::Union(union) => union.widest.saturating_add(1),
        }
    }

    /// Whether its values differ in length, because it has a `Vec` or a `String`.
    pub fn is_heap(&self) -> bool {
        self.contains(&|ty| matches!(ty, Self::String | Self::Vec(_)))
    }

    /// Whether each of its values is a single cell.
    pub fn is_one_cell(&self) -> bool {
        self.width() == 1 && !self.is_heap()
    }

    /// Whether `is_wanted` is true of this type, or of any type inside it.
    pub fn contains(&self, is_wanted: &impl Fn(&Self) -> bool) -> bool {
        is_wanted(self)
            || match self {
                Self::List { of, .. } | Self::Array { of, .. } | Self::Vec(of) | Self::Option(of) => {
                    of.contains(is_wanted)
                }
                Self::Record(fields) => fields.iter().any(|field| field.ty.contains(is_wanted)),
                Self::Union(union) => union.types.iter().flatten().any(|ty| ty.contains(is_wanted)),
                _ => false,
            }
    }

    /// The fields of a record in which they are named `0`, `1` and so on. People write such a record as a list, if a
    /// variant holds it.
    pub fn tuple_fields(&self) -> Option<&[Field]> {
        let Self::Record(fields) = self else { return None };
        let is_numbered = fields.iter().enumerate().all(|(at, field)| field.name == at.to_string());
        (is_numbered && fields.len() > 1).then_some(fields)
    }

    /// Says why no column can have this type, if that is so.
    pub fn verify(&self) -> Result<(), String> {
        let width = self.width();
        match self {
            _ if width > Self::WIDTH_MAX => {
                Err(format!("a value takes {width} cells, and the limit is {}", Self::WIDTH_MAX))
            }
            Self::Enum(variants) if variants.is_empty() => Err("an enum needs a variant".into()),
            Self::Record(fields) if fields.is_empty() => Err("a record needs a field".into()),
            Self::List { max: 0, .. } => Err("a list needs room for a value".into()),
            Self::Array { length: 0, .. } => Err("an array needs a value".into()),
            Self::Union(union) if union.widest == 0 => {
                Err("a union needs a variant that holds a value".into())
            }
            Self::Option(of) if matches!(**of, Self::Option(_)) => {
                Err("an `Option` cannot hold an `Option`; use an enum of three variants".into())
            }
            Self::List { of, .. } | Self::Array { of, .. } | Self::Vec(of) | Self::Option(of) => of.verify(),
            Self::Union(union) => union.types.iter().flatten().try_for_each(Self::verify),
            Self::Record(fields) => fields.iter().try_for_each(|field| field.ty.verify()),
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Fx | Self::Int)
    }

    pub fn is_point(&self) -> bool {
        matches!(self, Self::Record(fields) if fields.len() == 2 && fields.iter().all(|f| f.ty == Self::Fx))
    }

    /// Whether leaving a value out has an obvious meaning: false, none or empty.
    pub fn may_be_left_out(&self) -> bool {
        matches!(self, Self::Bool | Self::Ref(_) | Self::Option(_))
            || matches!(self, Self::Text(_) | Self::List { .. } | Self::String | Self::Vec(_))
    }

    /// The type as a message shows it. The text of a large type is cut short, and the rest is never made.
    pub fn abridged(&self) -> String {
        let mut text = Abridged::default();
        if write!(text, "{self}").is_err() {
            text.0.push('…');
        }
        text.0
    }

    /// Visits this type and every type inside it. `visit` must not change a type's width.
    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        match self {
            Self::List { of, .. } | Self::Array { of, .. } | Self::Vec(of) | Self::Option(of) => {
                of.visit_mut(visit)
            }
            Self::Union(union) => union.types.iter_mut().flatten().for_each(|ty| ty.visit_mut(visit)),
            Self::Record(fields) => fields.iter_mut().for_each(|field| field.ty.visit_mut(visit)),
            _ => {}
        }
    }
}

/// A text that refuses to grow past the length of a few lines.
#[derive(Default)]
struct Abridged(String);

impl Write for Abridged {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        const BYTES_MAX: usize = 300;
        if self.0.len() + part.len() > BYTES_MAX {
            return Err(fmt::Error);
        }
        self.0.write_str(part)
    }
}

/// Prints much as the SDK spells it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fx => f.write_str("Fx"),
            Self::Int => f.write_str("i64"),
            Self::Bool => f.write_str("bool"),
            Self::Enum(variants) => {
                for (position, variant) in variants.iter().enumerate() {
                    write!(f, "{}{variant}", if position == 0 { "enum { " } else { ", " })?;
                }
                f.write_str(" }")
            }
            Self::Ref(table) => write!(f, "Ref<{table}>"),
            Self::Text(bytes) => write!(f, "Text<{bytes}>"),
            Self::List { of, max } => write!(f, "List<{of}, {max}>"),
            Self::String => f.write_str("String"),
            Self::Vec(of) => write!(f, "Vec<{of}>"),
            Self::Option(of) => write!(f, "Option<{of}>"),
            Self::Array { of, length } => write!(f, "[{of}; {length}]"),
            Self::Union(union) => {
                for (position, (name, ty)) in union.names.iter().zip(&union.types).enumerate() {
                    write!(f, "{}{name}", if position == 0 { "enum { " } else { ", " })?;
                    if let Some(ty) = ty {
                        write!(f, "({ty})")?;
                    }
                }
                f.write_str(" }")
            }
            Self::Record(fields) => {
                for (position, Field { name, ty }) in fields.iter().enumerate() {
                    write!(f, "{}{name}: {ty}", if position == 0 { "{ " } else { ", " })?;
                }
                f.write_str(" }")
            }
        }
    }
}
