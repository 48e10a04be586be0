//! Typed settings that a mod declares and a pack sets.

use std::collections::BTreeSet;

use modstep_core::{Fx, Value, whole_number};

use crate::document::{Entry, Node};
use crate::text::{quote, suggest};
use crate::{Digest, Problem, Problems};

const CHOICES_MAX: usize = 1_024;
const TEXT_BYTES_MAX: i64 = 1_024;

/// A setting. Its values are cells: 0 or 1, an integer, an `Fx`'s bits, an index into its choices, or the start of a
/// text's digest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// Its key within its mod.
    pub name: String,
    /// What it is for, in the author's words.
    pub description: Option<String>,
    /// When it may change.
    pub scope: SettingScope,
    /// Its type.
    pub kind: SettingKind,
    /// In a manifest, this is the default. In a mod set, it is the value that the pack gives.
    pub value: i64,
    /// The text for which `value` stands. It is empty in a setting of any other type.
    pub text: String,
    /// The least cell allowed.
    pub min: i64,
    /// The greatest cell allowed, or the most bytes of a text.
    pub max: i64,
}

/// When a [`Setting`] may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingScope {
    /// Never within a game. It is part of the mod-set hash.
    Startup,
    /// By command. It lives in the world, and the pack gives only its first value.
    Runtime,
    /// Like `Runtime`, with a value for each seat.
    Seat,
}

/// The type of a [`Setting`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SettingKind {
    /// True or false.
    Bool,
    /// A 64-bit integer.
    Int,
    /// An `Fx`.
    Fixed,
    /// One of these names.
    Choice(Vec<String>),
    /// A text.
    Text,
}

impl SettingKind {
    fn parse(&self, text: &str) -> Result<i64, Problem> {
        let wrong = |wanted: &str| Problem::invalid(format!("expected {wanted}, found {}", quote(text)));
        match self {
            Self::Bool => text.parse::<bool>().map(i64::from).map_err(|_| wrong("true or false")),
            Self::Int => whole_number(text).ok_or_else(|| wrong("a whole number of at most 64 bits")),
            Self::Fixed => Fx::parse(text)
                .map(Fx::to_bits)
                .map_err(|error| Problem::invalid(format!("{} is {error}", quote(text)))),
            Self::Text => {
                let digest = Digest::of(text.as_bytes());
                Ok(i64::from_le_bytes(std::array::from_fn(|at| digest.0[at])))
            }
            Self::Choice(choices) => {
                choices.iter().position(|choice| choice == text).map(|index| index as i64).ok_or_else(|| {
                    wrong("one of the choices").with_fix(suggest(text, choices.iter().map(String::as_str)))
                })
            }
        }
    }
}

/// A single value as the text that a command line would hold.
fn as_text(value: &Value) -> String {
    match value {
        Value::Text(text) => text.clone(),
        other => other.to_string(),
    }
}

impl Setting {
    /// The cell that `value` means, if it is of the right type and within range. Text is parsed.
    pub fn cell(&self, value: &Value) -> Result<i64, Problem> {
        let text = as_text(value);
        let cell = self.kind.parse(&text)?;
        if self.kind == SettingKind::Text {
            return self.check_text(value).map(|()| cell);
        }
        let (side, bound, fix) = match cell {
            _ if cell < self.min => ("below the minimum", self.min, "least"),
            _ if cell > self.max => ("above the maximum", self.max, "most"),
            _ => return Ok(cell),
        };
        Err(Problem::invalid(format!("{} is {side} of the setting `{}`", quote(&text), self.name))
            .with_fix(format!("give it a value of at {fix} {}", self.show(bound))))
    }

    fn check_text(&self, value: &Value) -> Result<(), Problem> {
        match value {
            Value::Text(text) if text.len() as i64 <= self.max => Ok(()),
            Value::Text(text) => {
                let message =
                    format!("a text of {} bytes is too long for the setting `{}`", text.len(), self.name);
                Err(Problem::invalid(message).with_fix(format!("shorten it to {} bytes", self.max)))
            }
            other => Err(Problem::invalid(format!("expected text, found {}", other.sort()))
                .with_fix("put it in quotes")),
        }
    }

    /// Gives it the value, if [`Setting::cell`] accepts that.
    pub fn set(&mut self, value: &Value) -> Result<(), Problem> {
        self.value = self.cell(value)?;
        if self.kind == SettingKind::Text {
            self.text = as_text(value);
        }
        Ok(())
    }

