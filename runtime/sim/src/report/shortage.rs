//! A lack of room or of a quota for which no mod is blamed.

use std::fmt;

use serde::Serialize;

use crate::Actor;

/// A mod ran out of something that players or other mods can use up too. Nobody gets a strike for that.
///
/// It prints as a warning for people. The report's log has that warning too, at most once in 1,000 steps for each mod
/// and table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shortage {
    /// The number of the step in which it happened.
    pub step: u64,
    /// The mod that ran out.
    #[serde(rename = "mod")]
    pub mod_name: String,
    /// The system, as `mod.name`; or the spawn or despawn event that the mod had no room for; or a grid that could not spread.
    pub system: String,
    /// The key of the quota, such as `rows`. It is `None` if the table itself is full.
    pub quota: Option<&'static str>,
    /// The table that has no room, or whose size is the most likely reason.
    pub table: Option<String>,
    /// How many spawns gave no entity. With none, a command was refused or a run was dropped instead.
    pub refused_spawns: u64,
    /// The seats and the other mods that write most to the table, in that order of weight. It is an estimate from what
    /// this computer has run, so peers may differ in it.
    pub writers: Vec<Actor>,
}

impl fmt::Display for Shortage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mod_name, system, table, .. } = self;
        let table = table.as_ref().map(|table| format!("`{table}`"));
        match (self.quota, &table) {
            (Some(quota), Some(table)) => write!(f, "`{mod_name}` is short of `{quota}` for {table}")?,
            (Some(quota), None) => write!(f, "`{mod_name}` is short of `{quota}`")?,
            (None, _) => write!(f, "{} is full", table.as_deref().unwrap_or("a table"))?,
        }
        match self.refused_spawns {
            0 if self.table.as_ref() == Some(system) => f.write_str(", so it cannot grow")?,
            0 => write!(f, ", so `{system}` could not do its work")?,
            1 => write!(f, ", so a spawn of `{system}` gave no entity")?,
            count => write!(f, ", so {count} spawns of `{system}` gave no entity")?,
        }
        f.write_str(". Nobody gets a strike for that.")?;
        if !self.writers.is_empty() {
            let writers: Vec<_> = self.writers.iter().map(Actor::to_string).collect();
            write!(f, " Others that write most to the table: {}.", writers.join(", "))?;
        }
        match self.quota {
            Some(_) => write!(f, " `[quotas.{mod_name}]` in pack.toml can give more."),
            None => Ok(()),
        }
    }
}
