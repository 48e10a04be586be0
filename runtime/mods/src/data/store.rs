//! The prototypes so far, while the mods take their turns.

use std::collections::{BTreeMap, BTreeSet};

use super::prototype::{Author, Prototype, PrototypeTable, Prototypes};
use crate::{Origin, Problem};

/// By `mod.table`.
#[derive(Default)]
pub(super) struct Store(pub BTreeMap<String, Table>);

pub(super) struct Table {
    origin: Origin,
    /// In the order of definition. A name that is deleted and defined again has two.
    pub slots: Vec<Slot>,
    /// The last slot of each name.
    pub by_name: BTreeMap<String, usize>,
    /// The slots that have changed since a data system last saw them.
    pub changed: BTreeSet<usize>,
}

pub(super) struct Slot {
    pub prototype: Prototype,
    pub deleted_by: Option<Author>,
}

impl Store {
    pub fn slot(&self, table: &str, name: &str) -> Option<&Slot> {
        let table = self.0.get(table)?;
        Some(&table.slots[*table.by_name.get(name)?])
    }

    /// The prototype of this name, unless it is deleted.
    pub fn get(&self, table: &str, name: &str) -> Option<&Prototype> {
        self.slot(table, name).filter(|slot| slot.deleted_by.is_none()).map(|slot| &slot.prototype)
    }

    /// The slot of this name, which then counts as changed.
    pub fn slot_mut(&mut self, table: &str, name: &str) -> Option<&mut Slot> {
        let table = self.0.get_mut(table)?;
        let position = *table.by_name.get(name)?;
        table.changed.insert(position);
        Some(&mut table.slots[position])
    }

    pub fn define(&mut self, table: &str, prototype: Prototype) -> Result<(), Problem> {
        let Prototype { name, author, .. } = &prototype;
        if let Some(earlier) = self.get(table, name).map(|earlier| &earlier.author) {
            let full_name = format!("{table}.{name}");
            let message =
                format!("`{full_name}` is already defined by `{}`, {}", earlier.by, earlier.whereabouts());
            let fix = format!(
                "rename it in `{}`, or change the other with a `[[patch]]` whose target is \"{full_name}\"",
                author.by
            );
            return Err(Problem::invalid(message).at(&author.origin).with_fix(fix));
        }
        let table = self.0.entry(table.to_owned()).or_insert_with(|| Table {
            origin: author.origin.clone(),
            slots: Vec::new(),
            by_name: BTreeMap::new(),
            changed: BTreeSet::new(),
        });
        table.by_name.insert(name.clone(), table.slots.len());
        table.changed.insert(table.slots.len());
        table.slots.push(Slot { prototype, deleted_by: None });
        Ok(())
    }

    pub fn finish(self) -> Prototypes {
        let finish = |Table { origin, slots, by_name, .. }| PrototypeTable {
            origin,
            deleted: by_name
                .into_iter()
                .filter_map(|(name, slot)| Some((name, slots[slot].deleted_by.clone()?)))
                .collect(),
            prototypes: slots
                .into_iter()
                .filter(|slot| slot.deleted_by.is_none())
                .map(|slot| slot.prototype)
                .collect(),
        };
        self.0.into_iter().map(|(name, table)| (name, finish(table))).collect()
    }
}
