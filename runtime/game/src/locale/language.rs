//! What CLDR knows of a language: its numbers, its plurals and its lists.

use std::fmt::Write;

use icu_decimal::DecimalFormatter;
use icu_decimal::input::{Decimal, SignDisplay};
use icu_list::ListFormatter;
use icu_plurals::{PluralCategory, PluralRules};
use modstep_mods::NumberStyle;

use super::Argument;

/// The most decimals that a number is rounded to. More would tell nothing about an `Fx`.
const DECIMALS_MAX: u8 = 12;
/// CLDR puts a space before `%` in these languages. The stable crates of ICU4X do not format percentages.
const SPACED_PERCENT: [&str; 27] = [
    "be", "ca", "cs", "da", "de", "dsb", "es", "fi", "fo", "fr", "gl", "gsw", "hr", "hsb", "lb", "lt", "mk",
    "nb", "nn", "no", "ro", "ru", "sk", "sl", "sv", "tk", "tt",
];

/// The compiled data has a fallback for every language, so none of the parts is ever missing.
#[derive(Debug)]
pub(super) struct Language {
    numbers: Option<DecimalFormatter>,
    /// What comes before and after a percentage.
    percent: [&'static str; 2],
    cardinals: Option<PluralRules>,
    ordinals: Option<PluralRules>,
    and_lists: Option<ListFormatter>,
    or_lists: Option<ListFormatter>,
}

impl Language {
    /// A name that is not a language's code gives English.
    pub fn new(name: &str) -> Self {
        let locale = name.replace('_', "-").parse().unwrap_or(icu_locale::locale!("en"));
        let percent = match locale.id.language.as_str() {
            "eu" => ["%\u{a0}", ""],
            "tr" => ["%", ""],
            code if SPACED_PERCENT.contains(&code) => ["", "\u{a0}%"],
            _ => ["", "%"],
        };
        Self {
            numbers: DecimalFormatter::try_new((&locale).into(), Default::default()).ok(),
            percent,
            cardinals: PluralRules::try_new_cardinal((&locale).into()).ok(),
            ordinals: PluralRules::try_new_ordinal((&locale).into()).ok(),
            and_lists: ListFormatter::try_new_and((&locale).into(), Default::default()).ok(),
            or_lists: ListFormatter::try_new_or((&locale).into(), Default::default()).ok(),
        }
    }

    pub fn write_number(&self, out: &mut String, number: &Decimal, is_percent: bool) {
        let [before, after] = if is_percent { self.percent } else { [""; 2] };
        out.push_str(before);
        _ = match &self.numbers {
            Some(numbers) => write!(out, "{}", numbers.format(number)),
            None => write!(out, "{number}"),
        };
        out.push_str(after);
    }

    /// The label of the plural form for a number as it is shown.
    pub fn category(&self, number: &Decimal, is_ordinal: bool) -> &'static str {
        let rules = if is_ordinal { &self.ordinals } else { &self.cardinals };
        match rules.as_ref().map(|rules| rules.category_for(number)) {
            Some(PluralCategory::Zero) => "zero",
            Some(PluralCategory::One) => "one",
            Some(PluralCategory::Two) => "two",
            Some(PluralCategory::Few) => "few",
            Some(PluralCategory::Many) => "many",
            Some(PluralCategory::Other) | None => "other",
        }
    }

    pub fn write_list(&self, out: &mut String, items: &[String], is_choice: bool) {
        match if is_choice { &self.or_lists } else { &self.and_lists } {
            Some(lists) => _ = write!(out, "{}", lists.format(items.iter())),
            None => out.push_str(&items.join(", ")),
        }
    }
}

/// The digits of a number in a style, exactly rounded with ties to even. A list counts as its length.
pub(super) fn digits(value: &Argument<'_>, style: NumberStyle) -> Option<Decimal> {
    let factor: i128 = if style.is_percent { 100 } else { 1 };
    let decimals_max = style.decimals_max.min(DECIMALS_MAX);
    let mut number = match value {
        Argument::Int(whole) => Decimal::from(i128::from(*whole) * factor),
        Argument::List(items) => Decimal::from(items.len() as i128 * factor),
        Argument::Fx(fraction) => {
            let scaled = i128::from(fraction.to_bits()) * factor * 10_i128.pow(decimals_max.into());
            // An `Fx` has 32 bits after the point.
            let is_odd = (scaled >> 32) & 1;
            let mut number = Decimal::from((scaled + (1 << 31) - 1 + is_odd) >> 32);
            number.absolute.multiply_pow10(-i16::from(decimals_max));
            number.absolute.trim_start();
            number.absolute.trim_end();
            number
        }
        _ => return None,
    };
    number.absolute.pad_end(-i16::from(style.decimals_min.min(decimals_max)));
    if style.shows_plus {
        number.apply_sign_display(SignDisplay::ExceptZero);
    }
    Some(number)
}