    /// A cell as people write it. A text setting knows only the text of its own value.
    pub fn show(&self, cell: i64) -> String {
        match &self.kind {
            SettingKind::Text => self.text.clone(),
            SettingKind::Bool => (cell != 0).to_string(),
            SettingKind::Int => cell.to_string(),
            SettingKind::Fixed => Fx::from_bits(cell).to_string(),
            SettingKind::Choice(choices) => {
                let choice = usize::try_from(cell).ok().and_then(|index| choices.get(index));
                choice.cloned().unwrap_or_else(|| cell.to_string())
            }
        }
    }

    /// Reads one `[settings.NAME]` of a manifest.
    pub(crate) fn read(entry: &Entry, problems: &mut Problems) -> Option<Self> {
        use SettingScope::{Runtime, Seat, Startup};
        let table = &entry.value;
        table.allow(&["type", "scope", "default", "min", "max", "choices", "description"], problems);
        let name = entry.name("setting", problems).unwrap_or_default().to_owned();
        let description = table.get("description").and_then(|text| text.text(problems)).map(str::to_owned);
        let scopes = [("startup", Startup), ("runtime", Runtime), ("seat", Seat)];
        let scope = table.get("scope").and_then(|scope| scope.word(&scopes, problems)).unwrap_or(Startup);
        let kind = read_kind(table, problems)?;

        let (min, max, foreign_keys): (_, _, &[_]) = match &kind {
            SettingKind::Bool => (0, 1, &["min", "max", "choices"]),
            SettingKind::Choice(choices) => (0, choices.len() as i64 - 1, &["min", "max"]),
            SettingKind::Text => (0, TEXT_BYTES_MAX, &["min", "choices"]),
            SettingKind::Int | SettingKind::Fixed => (i64::MIN, i64::MAX, &["choices"]),
        };
        if let Some((key, node)) = foreign_keys.iter().find_map(|key| Some((key, table.get(key)?))) {
            problems
                .push(node.problem(format!("a setting of this type has no `{key}`")).with_fix("remove it"));
            return None;
        }
        // The bounds of a text are on its length.
        let bound_kind = if kind == SettingKind::Text { SettingKind::Int } else { kind.clone() };
        let mut setting =
            Self { name, description, scope, kind: bound_kind, value: 0, text: String::new(), min, max };
        setting.min = table.get("min").and_then(|node| setting.read_cell(node, problems)).unwrap_or(min);
        setting.max = table.get("max").and_then(|node| setting.read_cell(node, problems)).unwrap_or(max);
        setting.kind = kind;
        setting.read_value(table.require("default", "default = ...", problems)?, problems)?;
        Some(setting)
    }

    pub(crate) fn read_value(&mut self, node: &Node, problems: &mut Problems) -> Option<()> {
        problems.keep(self.set(&node.to_value()).map_err(|problem| problem.at(&node.origin)))
    }

    fn read_cell(&self, node: &Node, problems: &mut Problems) -> Option<i64> {
        problems.keep(self.cell(&node.to_value()).map_err(|problem| problem.at(&node.origin)))
    }
}

fn read_kind(table: &Node, problems: &mut Problems) -> Option<SettingKind> {
    use SettingKind::{Bool, Fixed, Int, Text};
    let kinds = [
        ("bool", Some(&Bool)),
        ("int", Some(&Int)),
        ("fixed", Some(&Fixed)),
        ("text", Some(&Text)),
        ("choice", None),
    ];
    if let Some(kind) = table.require("type", "type = \"fixed\"", problems)?.word(&kinds, problems)? {
        return Some(kind.clone());
    }
    let list = table.require("choices", "choices = [\"easy\", \"hard\"]", problems)?;
    let choices = table.texts("choices", problems);
    if !(1..=CHOICES_MAX).contains(&choices.len()) {
        problems.push(list.problem(format!("a setting has 1 to {CHOICES_MAX} choices")));
        return None;
    }
    let mut seen = BTreeSet::new();
    for (choice, origin) in choices.iter().filter(|(choice, _)| !seen.insert(choice)) {
        problems.push(Problem::invalid(format!("the choice {} is listed twice", quote(choice))).at(origin));
    }
    Some(SettingKind::Choice(choices.into_iter().map(|(choice, _)| choice).collect()))
}
