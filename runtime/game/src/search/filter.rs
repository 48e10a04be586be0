//! The terms of a filter: `COLUMN>VALUE` and the like, and words to look for in any column.

use std::cmp::Ordering;

use modstep_core::{Fx, whole_number};
use modstep_world::{Type, entity, suggestion};

use crate::locale::Argument;
use crate::{Locale, Row, Table, printable};

/// Each term is a pass over the table.
const TERMS_MAX: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Contains,
}

/// The longer signs come first, since they begin with shorter ones.
const OPERATORS: [(&str, Operator); 7] = [
    ("!=", Operator::Unequal),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("=", Operator::Equal),
    ("<", Operator::Less),
    (">", Operator::Greater),
    ("~", Operator::Contains),
];

/// A comparison with what was typed.
struct Test<'a> {
    operator: Operator,
    /// In lower case.
    text: String,
    fx: Option<Fx>,
    int: Option<i64>,
    locale: &'a Locale,
}

/// A test of one column, or of one of its fields.
struct ColumnTest<'a> {
    table: Table<'a>,
    position: usize,
    path: &'a str,
    test: &'a Test<'a>,
    /// The last cell seen for each slot or variant, and its verdict. Many rows refer to few, so this saves most
    /// of the decoding.
    verdicts: Vec<Option<(i64, bool)>>,
}

/// The slots of the rows for which every term holds, in order.
pub(super) fn matching(table: Table<'_>, filter: &str, locale: &Locale) -> Result<Vec<u32>, String> {
    let terms = terms(filter);
    if terms.len() > TERMS_MAX {
        return Err(format!("a filter has at most {TERMS_MAX} terms"));
    }
    let mut slots: Vec<_> = table.stored().alive().iter().collect();
    for term in &terms {
        match split(term) {
            Some((name, operator, value)) => keep_compared(table, name, operator, value, locale, &mut slots)?,
            None => keep_containing(table, &Test::new(Operator::Contains, term, locale), &mut slots),
        }
    }
    Ok(slots)
}

/// The position of the column that has this name.
pub(super) fn column(table: Table<'_>, name: &str) -> Result<usize, String> {
    let names = table.columns();
    names.iter().position(|known| known == name).ok_or_else(|| {
        let hint = suggestion(name, names.iter().map(String::as_str));
        format!("`{}` has no column `{}`; {hint}", table.name(), printable(name))
    })
}

/// Splits at spaces, except within quotes and next to an operator.
fn terms(filter: &str) -> Vec<String> {
    let is_sign = |character: char| "!<>=~".contains(character);
    let mut terms = Vec::<String>::new();
    let mut is_quoted = false;
    let mut is_after_space = true;
    for character in filter.chars() {
        if character.is_whitespace() && !is_quoted {
            is_after_space = true;
            continue;
        }
        is_quoted ^= character == '"';
        match terms.last_mut() {
            Some(term) if !is_after_space || is_sign(character) || term.ends_with(is_sign) => {
                term.push(character)
            }
            _ => terms.push(character.into()),
        }
        is_after_space = false;
    }
    terms
}

fn split(term: &str) -> Option<(&str, Operator, &str)> {
    let (name, rest) = term.split_at(term.find(['!', '<', '>', '=', '~', '"']).filter(|at| *at > 0)?);
    OPERATORS.iter().find_map(|(sign, operator)| Some((name, *operator, rest.strip_prefix(sign)?)))
}

fn keep_compared(
    table: Table<'_>,
    name: &str,
    operator: Operator,
    value: &str,
    locale: &Locale,
    slots: &mut Vec<u32>,
) -> Result<(), String> {
    // A list is unequal if none of its items is equal.
    let is_negated = operator == Operator::Unequal;
    let test = Test::new(if is_negated { Operator::Equal } else { operator }, value, locale);
    let splits = name.match_indices('.').map(|(at, _)| (&name[..at], &name[at + 1..]));
    let field = splits.filter_map(|(name, path)| Some((column(table, name).ok()?, path))).next_back();
    let (position, path) =
        column(table, name).map(|position| (position, "")).or_else(|why| field.ok_or(why))?;
    let ty = &table.schema().columns[position].ty;
    if *ty == Type::Fx && test.fx.is_none() || *ty == Type::Int && test.int.is_none() {
        let sort = if *ty == Type::Int { "a whole number" } else { "a number" };
        return Err(format!("`{name}` is {sort}, and `{}` is not", printable(&test.text)));
    }
    let mut column_test = ColumnTest { table, position, path, test: &test, verdicts: Vec::new() };
    slots.retain(|slot| column_test.holds(*slot) != is_negated);
    Ok(())
}

