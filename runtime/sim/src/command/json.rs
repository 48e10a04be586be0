//! Values as JSON. Numbers keep their decimal text, and never pass through a float.

use std::fmt;

use modstep_core::Value;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// The deepest nesting. Each level is parsed once more than the level around it, so this also limits the
/// work.
const DEPTH_MAX: usize = 16;

/// Serializes a value with `serde_json`.
pub struct Json<'a>(pub &'a Value);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::None => serializer.serialize_none(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Number(digits) => match serde_json::from_str::<&RawValue>(digits) {
                Ok(number) if is_number(digits) => number.serialize(serializer),
                _ => serializer.serialize_str(digits),
            },
            Value::Text(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items.iter().map(Json)),
            Value::Record(fields) => {
                serializer.collect_map(fields.iter().map(|(name, value)| (name, Json(value))))
            }
        }
    }
}

pub fn value_from_json(json: &RawValue) -> Result<Value, String> {
    convert(json, DEPTH_MAX)
}

/// An object's fields in order, repeated ones too, or `None` if `json` is not an object.
pub fn fields_from_json(json: &RawValue) -> Option<Vec<(String, &RawValue)>> {
    serde_json::Deserializer::from_str(json.get()).deserialize_map(Fields).ok()
}

fn convert(json: &RawValue, depth_left: usize) -> Result<Value, String> {
    let text = json.get();
    let describe = |error: serde_json::Error| error.to_string();
    let inner = |json| convert(json, depth_left - 1);
    Ok(match text.as_bytes().first() {
        Some(b'[' | b'{') if depth_left == 0 => {
            return Err(format!("values nest more than {DEPTH_MAX} deep"));
        }
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text).map_err(describe)?;
            Value::List(items.into_iter().map(inner).collect::<Result<_, _>>()?)
        }
        Some(b'{') => {
            let fields =
                serde_json::Deserializer::from_str(text).deserialize_map(Fields).map_err(describe)?;
            let fields = fields.into_iter().map(|(name, json)| Ok((name, inner(json)?)));
            Value::Record(fields.collect::<Result<_, String>>()?)
        }
        Some(b'"') => Value::Text(serde_json::from_str(text).map_err(describe)?),
        _ if is_number(text) => Value::Number(text.to_owned()),
        _ => serde_json::from_str::<Option<bool>>(text).map_err(describe)?.map_or(Value::None, Value::Bool),
    })
}

fn is_number(text: &str) -> bool {
    text.starts_with(|first: char| first == '-' || first.is_ascii_digit())
}

/// Reads an object's fields in order, repeated ones too.
struct Fields;

impl<'de> Visitor<'de> for Fields {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose()).collect()
    }
}
