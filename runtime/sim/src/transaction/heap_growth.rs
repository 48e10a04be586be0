//! Checks that a parallel run's new heap values fit the `state_bytes` of those who pay for them, before any is stored.

use std::collections::BTreeMap;

use modstep_core::{Failure, Quota, Quotas, effect};
use modstep_world::WorldSlice;

use crate::Program;
use crate::ids::ModId;
use crate::metering::check_heap_growth;
use crate::program::{LinkedMod, ListedColumn};
use crate::transaction::new_rows;
use crate::transaction::output::UnitOutput;

/// The new rows must have their slots. What the run takes out of a mod's columns makes room for what it puts in, so a
/// mod that is at its quota can still shorten its lists.
pub(super) fn check(
    program: &Program,
    linked: &LinkedMod,
    world: &WorldSlice<'_>,
    outputs: &[&mut UnitOutput],
) -> Result<(), Failure> {
    let is_limited = linked.quotas[Quota::StateBytes] != Quotas::UNLIMITED;
    let check = |payer, cells| check_heap_growth(program, payer, world, cells, is_limited);
    let buffered = |output: &UnitOutput| {
        output.scattered_cells.len() + output.effect_cells.len() + output.spawn_cells.len()
    };
    let growth_max = outputs.iter().map(|output| buffered(output) as u64).sum();
    if growth_max == 0 || linked.heap_payers.iter().all(|payer| check(*payer, growth_max).is_ok()) {
        return Ok(());
    }
    let mut growths = exact_growths(linked, world, outputs).into_iter().filter(|(_, cells)| *cells > 0);
    growths.try_for_each(|(payer, cells)| check(payer, cells as u64))
}

/// By how many cells each payer's columns grow.
#[cold]
fn exact_growths(
    linked: &LinkedMod,
    world: &WorldSlice<'_>,
    outputs: &[&mut UnitOutput],
) -> BTreeMap<ModId, i64> {
    // Values are noted in the order in which they are stored, so the last for each cell remains.
    let mut changes = BTreeMap::new();
    let mut note = |bound: &ListedColumn, slot: u32, value: &[i64]| {
        let (Some(payer), Some(place)) = (bound.heap_payer, bound.place) else { return };
        let column = world[place.table].column(place.column);
        let growth = column.cells_to_hold(value) as i64 - column.cells_to_hold(column.get(slot)) as i64;
        changes.insert((place, slot), (payer, growth));
    };
    for output in outputs {
        for write in output.scattered.iter().filter(|write| linked.columns[write.column].layout.is_heap()) {
            let bound = &linked.columns[write.column];
            let values = bound.layout.values(&output.scattered_cells[write.cells.clone()]);
            for (slot, value) in output.scattered_slots[write.slots.clone()].iter().zip(values) {
                note(bound, *slot, value);
            }
        }
        output.visit_new_rows(linked, |listing, slots, cells| {
            for (slot, bound, value) in new_rows::values(linked, listing, slots, cells) {
                note(bound, slot, value);
            }
        });
    }
    for output in outputs {
        for batch in output.effects.iter().filter(|batch| batch.kind == effect::SET) {
            let bound = &linked.columns[batch.subject];
            let (targets, cells) = output.batch(batch);
            for (target, value) in targets.iter().zip(bound.layout.values(cells)) {
                if let Some(slot) = bound.place.and_then(|place| world[place.table].existing(*target)) {
                    note(bound, slot, value);
                }
            }
        }
    }
    let mut growths = BTreeMap::new();
    for (payer, growth) in changes.into_values() {
        *growths.entry(payer).or_default() += growth;
    }
    growths
}
