//! The check that a run has left no duplicates in a unique key.

use modstep_core::Failure;
use modstep_world::Tables;

use crate::program::LinkedMod;

#[inline]
pub(crate) fn check(linked: &LinkedMod, world: &impl Tables) -> Result<(), Failure> {
    for table in linked.unique_tables.iter().map(|table| &world[*table]) {
        if let Some(key) = table.violated_key() {
            let schema = table.schema();
            return Err(Failure::invalid_call(format!(
                "it gave two rows of `{}` the same {}, which is unique; a serial system can use `find_or_spawn`",
                schema.name,
                schema.key_label(key)
            )));
        }
    }
    Ok(())
}

/// How many duplicates there are in the tables that a mod can change.
#[inline]
pub(crate) fn count(linked: &LinkedMod, world: &impl Tables) -> usize {
    linked.unique_tables.iter().map(|table| world[*table].duplicate_count()).sum()
}
