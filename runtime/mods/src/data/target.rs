//! The full name of a prototype, or a pattern for such names.

use std::fmt;

use crate::Origin;

/// `owner.table.name`, where the owner is the mod that really has the table.
pub(super) struct Target {
    /// `owner.table`.
    pub table: String,
    /// In a patch, each `*` stands for any characters.
    pub name: String,
    pub origin: Origin,
}

impl Target {
    pub fn owner(&self) -> &str {
        self.table.split('.').next().unwrap_or_default()
    }

    pub fn is_pattern(&self) -> bool {
        self.name.contains('*')
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.table, self.name)
    }
}
