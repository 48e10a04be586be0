//! What a data system sees of the data stage, and how its changes join it.

use std::collections::BTreeMap;

use modstep_core::Value;

use super::Merge;
use crate::Problem;
use crate::data::blame;
use crate::data::prototype::{Action, Author, Change, Field, Prototype};

impl Merge<'_> {
    /// What has changed since the last call, in the order of definition: each one's table and name, and the prototype
    /// unless it is deleted.
    pub fn take_changed(&mut self) -> Vec<(&str, &str, Option<&Prototype>)> {
        let mut changed = Vec::new();
        for (name, table) in &mut self.store.0 {
            for position in std::mem::take(&mut table.changed) {
                let slot = &table.slots[position];
                if table.by_name[&slot.prototype.name] == position {
                    let prototype = slot.deleted_by.is_none().then_some(&slot.prototype);
                    changed.push((&**name, &*slot.prototype.name, prototype));
                }
            }
        }
        changed
    }

    /// Takes a prototype that a data system has added, perhaps as a copy of `original`.
    pub fn add(
        &mut self,
        author: &Author,
        [table, name]: [&str; 2],
        original: Option<String>,
        values: Vec<(String, Value)>,
    ) {
        let action = if original.is_some() { Action::Copy } else { Action::Define };
        let mut fields = BTreeMap::new();
        for (field, value) in values {
            self.budget.values.spend_on(&value);
            self.budget.values.spend_on_change(&value);
            fields.insert(field, Field::new(author.clone(), action, value));
        }
        self.budget.values.spend_on_change(&Value::None);
        let prototype = Prototype { name: name.to_owned(), author: author.clone(), original, fields };
        self.problems.keep(self.store.define(table, prototype));
    }

    /// Takes a value that a data system has changed.
    pub fn set(&mut self, author: &Author, [table, name]: [&str; 2], field: String, value: Value) {
        let Some(slot) = self.store.slot_mut(table, name) else { return };
        let fields = &mut slot.prototype.fields;
        let mut spellings =
            self.schema.column(table, &field).into_iter().flat_map(|column| &column.spellings);
        let key = spellings.find(|spelling| fields.contains_key(*spelling)).cloned().unwrap_or(field);
        self.budget.values.spend_on_change(&value);
        let field = fields.entry(key).or_insert(Field { value: Value::None, history: Vec::new() });
        field.value.clone_from(&value);
        field.history.push(Change { author: author.clone(), action: Action::Set, path: None, value });
    }

    /// Takes a data system's deletion.
    pub fn delete(&mut self, author: &Author, [table, name]: [&str; 2]) {
        if let Some(slot) = self.store.slot_mut(table, name) {
            slot.deleted_by.get_or_insert_with(|| author.clone());
        }
    }

    /// The problem of a field that does not fit its column.
    pub fn misfit(&self, [table, name]: [&str; 2], field: &str, message: &str) -> Option<Problem> {
        Some(blame::misfit(table, self.store.get(table, name)?, Some(field), message))
    }

    /// Whether there is room for more of a data system's changes. If not, that is among the problems.
    pub fn has_room(&mut self, author: &Author) -> bool {
        self.problems
            .keep(self.budget.check(&author.by).map_err(|problem| problem.at(&author.origin)))
            .is_some()
    }
}
