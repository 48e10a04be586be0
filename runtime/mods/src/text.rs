//! Parsing untrusted text, and showing it safely.

use std::fmt::Write;

/// The longest name of a mod, setting, table or prototype.
pub(crate) const NAME_BYTES_MAX: usize = 64;
const QUOTED_CHARS_MAX: usize = 120;

/// `text` with control characters escaped, so that it stays text in a terminal or a log.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// `text` in backticks for a message: printable, and cut short if it is long.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS_MAX) {
        Some((end, _)) => format!("`{}...`", printable(&text[..end])),
        None => format!("`{}`", printable(text)),
    }
}

/// Items separated by commas, with only a count for those past the first dozen.
pub(crate) fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let mut text = items.by_ref().take(12).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    if let more @ 1.. = items.count() {
        let _ = write!(text, " and {more} more");
    }
    text
}

/// The one of `known` that `wrong` is most likely a misspelling of.
pub fn closest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if wrong.len() > 4 * NAME_BYTES_MAX {
        return None;
    }
    let wrong = wrong.to_ascii_lowercase();
    let edits_max = (wrong.len() / 3).max(1);
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(wrong.len()) <= edits_max)
        .map(|name| (strsim::osa_distance(&wrong, &name.to_ascii_lowercase()), name))
        .filter(|&(edits, _)| edits <= edits_max)
        .min()
        .map(|(_, name)| name)
}

/// A fix for a name that is not among `known`: the likely one, or else all of them.
pub(crate) fn suggest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str> + Clone) -> String {
    match (closest(wrong, known.clone()), listed(known.into_iter().map(quote))) {
        (Some(name), _) => format!("did you mean {}?", quote(name)),
        (None, all) if all.is_empty() => "remove it: there are none".into(),
        (None, all) => format!("expected one of {all}"),
    }
}

/// Whether `name` can name a mod, setting, table or prototype.
pub(crate) fn is_name(name: &str) -> bool {
    (1..=NAME_BYTES_MAX).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

/// Whether a file's name is `wanted` in other letter case, or with an extension that an editor added.
pub(crate) fn is_misnamed(name: &str, wanted: &str) -> bool {
    let lower = name.trim().to_ascii_lowercase();
    let added = lower.strip_prefix(&wanted.to_ascii_lowercase());
    name != wanted && matches!(added, Some("" | ".txt" | ".toml"))
}

/// Whether two names differ at most in letter case, and in `-` for `_`.
pub(crate) fn looks_alike(left: &str, right: &str) -> bool {
    left.bytes().map(fold).eq(right.bytes().map(fold))
}

/// A key that is the same for all names that [look alike](looks_alike).
pub(crate) fn likeness(name: &str) -> Vec<u8> {
    name.bytes().map(fold).collect()
}

fn fold(byte: u8) -> u8 {
    if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_escaped_and_other_text_is_kept() {
        assert_eq!(printable("é\u{1b}[2J\n\u{9b}\u{202e}"), r"é\u{1b}[2J\n\u{9b}\u{202e}");
    }
}
