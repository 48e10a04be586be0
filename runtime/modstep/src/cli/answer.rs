//! A command's result.

use crate::Problems;
use serde::Serialize;
use serde_json::json;

/// What a command has to say, in both forms.
pub struct Answer {
    text: String,
    json: String,
    /// If there are any, the command has failed, though it has a result.
    problems: Problems,
}

impl Answer {
    /// `json` is an object.
    pub fn new(text: impl Into<String>, json: impl Serialize) -> Self {
        Self { text: text.into(), json: to_json(&json), problems: Problems::new() }
    }

    /// The same, with JSON that is already text.
    pub fn of_parts(text: String, json: String, problems: Problems) -> Self {
        Self { text, json, problems }
    }

    pub fn into_parts(self) -> (String, String, Problems) {
        (self.text, self.json, self.problems)
    }

    /// From a command that has written its result to stdout itself.
    pub fn printed() -> Self {
        Self { text: String::new(), json: String::new(), problems: Problems::new() }
    }

    /// The same answer from a check that failed: the exit status is 1, and the JSON gains the problems.
    pub fn failing(self, problems: impl Into<Problems>) -> Self {
        Self { problems: problems.into(), ..self }
    }
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value)
        .unwrap_or_else(|error| json!({ "error": error.to_string() }).to_string())
}
