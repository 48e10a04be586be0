//! Applying one change to one field.

use modstep_core::{Fx, Value};

use super::prototype::{Action, Change, Field, Prototype};
use crate::Problem;
use crate::text::quote;

/// Removal compares each pattern with each item, so a set's total is capped to keep loading quick.
const COMPARISONS_MAX: u64 = 20_000_000;

#[derive(Default)]
pub(super) struct ComparisonBudget {
    used: u64,
}

pub(super) fn apply(
    prototype: &mut Prototype,
    name: String,
    change: Change,
    budget: &mut ComparisonBudget,
) -> Result<(), Problem> {
    let label = quote(&name);
    let field = prototype.fields.entry(name).or_insert_with(|| Field {
        value: Value::List(Vec::new()),
        origin: change.origin.clone(),
        history: Vec::new(),
    });
    let refuse = |message: String, fix: &str| Err(Problem::invalid(message).at(&change.origin).with_fix(fix));
    match (change.action, &mut field.value, &change.value) {
        (Action::Append, Value::List(items), Value::List(more)) => items.extend_from_slice(more),
        (Action::Remove, Value::List(items), Value::List(patterns)) => {
            for pattern in patterns {
                let length = items.len();
                items.retain(|item| !budget.matches(pattern, item));
                if budget.used > COMPARISONS_MAX {
                    let message = format!("`remove` has compared more than {COMPARISONS_MAX} values");
                    return refuse(message, "use `set` to replace a long list");
                }
                // Removing nothing is a mistake, unless a third mod may have removed the item first.
                let is_patched_by_others =
                    || field.history.iter().any(|old| old.by != change.by && old.by != prototype.by);
                if items.len() == length && !is_patched_by_others() {
                    let message = format!("{label} has no item {} to remove", quote(&pattern.to_string()));
                    return refuse(message, "spell it as the list does");
                }
                if items.len() == length {
                    // Pay for the search of the history above.
                    budget.used += field.history.len() as u64;
                }
            }
        }
        (Action::Append | Action::Remove, value, _) => {
            return refuse(format!("{label} is {}, not a list", value.sort()), "use `set` to replace it");
        }
        (_, value, new) => value.clone_from(new),
    }
    field.origin = change.origin.clone();
    field.history.push(change);
    Ok(())
}

impl ComparisonBudget {
    /// Numbers match by value, and a record matches any that has its fields.
    /// Once the budget is used up, nothing matches.
    fn matches(&mut self, pattern: &Value, item: &Value) -> bool {
        self.used += 1;
        match (pattern, item) {
            _ if self.used > COMPARISONS_MAX => false,
            (Value::Number(left), Value::Number(right)) => {
                self.used += (left.len() + right.len()) as u64 / 16;
                left == right || Fx::parse(left).is_ok_and(|left| Fx::parse(right) == Ok(left))
            }
            (Value::List(patterns), Value::List(items)) => {
                patterns.len() == items.len()
                    && patterns.iter().zip(items).all(|(pattern, item)| self.matches(pattern, item))
            }
            (Value::Record(wanted), Value::Record(fields)) => wanted.iter().all(|(name, pattern)| {
                self.used += fields.len() as u64;
                fields.iter().any(|(other, item)| name == other && self.matches(pattern, item))
            }),
            _ => pattern == item,
        }
    }
}
