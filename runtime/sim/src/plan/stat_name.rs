//! The name of the table that holds a stat's modifiers, which says whose they are.

const PREFIX: &str = "modstep.modifiers.";

/// A column that is a stat.
pub(crate) struct StatName {
    /// `mod.table`.
    pub table: String,
    /// The mod that declared or added the column.
    pub owner: String,
    pub column: String,
}

impl StatName {
    /// The stat whose modifiers are in the table of this name, if it is such a table.
    pub fn of_modifiers(name: &str) -> Option<Self> {
        let parts: Vec<&str> = name.strip_prefix(PREFIX)?.split('.').collect();
        let (table_owner, table, owner, column) = match parts[..] {
            [table_owner, table, column] => (table_owner, table, table_owner, column),
            [table_owner, table, owner, column] => (table_owner, table, owner, column),
            _ => return None,
        };
        Some(Self { table: format!("{table_owner}.{table}"), owner: owner.into(), column: column.into() })
    }

    /// The name of its table of modifiers, such as `modstep.modifiers.realm.country.tax_rate`.
    pub fn modifiers(&self) -> String {
        let Self { table, owner, column } = self;
        match table.split_once('.') {
            Some((table_owner, _)) if table_owner == owner => format!("{PREFIX}{table}.{column}"),
            _ => format!("{PREFIX}{table}.{owner}.{column}"),
        }
    }
}
