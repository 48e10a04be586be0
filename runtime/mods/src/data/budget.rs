//! Limits on the work of the data stage. One line can change every prototype, so the size of the files is no limit.

use modstep_core::Value;

use crate::Problem;

/// What a change takes in a history, beside its value, counted in values.
const CHANGE_VALUES: u64 = 4;
/// A text counts as one more value for each so many bytes.
const VALUE_BYTES: usize = 32;

/// What all the mods of a set have used together.
pub(super) struct Budget {
    /// The values that `remove` has compared.
    pub removals: Counter,
    /// The names and values that wildcards, paths, conditions and `append_if_absent` have looked at.
    pub searches: Counter,
    /// The values that were made beyond those that the files spell out.
    pub values: Counter,
}

pub(super) struct Counter {
    used: u64,
    max: u64,
}

impl Counter {
    /// Counts some work, and says whether it is still within the limit.
    pub fn spend(&mut self, amount: usize) -> bool {
        self.used += amount as u64;
        !self.is_exceeded()
    }

    pub fn is_exceeded(&self) -> bool {
        self.used > self.max
    }

    /// Counts a copy of a value.
    pub fn spend_on(&mut self, value: &Value) -> bool {
        self.spend(size(value))
    }

    /// Counts a copy of a field's name.
    pub fn spend_on_name(&mut self, name: &str) -> bool {
        self.spend(name.len() / VALUE_BYTES)
    }

    /// Counts an entry in a history.
    pub fn spend_on_change(&mut self, value: &Value) -> bool {
        self.used += CHANGE_VALUES;
        self.spend_on(value)
    }
}

impl Budget {
    pub fn new() -> Self {
        let counter = |max| Counter { used: 0, max };
        Self { removals: counter(20_000_000), searches: counter(100_000_000), values: counter(10_000_000) }
    }

    pub fn is_exceeded(&self) -> bool {
        self.removals.is_exceeded() || self.searches.is_exceeded() || self.values.is_exceeded()
    }

    /// Fails if a limit has been passed, which was in the turn of the mod `by`.
    pub fn check(&self, by: &str) -> Result<(), Problem> {
        let (message, fix) = match self {
            Self { removals, .. } if removals.is_exceeded() => (
                format!("`remove` has compared more than {} values", removals.max),
                "use `set` to replace a long list",
            ),
            Self { searches, .. } if searches.is_exceeded() => (
                format!("patches have looked at more than {} names and values", searches.max),
                "use fewer patches with wildcards, or begin their names with more letters",
            ),
            Self { values, .. } if values.is_exceeded() => (
                format!("patches, copies and data systems have made more than {} values", values.max),
                "change fewer prototypes, or change each of them fewer times",
            ),
            _ => return Ok(()),
        };
        Err(Problem::invalid(format!("in the turn of `{by}`, {message}")).with_fix(fix))
    }
}

fn size(value: &Value) -> usize {
    1 + match value {
        Value::None | Value::Bool(_) => 0,
        Value::Number(text) | Value::Text(text) => text.len() / VALUE_BYTES,
        Value::List(items) => items.iter().map(size).sum(),
        Value::Record(fields) => {
            fields.iter().map(|(name, value)| 1 + name.len() / VALUE_BYTES + size(value)).sum()
        }
    }
}

/// The length of a number or a text, which comparing it has to read.
pub(super) fn text_bytes(value: &Value) -> usize {
    if let Value::Number(text) | Value::Text(text) = value { text.len() } else { 0 }
}
