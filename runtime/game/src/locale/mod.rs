//! What mods tell players, and how it is put into words.

mod argument;
mod language;
mod writer;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub(crate) use argument::Argument;
use modstep_mods::{Template, Translation};

use crate::{Row, World};
use language::Language;
use writer::Writer;

/// The column of a notice that says whom it is for.
const SEAT: &str = "modstep.seat";

/// Something that a mod told a player in the last step.
#[derive(Clone, Copy)]
pub struct Notice<'a>(Row<'a>);

/// The mods' texts in one language.
#[derive(Clone, Debug)]
pub struct Locale(Arc<Texts>);

#[derive(Debug)]
struct Texts {
    by_key: HashMap<String, Text>,
    own: Language,
    /// For the plurals and lists of the texts that are not translated.
    english: Language,
}

#[derive(Debug)]
struct Text {
    source: String,
    template: Template,
    is_english: bool,
}

impl<'a> World<'a> {
    /// What mods told players in the last step, in the order in which they told it. A save does not hold that order, so
    /// a snapshot or a game that has just been loaded gives them table by table.
    pub fn notices(self) -> impl Iterator<Item = Notice<'a>> {
        let tables = self.tables().filter(|table| table.kind() == "notice");
        let mut rows: Vec<_> = tables.flat_map(|table| table.rows()).collect();
        rows.sort_by_key(|row| row.send_time());
        rows.into_iter().map(Notice)
    }
}

impl<'a> Notice<'a> {
    /// Its locale key, as `mod.name`.
    pub fn key(self) -> &'a str {
        self.0.table().name()
    }

    /// The seat that it is for, or `None` for everyone.
    pub fn seat(self) -> Option<u32> {
        self.0.follow(SEAT).map(Row::slot)
    }

    /// Its arguments, as the columns of a row.
    pub fn arguments(self) -> Row<'a> {
        self.0
    }
}

impl Default for Locale {
    fn default() -> Self {
        Self::new("en", BTreeMap::new())
    }
}

impl Locale {
    pub(crate) fn new(language: &str, translations: BTreeMap<String, Translation>) -> Self {
        let texts = translations.into_iter().map(|(key, Translation { text, is_english })| {
            (key, Text { template: Template::parse(&text, drop), source: text, is_english })
        });
        let own = Language::new(language);
        Self(Arc::new(Texts { by_key: texts.collect(), own, english: Language::new("en") }))
    }

    /// The text of a key, or the key itself if there is none. It suits the reason for a refusal.
    pub fn text<'a>(&'a self, key: &'a str) -> &'a str {
        self.0.source(key).unwrap_or(key)
    }

    /// What players call a row: the text of `mod.table.name` for a prototype, the `name` column of an entity that
    /// has one, and otherwise its id.
    pub fn name(&self, row: Row<'_>) -> String {
        self.0.name(row)
    }

    /// A notice in words: its template, with each placeholder filled in.
    ///
    /// In `{argument}`, a row reads as its [name](Self::name), and a fraction is cut to two decimals. A placeholder
    /// can also ask for a plural form, a list or a format of numbers, as `{count, number}` does. The result is
    /// mods' and players' text: escape it as such.
    pub fn format(&self, notice: Notice<'_>) -> String {
        let names = notice.0.table().columns();
        let values = (0..names.len()).map(|position| notice.0.argument(position));
        let arguments = names.iter().map(String::as_str).zip(values).filter(|(name, _)| *name != SEAT);
        let mut text = String::new();
        self.write(&mut text, notice.key(), &arguments.collect::<Vec<_>>());
        text
    }

    /// Appends the text of a key. If there is none, it appends the key and the arguments.
    pub(crate) fn write(&self, out: &mut String, key: &str, arguments: &[(&str, Argument<'_>)]) {
        Writer::new(&self.0, out).key(key, arguments);
    }

    /// Appends a name, a list, or a number in the player's format.
    pub(crate) fn write_value(&self, out: &mut String, value: &Argument<'_>) {
        Writer::new(&self.0, out).value(value);
    }
}

impl Texts {
    fn source(&self, key: &str) -> Option<&str> {
        self.by_key.get(key).map(|text| text.source.as_str())
    }
}
