//! Says which mod is the cause of a mistake in the data.

use std::collections::{BTreeMap, BTreeSet};

use modstep_core::Value;

use super::prototype::{Action, Author, Change, Prototype};
use super::rename::Renames;
use crate::Problem;
use crate::text::{listed, quote};

/// Why a prototype that some mod knows of is not there.
pub(super) enum Absence<'a> {
    Deleted(&'a Author),
    Renamed(&'a Author, &'a str),
    /// A condition left it out.
    Skipped(&'a Author),
}

impl<'a> Absence<'a> {
    pub fn find(
        [table, name]: [&str; 2],
        deleter: Option<&'a Author>,
        renames: &'a Renames,
        skipped: &'a BTreeMap<String, Author>,
    ) -> Option<Self> {
        let renamed = || renames.of(table, name).map(|rename| Self::Renamed(&rename.author, &rename.to));
        let skipped = || skipped.get(&format!("{table}.{name}")).map(Self::Skipped);
        deleter.map(Self::Deleted).or_else(renamed).or_else(skipped)
    }

    /// The end of a sentence that begins with the prototype's name and "which".
    pub fn clause(&self) -> String {
        match self {
            Self::Deleted(author) => format!("`{}` deleted {}", author.by, author.whereabouts()),
            Self::Renamed(author, new) => {
                format!("`{}` renamed to `{new}` {}", author.by, author.whereabouts())
            }
            Self::Skipped(author) => {
                format!("`{}` defines {} under a condition that is not met", author.by, author.whereabouts())
            }
        }
    }

    /// What to do about it, where `user` in the mod `by` needs the prototype `name`.
    pub fn fix(&self, name: &str, user: &str, by: &str) -> String {
        match self {
            Self::Deleted(author) if *author.by == *by => {
                format!("patch or delete {user} too, or keep `{name}`")
            }
            Self::Deleted(author) => {
                format!("in `{}`, patch or delete {user} too, or keep `{name}`", author.by)
            }
            Self::Renamed(_, new) => format!("in `{by}`, write `{new}` instead"),
            Self::Skipped(_) => format!("in `{by}`, give {user} the same condition"),
        }
    }
}

/// The problem of a reference to a prototype that some mod has taken away.
pub(super) fn broken_reference(
    table: &str,
    prototype: &Prototype,
    field: &str,
    missing: [&str; 2],
    absence: &Absence<'_>,
) -> Problem {
    let history = prototype.fields.get(field).map_or(&[][..], |field| &field.history);
    let brings_it = |change: &&Change| change.action != Action::Remove && mentions(&change.value, missing[1]);
    // A data system writes a whole list again, with references that were there before.
    let change = history.iter().filter(brings_it).max_by_key(|change| change.author.system.is_none());
    let author = change.map_or(&prototype.author, |change| &change.author);
    let user = format!("`{table}.{}`", prototype.name);
    let name = missing.join(".");
    let message = format!(
        "{user} refers to `{name}`, which {}; the reference is from `{}`",
        absence.clause(),
        author.by
    );
    Problem::invalid(message).at(&author.origin).with_fix(absence.fix(&name, &user, &author.by))
}

fn mentions(value: &Value, name: &str) -> bool {
    match value {
        Value::Text(text) | Value::Number(text) => text == name,
        Value::List(items) => items.iter().any(|item| mentions(item, name)),
        Value::Record(fields) => fields.iter().any(|(_, value)| mentions(value, name)),
        Value::None | Value::Bool(_) => false,
    }
}

/// The problem of a prototype, or one of its fields, that does not fit its table.
pub(super) fn misfit(table: &str, prototype: &Prototype, field: Option<&str>, message: &str) -> Problem {
    let history = field.and_then(|field| prototype.fields.get(field)).map_or(&[][..], |field| &field.history);
    // Nothing from before the last complete replacement is left.
    let start = history.iter().rposition(|change| change.action == Action::Set && change.path.is_none());
    let mut authors: Vec<&Author> =
        history[start.unwrap_or(0)..].iter().map(|change| &change.author).collect();
    let last = authors.last().copied().unwrap_or(&prototype.author);
    if authors.is_empty() {
        authors.push(last);
    }
    let mut seen = BTreeSet::new();
    let names = authors.iter().map(|author| author.system.as_ref().unwrap_or(&author.by));
    let names = listed(names.filter(|name| seen.insert(*name)).map(|name| quote(name)));
    let problem =
        Problem::invalid(format!("in `{table}.{}`, {message} (written by {names})", prototype.name));
    let is_partial_record = |change: &Change| {
        change.action == Action::Set
            && matches!(change.value, Value::Record(_))
            && message.contains("is missing")
    };
    match history.last().filter(|change| is_partial_record(change)).and(field) {
        Some(field) => problem.with_fix(format!(
            "`set` replaces a whole record; to change a part of it, put the path in quotes, as in \"{field}.NAME\""
        )),
        None => problem,
    }
    .at(&last.origin)
}
