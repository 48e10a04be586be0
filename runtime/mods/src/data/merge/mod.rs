//! The data stage: each mod in turn adds prototypes and changes those that are there.

mod systems;
mod targets;

use std::collections::BTreeMap;
use std::rc::Rc;

use modstep_core::Value;

use super::blame::{self, Absence};
use super::budget::Budget;
use super::file::{Definition, DerivedPrototype, Operation, Patch, RenameText};
use super::patch::Edit;
use super::prototype::{Action, Author, Field, Prototype, Prototypes};
use super::rename::{Rename, Renames};
use super::schema::DataSchema;
use super::selection::{ModData, Selector};
use super::store::Store;
use super::target::Target;
use crate::text::{closest, printable, quote};
use crate::{ModSet, Origin, Problem, Problems};

/// How many renames that lead nowhere get a warning of their own.
const RENAME_WARNINGS_MAX: usize = 10;

/// How many problems say which prototype may have been meant. Each of those reads every name of a table.
const SUGGESTIONS_MAX: usize = 100;

/// What the data stage gives.
#[derive(Clone, Debug)]
pub struct Data {
    /// The prototypes.
    pub tables: Prototypes,
    /// What they were called in earlier versions.
    pub renames: Renames,
    skipped: BTreeMap<String, Author>,
}

/// One pass over all the mods, in load order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    /// Prototypes are defined, copied and patched.
    First,
    /// The patches that are marked `late` are applied.
    Late,
}

/// The data stage while it is under way. Its caller runs each mod's data systems after that mod's turn.
pub struct Merge<'a> {
    schema: &'a DataSchema,
    warn: &'a dyn Fn(&str),
    mods: Rc<[ModData]>,
    store: Store,
    renames: Renames,
    skipped: BTreeMap<String, Author>,
    budget: Budget,
    problems: Problems,
}

/// The `[[default]]`s that apply to one mod's data, by table. The first for a place is the one that counts.
type Defaults<'a> = BTreeMap<&'a str, Vec<Edit<'a>>>;

impl ModSet {
    /// What the data files alone add up to, without their tables' types and without data systems.
    pub fn prototypes(&self) -> Result<Prototypes, Problems> {
        let schema = DataSchema::default();
        let mut merge = Merge::new(self, &schema, &|_| {});
        for round in [Round::First, Round::Late] {
            for position in 0..self.mods.len() {
                merge.take_turn(position, round);
            }
        }
        Ok(merge.finish()?.tables)
    }
}

impl<'a> Merge<'a> {
    /// Reads every data file. The text that `warn` is given is safe to print.
    pub fn new(set: &ModSet, schema: &'a DataSchema, warn: &'a dyn Fn(&str)) -> Self {
        let mut problems = Problems::new();
        let mut budget = Budget::new();
        let mut selector = Selector::new(set, warn);
        let mods: Rc<[ModData]> =
            set.mods.iter().map(|one| selector.select(one, &mut budget.searches, &mut problems)).collect();
        let mut renames = Renames::default();
        for (rank, data) in mods.iter().enumerate() {
            for RenameText { from, to, version } in &data.renames {
                for old in from {
                    let author = author(data, &old.origin);
                    let rename = Rename {
                        author,
                        rank,
                        from: old.name.clone(),
                        to: to.name.clone(),
                        version: version.clone(),
                    };
                    problems.keep(renames.add(&to.table, rename));
                }
            }
        }
        Self {
            schema,
            warn,
            mods,
            store: Store::default(),
            renames,
            skipped: selector.skipped,
            budget,
            problems,
        }
    }

    /// Applies the data files of the mod at this position in the load order.
    pub fn take_turn(&mut self, position: usize, round: Round) {
        let mods = self.mods.clone();
        let data = &mods[position];
        let mut patches =
            data.patches.iter().filter(|patch| patch.is_late == (round == Round::Late)).peekable();
        if round == Round::Late && patches.peek().is_none() {
            return;
        }
        let defaults = self.defaults(&mods[..=position], round);
        if round == Round::First {
            for definition in &data.definitions {
                self.attempt(data, &definition.target.origin, |merge| {
                    merge.define(data, definition, &defaults)
                });
            }
            for derived in &data.derived {
                self.attempt(data, &derived.target.origin, |merge| merge.derive(data, derived, &defaults));
            }
        }
        for patch in patches {
            self.patch(data, patch, &defaults);
        }
    }

