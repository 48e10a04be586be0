//! The golden vectors of `golden.txt`, and a check of them that runs wherever this crate compiles.

use alloc::format;
use alloc::string::String;
use core::fmt;
use core::str::SplitAsciiWhitespace;

use crate::{Date, Dice, DiceKey, Fx, ParseFxError};

const VECTORS: &str = include_str!("../golden.txt");

/// A vector whose result this build does not reproduce.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// Its line in `golden.txt`, from 1.
    pub line: usize,
    /// That line.
    pub vector: &'static str,
    /// What this build gives, or `None` if the line is no vector.
    pub found: Option<String>,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "golden.txt:{}: `{}`", self.line, self.vector)?;
        match &self.found {
            Some(found) => write!(f, ", but this build gives {found}"),
            None => write!(f, " is not a known operation with its operands, ` = ` and a result"),
        }
    }
}

impl core::error::Error for Mismatch {}

/// Works out every vector, and gives their number or the first that differs.
pub fn check() -> Result<usize, Mismatch> {
    check_vectors(VECTORS)
}

fn check_vectors(text: &'static str) -> Result<usize, Mismatch> {
    let mut checked = 0;
    for (line, vector) in (1..).zip(text.lines()) {
        if vector.is_empty() || vector.starts_with('#') {
            continue;
        }
        match vector.split_once(" = ").and_then(|(call, expected)| Some((evaluate(call)?, expected))) {
            Some((found, expected)) if found == expected => checked += 1,
            outcome => return Err(Mismatch { line, vector, found: outcome.map(|(found, _)| found) }),
        }
    }
    Ok(checked)
}

/// The result of `call`, spelt as the file spells it.
fn evaluate(call: &str) -> Option<String> {
    let mut words = Words(call.split_ascii_whitespace());
    let result = match words.0.next()?.split_once('.')? {
        ("fx", operation) => evaluate_fx(operation, &mut words),
        ("dice", operation) => evaluate_dice(operation, &mut words),
        ("date", operation) => evaluate_date(operation, &mut words),
        _ => None,
    };
    result.filter(|_| words.0.next().is_none())
}

fn evaluate_fx(operation: &str, words: &mut Words<'_>) -> Option<String> {
    let result = match operation {
        "add" => words.fx()? + words.fx()?,
        "sub" => words.fx()? - words.fx()?,
        "mul" => words.fx()? * words.fx()?,
        "div" => words.fx()? / words.fx()?,
        "rem" => words.fx()? % words.fx()?,
        "neg" => -words.fx()?,
        "mul_int" => words.fx()? * words.signed()?,
        "div_int" => words.fx()? / words.signed()?,
        "checked_add" => return Some(optional(words.fx()?.checked_add(words.fx()?))),
        "checked_sub" => return Some(optional(words.fx()?.checked_sub(words.fx()?))),
        "checked_mul" => return Some(optional(words.fx()?.checked_mul(words.fx()?))),
        "checked_div" => return Some(optional(words.fx()?.checked_div(words.fx()?))),
        "checked_rem" => return Some(optional(words.fx()?.checked_rem(words.fx()?))),
        "checked_neg" => return Some(optional(words.fx()?.checked_neg())),
        "wrapping_add" => words.fx()?.wrapping_add(words.fx()?),
        "wrapping_sub" => words.fx()?.wrapping_sub(words.fx()?),
        "wrapping_mul" => words.fx()?.wrapping_mul(words.fx()?),
        "wrapping_div" => words.fx()?.wrapping_div(words.fx()?),
        "wrapping_neg" => words.fx()?.wrapping_neg(),
        "mul_div" => words.fx()?.mul_div(words.fx()?, words.fx()?),
        "lerp" => words.fx()?.lerp(words.fx()?, words.fx()?),
        "clamp" => words.fx()?.clamp(words.fx()?, words.fx()?),
        "sum" => [words.fx()?, words.fx()?, words.fx()?].iter().sum(),
        "from_int" => Fx::from_int(words.signed()?),
        "to_int" => return Some(hex(words.fx()?.to_int() as u64)),
        "abs" => words.fx()?.abs(),
        "signum" => words.fx()?.signum(),
        "floor" => words.fx()?.floor(),
        "ceil" => words.fx()?.ceil(),
        "round" => words.fx()?.round(),
        "frac" => words.fx()?.frac(),
        "sqrt" => words.fx()?.sqrt(),
        "hypot" => words.fx()?.hypot(words.fx()?),
        "exp" => words.fx()?.exp(),
        "ln" => words.fx()?.ln(),
        "pow" => words.fx()?.pow(words.fx()?),
        "sin" => words.fx()?.sin(),
        "cos" => words.fx()?.cos(),
        "atan2" => words.fx()?.atan2(words.fx()?),
        "parse" => match Fx::parse(words.text()?) {
            Ok(number) => number,
            Err(ParseFxError::Malformed) => return Some("malformed".into()),
            Err(ParseFxError::OutOfRange) => return Some("out_of_range".into()),
        },
        "print" => return Some(format!("\"{}\"", words.fx()?)),
        "print_places" => return Some(format!("\"{0:.1$}\"", words.fx()?, words.unsigned()? as usize)),
        _ => return None,
    };
    Some(hex(result.to_bits() as u64))
}

