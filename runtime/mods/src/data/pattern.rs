//! Whether a name or a value is the one that a patch means.

use modstep_core::{Fx, Value};

use super::budget::Counter;

/// Whether `text` matches a pattern in which each `*` stands for any characters.
pub(super) fn is_like(text: &str, pattern: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = parts.next().and_then(|start| text.strip_prefix(start)) else { return false };
    let Some(end) = parts.next_back() else { return rest.is_empty() };
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    rest.ends_with(end)
}

/// Numbers match by value, and a record matches any that has its fields. Once the counter is past its limit, nothing
/// matches.
pub(super) fn matches(pattern: &Value, item: &Value, counter: &mut Counter) -> bool {
    match (pattern, item) {
        _ if !counter.spend(1) => false,
        (Value::Number(left), Value::Number(right)) => {
            counter.spend((left.len() + right.len()) / 16);
            left == right || Fx::parse(left).is_ok_and(|left| Fx::parse(right) == Ok(left))
        }
        (Value::List(patterns), Value::List(items)) => {
            patterns.len() == items.len()
                && patterns.iter().zip(items).all(|(pattern, item)| matches(pattern, item, counter))
        }
        (Value::Record(wanted), Value::Record(fields)) => wanted.iter().all(|(name, pattern)| {
            counter.spend(fields.len());
            fields.iter().any(|(other, item)| name == other && matches(pattern, item, counter))
        }),
        _ => pattern == item,
    }
}
