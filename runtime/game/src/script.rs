//! A commands file: JSON Lines, each a command and the step at which it is given.

use std::collections::BTreeMap;
use std::path::Path;

use modstep_mods::{Origin, Problem, ProblemKind, Problems};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{Command, Value};

const EXAMPLE: &str = r#"{"step": 12, "seat": 0, "command": "realm.set_tax", "args": {"rate": "0.2"}}"#;

/// Commands by the step at which they are given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Script(BTreeMap<u64, Vec<Command>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line<'a> {
    step: u64,
    seat: Option<u32>,
    command: String,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

impl Script {
    /// No commands.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a commands file. Its lines may come in any order of steps, and blank ones are skipped.
    ///
    /// # Errors
    ///
    /// The file cannot be read; or else each line that is wrong, with its place.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Problems> {
        let file = modstep_mods::read_text(path.as_ref())?;
        let mut script = Self::new();
        let mut problems = Problems::new();
        let mut start = 0;
        for text in file.text().split_inclusive('\n') {
            if !text.trim().is_empty()
                && let Some((step, command)) = problems.keep(parse(&file, start, text.trim_end()))
            {
                script.push(step, command);
            }
            start += text.len();
        }
        problems.or_ok(script)
    }

    /// Adds a command, after those that the step already has.
    pub fn push(&mut self, step: u64, command: Command) {
        self.0.entry(step).or_default().push(command);
    }

    /// The commands of one step, in order.
    pub fn at(&self, step: u64) -> &[Command] {
        self.0.get(&step).map_or(&[], Vec::as_slice)
    }

    /// Every command and its step, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &Command)> {
        self.0.iter().flat_map(|(step, commands)| commands.iter().map(|command| (*step, command)))
    }
}

/// Reads JSON as a value, such as a command's arguments. Numbers keep their digits, and never pass through a float.
///
/// # Errors
///
/// [`ProblemKind::InvalidInput`] if the text is not JSON, or nests more than 16 levels deep.
pub fn value_from_json(text: &str) -> Result<Value, Problem> {
    let json = serde_json::from_str::<&RawValue>(text).map_err(|error| error.to_string());
    json.and_then(modstep_sim::value_from_json)
        .map_err(|cause| Problem::new(cause).with_kind(ProblemKind::InvalidInput))
}

fn parse(file: &Origin, start: usize, text: &str) -> Result<(u64, Command), Problem> {
    let problem = |message: &str, column: usize| {
        let at = start + text.floor_char_boundary(column.saturating_sub(1));
        Problem::new(message)
            .with_kind(ProblemKind::InvalidInput)
            .at(&file.span(at..start + text.len()))
            .with_fix(format!("write each line like {EXAMPLE}"))
    };
    let line: Line<'_> = serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        problem(message.rsplit_once(" at line ").map_or(&message, |(cause, _)| cause), error.column())
    })?;
    let mut command = Command::from_host(line.command);
    command.seat = line.seat;
    if let Some(arguments) = line.args {
        command.arguments = modstep_sim::value_from_json(arguments).map_err(|cause| problem(&cause, 0))?;
    }
    Ok((line.step, command))
}