/// Keeps the rows that have this id, or a name, a text, a variant or a number that matches.
fn keep_containing(table: Table<'_>, test: &Test<'_>, slots: &mut Vec<u32>) {
    let is_number = test.fx.is_some() || test.int.is_some();
    let searched = table.schema().columns.iter().enumerate().filter(|(_, column)| {
        let is_word = |ty: &Type| {
            matches!(ty, Type::Text(_) | Type::String | Type::Enum(_) | Type::Union(_) | Type::Ref(_))
        };
        column.ty.contains(&is_word) || is_number && column.ty.is_number()
    });
    let mut tests: Vec<_> = searched
        .map(|(position, _)| ColumnTest { table, position, path: "", test, verdicts: Vec::new() })
        .collect();
    let named = table.row(&test.text).map(Row::slot);
    let is_prototype = !table.stored().names().is_empty();
    slots.retain(|slot| {
        named == Some(*slot)
            || is_prototype && test.holds_for_row(table.at(*slot))
            || tests.iter_mut().any(|test| test.holds(*slot))
    });
}

impl ColumnTest<'_> {
    fn holds(&mut self, slot: u32) -> bool {
        let cell = || self.table.stored().column(self.position).cell(slot);
        let test = self.test;
        match &self.table.schema().columns[self.position].ty {
            Type::Fx => test.fx.is_some_and(|number| test.accepts(cell().cmp(&number.to_bits()))),
            Type::Int => test.int.is_some_and(|number| test.accepts(cell().cmp(&number))),
            Type::Bool | Type::Enum(_) | Type::Ref(_) => {
                let cell = cell();
                let place = entity::slot(cell) as usize;
                if place >= self.verdicts.len() {
                    self.verdicts.resize(place + 1, None);
                }
                let known = self.verdicts[place].filter(|(seen, _)| *seen == cell);
                let verdict = known.map_or_else(|| self.decodes_and_holds(slot), |(_, verdict)| verdict);
                self.verdicts[place] = Some((cell, verdict));
                verdict
            }
            _ => self.decodes_and_holds(slot),
        }
    }

    fn decodes_and_holds(&self, slot: u32) -> bool {
        let whole = self.table.at(slot).argument(self.position);
        let value = if self.path.is_empty() { Some(&whole) } else { whole.field(self.path) };
        value.is_some_and(|value| value.any(&mut |part| self.test.holds(part)))
    }
}

impl<'a> Test<'a> {
    fn new(operator: Operator, typed: &str, locale: &'a Locale) -> Self {
        let text = typed.replace('"', "").to_lowercase();
        Self { operator, fx: Fx::parse(&text).ok(), int: whole_number(&text), text, locale }
    }

    fn accepts(&self, order: Ordering) -> bool {
        match self.operator {
            Operator::Equal | Operator::Contains => order.is_eq(),
            Operator::Unequal => order.is_ne(),
            Operator::Less => order.is_lt(),
            Operator::AtMost => order.is_le(),
            Operator::Greater => order.is_gt(),
            Operator::AtLeast => order.is_ge(),
        }
    }

    fn holds(&self, value: &Argument<'_>) -> bool {
        match value {
            Argument::Int(number) => self.int.is_some_and(|typed| self.accepts(number.cmp(&typed))),
            Argument::Fx(number) => self.fx.is_some_and(|typed| self.accepts(number.cmp(&typed))),
            Argument::Row(row) => self.holds_for_row(*row),
            Argument::List(_) | Argument::Record(_) => false,
            // Otherwise a search for `on` would find every `none`.
            Argument::None | Argument::Bool(_) => self.accepts(value.word().as_ref().cmp(&self.text)),
            _ => self.holds_for_text(&value.word()),
        }
    }

    /// A row goes by its name, its id and its slot.
    fn holds_for_row(&self, row: Row<'_>) -> bool {
        let id = row.id();
        let name = self.locale.name(row);
        if !row.table().stored().names().is_empty() {
            return self.holds_for_text(&name) || self.holds_for_text(&id);
        }
        match self.int {
            Some(slot) => self.accepts(i64::from(row.slot()).cmp(&slot)),
            None if id == self.text => self.accepts(Ordering::Equal),
            None => name != id && self.holds_for_text(&name),
        }
    }

    fn holds_for_text(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        if self.operator == Operator::Contains {
            text.contains(&self.text)
        } else {
            self.accepts(text.cmp(&self.text))
        }
    }
}
