//! A saved world as it is seen by a pack in which some of its mods have new names.

use modstep_mods::{Identity, ModSet, Problem, ProblemKind, Version, printable};
use modstep_sim::StandIns;
use modstep_world::World;

pub(crate) struct Renamed {
    /// The save's mods, under their new names.
    pub identity: Identity,
    pub world: World,
    /// A sentence for each mod.
    pub changes: Vec<String>,
}

/// `None` unless a mod of `set` stands in for one that the save has.
pub(crate) fn rename(identity: &Identity, world: &World, set: &ModSet) -> Result<Option<Renamed>, Problem> {
    let mut identity = identity.clone();
    let mut stand_ins = StandIns::default();
    let mut changes = Vec::new();
    for manifest in set.mods.iter().map(|one| one.package.manifest()) {
        // Two mods' tables cannot be merged, so a mod takes over from at most one, and only if it is new.
        if manifest.provides.is_empty() || identity.mods.iter().any(|one| one.name == manifest.name) {
            continue;
        }
        let Some(old) = identity.mods.iter_mut().find(|one| manifest.provides.contains_key(&one.name)) else {
            continue;
        };
        changes.push(printable(&format!(
            "{} {} is replaced by {} {}",
            old.name, old.version, manifest.name, manifest.version
        )));
        // A fork that numbers its versions afresh is no downgrade, and all its migrations are due.
        if old.version > manifest.version && old.version <= manifest.provides[&old.name] {
            old.version = Version::new(0, 0, 0);
        }
        stand_ins.0.insert(std::mem::replace(&mut old.name, manifest.name.clone()), manifest.name.clone());
    }
    if changes.is_empty() {
        return Ok(None);
    }
    let mut image = world.image();
    stand_ins.rename_in_world(&mut image);
    let world = World::restore(image, identity.mods.len() + 1).map_err(|cause| {
        Problem::new(format!("the world cannot take its mods' new names: {cause}"))
            .with_kind(ProblemKind::Damaged)
    })?;
    Ok(Some(Renamed { identity, world, changes }))
}
