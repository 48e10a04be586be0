//! Prototypes, with the history of each value.

use std::collections::BTreeMap;
use std::sync::Arc;

use modstep_core::Value;

use crate::Origin;

/// Every prototype table that some mod fills, by `mod.table`.
pub type Prototypes = BTreeMap<String, PrototypeTable>;

/// The prototypes of one table.
#[derive(Clone, Debug)]
pub struct PrototypeTable {
    /// The first place that names the table.
    pub origin: Origin,
    /// In the order of definition.
    pub prototypes: Vec<Prototype>,
    /// Who deleted each prototype that is gone, by the prototype's name.
    pub deleted: BTreeMap<String, Author>,
}

/// A named record.
#[derive(Clone, Debug)]
pub struct Prototype {
    /// Unique in its table.
    pub name: String,
    /// Who defined it.
    pub author: Author,
    /// The name of the prototype that it began as a copy of.
    pub original: Option<String>,
    /// Its fields, by name.
    pub fields: BTreeMap<String, Field>,
}

/// One value of a [`Prototype`].
#[derive(Clone, Debug)]
pub struct Field {
    /// The value after all changes.
    pub value: Value,
    /// Every change, the first definition included, oldest first. There is at least one.
    pub history: Vec<Change>,
}

/// What one mod did to a field.
#[derive(Clone, Debug)]
pub struct Change {
    /// Who did it, and where.
    pub author: Author,
    /// What it did.
    pub action: Action,
    /// The part of the field that it did that to, such as `[0].count`; `None` for all of it.
    pub path: Option<Arc<str>>,
    /// The new value, the number, or the items appended or removed.
    pub value: Value,
}

/// A place in a mod's data files, or one of its data systems.
#[derive(Clone, Debug)]
pub struct Author {
    /// The mod.
    pub by: Arc<str>,
    /// The place. For a data system it is the mod's file or folder, and has no text.
    pub origin: Origin,
    /// The data system, as `mod.name`.
    pub system: Option<Arc<str>>,
}

/// What a [`Change`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The field came with its prototype.
    Define,
    /// The field came from the prototype that this one copies.
    Copy,
    /// A `[[default]]` gave a value that was left out.
    Default,
    /// A patch or a data system replaced the value.
    Set,
    /// A patch multiplied the number.
    Multiply,
    /// A patch added to the number.
    Add,
    /// A patch took items from the list.
    Remove,
    /// A patch added items to the list.
    Append,
    /// A patch added those items that the list lacked.
    AppendIfAbsent,
}

impl Action {
    /// What a patch can do, in the order in which it does so.
    pub(super) const OF_PATCHES: [Self; 6] =
        [Self::Set, Self::Multiply, Self::Add, Self::Remove, Self::Append, Self::AppendIfAbsent];

    /// The word for it; for a patch, its key.
    pub fn word(self) -> &'static str {
        match self {
            Self::Define => "define",
            Self::Copy => "copy",
            Self::Default => "default",
            Self::Set => "set",
            Self::Multiply => "multiply",
            Self::Add => "add",
            Self::Remove => "remove",
            Self::Append => "append",
            Self::AppendIfAbsent => "append_if_absent",
        }
    }

    pub(super) fn is_arithmetic(self) -> bool {
        matches!(self, Self::Multiply | Self::Add)
    }

    pub(super) fn is_for_lists(self) -> bool {
        matches!(self, Self::Remove | Self::Append | Self::AppendIfAbsent)
    }
}

impl Author {
    /// `FILE:LINE`, or `system MOD.NAME`. It is safe to print.
    pub fn place(&self) -> String {
        self.system.as_ref().map_or_else(|| self.origin.to_string(), |system| format!("system {system}"))
    }

    /// The place as part of a sentence.
    pub(super) fn whereabouts(&self) -> String {
        match &self.system {
            Some(system) => format!("in its data system `{system}`"),
            None => format!("at {}", self.origin),
        }
    }
}

impl Field {
    pub(super) fn new(author: Author, action: Action, value: Value) -> Self {
        Self { value: value.clone(), history: vec![Change { author, action, path: None, value }] }
    }
}
