//! The values of prototypes that several mods set, as `check` lists them.

use std::fmt;

use modstep_game::Value;
use modstep_mods::{Change, Override, Prototypes, printable};
use serde::Serialize;

use crate::json::ExactValue;

/// The most that the text lists. The JSON has them all.
const LISTED_MAX: usize = 100;
const VALUE_CHARS_MAX: usize = 100;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Overrides(Vec<OverrideData>);

#[derive(Clone, Debug, Serialize)]
struct OverrideData {
    prototype: String,
    field: String,
    winner: ChangeData,
    losers: Vec<ChangeData>,
}

/// One entry in a value's history.
#[derive(Clone, Debug, Serialize)]
pub struct ChangeData {
    #[serde(rename = "mod")]
    mod_name: String,
    action: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    value: ExactValue,
    place: String,
}

impl ChangeData {
    pub fn new(change: &Change) -> Self {
        Self {
            mod_name: change.author.by.to_string(),
            action: change.action.word(),
            path: change.path.as_deref().map(String::from),
            value: ExactValue(change.value.clone()),
            place: change.author.place(),
        }
    }

    /// One line, with the value as `show` gives it.
    pub fn line(&self, show: impl Fn(&Value) -> String) -> String {
        let Self { mod_name, action, path, value, place } = self;
        let path = path.as_ref().map(|path| format!(" {path}")).unwrap_or_default();
        format!("{mod_name}: {action}{path} {} ({place})", show(&value.0))
    }
}

impl Overrides {
    pub fn of(tables: &Prototypes) -> Self {
        let describe = |Override { table, prototype, field, winner, losers }| OverrideData {
            prototype: format!("{table}.{prototype}"),
            field: format!("{field}{}", winner.path.as_deref().unwrap_or_default()),
            winner: ChangeData::new(winner),
            losers: losers.into_iter().map(ChangeData::new).collect(),
        };
        Self(Override::find_all(tables).into_iter().map(describe).collect())
    }
}

/// Prints nothing if there are none, and otherwise whole lines.
impl fmt::Display for Overrides {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.is_empty() {
            writeln!(f, "Values that several mods set")?;
        }
        for OverrideData { prototype, field, winner, losers } in self.0.iter().take(LISTED_MAX) {
            writeln!(f, "  {prototype}, {}: {} wins", printable(field), winner.mod_name)?;
            for change in losers.iter().chain([winner]) {
                writeln!(f, "      {}", change.line(abridged))?;
            }
        }
        match self.0.len().saturating_sub(LISTED_MAX) {
            0 => Ok(()),
            rest => writeln!(f, "  and {rest} more, which the JSON lists"),
        }
    }
}

fn abridged(value: &Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(VALUE_CHARS_MAX) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
