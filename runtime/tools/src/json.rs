//! Shapes that several reports serialize.

use modstep_game::{Row, Value};
use modstep_sim::Json;
use serde::{Serialize, Serializer};

/// A map that keeps the order of its entries, whichever features `serde_json` is built with.
#[derive(Clone, Debug)]
pub struct OrderedMap<V>(pub Vec<(String, V)>);

impl<V> FromIterator<(String, V)> for OrderedMap<V> {
    fn from_iter<I: IntoIterator<Item = (String, V)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}

impl<V: Serialize> Serialize for OrderedMap<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// A value whose numbers keep their digits.
#[derive(Clone, Debug)]
pub struct ExactValue(pub Value);

impl Serialize for ExactValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Json(&self.0).serialize(serializer)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct RowData {
    id: String,
    asleep: bool,
    values: ExactValue,
}

impl RowData {
    pub fn new(row: Row<'_>, column_names: &[String]) -> Self {
        let values = Value::Record(column_names.iter().cloned().zip(row.values()).collect());
        Self { id: row.id(), asleep: row.is_asleep(), values: ExactValue(values) }
    }
}
