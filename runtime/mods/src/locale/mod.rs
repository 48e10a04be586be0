//! Translations: `locale/LANGUAGE.toml`, or any files in `locale/LANGUAGE/`.

mod fallback;
mod template;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};

use crate::document::{self, Node};
use crate::text::{listed, quote};
use crate::{ModSet, Origin, Package, Problems};
use fallback::{ENGLISH, base, chain, normalise};
pub use template::{Branches, Format, NumberStyle, Part, Placeholder, Template};
pub use warnings::NoticeArguments;

/// The text that a key has for a player.
#[derive(Clone, Debug)]
pub struct Translation {
    /// As it is written.
    pub text: String,
    /// Whether it is in English, whose plural forms it then has.
    pub is_english: bool,
}

impl ModSet {
    /// Texts by key. For `pt-BR`, `pt` and then English fill the gaps. Later mods override earlier ones.
    pub fn locale(&self, language: &str) -> Result<BTreeMap<String, Translation>, Problems> {
        let mut layers = chain(language);
        if !layers.iter().any(|layer| layer == ENGLISH) {
            layers.push(ENGLISH.into());
        }
        let mut templates = BTreeMap::new();
        let mut problems = Problems::new();
        let stand_ins = self.stand_ins();
        for layer in layers.into_iter().rev() {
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
                found
                    .retain(|key, text| !text.is_empty() || layer == ENGLISH || !templates.contains_key(key));
                let is_english = base(&layer) == ENGLISH;
                templates
                    .extend(found.into_iter().map(|(key, text)| (key, Translation { text, is_english })));
            }
        }
        problems.or_ok(templates)
    }

    /// Why `language` gives only English, if mods have texts and none has any in that language.
    pub fn missing_language(&self, language: &str) -> Option<String> {
        let known: BTreeSet<_> = self.all().flat_map(|one| files(&one.package)).map(|file| file.0).collect();
        let is_found = chain(language).iter().any(|name| name == ENGLISH || known.contains(name));
        (!is_found && !known.is_empty()).then(|| {
            let known = listed(known.iter().map(|name| quote(name)));
            format!("no mod has texts in {}, so English is used; the languages are {known}", quote(language))
        })
    }
}

pub(crate) fn check(package: &Package, problems: &mut Problems) {
    for (_, file) in files(package) {
        read(file, &mut BTreeMap::new(), problems);
    }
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
