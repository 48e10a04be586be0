//! Which languages' texts a player gets.

use icu_locale::{DataLocale, LanguageIdentifier, LocaleExpander, LocaleFallbacker};

/// The language that fills the gaps of all others.
pub(super) const ENGLISH: &str = "en";

/// A language's name as files are compared by it.
pub(super) fn normalise(language: &str) -> String {
    language.to_ascii_lowercase().replace('_', "-")
}

/// A normalised name without its script and region.
pub(super) fn base(language: &str) -> &str {
    language.split('-').next().unwrap_or(language)
}

/// The normalised names under which texts in `language` are looked for, the best first. English is not added.
pub(super) fn chain(language: &str) -> Vec<String> {
    let wanted = normalise(language);
    let mut names = vec![wanted.clone()];
    if let Ok(identifier) = wanted.parse::<LanguageIdentifier>() {
        let mut parents =
            LocaleFallbacker::new().for_config(Default::default()).fallback_for(identifier.into());
        // CLDR leads from a few languages to English, which here comes after the language itself.
        let is_foreign_english =
            |parent: &DataLocale| parent.language.as_str() == ENGLISH && base(&wanted) != ENGLISH;
        while !parents.get().is_unknown() && !is_foreign_english(parents.get()) {
            names.extend(spellings(parents.get()));
            parents.step();
        }
    }
    // CLDR does not go from one script to another, but a text in the other script is better than English.
    names.push(base(&wanted).to_owned());
    let mut unique = Vec::new();
    for name in names {
        if !unique.contains(&name) {
            unique.push(name);
        }
    }
    unique
}

/// The names that mean the same: `zh-Hant` is also `zh-Hant-TW` and `zh-TW`.
fn spellings(locale: &DataLocale) -> Vec<String> {
    let likely = |mut identifier: LanguageIdentifier| {
        LocaleExpander::new_common().maximize(&mut identifier);
        identifier
    };
    let full = likely((locale.language, locale.script, locale.region).into());
    let mut names = vec![locale.to_string(), full.to_string()];
    for (script, region) in [(None, full.region), (full.script, None)] {
        let short = LanguageIdentifier::from((full.language, script, region));
        if likely(short.clone()).script == full.script {
            names.push(short.to_string());
        }
    }
    names.iter().map(|name| normalise(name)).collect()
}