    /// The problems so far.
    pub fn problems(&self) -> &Problems {
        &self.problems
    }

    /// Ends the stage.
    pub fn finish(mut self) -> Result<Data, Problems> {
        // Conditions are decided before any turn, and can pass a limit too.
        if let Some(first) = self.mods.first().filter(|_| self.problems.is_empty()) {
            self.problems.keep(self.budget.check(&first.name));
        }
        if self.problems.is_empty() {
            self.warn_of_idle_renames();
        }
        self.problems.or_ok(Data {
            tables: self.store.finish(),
            renames: self.renames,
            skipped: self.skipped,
        })
    }

    /// Does some of a mod's work, unless a limit has been passed. That is reported once, at the work that passed it.
    fn attempt(
        &mut self,
        data: &ModData,
        origin: &Origin,
        work: impl FnOnce(&mut Self) -> Result<(), Problem>,
    ) {
        if !self.budget.is_exceeded() {
            let result = work(self);
            let within_limits = self.budget.check(&data.name).map_err(|problem| problem.at(origin));
            self.problems.keep(within_limits.and(result));
        }
    }

    /// The defaults for the last of these mods. Mistakes are reported in the first turn of the mod that made them.
    fn defaults<'m>(&mut self, mods: &'m [ModData], round: Round) -> Defaults<'m>
    where
        'a: 'm,
    {
        let mut defaults = Defaults::new();
        let Some(user) = mods.last() else { return defaults };
        for data in mods.iter().rev().filter(|data| user.defaults_from.contains(&*data.name)) {
            let is_first_use = round == Round::First && data.name == user.name;
            for rule in data.defaults.iter().rev() {
                let table = &rule.target.table;
                if is_first_use {
                    self.problems.keep(self.check_table(&rule.target));
                }
                for operation in &rule.operations {
                    match Edit::new(self.schema, table, operation, true) {
                        Ok(edit) => defaults.entry(table).or_default().push(edit),
                        Err(problem) if is_first_use => self.problems.push(problem),
                        Err(_) => {}
                    }
                }
            }
        }
        // A list that comes from a default then gets the defaults of its items.
        for edits in defaults.values_mut() {
            edits.sort_by_key(|edit| edit.place.steps.len());
        }
        defaults
    }

    fn define(
        &mut self,
        data: &ModData,
        definition: &Definition,
        defaults: &Defaults<'_>,
    ) -> Result<(), Problem> {
        let field = |(name, value, origin): &(String, Value, Origin)| {
            (name.clone(), Field::new(author(data, origin), Action::Define, value.clone()))
        };
        let mut prototype =
            new_prototype(data, &definition.target, definition.fields.iter().map(field).collect());
        fill(&mut prototype, of_table(defaults, &definition.target.table).iter(), &mut self.budget)?;
        self.store.define(&definition.target.table, prototype)
    }

    fn derive(
        &mut self,
        data: &ModData,
        derived: &DerivedPrototype,
        defaults: &Defaults<'_>,
    ) -> Result<(), Problem> {
        let DerivedPrototype { target, original, operations } = derived;
        let defaults = of_table(defaults, &target.table);
        let mut prototype = new_prototype(data, target, BTreeMap::new());
        match original {
            Some(original) => {
                let Some(source) = self.store.get(&original.table, &original.name) else {
                    self.report_absent(data, original, "copy");
                    return Ok(());
                };
                for (name, Field { value, .. }) in &source.fields {
                    self.budget.values.spend_on_name(name);
                    self.budget.values.spend_on(value);
                    self.budget.values.spend_on_change(value);
                    let field = Field::new(author(data, &original.origin), Action::Copy, value.clone());
                    prototype.fields.insert(name.clone(), field);
                }
                prototype.original = Some(original.name.clone());
            }
            None => fill(&mut prototype, defaults.iter(), &mut self.budget)?,
        }
        for edit in self.edits(&target.table, operations, false) {
            self.problems.keep(apply(&edit, &mut prototype, defaults, &mut self.budget));
        }
        self.store.define(&target.table, prototype)
    }

    fn patch(&mut self, data: &ModData, patch: &Patch, defaults: &Defaults<'_>) {
        for (earlier_tables, group) in targets::by_table(patch).into_iter().enumerate() {
            let first = group[0];
            self.attempt(data, &first.origin, |merge| {
                // Each further table makes all the edits anew.
                if earlier_tables > 0 {
                    merge.budget.values.spend(patch.operations.len() + patch.filter.len());
                }
                merge.patch_table(data, patch, &group, of_table(defaults, &first.table))
            });
        }
    }

    /// Applies a patch to its targets in one table.
    fn patch_table(
        &mut self,
        data: &ModData,
        patch: &Patch,
        targets: &[&Target],
        defaults: &[Edit<'_>],
    ) -> Result<(), Problem> {
        let table_name = &targets[0].table;
        let is_broad = !patch.filter.is_empty() || targets.iter().any(|target| target.is_pattern());
        let edits = self.edits(table_name, &patch.operations, is_broad);
        let positions = self.find_targets(data, patch, targets)?;
        let Some(table) = self.store.0.get_mut(table_name) else { return Ok(()) };
        let found_before = self.problems.len();
        for (count, position) in positions.into_iter().enumerate() {
            let slot = &mut table.slots[position];
            slot.deleted_by.clone_from(&patch.deletion);
            table.changed.insert(position);
            for edit in &edits {
                if !is_broad && count > 0 {
                    self.budget.values.spend_on_change(&edit.operation.value);
                }
                let result = apply(edit, &mut slot.prototype, defaults, &mut self.budget);
                self.problems
                    .keep(result.map_err(|problem| in_prototype(problem, table_name, &slot.prototype, edit)));
            }
            // One mistake in a wildcard patch would otherwise be reported for every prototype.
            if self.budget.is_exceeded() || (is_broad && self.problems.len() > found_before) {
                break;
            }
        }
        Ok(())
    }

    fn edits<'m>(&mut self, table: &str, operations: &'m [Operation], is_broad: bool) -> Vec<Edit<'m>>
    where
        'a: 'm,
    {
        let edit = |operation| self.problems.keep(Edit::new(self.schema, table, operation, is_broad));
        operations.iter().filter_map(edit).collect()
    }

    /// Reports that a prototype is not there to be patched or copied.
    fn report_absent(&mut self, data: &ModData, target: &Target, verb: &str) {
        let Self { store, renames, skipped, problems, .. } = self;
        let may_suggest = problems.len() < SUGGESTIONS_MAX;
        problems.push_with(|| {
            let by = &data.name;
            let deleter = store.slot(&target.table, &target.name).and_then(|slot| slot.deleted_by.as_ref());
            let (message, fix) = match Absence::find([&target.table, &target.name], deleter, renames, skipped)
            {
                Some(Absence::Deleted(deleter)) => (
                    format!("`{target}` was deleted by `{}`, {}", deleter.by, deleter.whereabouts()),
                    format!("drop this {verb}, or load `{by}` first with `order` in pack.toml"),
                ),
                Some(absence) => (
                    format!("`{by}` cannot {verb} `{target}`, which {}", absence.clause()),
                    absence.fix(&target.to_string(), &format!("this {verb}"), by),
                ),
                None => {
                    let likely = match store.0.get(&target.table) {
                        _ if !may_suggest => None,
                        Some(table) => closest(&target.name, table.by_name.keys().map(String::as_str)),
                        None => closest(&target.table, store.0.keys().map(String::as_str)),
                    };
                    let fix = match likely {
                        Some(name) => format!("did you mean {}?", quote(name)),
                        None => format!(
                            "define it, or let `{by}` depend on the mod that does, so that it loads first"
                        ),
                    };
                    (format!("there is no prototype `{target}` to {verb}"), fix)
                }
            };
            Problem::invalid(message).at(&target.origin).with_fix(fix)
        });
    }

    /// Warns of each rename that no save can follow. That is no error, since another mod may be the reason.
    fn warn_of_idle_renames(&self) {
        let mut count = 0;
        for table in self.renames.tables() {
            let renames = self.renames.in_table(table);
            let exists = |name: &str| self.store.get(table, name).is_some();
            let newest = semver::Version::new(u64::MAX, 0, 0);
            let ends = self
                .renames
                .resolve(table, renames.iter().map(|one| &*one.to), &exists, &|_| Some(newest.clone()));
            for (Rename { author, from, version, .. }, end) in renames.iter().zip(ends) {
                let is_known = self.store.slot(table, end).is_some()
                    || self.skipped.contains_key(&format!("{table}.{end}"));
                let is_in_use = version.is_none() && exists(from);
                if is_known && !is_in_use {
                    continue;
                }
                count += 1;
                if count > RENAME_WARNINGS_MAX {
                    continue;
                }
                let names = self.store.0.get(table).into_iter().flat_map(|table| table.by_name.keys());
                let cause = match closest(end, names.map(String::as_str)) {
                    _ if is_in_use => format!(
                        "`{table}.{from}` still exists; if that name has a new meaning, give the rename a `version`"
                    ),
                    Some(likely) => format!("there is no `{table}.{end}`; did you mean `{likely}`?"),
                    None => format!("there is no `{table}.{end}`"),
                };
                (self.warn)(&printable(&format!(
                    "{}: this rename has no effect, because {cause}",
                    author.origin
                )));
            }
        }
        if count > RENAME_WARNINGS_MAX {
            (self.warn)(&format!("{} more renames have no effect", count - RENAME_WARNINGS_MAX));
        }
    }
}

