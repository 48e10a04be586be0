//! A commands file: JSON Lines, each a command and the step at which it is given.

use std::collections::BTreeMap;
use std::path::Path;

use modstep_core::whole_number;
use modstep_mods::{Origin, Problem, ProblemKind, Problems, printable};
use modstep_world::suggestion;
use serde_json::value::RawValue;

use crate::{Command, Value};

const KEYS: [&str; 4] = ["step", "seat", "command", "args"];
const EXAMPLE: &str = r#"{"step": 12, "seat": 0, "command": "realm.set_tax", "args": {"rate": "0.2"}}"#;

/// Commands by the step at which they are given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Script(BTreeMap<u64, Vec<Command>>);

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
    let json = serde_json::from_str::<&RawValue>(text).map_err(|error| syntax_mistake(text, &error).0);
    json.and_then(modstep_sim::value_from_json)
        .map_err(|cause| Problem::new(cause).with_kind(ProblemKind::InvalidInput))
}

fn parse(file: &Origin, start: usize, text: &str) -> Result<(u64, Command), Problem> {
    let problem = |message: String, offset: usize| {
        Problem::new(message)
            .with_kind(ProblemKind::InvalidInput)
            .at(&file.span(start + offset..start + text.len()))
            .with_fix(format!("write each command on a line of its own, like {EXAMPLE}"))
    };
    if text.trim_start().starts_with(['[', ']']) {
        return Err(problem("a commands file is not a list in square brackets".into(), 0));
    }
    let json: &RawValue = serde_json::from_str(text).map_err(|error| {
        let (message, offset) = syntax_mistake(text, &error);
        problem(message, offset)
    })?;
    let fields = modstep_sim::fields_from_json(json)
        .ok_or_else(|| problem("this line is not one command in curly brackets".into(), 0))?;
    let mut line = Line::default();
    for (position, (key, value)) in fields.iter().enumerate() {
        let at_key = |message| problem(message, text.find(&format!("\"{key}\"")).unwrap_or(0));
        if fields[..position].iter().any(|(earlier, _)| earlier == key) {
            return Err(at_key(format!("`{key}` is given twice")));
        }
        modstep_sim::value_from_json(value).and_then(|value| line.set(key, value)).map_err(at_key)?;
    }
    let missing = |key: &str| problem(format!("`{key}` is missing"), 0);
    let mut command = Command::from_host(line.command.ok_or_else(|| missing("command"))?);
    command.seat = line.seat;
    if let Some(arguments) = line.arguments {
        command.arguments = arguments;
    }
    Ok((line.step.ok_or_else(|| missing("step"))?, command))
}

#[derive(Default)]
struct Line {
    step: Option<u64>,
    seat: Option<u32>,
    command: Option<String>,
    arguments: Option<Value>,
}

impl Line {
    fn set(&mut self, key: &str, value: Value) -> Result<(), String> {
        match (key, value) {
            ("seat" | "args", Value::None) => {}
            ("step", value) => self.step = Some(count(key, &value)?),
            ("seat", value) => self.seat = Some(count(key, &value)?),
            ("command", Value::Text(name)) => self.command = Some(name),
            ("command", other) => {
                return Err(format!("`command` must be a name in quotes, not {}", other.sort()));
            }
            ("args", value) => self.arguments = Some(value),
            _ => return Err(format!("a command has no key `{}`; {}", shortened(key), suggestion(key, KEYS))),
        }
        Ok(())
    }
}

fn count<T: TryFrom<u64>>(key: &str, value: &Value) -> Result<T, String> {
    let (Value::Number(digits) | Value::Text(digits)) = value else {
        return Err(format!("`{key}` must be a whole number, not {}", value.sort()));
    };
    let number = digits.parse().ok().or_else(|| u64::try_from(whole_number(digits)?).ok());
    let number = number
        .ok_or_else(|| format!("`{key}` must be a whole number from 0 up, not `{}`", shortened(digits)))?;
    T::try_from(number).map_err(|_| format!("{number} is too large for `{key}`"))
}

fn shortened(text: &str) -> String {
    printable(&text[..text.floor_char_boundary(80)])
}

/// Why `text` is not JSON, and the offset of the place.
fn syntax_mistake(text: &str, error: &serde_json::Error) -> (String, usize) {
    let line_start: usize =
        text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let (before, rest) = text.split_at(offset);
    let is_complete = serde_json::from_str::<&RawValue>(before).is_ok();
    let cause = match rest.chars().next() {
        Some('`') => "it is a fence from Markdown, so remove it",
        _ if error.is_eof() => "it ends before all its brackets and quotes are closed",
        Some('\'' | '“' | '”' | '‘' | '’') => "names and texts need straight double quotes",
        Some('\u{a0}') => "it has a no-break space, so retype its spaces",
        Some('#' | '/') => "it cannot hold comments",
        Some(',') if is_complete => "no comma may follow the last bracket",
        _ if is_complete => "something follows the end of the value",
        Some('}' | ']') if before.trim_end().ends_with(',') => "no comma may come before a closing bracket",
        _ if before.ends_with('\\') => "a backslash in a text must be doubled",
        Some('=') => "a colon goes between a key and its value",
        Some('"') => "a comma or a colon is missing before this",
        Some(letter) if letter.is_alphabetic() => {
            "a word needs double quotes, unless it is true, false or null"
        }
        _ => "a key, a value, a comma or a bracket is missing or out of place here",
    };
    (format!("this is not JSON: {cause}"), offset)
}
