//! Merging the data files of all mods in a set.

use std::collections::{BTreeMap, BTreeSet};

use super::file::{Definition, Patch, Target, read};
use super::patch;
use super::prototype::{Change, Field, Prototype, PrototypeTable, Prototypes};
use crate::text::{closest, printable, quote};
use crate::{ModSet, Origin, Problem, Problems};

/// How many absent mods in conditions are compared with all other names. Each comparison reads every name.
const SPELLINGS_MAX: usize = 256;

impl ModSet {
    /// Reads all data files: each mod in load order adds its prototypes, then applies its patches.
    pub fn prototypes(&self) -> Result<Prototypes, Problems> {
        self.prototypes_with_warnings(&|_| {})
    }

    /// The same, and `warn` is told of each patch's `if` that nearly names a mod. Its text is printable.
    pub fn prototypes_with_warnings(&self, warn: &dyn Fn(&str)) -> Result<Prototypes, Problems> {
        let mut compared = BTreeSet::new();
        let present: BTreeSet<&str> = self.mods.iter().map(|one| one.name()).collect();
        let stand_ins = self.stand_ins();
        let mut merge = Merge::default();
        let mut problems = Problems::new();
        for one in &self.mods {
            let (mut definitions, mut patches) = read(&one.package, &mut problems);
            let defined = definitions.iter_mut().map(|definition| &mut definition.target.owner);
            let patched = patches.iter_mut().flat_map(|patch| {
                patch.conditions.iter_mut().map(|(name, _)| name).chain([&mut patch.target.owner])
            });
            for name in defined.chain(patched) {
                if let Some(stand_in) = stand_ins.get(name) {
                    name.clone_from(stand_in);
                }
            }
            // `read` accepts only tables of the mod's dependencies, so an absent owner is an optional dependency.
            for definition in definitions.into_iter().filter(|found| present.contains(&*found.target.owner)) {
                problems.keep(merge.define(definition, one.name()));
            }
            let declared: BTreeSet<&str> =
                one.manifest().relations.iter().map(|other| &*other.name).collect();
            for (name, origin) in patches.iter().flat_map(|patch| &patch.conditions) {
                let is_known = present.contains(&**name) || declared.contains(&**name);
                if is_known || compared.len() == SPELLINGS_MAX || !compared.insert(name.clone()) {
                    continue;
                }
                let others = present.union(&declared).copied().filter(|other| *other != one.name());
                if let Some(likely) = closest(name, others) {
                    warn(&printable(&format!(
                        "{origin}: this patch is skipped, because the pack has no mod `{name}`; did you mean `{likely}`? \
                         If not, list `{name}` as an optional dependency"
                    )));
                }
            }
            for patch in patches {
                let conditions = patch.conditions.iter().map(|(name, _)| name);
                if conditions.chain([&patch.target.owner]).all(|name| present.contains(&**name)) {
                    merge.patch(patch, one.name(), &mut problems);
                }
            }
        }
        problems.or_ok(merge.finish())
    }
}

#[derive(Default)]
struct Merge {
    tables: BTreeMap<String, Table>,
    /// Limits the work of all `remove` patches in the set together.
    comparisons: patch::ComparisonBudget,
}

struct Table {
    origin: Origin,
    /// The slot of a deleted prototype holds the change that deleted it.
    slots: Vec<Result<Prototype, Change>>,
    by_name: BTreeMap<String, usize>,
}

impl Merge {
    fn define(&mut self, Definition { target, fields }: Definition, by: &str) -> Result<(), Problem> {
        let table = self.tables.entry(target.table_name()).or_insert_with(|| Table {
            origin: target.origin.clone(),
            slots: Vec::new(),
            by_name: BTreeMap::new(),
        });
        if let Some(Ok(earlier)) = table.by_name.get(&target.name).map(|&slot| &table.slots[slot]) {
            let message = format!("`{target}` is already defined by `{}`, at {}", earlier.by, earlier.origin);
            let fix =
                format!("rename it, or change the other with a `[[patch]]` whose target is \"{target}\"");
            return Err(Problem::invalid(message).at(&target.origin).with_fix(fix));
        }
        let field = |change: Change| Field {
            value: change.value.clone(),
            origin: change.origin.clone(),
            history: vec![change],
        };
        let fields = fields.into_iter().map(|(name, change)| (name, field(change))).collect();
        table.by_name.insert(target.name.clone(), table.slots.len());
        table.slots.push(Ok(Prototype { name: target.name, by: by.into(), origin: target.origin, fields }));
        Ok(())
    }

    fn patch(&mut self, Patch { target, changes, delete, .. }: Patch, by: &str, problems: &mut Problems) {
        let table = self.tables.get_mut(&target.table_name());
        let Some(slot) = table.and_then(|table| Some(&mut table.slots[*table.by_name.get(&target.name)?]))
        else {
            return problems.push_with(|| self.no_target(&target));
        };
        match (&mut *slot, delete) {
            (Ok(_), Some(deletion)) => *slot = Err(deletion),
            (Ok(prototype), None) => {
                for (field, change) in changes {
                    problems.keep(patch::apply(prototype, field, change, &mut self.comparisons));
                }
            }
            (Err(_), Some(_)) => {}
            (Err(deletion), None) => problems.push(
                Problem::invalid(format!(
                    "`{target}` was deleted by `{}`, at {}",
                    deletion.by, deletion.origin
                ))
                .at(&target.origin)
                .with_fix(format!("drop this patch, or load `{by}` first with `order` in pack.toml")),
            ),
        }
    }

    fn no_target(&self, target: &Target) -> Problem {
        let likely = match self.tables.get(&target.table_name()) {
            Some(table) => closest(&target.name, table.by_name.keys().map(String::as_str)),
            None => closest(&target.table_name(), self.tables.keys().map(String::as_str)),
        };
        let fix = match likely {
            Some(name) => format!("did you mean {}?", quote(name)),
            None => "define it, or depend on the mod that does, so that it loads first".into(),
        };
        Problem::invalid(format!("there is no prototype `{target}` to patch"))
            .at(&target.origin)
            .with_fix(fix)
    }

    fn finish(self) -> Prototypes {
        let finish = |Table { origin, slots, by_name }| PrototypeTable {
            origin,
            deleted: by_name
                .into_iter()
                .filter_map(|(name, slot)| Some((name, slots[slot].as_ref().err()?.clone())))
                .collect(),
            prototypes: slots.into_iter().flatten().collect(),
        };
        self.tables.into_iter().map(|(name, table)| (name, finish(table))).collect()
    }
}