impl Data {
    /// The problem of a prototype that does not fit its table, which names the mods that caused it.
    ///
    /// `missing_row` is the table and the name of a prototype that it refers to in vain.
    pub fn explain(
        &self,
        table: &str,
        position: usize,
        field: Option<&str>,
        message: &str,
        missing_row: Option<[&str; 2]>,
    ) -> Problem {
        let prototype = &self.tables[table].prototypes[position];
        let absence = missing_row.and_then(|missing @ [table, name]| {
            let deleter = self.tables.get(table).and_then(|content| content.deleted.get(name));
            Some((missing, Absence::find(missing, deleter, &self.renames, &self.skipped)?))
        });
        match absence.zip(field) {
            Some(((missing, absence), field)) => {
                blame::broken_reference(table, prototype, field, missing, &absence)
            }
            None => blame::misfit(table, prototype, field, message),
        }
    }
}

fn author(data: &ModData, origin: &Origin) -> Author {
    Author { by: data.name.clone(), origin: origin.clone(), system: None }
}

fn new_prototype(data: &ModData, target: &Target, fields: BTreeMap<String, Field>) -> Prototype {
    Prototype { name: target.name.clone(), author: author(data, &target.origin), original: None, fields }
}

fn of_table<'d, 'm>(defaults: &'d Defaults<'m>, table: &str) -> &'d [Edit<'m>] {
    defaults.get(table).map_or(&[], Vec::as_slice)
}

