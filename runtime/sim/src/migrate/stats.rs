//! What a migration does to stats, beyond moving their tables of modifiers like any other.

use modstep_world::World;

use super::Loss;
use crate::plan::stat_name::StatName;
use crate::program::ColumnId;
use crate::program::stats::{Stat, column};

/// Gives each column that is no longer a stat its base back.
pub(super) fn restore_bases(old: &World, new: &mut World) {
    for modifiers in old.tables() {
        let Some(name) = StatName::of_modifiers(&modifiers.schema().name) else { continue };
        let place_in = |world: &World| {
            let table = world.find(&name.table)?;
            Some(ColumnId { table, column: world[table].schema().column(&name.owner, &name.column)? })
        };
        let (Some(from), Some(to)) = (place_in(old), place_in(new)) else { continue };
        let has_same_type =
            old[from.table].schema().columns[from.column].ty == new[to.table].schema().columns[to.column].ty;
        if Stat::find(old, from).is_none() || Stat::find(new, to).is_some() || !has_same_type {
            continue;
        }
        for row in modifiers.alive().iter() {
            if let Some(slot) = new[to.table].living(modifiers.column(column::ENTITY).cell(row)) {
                new[to.table].set(to.column, slot, &[modifiers.column(column::BASE).cell(row)]);
            }
        }
    }
}

/// A modifier whose reference to its mod is lost is dropped whole, so the report should say that.
pub(super) fn explain_losses(losses: &mut [Loss]) {
    for loss in losses {
        let Some(table) = loss.subject.strip_suffix(".mod") else { continue };
        if StatName::of_modifiers(table).is_some() && loss.cause.contains("modstep.mod.") {
            *loss = Loss::new(table, "the modifiers of a removed mod are gone", loss.count);
        }
    }
}
