//! Commands, which are the only input from players and the host.

pub(crate) mod json;

use modstep_core::Value;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::{Json, value_from_json};

/// One entry of the log that all peers share. As JSON it is `{"seat", "command", "args"}`.
///
/// Only `serde_json` can serialize it, since its numbers keep their digits. For other uses there is
/// [`Command::to_bytes`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Command {
    /// The number of the seat that sends it, or `None` for the host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seat: Option<u32>,
    /// The command, as `mod.name`.
    #[serde(rename = "command")]
    pub name: String,
    /// A record of its arguments.
    #[serde(rename = "args", default = "no_arguments", serialize_with = "write", deserialize_with = "read")]
    pub arguments: Value,
}

impl Command {
    /// A command from the player in a seat, with no arguments yet.
    pub fn new(seat: u32, name: impl Into<String>) -> Self {
        Self { seat: Some(seat), ..Self::from_host(name) }
    }

    /// A command from the host, such as `modstep.suspend`.
    pub fn from_host(name: impl Into<String>) -> Self {
        Self { seat: None, name: name.into(), arguments: no_arguments() }
    }

    /// Adds an argument. A prototype or a variant is given by name, and an entity by its slot or as
    /// `"slot:generation"`.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        let argument = (name.into(), value.into());
        match &mut self.arguments {
            Value::Record(arguments) => arguments.push(argument),
            other => *other = Value::Record(vec![argument]),
        }
        self
    }
}

fn no_arguments() -> Value {
    Value::Record(Vec::new())
}

fn write<S: Serializer>(arguments: &Value, serializer: S) -> Result<S::Ok, S::Error> {
    Json(arguments).serialize(serializer)
}

fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    value_from_json(&Box::<RawValue>::deserialize(deserializer)?).map_err(D::Error::custom)
}
