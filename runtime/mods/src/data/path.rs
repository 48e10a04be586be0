//! Paths into a prototype's records and lists, such as `ingredients[item=iron].count`.

use std::fmt;

use modstep_core::Value;

use super::budget::{Counter, text_bytes};
use super::decimal::Decimal;
use crate::text::quote;
use crate::{Origin, Problem};

const STEPS_MAX: usize = 32;
/// A name in a path may be copied to every value that it reaches.
const BYTES_MAX: usize = 256;

#[derive(Clone, Debug)]
pub(super) struct Path {
    /// As it was written.
    pub text: String,
    /// The first is a field.
    pub steps: Vec<Step>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    /// `.name`
    Field(String),
    /// The same, where the name is a variant's. It leads nowhere in a value of another variant.
    Variant(String),
    /// `[0]`
    Index(usize),
    /// `[*]`
    Each,
    /// `[field=word]`, or `[=word]` for the items that are that word themselves.
    Matching { field: String, word: String },
}

impl Path {
    pub fn parse(text: &str, origin: &Origin) -> Result<Self, Problem> {
        if text.len() > BYTES_MAX {
            let problem = Problem::invalid(format!("a field or a path has at most {BYTES_MAX} bytes"));
            return Err(problem.at(origin).with_fix("correct the name"));
        }
        let steps = parse_steps(&format!(".{text}")).filter(|steps| steps.len() <= STEPS_MAX).ok_or_else(|| {
            Problem::invalid(format!("{} is not a field or a path", quote(text))).at(origin).with_fix(
                "write it like \"start.x\", \"inputs[0].count\", \"inputs[*].count\" or \"inputs[item=iron].count\"",
            )
        })?;
        Ok(Self { text: text.to_owned(), steps, origin: origin.clone() })
    }
}

fn parse_steps(mut rest: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix('.') {
            let name;
            (name, rest) = after.split_at(after.find(['.', '[', ']']).unwrap_or(after.len()));
            steps.push(Step::Field(Some(name).filter(|name| !name.is_empty())?.to_owned()));
        } else {
            let inside;
            (inside, rest) = rest.strip_prefix('[')?.split_once(']')?;
            steps.push(parse_selector(inside.trim())?);
        }
    }
    Some(steps)
}

fn parse_selector(text: &str) -> Option<Step> {
    match text.split_once('=') {
        Some((field, word)) => {
            let word = word.trim().trim_matches(['\'', '"']).to_owned();
            Some(Step::Matching { field: field.trim().to_owned(), word })
        }
        None if text == "*" => Some(Step::Each),
        None => text.parse().ok().map(Step::Index),
    }
}

impl Step {
    fn selects(&self, position: usize, item: &Value) -> bool {
        match self {
            Self::Field(_) | Self::Variant(_) => false,
            Self::Index(index) => position == *index,
            Self::Each => true,
            Self::Matching { field, word } if field.is_empty() => is_word(item, word),
            Self::Matching { field, word } => field_of(item, field).is_some_and(|value| is_word(value, word)),
        }
    }

    /// The work of [`Step::selects`], which grows with the texts that it compares.
    fn cost(&self, item: &Value) -> usize {
        let Self::Matching { field, word } = self else { return 1 + width(item) };
        let compared = if field.is_empty() { Some(item) } else { field_of(item, field) };
        1 + width(item) + (word.len() + compared.map_or(0, text_bytes)) / 16
    }

    /// Whether it is a mistake if it selects nothing.
    pub fn expects_an_item(&self) -> bool {
        matches!(self, Self::Index(_) | Self::Matching { .. })
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) | Self::Variant(name) => write!(f, ".{name}"),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Each => f.write_str("[*]"),
            Self::Matching { field, word } => write!(f, "[{field}={word}]"),
        }
    }
}

fn field_of<'a>(record: &'a Value, name: &str) -> Option<&'a Value> {
    let Value::Record(fields) = record else { return None };
    fields.iter().find(|(key, _)| key == name).map(|(_, value)| value)
}

fn is_word(value: &Value, word: &str) -> bool {
    match value {
        Value::Text(text) => text == word,
        Value::Bool(flag) => word.parse() == Ok(*flag),
        Value::Number(_) => {
            Decimal::of(value).zip(Decimal::parse(word)).is_some_and(|(a, b)| a.compare(b).is_eq())
        }
        _ => false,
    }
}

/// The positions of a list that a step has to look at.
fn candidates(step: &Step, length: usize) -> std::ops::Range<usize> {
    match *step {
        Step::Index(index) => index.min(length)..index.saturating_add(1).min(length),
        _ => 0..length,
    }
}

/// Appends the values that the steps lead to. A field that its record leaves out is [`Value::None`].
pub(super) fn select<'a>(
    value: &'a Value,
    steps: &[Step],
    searches: &mut Counter,
    found: &mut Vec<&'a Value>,
) {
    let Some((step, rest)) = steps.split_first() else { return found.push(value) };
    match (step, value) {
        (Step::Field(name), Value::Record(fields)) if searches.spend(fields.len()) => {
            select(field_of(value, name).unwrap_or(&Value::None), rest, searches, found);
        }
        (Step::Variant(name), _) => {
            if let Some(held) = field_of(value, name) {
                select(held, rest, searches, found);
            }
        }
        (_, Value::List(items)) => {
            for position in candidates(step, items.len()) {
                if searches.spend(step.cost(&items[position])) && step.selects(position, &items[position]) {
                    select(&items[position], rest, searches, found);
                }
            }
        }
        _ => {}
    }
}

fn width(value: &Value) -> usize {
    if let Value::Record(fields) = value { fields.len() } else { 0 }
}

/// Changes the values that a path leads to.
pub(super) struct Walk<'a> {
    /// Whether a record that is left out is made on the way.
    pub makes_records: bool,
    pub searches: &'a mut Counter,
    /// A field that its record leaves out is given as [`Value::None`], and stays out if it is left so.
    pub change: &'a mut dyn FnMut(&mut Value, &mut Counter) -> Result<(), Problem>,
}

impl Walk<'_> {
    /// Returns how many values it reached.
    pub fn run(&mut self, value: &mut Value, steps: &[Step]) -> Result<usize, Problem> {
        let Some((step, rest)) = steps.split_first() else {
            return (self.change)(value, self.searches).map(|()| 1);
        };
        if self.makes_records && matches!((step, &*value), (Step::Field(_), Value::None)) {
            *value = Value::Record(Vec::new());
        }
        match (step, value) {
            (Step::Field(name), Value::Record(fields)) => {
                self.searches.spend(fields.len());
                if let Some((_, field)) = fields.iter_mut().find(|(key, _)| key == name) {
                    return self.run(field, rest);
                }
                let mut field = Value::None;
                let count = self.run(&mut field, rest)?;
                if field != Value::None {
                    fields.push((name.clone(), field));
                }
                Ok(count)
            }
            (Step::Variant(name), Value::Record(fields)) => match &mut fields[..] {
                [(variant, held)] if variant == name => self.run(held, rest),
                _ => Ok(0),
            },
            (_, Value::List(items)) => {
                let mut count = 0;
                for position in candidates(step, items.len()) {
                    if self.searches.spend(step.cost(&items[position]))
                        && step.selects(position, &items[position])
                    {
                        count += self.run(&mut items[position], rest)?;
                    }
                }
                Ok(count)
            }
            _ => Ok(0),
        }
    }
}
