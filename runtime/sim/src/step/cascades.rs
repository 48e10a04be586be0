//! Despawns the rows whose `cascade` column refers to an entity that is gone, or is about to go.

use modstep_world::{World, entity};

use crate::program::Cascade;

/// A despawned row leaves its table's keys, so each is found once, and a cycle of references ends.
pub(super) fn despawn_dependants(cascades: &[Cascade], world: &mut World) {
    for cascade in cascades {
        despawn_orphans(cascade, world);
    }
    let has_rows = |cascade: &&Cascade| !world[cascade.table].is_key_empty(cascade.key);
    let cascades: Vec<&Cascade> = cascades.iter().filter(has_rows).collect();
    // For each cascade: how many despawns of its referents it has followed.
    let mut followed = vec![0; cascades.len()];
    let mut dependants = Vec::new();
    let mut is_done = false;
    while !is_done {
        is_done = true;
        for (cascade, followed) in cascades.iter().zip(&mut followed) {
            while let Some(&slot) = world[cascade.referent].despawns().get(*followed) {
                *followed += 1;
                let referent = [world[cascade.referent].id(slot)];
                dependants.extend(world[cascade.table].find_by_key(cascade.key, &referent));
                is_done &= dependants.is_empty();
                dependants.drain(..).for_each(|slot| world[cascade.table].despawn(slot));
            }
        }
    }
}

/// Despawns the rows that were given a reference to an entity that had gone already.
fn despawn_orphans(cascade: &Cascade, world: &mut World) {
    for slot in world[cascade.table].take_unchecked(cascade.key) {
        let referent = world[cascade.table].column(cascade.column).cell(slot);
        if referent != entity::NONE && world[cascade.referent].existing(referent).is_none() {
            world[cascade.table].despawn(slot);
        }
    }
}
