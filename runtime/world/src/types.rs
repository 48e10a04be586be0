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
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
}

impl Type {
    /// The most cells that a value can take.
    pub const WIDTH_MAX: usize = 256;

    /// The cells of one value. It saturates, so that it is safe to ask before [`Type::verify`].
    pub fn width(&self) -> usize {
        match self {
            Self::Fx | Self::Int | Self::Bool | Self::Enum(_) | Self::Ref(_) => 1,
            Self::Text(bytes) => 1 + bytes.div_ceil(8) as usize,
            Self::List { of, max } => of.width().saturating_mul(*max as usize).saturating_add(1),
            Self::Record(fields) => fields.iter().fold(0, |sum, field| field.ty.width().saturating_add(sum)),
        }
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
            Self::List { of, .. } => of.verify(),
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
        matches!(self, Self::Bool | Self::Ref(_) | Self::Text(_) | Self::List { .. })
    }

    /// The type as a message shows it. The text of a large type is cut short, and the rest is never made.
    pub fn abridged(&self) -> String {
        let mut text = Abridged::default();
        if write!(text, "{self}").is_err() {
            text.0.push('…');
        }
        text.0
    }

    /// Visits this type and every type inside it.
    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        match self {
            Self::List { of, .. } => of.visit_mut(visit),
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
            Self::Record(fields) => {
                for (position, Field { name, ty }) in fields.iter().enumerate() {
                    write!(f, "{}{name}: {ty}", if position == 0 { "{ " } else { ", " })?;
                }
                f.write_str(" }")
            }
        }
    }
}