fn evaluate_dice(operation: &str, words: &mut Words<'_>) -> Option<String> {
    Some(hex(match operation {
        "key" => DiceKey::new(words.unsigned()?, words.unsigned()?, words.text()?).to_bits(),
        "within" => DiceKey::from_bits(words.unsigned()?).within(words.unsigned()?).to_bits(),
        "next_u64" => words.dice()?.next_u64(),
        "below" => words.dice()?.below(words.unsigned()?),
        "between" => words.dice()?.between(words.signed()?, words.signed()?) as u64,
        "unit" => words.dice()?.unit().to_bits() as u64,
        "range" => words.dice()?.range(words.fx()?, words.fx()?).to_bits() as u64,
        "chance" => words.dice()?.chance(words.fx()?).into(),
        _ => return None,
    }))
}

fn evaluate_date(operation: &str, words: &mut Words<'_>) -> Option<String> {
    let date = Date::from_day(words.signed()?);
    match operation {
        "parts" => Some(format!("{} {} {} {}", date.year(), date.month(), date.day(), date.day_of_year())),
        "print" => Some(format!("\"{date}\"")),
        _ => None,
    }
}

fn hex(bits: u64) -> String {
    format!("{bits:#x}")
}

fn optional(result: Option<Fx>) -> String {
    result.map_or_else(|| "none".into(), |number| hex(number.to_bits() as u64))
}

/// What is left of a vector's operands.
struct Words<'a>(SplitAsciiWhitespace<'a>);

impl<'a> Words<'a> {
    fn unsigned(&mut self) -> Option<u64> {
        let word = self.0.next()?;
        word.strip_prefix("0x").map_or_else(|| word.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
    }

    fn signed(&mut self) -> Option<i64> {
        self.unsigned().map(u64::cast_signed)
    }

    fn fx(&mut self) -> Option<Fx> {
        self.signed().map(Fx::from_bits)
    }

    fn text(&mut self) -> Option<&'a str> {
        self.0.next()?.strip_prefix('"')?.strip_suffix('"')
    }

    fn dice(&mut self) -> Option<Dice> {
        Some(DiceKey::from_bits(self.unsigned()?).dice(self.text()?, self.unsigned()?).at(self.unsigned()?))
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn this_build_reproduces_every_vector() {
        let vectors = VECTORS.lines().filter(|line| line.starts_with(char::is_alphabetic)).count();
        assert!(vectors > 1000);
        assert_eq!(check(), Ok(vectors));
    }

    #[test]
    fn one_wrong_bit_is_reported_with_its_line() {
        let text = "# Sums.\r\n\r\nfx.add 0x1 0x1 = 0x2\r\nfx.add 0x1 0x2 = 0x2\r\n";
        assert_eq!(
            check_vectors(text).unwrap_err().to_string(),
            "golden.txt:4: `fx.add 0x1 0x2 = 0x2`, but this build gives 0x3"
        );
    }

    #[test]
    fn a_line_that_is_no_vector_is_not_skipped() {
        for vector in
            ["fx.tan 0 = 0x0", "fx.add 0 = 0x0", "fx.neg 0 0 = 0x0", "fx.neg x = 0x0", "fx.neg 0", " = "]
        {
            assert_eq!(check_vectors(vector), Err(Mismatch { line: 1, vector, found: None }));
        }
    }
}
