//! TOML as a tree that keeps the position of every key and value, and keeps numbers as text.
//!
//! Each accessor adds to a list of problems and lets the reader carry on, so one pass finds them all.

use std::ops::RangeInclusive;

use modstep_core::{Value, whole_number};
use semver::Version;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::text::{NAME_BYTES_MAX, is_name, quote, suggest};
use crate::{Origin, Problem, Problems, Requirement};

const DEPTH_MAX: usize = 32;

#[derive(Clone, Debug)]
pub struct Node {
    pub origin: Origin,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// True or false, a number or text.
    Single(Value),
    List(Vec<Node>),
    /// In the order of the file.
    Table(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    /// The place of the key.
    pub origin: Origin,
    pub value: Node,
}

/// The top table of `file`.
pub fn parse(file: &Origin) -> Result<Node, Problems> {
    with_stack_for(file, || parse_here(file))?
}

/// Runs `parse` where no TOML in `file` can overflow the stack.
///
/// The parser allows 80 brackets, each with a key of 80 dots, and drops such a tree by recursion.
pub(crate) fn with_stack_for<T: Send>(file: &Origin, parse: impl FnOnce() -> T + Send) -> Result<T, Problem> {
    const HARMLESS_DOTS: usize = 64;
    const STACK_BYTES: usize = 32 << 20;
    if file.text().matches('.').nth(HARMLESS_DOTS).is_none() {
        return Ok(parse());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, parse);
        let thread = thread.map_err(crate::disk::failed("start a thread to read the file", file.file()))?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn parse_here(file: &Origin) -> Result<Node, Problems> {
    let (table, errors) = DeTable::parse_recoverable(file.text());
    let mut errors: Vec<_> =
        errors.iter().map(|error| (file.span(error.span().unwrap_or(0..0)), error)).collect();
    errors.sort_by_key(|(origin, _)| origin.line());
    // Further errors on a line are usually caused by the first one.
    errors.dedup_by_key(|(origin, _)| origin.line());
    let syntax = |(origin, error): &(Origin, &toml::de::Error)| {
        let problem = Problem::invalid(format!("this is not valid TOML: {}", error.message())).at(origin);
        // Text from a web page or a word processor may hold characters that only look like the right ones.
        match origin.line_parts().concat() {
            line if line.contains('\u{a0}') => {
                problem.with_fix("retype the line's spaces: it has a no-break space")
            }
            line if line.contains(['“', '”', '‘', '’']) => problem.with_fix("use straight quotes"),
            line if line.starts_with("```") => {
                problem.with_fix("remove this line: it is a fence from Markdown")
            }
            _ => problem,
        }
    };
    errors.iter().map(syntax).collect::<Problems>().or_ok(())?;
    let mut problems = Problems::new();
    let content = convert_table(table.into_inner(), file, 0, &mut problems);
    problems.or_ok(Node { origin: file.span(0..0), content })
}

fn convert_table(table: DeTable<'_>, file: &Origin, depth: usize, problems: &mut Problems) -> Content {
    let mut entries: Vec<_> = table.into_iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    let entries = entries.into_iter().map(|(key, value)| Entry {
        origin: file.span(key.span()),
        key: key.into_inner().into_owned(),
        value: convert(value, file, depth + 1, problems),
    });
    Content::Table(entries.collect())
}

fn convert(value: Spanned<DeValue<'_>>, file: &Origin, depth: usize, problems: &mut Problems) -> Node {
    let origin = file.span(value.span());
    let number = |digits: &str| Ok(Content::Single(Value::Number(digits.trim_start_matches('+').into())));
    let content = match value.into_inner() {
        _ if depth > DEPTH_MAX => Err(Problem::invalid(format!("values nest more than {DEPTH_MAX} deep"))),
        DeValue::Boolean(value) => Ok(Content::Single(Value::Bool(value))),
        DeValue::String(text) => Ok(Content::Single(Value::Text(text.into_owned()))),
        DeValue::Integer(integer) => match i128::from_str_radix(integer.as_str(), integer.radix()) {
            Ok(integer) => number(&integer.to_string()),
            Err(_) => Err(Problem::invalid("this number is too large")),
        },
        DeValue::Float(float) if float.as_str().ends_with(|last: char| last.is_ascii_digit()) => {
            number(float.as_str())
        }
        DeValue::Float(_) => Err(Problem::invalid("a number must be finite").with_fix("write it in digits")),
        DeValue::Datetime(_) => Err(Problem::invalid("dates are not supported").with_fix("put it in quotes")),
        DeValue::Array(items) => Ok(Content::List(
            items.into_iter().map(|item| convert(item, file, depth + 1, problems)).collect(),
        )),
        DeValue::Table(table) => Ok(convert_table(table, file, depth, problems)),
    };
    let content = problems.keep(content.map_err(|problem| problem.at(&origin)));
    Node { origin, content: content.unwrap_or(Content::Single(Value::None)) }
}

impl Node {
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::invalid(message).at(&self.origin)
    }

    pub fn expected(&self, wanted: &str) -> Problem {
        let found = match &self.content {
            Content::Single(value) => value.sort(),
            Content::List(_) => "a list",
            Content::Table(_) => "a table",
        };
        self.problem(format!("expected {wanted}, found {found}"))
    }

    pub fn is_table(&self) -> bool {
        matches!(self.content, Content::Table(_))
    }

    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Single(value) => value.clone(),
            Content::List(items) => Value::List(items.iter().map(Self::to_value).collect()),
            Content::Table(entries) => Value::Record(
                entries.iter().map(|entry| (entry.key.clone(), entry.value.to_value())).collect(),
            ),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Content::Table(entries) = &self.content else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub fn require(&self, key: &str, example: &str, problems: &mut Problems) -> Option<&Self> {
        let found = self.get(key);
        if found.is_none() && self.is_table() {
            problems.push(self.problem(format!("`{key}` is missing")).with_fix(format!("add `{example}`")));
        }
        found
    }

    pub fn entries(&self, problems: &mut Problems) -> &[Entry] {
        let Content::Table(entries) = &self.content else {
            problems.push(self.expected("a table"));
            return &[];
        };
        entries
    }

    /// The entries of the table at `key`, which may be absent.
    pub fn section(&self, key: &str, problems: &mut Problems) -> &[Entry] {
        self.get(key).map_or(&[], |table| table.entries(problems))
    }

    /// Reports each key of this table that is not `known`.
    pub fn allow(&self, known: &[&str], problems: &mut Problems) {
        for entry in self.entries(problems).iter().filter(|entry| !known.contains(&&*entry.key)) {
            problems.push_with(|| entry.unknown("key", known.iter().copied()));
        }
    }

    pub fn items(&self, problems: &mut Problems) -> &[Self] {
        let Content::List(items) = &self.content else {
            problems.push(self.expected("a list").with_fix("put it in square brackets"));
            return &[];
        };
        items
    }

    /// The list of texts at `key`, which may be absent.
    pub fn texts(&self, key: &str, problems: &mut Problems) -> Vec<(String, Origin)> {
        let items = self.get(key).map_or(&[][..], |list| list.items(problems));
        items.iter().filter_map(|item| Some((item.text(problems)?.to_owned(), item.origin.clone()))).collect()
    }

    pub fn text(&self, problems: &mut Problems) -> Option<&str> {
        problems.keep(match &self.content {
            Content::Single(Value::Text(text)) => Ok(&**text),
            Content::Single(_) => Err(self.expected("text").with_fix("put it in quotes")),
            _ => Err(self.expected("text")),
        })
    }

    pub fn boolean(&self, problems: &mut Problems) -> Option<bool> {
        problems.keep(match self.content {
            Content::Single(Value::Bool(value)) => Ok(value),
            _ => Err(self.expected("true or false")),
        })
    }

    pub fn count(&self, range: RangeInclusive<u64>, problems: &mut Problems) -> Option<u64> {
        let wanted = format!("a whole number from {} to {}", range.start(), range.end());
        problems.keep(match &self.content {
            Content::Single(Value::Number(digits)) => whole_number(digits)
                .and_then(|number| u64::try_from(number).ok())
                .filter(|number| range.contains(number))
                .ok_or_else(|| self.problem(format!("expected {wanted}, found {}", quote(digits)))),
            Content::Single(Value::Text(text)) if whole_number(text).is_some() => {
                Err(self.expected(&wanted).with_fix("remove the quotes"))
            }
            _ => Err(self.expected(&wanted)),
        })
    }

    /// The meaning of whichever of `words` this is.
    pub fn word<T: Copy>(&self, words: &[(&str, T)], problems: &mut Problems) -> Option<T> {
        let text = self.text(problems)?;
        problems.keep(words.iter().find(|word| word.0 == text).map(|word| word.1).ok_or_else(|| {
            let fix = suggest(text, words.iter().map(|word| word.0));
            self.problem(format!("unknown value {}", quote(text))).with_fix(fix)
        }))
    }

    pub fn version(&self, problems: &mut Problems) -> Option<Version> {
        let text = self.text(problems)?;
        let parsed = match text.len() {
            0..=NAME_BYTES_MAX => Version::parse(text).map_err(|error| error.to_string()),
            _ => Err(format!("it is longer than {NAME_BYTES_MAX} characters")),
        };
        problems.keep(parsed.map_err(|cause| {
            self.problem(format!("{} is not a version: {cause}", quote(text)))
                .with_fix("write three numbers, such as \"1.0.0\"")
        }))
    }

    pub fn requirement(&self, problems: &mut Problems) -> Option<Requirement> {
        let parsed = Requirement::parse(self.text(problems)?);
        problems.keep(parsed.map_err(|problem| problem.at(&self.origin)))
    }
}

impl Entry {
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::invalid(message).at(&self.origin)
    }

    pub fn unknown<'a>(&self, what: &str, known: impl IntoIterator<Item = &'a str> + Clone) -> Problem {
        self.problem(format!("unknown {what} {}", quote(&self.key))).with_fix(suggest(&self.key, known))
    }

    /// The key, if it is fit to name a `what`.
    pub fn name(&self, what: &str, problems: &mut Problems) -> Option<&str> {
        problems.keep(check_name(&self.key, what).map_err(|problem| problem.at(&self.origin)))
    }
}

pub(crate) fn check_name<'a>(name: &'a str, what: &str) -> Result<&'a str, Problem> {
    if is_name(name) {
        return Ok(name);
    }
    Err(Problem::invalid(format!("{} cannot be the name of a {what}", quote(name)))
        .with_fix(format!("use 1 to {NAME_BYTES_MAX} ASCII letters, digits, `-` and `_`")))
}
