//! Prototypes, with the history of each value.

use std::collections::BTreeMap;

use modstep_core::Value;

use crate::Origin;

/// Every prototype table that some data file names, by `mod.table`.
pub type Prototypes = BTreeMap<String, PrototypeTable>;

/// The prototypes of one table.
#[derive(Clone, Debug)]
pub struct PrototypeTable {
    /// The first place that names the table.
    pub origin: Origin,
    /// In the order of definition: by load order, then file path, then place in the file.
    pub prototypes: Vec<Prototype>,
    /// The change that deleted each prototype that is gone, by the prototype's name.
    pub deleted: BTreeMap<String, Change>,
}

/// A named record.
#[derive(Clone, Debug)]
pub struct Prototype {
    /// Unique in its table.
    pub name: String,
    /// The mod that defined it.
    pub by: String,
    /// The place of its name.
    pub origin: Origin,
    /// Its fields, by name.
    pub fields: BTreeMap<String, Field>,
}

/// One value of a [`Prototype`].
#[derive(Clone, Debug)]
pub struct Field {
    /// The value after all patches.
    pub value: Value,
    /// The place of the value in the last change.
    pub origin: Origin,
    /// Every change, the first definition included, oldest first.
    pub history: Vec<Change>,
}

/// What one mod did to a field or a prototype.
#[derive(Clone, Debug)]
pub struct Change {
    /// The mod.
    pub by: String,
    /// What it did.
    pub action: Action,
    /// The value defined or set, or the items appended or removed.
    pub value: Value,
    /// Where it says so.
    pub origin: Origin,
}

/// What a [`Change`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The field came with its prototype.
    Define,
    /// A patch replaced the value.
    Set,
    /// A patch added items to the list.
    Append,
    /// A patch took items from the list.
    Remove,
    /// A patch deleted the prototype.
    Delete,
}

impl Action {
    /// The word for it; for a patch, its key.
    pub fn word(self) -> &'static str {
        match self {
            Self::Define => "define",
            Self::Set => "set",
            Self::Append => "append",
            Self::Remove => "remove",
            Self::Delete => "delete",
        }
    }
}
