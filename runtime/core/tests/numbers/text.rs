//! Parsing and printing against the `fixed` crate.

use fixed::types::{I32F32, I64F64};
use modstep_core::{Fx, ParseFxError, fx};
use proptest::prelude::*;

use crate::inputs::{for_all, for_all_numbers, numbers, oracle, ours};

fn check_parse(text: &str) {
    let (number, overflowed) = I32F32::overflowing_from_str(text).unwrap();
    let expected = if overflowed { Err(ParseFxError::OutOfRange) } else { Ok(ours(number)) };
    assert_eq!(text.parse(), expected, "{text}");
}

fn digits(most: usize) -> impl Strategy<Value = String> {
    let digit = prop_oneof![Just('0'), Just('9'), prop::char::range('0', '9')];
    prop::collection::vec(digit, 1..=most).prop_map(String::from_iter)
}

#[test]
fn parsing_matches_fixed() {
    let signs = prop::sample::select(vec!["", "+", "-"]);
    for_all((signs, digits(11), digits(45), -45..15), |(sign, whole, fraction, exponent)| {
        check_parse(&format!("{sign}{whole}"));
        check_parse(&format!("{sign}{whole}."));
        check_parse(&format!("{sign}.{fraction}"));
        check_parse(&format!("{sign}{whole}.{fraction}"));
        check_parse(&format!("{sign}{whole}.{fraction}e{exponent}"));
        check_parse(&format!("{sign}{fraction}E{exponent:+}"));
    });
}

#[test]
fn halfway_points_and_their_neighbours_parse_as_in_fixed() {
    for_all_numbers(|number| {
        for side in [-1, 1] {
            let halfway = I64F64::from(oracle(number)) + I64F64::from_bits(side << 31);
            let text = format!("{halfway:.33}");
            check_parse(&text);
            check_parse(&format!("{text}0000001"));
            check_parse(&format!("{}49999999", text.strip_suffix('5').unwrap()));
        }
    });
}

#[test]
fn malformed_text_is_refused() {
    let cases =
        "|-|+|.|-.|e1|.e1|1e|1e+|1e1.5|1.2.3|--1|+-1| 1|1 |1\n|_1|1_|1__0|1_.5|1._5|1e_1|1,5|0x10|inf|nan|١";
    for text in cases.split('|') {
        assert_eq!(Fx::parse(text), Err(ParseFxError::Malformed), "{text:?}");
    }
}

/// Separators aside, the grammar is that of Rust's floats.
#[test]
fn any_text_is_judged_as_a_float_would_be() {
    let characters = prop::sample::select("0019..eE+- é".chars().collect::<Vec<_>>());
    for_all(prop::collection::vec(characters, 0..8).prop_map(String::from_iter), |text| {
        assert_eq!(Fx::parse(&text) == Err(ParseFxError::Malformed), text.parse::<f64>().is_err());
    });
}

#[test]
fn separators_long_text_and_huge_exponents_parse() {
    let (zeros, nines) = ("0".repeat(100_000), "9".repeat(100_000));
    assert_eq!(Fx::parse("-1_000.2_5e0_1"), Ok(Fx::ratio(-20_005, 2)));
    assert_eq!(Fx::parse(&format!("{zeros}1{zeros}e-100000")), Ok(Fx::ONE));
    assert_eq!(Fx::parse(&format!("0.{zeros}1e100001")), Ok(Fx::ONE));
    assert_eq!(Fx::parse(&format!("0.{nines}")), Ok(Fx::ONE));
    assert_eq!(Fx::parse(&format!("0e{nines}")), Ok(Fx::ZERO));
    assert_eq!(Fx::parse(&format!(".001e-{nines}")), Ok(Fx::ZERO));
    assert_eq!(Fx::parse(&format!("1e{nines}")), Err(ParseFxError::OutOfRange));
    assert_eq!(Fx::parse(&nines), Err(ParseFxError::OutOfRange));
}

#[test]
fn literals_parse_directly_and_through_a_macro() {
    macro_rules! forwarded {
        ($number:expr) => {
            fx!($number)
        };
    }
    assert_eq!([fx!(-0.25), forwarded!(-0.25), forwarded!(-25e-2)], [Fx::ratio(-1, 4); 3]);
    assert_eq!([fx!(-2_147_483_648), fx!(2147483647.9999999998)], [Fx::MIN, Fx::MAX]);
}

#[test]
fn printing_matches_fixed_and_is_the_shortest_that_parses_back() {
    for_all_numbers(|number| {
        let text = number.to_string();
        assert_eq!(text, oracle(number).to_string());
        assert_eq!(text, format!("{number:?}"));
        assert_eq!(text.parse(), Ok(number));
        if let Some((_, fraction)) = text.split_once('.') {
            assert_ne!(format!("{:.*}", fraction.len() - 1, number).parse(), Ok(number));
        }
    });
}

#[test]
fn precision_and_padding_match_fixed() {
    for_all((numbers(), 0..36_usize, 0..24_usize), |(a, places, width)| {
        let x = oracle(a);
        assert_eq!(format!("{a:.places$}"), format!("{x:.places$}"));
        assert_eq!(format!("{a:+0width$.2}"), format!("{x:+0width$.2}"));
        assert_eq!(
            format!("{a:width$}|{a:*<width$}|{a:^width$}"),
            format!("{x:width$}|{x:*<width$}|{x:^width$}")
        );
    });
    assert_eq!(
        format!("{:.0} {:.0} {:.2} {:.1}", fx!(2.5), fx!(3.5), fx!(0.125), fx!(-99.96)),
        "2 4 0.12 -100.0"
    );
}
