//! Putting a mod's phrases into the viewer's language.

use std::borrow::Cow;
use std::fmt::Write;

use modstep_core::Fx;
use modstep_core::ui::phrase;
use modstep_sim::{ModId, Program};

use super::cells::{BadOutput, Cells, TEXT_BYTES_MAX, invalid, too_many};
use crate::locale::Argument;
use crate::{Locale, World};

const DEPTH_MAX: usize = 4;
const ARGUMENTS_MAX: usize = 16;
const ITEMS_MAX: usize = 256;
/// A template can be far longer than its key, so the finished texts of one run have a limit of their own.
const TOTAL_BYTES_MAX: usize = 1 << 20;

/// Reads the phrases of one run.
pub(super) struct Phrases<'a> {
    program: &'a Program,
    mod_id: ModId,
    world: World<'a>,
    locale: &'a Locale,
    bytes: usize,
}

/// A phrase that has been read.
pub(super) enum Phrase<'a> {
    Key(Cow<'a, str>, Vec<(&'a str, Argument<'a>)>),
    Value(Argument<'a>),
}

impl<'a> Phrases<'a> {
    pub fn new(program: &'a Program, mod_id: ModId, world: World<'a>, locale: &'a Locale) -> Self {
        Self { program, mod_id, world, locale, bytes: 0 }
    }

    pub fn read(&mut self, cells: &mut Cells<'a>) -> Result<Phrase<'a>, BadOutput> {
        self.read_nested(cells, 1)
    }

    /// Reads a phrase, and gives its text.
    pub fn text(&mut self, cells: &mut Cells<'a>) -> Result<String, BadOutput> {
        let phrase = self.read(cells)?;
        self.translate(&phrase)
    }

    /// Reads a phrase that names a file. A view may draw any number of images, so this does not count as text.
    pub fn read_path(&mut self, cells: &mut Cells<'a>) -> Result<Cow<'a, str>, BadOutput> {
        Ok(match self.read(cells)? {
            Phrase::Key(path, _) | Phrase::Value(Argument::Text(path)) => path,
            other => other.name().into_owned().into(),
        })
    }

    pub fn translate(&mut self, phrase: &Phrase<'_>) -> Result<String, BadOutput> {
        let mut text = String::new();
        match phrase {
            Phrase::Key(key, arguments) => self.locale.write(&mut text, key, arguments),
            Phrase::Value(Argument::Text(plain)) => text.push_str(plain),
            Phrase::Value(value) => self.locale.write_value(&mut text, value),
        }
        self.count(text.len())?;
        Ok(text)
    }

    /// Counts bytes that the viewer is given, or that were made on the way.
    pub fn count(&mut self, bytes: usize) -> Result<(), BadOutput> {
        self.bytes += bytes;
        if self.bytes > TOTAL_BYTES_MAX { Err(too_many("bytes of text", TOTAL_BYTES_MAX)) } else { Ok(()) }
    }

    fn read_nested(&mut self, cells: &mut Cells<'a>, depth: usize) -> Result<Phrase<'a>, BadOutput> {
        if depth > DEPTH_MAX {
            return Err(too_many("phrases inside each other", DEPTH_MAX));
        }
        let value = match cells.cell()? {
            phrase::KEY => return self.read_key(cells, depth),
            phrase::PLAIN => Argument::Text(cells.text()?.into()),
            phrase::INT => Argument::Int(cells.cell()?),
            phrase::FX => Argument::Fx(Fx::from_bits(cells.cell()?)),
            phrase::BOOL => Argument::Bool(cells.cell()? != 0),
            phrase::ROW => {
                let [table, entity] = cells.array()?;
                let table = self.program.listed_table(self.mod_id, table as u64).map_err(invalid)?;
                let row = table.and_then(|table| self.world.living_row(table, entity));
                row.map_or(Argument::None, Argument::Row)
            }
            phrase::LIST => {
                let count = read_count(cells, "items in a list", ITEMS_MAX)?;
                let items = (0..count).map(|_| self.read_argument(cells, depth));
                Argument::List(items.collect::<Result<_, _>>()?)
            }
            other => return Err(invalid(format!("there is no kind of phrase {other}"))),
        };
        Ok(Phrase::Value(value))
    }

    fn read_key(&mut self, cells: &mut Cells<'a>, depth: usize) -> Result<Phrase<'a>, BadOutput> {
        let key = cells.text()?;
        let count = read_count(cells, "arguments in a phrase", ARGUMENTS_MAX)?;
        let mut arguments = Vec::with_capacity(count);
        for _ in 0..count {
            arguments.push((cells.text()?, self.read_argument(cells, depth)?));
        }
        if arguments.is_empty() || !key.contains('{') {
            return Ok(Phrase::Key(key.into(), arguments));
        }
        Ok(Phrase::Key(fill_key(key, &arguments)?.into(), arguments))
    }

    fn read_argument(&mut self, cells: &mut Cells<'a>, depth: usize) -> Result<Argument<'a>, BadOutput> {
        Ok(match self.read_nested(cells, depth + 1)? {
            Phrase::Value(value) => value,
            Phrase::Key(Cow::Borrowed(key), arguments) if arguments.is_empty() => Argument::Key(key),
            nested => Argument::Text(self.translate(&nested)?.into()),
        })
    }
}

impl Phrase<'_> {
    /// The phrase as it is in every language: its key, or its value as a data file would have it.
    pub fn name(&self) -> Cow<'_, str> {
        match self {
            Self::Key(key, _) => Cow::Borrowed(key),
            Self::Value(value) => {
                let mut name = String::new();
                append_name(value, &mut name);
                name.into()
            }
        }
    }
}

fn read_count(cells: &mut Cells<'_>, what: &str, max: usize) -> Result<usize, BadOutput> {
    usize::try_from(cells.cell()?).ok().filter(|count| *count <= max).ok_or_else(|| too_many(what, max))
}

/// Fills in each `{argument}` of a key, so that a key or a path can hold the name of a prototype.
fn fill_key(key: &str, arguments: &[(&str, Argument<'_>)]) -> Result<String, BadOutput> {
    let mut parts = key.split('{');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').unwrap_or_default();
        match arguments.iter().find(|(known, _)| *known == name) {
            Some((_, value)) => {
                append_name(value, &mut filled);
                filled.push_str(rest);
            }
            None => filled.extend(["{", part]),
        }
        if filled.len() > TEXT_BYTES_MAX {
            return Err(too_many("bytes in one text", TEXT_BYTES_MAX));
        }
    }
    Ok(filled)
}

fn append_name(value: &Argument<'_>, name: &mut String) {
    // Writing to a string cannot fail.
    match value {
        Argument::Text(text) => name.push_str(text),
        Argument::Key(key) => name.push_str(key),
        Argument::Row(row) => name.push_str(&row.id()),
        Argument::Int(number) => _ = write!(name, "{number}"),
        Argument::Fx(number) => _ = write!(name, "{number}"),
        Argument::Bool(flag) => _ = write!(name, "{flag}"),
        _ => name.push_str("none"),
    }
}