fn fill<'e>(
    prototype: &mut Prototype,
    defaults: impl Iterator<Item = &'e Edit<'e>>,
    budget: &mut Budget,
) -> Result<(), Problem> {
    for edit in defaults {
        if budget.searches.spend(1) {
            edit.apply(prototype, budget)?;
        }
    }
    Ok(())
}

/// Applies an edit, and then the defaults of the records that it may have brought.
fn apply(
    edit: &Edit<'_>,
    prototype: &mut Prototype,
    defaults: &[Edit<'_>],
    budget: &mut Budget,
) -> Result<(), Problem> {
    let has_changed = budget.searches.spend(1) && edit.apply(prototype, budget)?;
    if !has_changed || edit.operation.action.is_arithmetic() {
        return Ok(());
    }
    budget.searches.spend(defaults.len());
    fill(prototype, defaults.iter().filter(|default| default.place.is_in_same_field(&edit.place)), budget)
}

/// Adds to a patch's problem which prototype it is about, and which mod gave that its value.
fn in_prototype(problem: Problem, table: &str, prototype: &Prototype, edit: &Edit<'_>) -> Problem {
    let last_change = edit.place.field_in(prototype).and_then(|field| field.history.last());
    let last = last_change.map_or(&prototype.author, |change| &change.author);
    let patcher = &edit.operation.author;
    let mut message =
        format!("`{}` cannot patch `{table}.{}`: {}", patcher.by, prototype.name, problem.message());
    if last.by != patcher.by {
        message += &format!(" (as `{}` left it {})", last.by, last.whereabouts());
    }
    let located = Problem::invalid(message).at(&patcher.origin);
    match problem.fix() {
        Some(fix) => located.with_fix(fix),
        None => located,
    }
}
