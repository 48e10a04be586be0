//! `if` and `unless`, which ask about mods and settings, and `where`, which asks about a prototype's values.

use std::cmp::Ordering;

use modstep_core::Value;

use super::budget::{Counter, text_bytes};
use super::decimal::Decimal;
use super::pattern::{is_like, matches};
use crate::document::{Content, Entry, Node, check_name};
use crate::{Origin, Problems};

const OPERATORS: [&str; 6] = ["equals", "one_of", "like", "min", "max", "not"];

/// What a value must be.
#[derive(Clone, Debug)]
pub(super) enum Test {
    /// It matches one of these.
    OneOf(Vec<Value>),
    Like(String),
    /// It is a number, which is not on this side of the bound.
    Bound(Decimal, Ordering),
    Not(Box<Self>),
    All(Vec<Self>),
}

/// A test of the setting or the path that is named.
#[derive(Clone, Debug)]
pub(super) struct NamedTest {
    pub name: String,
    pub test: Test,
    pub origin: Origin,
}

/// One item of an `if` or an `unless`.
#[derive(Clone, Debug)]
pub(super) enum Fact {
    /// This simulation mod is in the pack.
    Mod(String, Origin),
    /// These startup settings all pass their tests.
    Settings(Vec<NamedTest>),
}

/// When something in a data file applies.
#[derive(Clone, Debug, Default)]
pub(super) struct Condition {
    /// All of these are so.
    pub required: Vec<Fact>,
    /// None of these is.
    pub forbidden: Vec<Fact>,
}

impl Condition {
    /// Reads the values of `if` and of `unless`.
    pub fn read(nodes: [Option<&Node>; 2], problems: &mut Problems) -> Self {
        let [required, forbidden] = nodes.map(|node| {
            let items = node.map_or(&[][..], one_or_many).iter();
            items.filter_map(|item| read_fact(item, problems)).collect()
        });
        Self { required, forbidden }
    }
}

/// The items of a list, or else the value itself.
pub(super) fn one_or_many(node: &Node) -> &[Node] {
    match &node.content {
        Content::List(items) => items,
        _ => std::slice::from_ref(node),
    }
}

fn read_fact(node: &Node, problems: &mut Problems) -> Option<Fact> {
    if node.is_table() {
        return Some(Fact::Settings(read_tests(node, problems)));
    }
    let name = node.text(problems)?;
    let name = check_name(name, "mod").map_err(|problem| match name.contains('.') {
        true => problem.with_fix(format!("to ask about a setting, write `{{ {name:?} = true }}`")),
        false => problem,
    });
    let name = problems.keep(name.map_err(|problem| problem.at(&node.origin)))?;
    Some(Fact::Mod(name.to_owned(), node.origin.clone()))
}

/// Reads a table of names and their tests.
pub(super) fn read_tests(table: &Node, problems: &mut Problems) -> Vec<NamedTest> {
    let is_test = |node: &Node| operators_of(node).is_some();
    let entries = flatten(table.entries(problems), &is_test).into_iter();
    let read = |(name, entry): (String, &Entry)| {
        Some(NamedTest { name, test: Test::read(&entry.value, problems)?, origin: entry.origin.clone() })
    };
    entries.filter_map(read).collect()
}

/// The entries within nested tables, each with its keys joined by dots. TOML reads `a.b = 1` as such tables.
pub(super) fn flatten<'a>(entries: &'a [Entry], is_leaf: &dyn Fn(&Node) -> bool) -> Vec<(String, &'a Entry)> {
    let mut found = Vec::new();
    for entry in entries {
        match &entry.value.content {
            Content::Table(inner) if !inner.is_empty() && !is_leaf(&entry.value) => {
                // A longer key can be no name, and repeating it for each inner entry would take much memory.
                let key = &entry.key[..entry.key.floor_char_boundary(256)];
                let inner = flatten(inner, is_leaf).into_iter();
                found.extend(inner.map(|(name, leaf)| (format!("{key}.{name}"), leaf)));
            }
            _ => found.push((entry.key.clone(), entry)),
        }
    }
    found
}

fn operators_of(node: &Node) -> Option<&[Entry]> {
    let Content::Table(entries) = &node.content else { return None };
    entries.iter().any(|entry| OPERATORS.contains(&&*entry.key)).then_some(entries)
}

impl Test {
    fn read(node: &Node, problems: &mut Problems) -> Option<Self> {
        let Some(entries) = operators_of(node) else { return Some(Self::OneOf(vec![node.to_value()])) };
        let tests: Vec<_> = entries.iter().map(|entry| Self::read_operator(entry, problems)).collect();
        tests.into_iter().collect::<Option<_>>().map(Self::All)
    }

    fn read_operator(entry: &Entry, problems: &mut Problems) -> Option<Self> {
        let operand = &entry.value;
        match &*entry.key {
            "equals" => Some(Self::OneOf(vec![operand.to_value()])),
            "one_of" => Some(Self::OneOf(operand.items(problems).iter().map(Node::to_value).collect())),
            "like" => Some(Self::Like(operand.text(problems)?.to_owned())),
            "min" => Some(Self::Bound(read_number(operand, problems)?, Ordering::Less)),
            "max" => Some(Self::Bound(read_number(operand, problems)?, Ordering::Greater)),
            "not" => Some(Self::Not(Self::read(operand, problems)?.into())),
            _ => {
                problems.push_with(|| entry.unknown("test", OPERATORS));
                None
            }
        }
    }

    /// Whether any of the values passes. With `not`, whether none does.
    pub fn holds(&self, values: &[&Value], searches: &mut Counter) -> bool {
        match self {
            Self::Not(test) => !test.holds(values, searches),
            // `{ min = 1, max = 3 }` must be true of one and the same value.
            Self::All(tests) => {
                let is_negative = |test: &&Self| matches!(test, Self::Not(_));
                let positive = || tests.iter().filter(|test| !is_negative(test));
                tests.iter().filter(is_negative).all(|test| test.holds(values, searches))
                    && (positive().next().is_none()
                        || values.iter().any(|value| positive().all(|test| test.holds(&[value], searches))))
            }
            Self::OneOf(patterns) => {
                values.iter().any(|value| patterns.iter().any(|pattern| matches(pattern, value, searches)))
            }
            Self::Like(pattern) => values.iter().any(|value| {
                matches!(value, Value::Text(text) if searches.spend(1 + (text.len() + pattern.len()) / 16) && is_like(text, pattern))
            }),
            Self::Bound(bound, wrong_side) => {
                let mut numbers = values.iter().filter_map(|value| Decimal::of(value));
                searches.spend(values.iter().map(|value| 1 + text_bytes(value) / 16).sum()) && numbers.any(|number| number.compare(*bound) != *wrong_side)
            }
        }
    }

    /// The values that it compares with for equality.
    pub fn literals(&self) -> Vec<&Value> {
        match self {
            Self::OneOf(values) => values.iter().collect(),
            Self::Not(test) => test.literals(),
            Self::All(tests) => tests.iter().flat_map(Self::literals).collect(),
            Self::Like(_) | Self::Bound(..) => Vec::new(),
        }
    }
}

pub(super) fn read_number(node: &Node, problems: &mut Problems) -> Option<Decimal> {
    let value = node.to_value();
    problems.keep(Decimal::of(&value).ok_or_else(|| match value {
        Value::Number(_) => node.problem("this number is out of range"),
        _ => node.expected("a number"),
    }))
}
