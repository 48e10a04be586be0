//! Translations: `locale/LANGUAGE.toml`, or any files in `locale/LANGUAGE/`.

use std::collections::{BTreeMap, BTreeSet};

use crate::document::{self, Node};
use crate::text::{listed, looks_alike, quote};
use crate::{ModSet, Origin, Package, Problems, printable};

/// The language that fills the gaps of all others.
const FALLBACK: &str = "en";

impl ModSet {
    /// Templates by key. For `pt-BR`, `pt` and then English fill the gaps. Later mods override earlier ones.
    pub fn locale(&self, language: &str) -> Result<BTreeMap<String, String>, Problems> {
        let language = normalise(language);
        let mut layers = vec![FALLBACK, language.split('-').next().unwrap_or(FALLBACK), &language];
        layers.dedup();
        let mut templates = BTreeMap::new();
        let mut problems = Problems::new();
        let stand_ins = self.stand_ins();
        for layer in layers {
            for (_, file) in self.all().flat_map(|one| files(&one.package)).filter(|file| file.0 == layer) {
                let mut found = BTreeMap::new();
                read(file, &mut found, &mut problems);
                let renamed = found.iter().filter_map(|(key, text): (&String, &String)| {
                    let (owner, rest) = key.split_once('.')?;
                    Some((format!("{}.{rest}", stand_ins.get(owner)?), text.clone()))
                });
                for (key, text) in renamed.collect::<Vec<_>>() {
                    found.entry(key).or_insert(text);
                }
                // Translators' tools leave a text empty until it is translated.
                found.retain(|key, text| {
                    !text.is_empty() || layer == FALLBACK || !templates.contains_key(key)
                });
                templates.extend(found);
            }
        }
        problems.or_ok(templates)
    }

    /// Why `language` gives only English, if mods have texts and none has any in that language.
    pub fn missing_language(&self, language: &str) -> Option<String> {
        let known: BTreeSet<_> = self.all().flat_map(|one| files(&one.package)).map(|file| file.0).collect();
        let wanted = normalise(language);
        let base = wanted.split('-').next().unwrap_or(FALLBACK);
        let is_found = base == FALLBACK || known.contains(base) || known.contains(&wanted);
        (!is_found && !known.is_empty()).then(|| {
            let known = listed(known.iter().map(|name| quote(name)));
            format!("no mod has texts in {}, so English is used; the languages are {known}", quote(language))
        })
    }

    /// Locale files and keys that nothing will ever read.
    pub fn locale_warnings(&self) -> Vec<String> {
        warnings(self.all().map(|one| &one.package))
    }
}

impl Package {
    /// Its locale files and keys that nothing will ever read, as far as that is plain without other mods.
    pub fn locale_warnings(&self) -> Vec<String> {
        warnings([self].into_iter())
    }
}

fn warnings<'a>(packages: impl Iterator<Item = &'a Package> + Clone) -> Vec<String> {
    /// Each search for a likely key takes time, so only this many keys get one.
    const SEARCHES_MAX: usize = 200;
    let all = || packages.clone().flat_map(files);
    let ignored = &mut Problems::new();
    let mut english = BTreeMap::new();
    for (_, file) in all().filter(|file| file.0 == FALLBACK) {
        read(file, &mut english, ignored);
    }
    let mut warnings = Vec::new();
    let mut searches = 0..SEARCHES_MAX;
    for (language, file) in all().filter(|file| file.0 != FALLBACK) {
        let place = printable(&file.file().to_string_lossy());
        if !(2..=3).contains(&language.split('-').next().unwrap_or_default().len()) {
            warnings.push(format!(
                "{place}: {} is not a language's code, so players will not see this; use one such as `en` or `pt-BR`",
                quote(&language)
            ));
        }
        let mut texts = BTreeMap::new();
        read(file, &mut texts, ignored);
        for (key, _) in texts.keys().filter(|key| !english.contains_key(*key)).zip(&mut searches) {
            let untranslated = english.keys().filter(|other| !texts.contains_key(*other));
            let mut likely = untranslated.filter(|other| {
                let lacks_prefix = other.split_once('.').is_some_and(|(_, rest)| rest == key);
                lacks_prefix
                    || looks_alike(key, other)
                    || other.len().abs_diff(key.len()) <= 1 && strsim::osa_distance(key, other) == 1
            });
            if let Some(likely) = likely.next() {
                warnings.push(format!(
                    "{place}: no English text has the key {}; did you mean {}?",
                    quote(key),
                    quote(likely)
                ));
            }
        }
    }
    warnings
}

pub(crate) fn check(package: &Package, problems: &mut Problems) {
    for (_, file) in files(package) {
        read(file, &mut BTreeMap::new(), problems);
    }
}

fn normalise(language: &str) -> String {
    language.to_ascii_lowercase().replace('_', "-")
}

fn files(package: &Package) -> impl Iterator<Item = (String, &Origin)> {
    let language = |path: &str| normalise(path.split(['/', '.']).next().unwrap_or(path));
    package.texts_under("locale/").map(move |(path, file)| (language(path), file))
}

fn read(file: &Origin, templates: &mut BTreeMap<String, String>, problems: &mut Problems) {
    if let Some(root) = problems.keep(document::parse(file)) {
        flatten(&root, "", templates, problems);
    }
}

/// Tables become dotted keys.
fn flatten(table: &Node, prefix: &str, templates: &mut BTreeMap<String, String>, problems: &mut Problems) {
    const KEY_BYTES_MAX: usize = 256;
    for entry in table.entries(problems) {
        let key = format!("{prefix}{}", entry.key);
        if key.len() > KEY_BYTES_MAX {
            problems.push(entry.problem(format!("a locale key has at most {KEY_BYTES_MAX} bytes")));
        } else if entry.value.is_table() {
            flatten(&entry.value, &(key + "."), templates, problems);
        } else if let Some(template) = entry.value.text(problems) {
            templates.insert(key, template.to_owned());
        }
    }
}
