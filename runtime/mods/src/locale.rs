//! Translations: `locale/LANGUAGE.toml`, or any files in `locale/LANGUAGE/`.

use std::collections::BTreeMap;

use crate::document::{self, Node};
use crate::{ModSet, Origin, Package, Problems};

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
        for layer in layers {
            for (_, file) in self.all().flat_map(|one| files(&one.package)).filter(|file| file.0 == layer) {
                read(file, &mut templates, &mut problems);
            }
        }
        problems.or_ok(templates)
    }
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
