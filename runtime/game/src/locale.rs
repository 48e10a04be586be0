//! What mods tell players, and how it is put into words.

use std::collections::BTreeMap;

use modstep_core::Value;

use crate::{Row, World};

/// The column of a notice that says whom it is for.
const SEAT: &str = "modstep.seat";

/// Something that a mod told a player in the last step.
#[derive(Clone, Copy)]
pub struct Notice<'a>(Row<'a>);

/// The mods' texts in one language.
#[derive(Clone, Debug, Default)]
pub struct Locale(pub(crate) BTreeMap<String, String>);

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

impl Locale {
    /// The text of a key, or the key itself if there is none. It suits the reason for a refusal.
    pub fn text<'a>(&'a self, key: &'a str) -> &'a str {
        self.0.get(key).map_or(key, String::as_str)
    }

    /// A notice in words: its template, with each `{argument}` filled in.
    ///
    /// A prototype reads as the text of `mod.table.name`, an entity as its `name` column if it has one,
    /// and a fraction is cut to two decimals. The result is mods' and players' text: escape it as such.
    pub fn format(&self, notice: Notice<'_>) -> String {
        let row = notice.0;
        let key = notice.key();
        let Some(template) = self.0.get(key) else {
            let names = row.table().columns().into_iter().filter(|name| name != SEAT);
            let arguments = names.filter_map(|name| Some(format!(" {name}={}", self.argument(row, &name)?)));
            return key.to_owned() + &arguments.collect::<String>();
        };
        let mut parts = template.split('{');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once('}').and_then(|(name, rest)| Some((self.argument(row, name)?, rest))) {
                Some((argument, rest)) => text.extend([&argument, rest]),
                None => text.extend(["{", part]),
            }
        }
        text
    }

    fn argument(&self, row: Row<'_>, name: &str) -> Option<String> {
        if let Some(other) = row.follow(name) {
            let translated = self.0.get(&format!("{}.{}", other.table().name(), other.id())).cloned();
            return Some(translated.unwrap_or_else(|| match other.get("name") {
                Some(Value::Text(name)) => name,
                _ => other.id(),
            }));
        }
        Some(match (row.fx(name), row.get(name)?) {
            (Some(number), _) => {
                format!("{number:.2}").trim_end_matches('0').trim_end_matches('.').to_owned()
            }
            (None, Value::Text(text)) => text,
            (None, value) => value.to_string(),
        })
    }
}
