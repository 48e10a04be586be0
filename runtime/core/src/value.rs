//! Values as people write them, before a column's type gives them a meaning.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use crate::Fx;

/// A value from a data file, a commands file or an export.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// No value, such as a reference to nothing.
    None,
    /// True or false.
    Bool(bool),
    /// A number as decimal text, so that it never passes through a float.
    Number(String),
    /// Text, or the name of a prototype, an entity or an enum's variant.
    Text(String),
    /// Values in order.
    List(Vec<Value>),
    /// Named values.
    Record(Vec<(String, Value)>),
}

impl Value {
    /// What sort of value this is, for messages: "a number", "a list".
    #[doc(hidden)]
    pub fn sort(&self) -> &'static str {
        match self {
            Self::None => "nothing",
            Self::Bool(_) => "true or false",
            Self::Number(_) => "a number",
            Self::Text(_) => "text",
            Self::List(_) => "a list",
            Self::Record(_) => "a table of fields",
        }
    }
}

macro_rules! convert {
    ($($from:ty => $make:expr,)*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                $make(value)
            }
        }
    )*};
}

convert! {
    bool => Self::Bool,
    i64 => |number: i64| Self::Number(number.to_string()),
    i32 => |number: i32| Self::Number(number.to_string()),
    u32 => |number: u32| Self::Number(number.to_string()),
    Fx => |number: Fx| Self::Number(number.to_string()),
    &str => |text: &str| Self::Text(text.into()),
    String => Self::Text,
    Vec<Value> => Self::List,
}

/// Prints as an inline TOML value would, with control characters escaped.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |position| if position == 0 { "" } else { ", " };
        match self {
            Self::None => f.write_str("none"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Number(digits) => f.write_str(digits),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::List(items) => {
                f.write_str("[")?;
                for (position, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(position))?;
                }
                f.write_str("]")
            }
            Self::Record(fields) => {
                f.write_str("{ ")?;
                for (position, (name, value)) in fields.iter().enumerate() {
                    write!(f, "{}{} = {value}", comma(position), name.escape_debug())?;
                }
                f.write_str(" }")
            }
        }
    }
}
