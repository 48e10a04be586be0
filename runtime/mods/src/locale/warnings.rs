//! Finding locale files, keys and placeholders that nothing will ever read.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::fallback::{ENGLISH, base};
use super::{Template, files, read};
use crate::text::{looks_alike, quote, suggest};
use crate::{ModSet, Package, Problems, Prototypes, printable};

/// Each search for a likely key takes time, so only this many keys get one.
const SEARCHES_MAX: usize = 200;
/// Further warnings are only counted.
const WARNINGS_MAX: usize = 200;

/// The names of each notice's arguments, by its key.
pub type NoticeArguments = BTreeMap<String, Vec<String>>;

impl ModSet {
    /// Locale files, keys and placeholders that nothing will ever read.
    pub fn locale_warnings(&self, notices: &NoticeArguments, tables: &Prototypes) -> Vec<String> {
        let keys = tables.iter().flat_map(|(table, content)| {
            content.prototypes.iter().map(move |prototype| format!("{table}.{}", prototype.name))
        });
        let packages: Vec<_> = self.all().map(|one| &one.package).collect();
        warnings(&packages, notices, Some(keys.collect()))
    }
}

impl Package {
    /// The same as [`ModSet::locale_warnings`], as far as it is plain without other mods.
    pub fn locale_warnings(&self, notices: &NoticeArguments) -> Vec<String> {
        warnings(&[self], notices, None)
    }
}

struct Checker<'a> {
    mods: BTreeSet<&'a str>,
    notices: &'a NoticeArguments,
    /// The keys of the prototypes' names. They are known only in a whole mod set.
    prototypes: Option<BTreeSet<String>>,
    english: BTreeMap<String, String>,
    searches: Range<usize>,
}

fn warnings(
    packages: &[&Package],
    notices: &NoticeArguments,
    prototypes: Option<BTreeSet<String>>,
) -> Vec<String> {
    let all = || packages.iter().copied().flat_map(files);
    let ignored = &mut Problems::new();
    let mut english = BTreeMap::new();
    for (_, file) in all().filter(|file| file.0 == ENGLISH) {
        read(file, &mut english, ignored);
    }
    let mods = packages.iter().map(|package| package.manifest().name.as_str()).collect();
    let mut checker = Checker { mods, notices, prototypes, english, searches: 0..SEARCHES_MAX };
    let mut warnings = Vec::new();
    for (language, file) in all() {
        let place = printable(&file.file().to_string_lossy());
        if !(2..=3).contains(&base(&language).len()) {
            warnings.push(format!(
                "{place}: {} is not a language's code, so players will not see this; use one such as `en` or `pt-BR`",
                quote(&language)
            ));
        }
        let mut texts = BTreeMap::new();
        read(file, &mut texts, ignored);
        for (key, text) in &texts {
            let of_key = match language == ENGLISH {
                true => checker.misspelt_key(key),
                false => checker.unknown_key(key, &texts),
            };
            warnings.extend(of_key.map(|warning| format!("{place}: {warning}")));
            for mistake in checker.mistakes(key, text, language == ENGLISH) {
                warnings.push(format!("{place}: in {}, {mistake}", quote(key)));
            }
        }
    }
    if let more @ 1.. = warnings.len().saturating_sub(WARNINGS_MAX) {
        warnings.truncate(WARNINGS_MAX);
        warnings.push(format!("the locale files have {more} more such mistakes"));
    }
    warnings
}

impl Checker<'_> {
    /// The keys that the runtime itself looks up.
    fn known_keys(&self) -> impl Iterator<Item = &String> {
        self.notices.keys().chain(self.prototypes.iter().flatten())
    }

    fn is_known(&self, key: &str) -> bool {
        self.notices.contains_key(key) || self.prototypes.as_ref().is_some_and(|keys| keys.contains(key))
    }

    /// Code can ask for any key, so an English one is wrong only if it nearly names something that has no text.
    fn misspelt_key(&mut self, key: &str) -> Option<String> {
        if self.is_known(key) {
            return None;
        }
        // Most keys share no table with a prototype, and so need not use up a search.
        let (table, _) = key.rsplit_once('.').unwrap_or_default();
        let prefix = format!("{table}.");
        let first = self.prototypes.as_ref().and_then(|keys| keys.range(prefix.clone()..).next());
        if table.contains('.') && !first.is_some_and(|first| first.starts_with(&prefix)) {
            return None;
        }
        self.searches.next()?;
        let likely =
            self.known_keys().find(|other| resembles(key, other) && !self.english.contains_key(*other))?;
        Some(format!("no notice or prototype has the key {}; did you mean {}?", quote(key), quote(likely)))
    }

    fn unknown_key(&mut self, key: &str, translated: &BTreeMap<String, String>) -> Option<String> {
        if self.english.contains_key(key) || self.is_known(key) {
            return None;
        }
        let likely = self.searches.next().and_then(|_| {
            let mut others = self.english.keys().chain(self.known_keys());
            others.find(|other| resembles(key, other) && !translated.contains_key(*other))
        });
        let is_of_present_mod = key.split_once('.').is_some_and(|(owner, _)| self.mods.contains(owner));
        // Without the other mods, a key of three parts may be the name of a prototype that one of those adds.
        let is_certain = is_of_present_mod && (self.prototypes.is_some() || key.matches('.').count() != 2);
        let fix = match likely {
            Some(likely) => format!("did you mean {}?", quote(likely)),
            None if is_certain => "remove it, or add it in English".into(),
            None => return None,
        };
        Some(format!("no English text has the key {}; {fix}", quote(key)))
    }

    fn mistakes(&self, key: &str, text: &str, is_english: bool) -> Vec<String> {
        let mut mistakes = Vec::new();
        let template = Template::parse(text, |mistake| mistakes.push(mistake));
        // The forms of a broken placeholder would be taken for further placeholders.
        if !mistakes.is_empty() {
            mistakes.truncate(1);
            return mistakes;
        }
        let original;
        // Only a notice declares its arguments. For other keys, the English text shows what they are.
        let (known, lack): (BTreeSet<&str>, _) = match (self.notices.get(key), self.english.get(key)) {
            (Some(arguments), _) => {
                (arguments.iter().map(String::as_str).collect(), "the notice has no argument")
            }
            (None, Some(english)) if !is_english => {
                original = Template::parse(english, drop);
                (original.names().into_iter().map(root).collect(), "the English text has no placeholder")
            }
            _ => return mistakes,
        };
        let names = BTreeSet::from_iter(template.names());
        let unknown = names.into_iter().filter(|name| !known.contains(name) && !known.contains(root(name)));
        for name in unknown.take(4) {
            mistakes.push(format!("{lack} {}; {}", quote(name), suggest(name, known.iter().copied())));
        }
        mistakes
    }
}

/// The argument that a placeholder reads, without its fields.
fn root(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

fn resembles(key: &str, other: &str) -> bool {
    let lacks_prefix = other.split_once('.').is_some_and(|(_, rest)| rest == key);
    lacks_prefix
        || looks_alike(key, other)
        || other.len().abs_diff(key.len()) <= 1 && strsim::osa_distance(key, other) == 1
}
