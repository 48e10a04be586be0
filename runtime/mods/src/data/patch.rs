//! Applying one operation to one prototype.

use modstep_core::Value;
use modstep_world::Type;

use super::budget::{Budget, Counter};
use super::decimal::Decimal;
use super::file::Operation;
use super::path::{Step, Walk};
use super::pattern::matches;
use super::prototype::{Action, Change, Field, Prototype};
use super::schema::{DataSchema, Place, held, item_type};
use crate::Problem;
use crate::text::quote;

/// An operation, and the place that it means in one table.
pub(super) struct Edit<'a> {
    pub operation: &'a Operation,
    pub place: Place<'a>,
    /// Whether it is for many prototypes that its author did not name, so that it passes over one that it does not fit.
    is_broad: bool,
}

/// What an edit did to the values that its path led to.
#[derive(Default)]
struct Outcome<'a> {
    has_changed: bool,
    /// The first pattern of a `remove` that matched nothing.
    unmatched: Option<&'a Value>,
}

impl<'a> Edit<'a> {
    pub fn new(
        schema: &'a DataSchema,
        table: &str,
        operation: &'a Operation,
        is_broad: bool,
    ) -> Result<Self, Problem> {
        let action = operation.action;
        let place = schema.place(table, &operation.path, is_broad || action.is_arithmetic())?;
        let is_unfit = |ty: &&Type| match action {
            _ if action.is_arithmetic() => !held(ty).is_number(),
            _ => action.is_for_lists() && is_broad && item_type(ty).is_none(),
        };
        if let Some(ty) = place.leaf.filter(is_unfit) {
            let wanted = if action.is_arithmetic() { "a number" } else { "a list" };
            let problem = Problem::invalid(format!("{} is {}, not {wanted}", place.label(), ty.abridged()));
            return Err(problem.at(&operation.path.origin).with_fix("use `set`, or a path to a part of it"));
        }
        Ok(Self { operation, place, is_broad })
    }

    /// Returns whether it changed the prototype.
    pub fn apply(&self, prototype: &mut Prototype, budget: &mut Budget) -> Result<bool, Problem> {
        let Operation { author, action, value, .. } = self.operation;
        let key = self.place.key_in(prototype);
        let mut new_field = None;
        let field = match prototype.fields.get_mut(key) {
            Some(field) => field,
            None => new_field.insert(Field { value: self.starting_value(budget), history: Vec::new() }),
        };
        // A third mod may have taken away what this one looks for, and neither author could know of the other.
        let is_patched_by_others = |field: &Field, counter: &mut Counter| {
            counter.spend(field.history.len());
            field.history.iter().any(|old| old.author.by != author.by && old.author.by != prototype.author.by)
        };
        let outcome = self.change(&mut field.value, budget);
        let checked = outcome.and_then(|(reached, Outcome { has_changed, unmatched })| {
            let mistake = self.mistake(reached, unmatched).filter(|_| !self.is_broad);
            match mistake.filter(|_| !is_patched_by_others(field, &mut budget.removals)) {
                Some(problem) if !budget.is_exceeded() => Err(problem),
                _ => Ok(has_changed),
            }
        });
        let has_changed = checked.map_err(|problem| problem.at(&author.origin))?;
        // The history shows each change to a list that names its prototype, whether it found anything or not.
        if !has_changed && (self.is_broad || !action.is_for_lists() || field.value == Value::None) {
            return Ok(false);
        }
        if self.is_broad {
            budget.values.spend_on_change(value);
        }
        let path = self.place.inner.clone();
        field.history.push(Change { author: author.clone(), action: *action, path, value: value.clone() });
        prototype.fields.extend(new_field.map(|field| (key.to_owned(), field)));
        Ok(true)
    }

    /// The value of a field that the prototype has left out so far.
    fn starting_value(&self, budget: &mut Budget) -> Value {
        let action = self.operation.action;
        if action == Action::Default || (self.place.steps.is_empty() && !action.is_arithmetic()) {
            return Value::None;
        }
        budget.values.spend_on(self.place.default());
        self.place.default().clone()
    }

