//! Compares what a game has with what a scenario says, exactly or within a tolerance.

use modstep_core::{Fx, Value, whole_number};
use modstep_mods::{Problem, ProblemKind, Tolerance};
use modstep_world::{Type, World};

/// The cells of a value. Values are compared as cells, so that `0.50` equals `0.5`, and a prototype's name equals a
/// reference to it.
pub fn encode(world: &World, ty: &Type, value: &Value) -> Result<Vec<i64>, Problem> {
    let mut cells = Vec::new();
    match world.encode(ty, value, &mut cells) {
        Ok(()) => Ok(cells),
        Err(error) => Err(Problem::new(error.to_string()).with_kind(ProblemKind::InvalidInput)),
    }
}

/// Whether two values of a type are equal. A tolerance applies to each number in them.
pub fn are_equal(
    world: &World,
    ty: &Type,
    found: &Value,
    expected: &Value,
    tolerance: Option<Tolerance>,
) -> Result<bool, Problem> {
    let Some(tolerance) = tolerance else {
        return Ok(encode(world, ty, found)? == encode(world, ty, expected)?);
    };
    // A whole number can be near a fraction, although it cannot hold one.
    if ty.is_number() && scaled(expected).is_some() {
        return Ok(is_near(found, expected, tolerance));
    }
    let expected = world.decode(ty, &encode(world, ty, expected)?);
    Ok(is_near(found, &expected, tolerance))
}

fn is_near(found: &Value, expected: &Value, tolerance: Tolerance) -> bool {
    match (found, expected) {
        (Value::List(found), Value::List(expected)) => {
            found.len() == expected.len()
                && found.iter().zip(expected).all(|(found, expected)| is_near(found, expected, tolerance))
        }
        (Value::Record(found), Value::Record(expected)) => found
            .iter()
            .zip(expected)
            .all(|(found, expected)| found.0 == expected.0 && is_near(&found.1, &expected.1, tolerance)),
        _ => match scaled(found).zip(scaled(expected)) {
            Some((found, expected)) => found.abs_diff(expected) <= margin(tolerance, expected),
            None => found == expected,
        },
    }
}

/// The greatest difference that is allowed, in the unit of [`scaled`].
fn margin(tolerance: Tolerance, expected: i128) -> u128 {
    let margin = match tolerance {
        Tolerance::Absolute(amount) => amount.to_bits().unsigned_abs().into(),
        Tolerance::Percent(percent) => {
            let percent = u128::from(percent.to_bits().unsigned_abs());
            if percent == 0 {
                return 0;
            }
            // The percentage is rounded up, since 0.1 has no exact form.
            expected.unsigned_abs().saturating_mul(percent + 1) / (100 << 32)
        }
    };
    // Each decimal was rounded when it was read, so 0.3 and 0.2 may be one unit more than 0.1 apart.
    if margin == 0 { 0 } else { margin + 1 }
}

/// A number times 2³², which holds any whole number and any `Fx` exactly.
fn scaled(value: &Value) -> Option<i128> {
    let Value::Number(digits) = value else { return None };
    let whole = whole_number(digits).map(i128::from).or_else(|| digits.parse().ok());
    match whole {
        Some(whole) => whole.checked_mul(1 << 32),
        None => Fx::parse(digits).ok().map(|number| number.to_bits().into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tolerance_includes_its_edges_and_nothing_beyond() {
        let absolute = |text| Tolerance::Absolute(Fx::parse(text).unwrap());
        let percent = |text| Tolerance::Percent(Fx::parse(text).unwrap());
        let cases = [
            ("0.3", "0.2", absolute("0.1"), true),
            ("0.300001", "0.2", absolute("0.1"), false),
            ("10", "10.5", absolute("0.5"), true),
            ("-99", "-100", percent("1"), true),
            ("-98.99", "-100", percent("1"), false),
            ("10070000000000", "10000000000000", percent("0.7"), true),
            ("10071000000000", "10000000000000", percent("0.7"), false),
            ("0.0000000002", "0", absolute("0"), false),
        ];
        for (found, expected, tolerance, is_within) in cases {
            let [found, expected] = [found, expected].map(|digits| Value::Number(digits.into()));
            assert_eq!(is_near(&found, &expected, tolerance), is_within, "{found} and {expected}");
        }
    }
}
