//! Finds the prototypes that a patch is for.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use modstep_core::Value;
use modstep_world::Type;

use super::Merge;
use crate::Problem;
use crate::data::budget::Counter;
use crate::data::condition::Test;
use crate::data::file::Patch;
use crate::data::path::select;
use crate::data::pattern::is_like;
use crate::data::prototype::Prototype;
use crate::data::schema::{Place, item_type};
use crate::data::selection::ModData;
use crate::data::store::Table;
use crate::data::target::Target;
use crate::text::{closest, printable, suggest};

/// Comparing the spelling of two names counts as looking at so many.
const SPELLING_COST: usize = 10;

impl Merge<'_> {
    /// Fails if no mod declares the table, as far as that is known.
    pub(super) fn check_table(&self, target: &Target) -> Result<(), Problem> {
        let Some(tables) = self.schema.0.as_ref().filter(|tables| !tables.contains_key(&target.table)) else {
            return Ok(());
        };
        let problem = Problem::invalid(format!("no mod declares prototypes of `{}`", target.table));
        Err(problem.at(&target.origin).with_fix(suggest(&target.table, tables.keys().map(String::as_str))))
    }

    /// The slots that a patch is for, among its targets in one table. Each is there once, and none is deleted.
    pub(super) fn find_targets(
        &mut self,
        data: &ModData,
        patch: &Patch,
        targets: &[&Target],
    ) -> Result<BTreeSet<usize>, Problem> {
        let table_name = &targets[0].table;
        let mut positions = BTreeSet::new();
        for target in targets {
            let table = self.store.0.get(table_name);
            let found =
                table.map(|table| matching(table, target, &mut self.budget.searches)).unwrap_or_default();
            let is_deleted =
                |position: &usize| table.is_some_and(|table| table.slots[*position].deleted_by.is_some());
            positions.extend(found.iter().filter(|position| !is_deleted(position)));
            if target.is_pattern() {
                self.check_table(target)?;
                if found.is_empty() && target.name != "*" && !self.budget.is_exceeded() {
                    (self.warn)(&printable(&format!(
                        "{}: `{target}` matches no prototype; if a later mod defines them, add `late = true`",
                        target.origin
                    )));
                }
            } else if found.is_empty() || (found.iter().any(is_deleted) && patch.deletion.is_none()) {
                self.report_absent(data, target, "patch");
            }
        }
        let filter =
            patch.filter.iter().map(|(path, test)| Ok((self.schema.place(table_name, path, true)?, test)));
        let filter = filter.collect::<Result<Vec<_>, Problem>>()?;
        let Some(table) = self.store.0.get(table_name) else { return Ok(positions) };
        let searches = &mut self.budget.searches;
        searches.spend(patch.exceptions.len());
        for exception in patch.exceptions.iter().filter(|exception| exception.table == *table_name) {
            let excepted = matching(table, exception, searches);
            // It may name a prototype of a mod that is not in the pack, so only a near miss is worth a warning.
            if excepted.is_empty()
                && !exception.is_pattern()
                && searches.spend(SPELLING_COST * table.by_name.len())
                && let Some(likely) = closest(&exception.name, table.by_name.keys().map(String::as_str))
            {
                let place = &exception.origin;
                (self.warn)(&format!(
                    "{place}: there is no `{exception}` to leave out; did you mean `{likely}`?"
                ));
            }
            for position in excepted {
                positions.remove(&position);
            }
        }
        positions.retain(|position| {
            filter
                .iter()
                .all(|(place, test)| passes(&table.slots[*position].prototype, place, test, searches))
        });
        Ok(positions)
    }
}

/// A patch's targets, with those of one table together. No group is empty.
pub(super) fn by_table(patch: &Patch) -> Vec<Vec<&Target>> {
    let mut groups: BTreeMap<&str, Vec<&Target>> = BTreeMap::new();
    for target in &patch.targets {
        groups.entry(&target.table).or_default().push(target);
    }
    groups.into_values().collect()
}

/// The slots of the names that a target matches, deleted ones too.
fn matching(table: &Table, target: &Target, searches: &mut Counter) -> Vec<usize> {
    let Some((start, _)) = target.name.split_once('*') else {
        return table.by_name.get(&target.name).copied().into_iter().collect();
    };
    let from_start = table.by_name.range::<str, _>((Bound::Included(start), Bound::Unbounded));
    let candidates = from_start.take_while(|(name, _)| name.starts_with(start) && searches.spend(1));
    candidates.filter(|(name, _)| is_like(name, &target.name)).map(|(_, position)| *position).collect()
}

fn passes(prototype: &Prototype, place: &Place<'_>, test: &Test, searches: &mut Counter) -> bool {
    let whole = place.field_in(prototype).map_or(place.default(), |field| &field.value);
    // A value that is left out is false or empty. A reference to nothing is the empty name, since TOML has no null.
    let left_out = match place.leaf {
        Some(Type::Bool) => Value::Bool(false),
        Some(ty) if item_type(ty).is_some() => Value::List(Vec::new()),
        _ => Value::Text(String::new()),
    };
    let mut values = Vec::new();
    select(whole, &place.steps, searches, &mut values);
    for value in values.iter_mut().filter(|value| ***value == Value::None) {
        *value = &left_out;
    }
    searches.spend(1) && test.holds(&values, searches)
}