    /// Changes a field's value. Returns how many values the path led to, and what became of them.
    fn change(&self, whole: &mut Value, budget: &mut Budget) -> Result<(usize, Outcome<'a>), Problem> {
        let Budget { removals, searches, values } = budget;
        let Operation { action, value: operand, .. } = self.operation;
        let mut outcome = Outcome::default();
        // The files' own size limits what one operation writes to one place.
        let is_repeated = self.is_broad || !self.place.steps.is_empty();
        let mut change = |value: &mut Value, searches: &mut Counter| {
            let is_wanted = match action {
                Action::Default => *value == Value::None,
                Action::Remove if self.is_broad => *value != Value::None,
                _ => true,
            };
            if !is_wanted || (is_repeated && !values.spend_on(operand)) {
                return Ok(());
            }
            match action {
                Action::Multiply | Action::Add => outcome.has_changed |= self.calculate(value)?,
                Action::Remove => self.remove(self.list(value)?, removals, &mut outcome),
                Action::Append | Action::AppendIfAbsent => {
                    outcome.has_changed |= self.append(self.list(value)?, searches)
                }
                _ => {
                    value.clone_from(operand);
                    outcome.has_changed = true;
                }
            }
            Ok(())
        };
        let mut walk = Walk { makes_records: *action == Action::Set, searches, change: &mut change };
        let reached = walk.run(whole, &self.place.steps)?;
        Ok((reached, outcome))
    }

    fn mistake(&self, reached: usize, unmatched: Option<&Value>) -> Option<Problem> {
        let label = || self.place.label();
        if let Some(pattern) = unmatched {
            let message = format!("{} has no item {} to remove", label(), quote(&pattern.to_string()));
            return Some(Problem::invalid(message).with_fix("spell it as the list does"));
        }
        let steps = &self.place.steps;
        let may_find_nothing =
            steps.iter().any(|step| matches!(step, Step::Each)) && !steps.iter().any(Step::expects_an_item);
        (reached == 0 && !may_find_nothing).then(|| {
            Problem::invalid(format!("there is nothing at {}", label()))
                .with_fix("correct the path; a list's items are counted from zero")
        })
    }

    fn calculate(&self, value: &mut Value) -> Result<bool, Problem> {
        let Operation { action, value: operand, .. } = self.operation;
        let refuse = |cause: &str, fix: &str| {
            Problem::invalid(format!("cannot {} {}: {cause}", action.word(), self.place.label()))
                .with_fix(fix)
        };
        let Some((old, operand)) = Decimal::of(value).zip(Decimal::of(operand)) else {
            return match value {
                // Without the column, its default is not known.
                Value::None if self.is_broad || self.place.column.is_none() => Ok(false),
                Value::Record(none) if none.is_empty() && self.is_broad => Ok(false),
                Value::None => Err(refuse("it has no value yet", "use `set`")),
                _ => Err(refuse(&format!("it is {}", quote(&value.to_string())), "make it a number")),
            };
        };
        let exact = if *action == Action::Add { old.checked_add(operand) } else { old.checked_mul(operand) };
        let rounded = exact.and_then(|exact| match self.place.leaf.map(held) {
            Some(Type::Int) => exact.to_whole(),
            Some(_) => exact.to_fx(),
            None => exact.to_fx().or_else(|| exact.to_whole()),
        });
        *value = rounded.ok_or_else(|| {
            refuse(&format!("it is {value}, and the result is out of range"), "use a smaller number")
        })?;
        Ok(true)
    }

    /// The items of a list. One that is left out is empty.
    fn list<'v>(&self, value: &'v mut Value) -> Result<&'v mut Vec<Value>, Problem> {
        if *value == Value::None {
            *value = Value::List(Vec::new());
        }
        match value {
            Value::List(items) => Ok(items),
            _ => Err(Problem::invalid(format!("{} is {}, not a list", self.place.label(), value.sort()))
                .with_fix("use `set` to replace it")),
        }
    }

    fn operands(&self) -> &'a [Value] {
        if let Value::List(items) = &self.operation.value { items } else { &[] }
    }

    fn remove(&self, items: &mut Vec<Value>, removals: &mut Counter, outcome: &mut Outcome<'a>) {
        for pattern in self.operands() {
            if removals.is_exceeded() {
                return;
            }
            let length = items.len();
            items.retain(|item| !matches(pattern, item, removals));
            if items.len() < length {
                outcome.has_changed = true;
            } else {
                outcome.unmatched.get_or_insert(pattern);
            }
        }
    }

    fn append(&self, items: &mut Vec<Value>, searches: &mut Counter) -> bool {
        let length = items.len();
        for new in self.operands() {
            if searches.is_exceeded() {
                break;
            }
            if self.operation.action == Action::Append
                || !items.iter().any(|item| matches(new, item, searches))
            {
                items.push(new.clone());
            }
        }
        items.len() > length
    }
}
