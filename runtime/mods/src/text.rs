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

/// The integer that decimal text spells exactly, such as `1_000`, `5.0` or `2e9`.
pub(crate) fn whole_number(text: &str) -> Option<i64> {
    let text = text.replace('_', "");
    let (significand, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
    let (whole, fraction) = significand.split_once('.').unwrap_or((significand, ""));
    let fraction = fraction.trim_end_matches('0');
    if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let zeros = exponent.parse::<u32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    format!("{whole}{fraction}").parse::<i64>().ok()?.checked_mul(10i64.checked_pow(zeros)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_escaped_and_other_text_is_kept() {
        assert_eq!(printable("é\u{1b}[2J\n\u{9b}\u{202e}"), r"é\u{1b}[2J\n\u{9b}\u{202e}");
    }

    #[test]
    fn whole_numbers_are_exact() {
        for (text, number) in [("1_000", 1000), ("-5.00", -5), ("2.5e9", 2_500_000_000), ("+7", 7)] {
            assert_eq!(whole_number(text), Some(number), "{text}");
        }
        for text in ["1.5", "1e-1", "1e19", "", "1.0000000000000000000001", ".-1e2", "ten"] {
            assert_eq!(whole_number(text), None, "{text}");
        }
    }
}
