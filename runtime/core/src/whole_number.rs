//! Whole numbers as people, scripts and spreadsheets write them.

use alloc::format;

/// The integer that decimal text spells exactly, such as `1_000`, `5.0` or `2e9`.
pub fn whole_number(text: &str) -> Option<i64> {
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
    fn whole_numbers_are_exact() {
        for (text, number) in [("1_000", 1000), ("-5.00", -5), ("2.5e9", 2_500_000_000), ("+7", 7)] {
            assert_eq!(whole_number(text), Some(number), "{text}");
        }
        for text in ["1.5", "1e-1", "1e19", "", "1.0000000000000000000001", ".-1e2", "ten"] {
            assert_eq!(whole_number(text), None, "{text}");
        }
    }
}
