//! A saved world as it is seen by a pack in which some of its prototypes have new names.

use modstep_mods::{Identity, Renames, printable};
use modstep_world::{TableKind, World};

/// How many renames a migration lists one by one.
const LISTED_MAX: usize = 20;

/// The world with the new names, and sentences that say so. It is `None` if no name changes.
///
/// Merged prototypes share a name in it, so it is fit only to be migrated, which follows references by name.
pub(crate) fn rename(
    saved: &World,
    mods: &Identity,
    renames: &Renames,
    blank: &World,
) -> Option<(World, Vec<String>)> {
    let saved_version =
        |name: &str| mods.mods.iter().find(|one| one.name == name).map(|one| one.version.clone());
    let find =
        |world: &World, name| world.find(name).filter(|id| world[*id].schema().kind == TableKind::Prototype);
    let mut renamed = None;
    let mut changes = Vec::new();
    for table in renames.tables() {
        let Some((old, new)) = find(saved, table).zip(find(blank, table)) else { continue };
        let old_names = saved[old].names();
        let exists = |name: &str| blank[new].named(name).is_some();
        let new_names = renames.resolve(table, old_names.iter().map(String::as_str), &exists, &saved_version);
        let count_before = changes.len();
        let pairs = old_names.iter().zip(&new_names).filter(|(old, new)| old != *new);
        changes
            .extend(pairs.map(|(old, new)| printable(&format!("the prototype {table}.{old} becomes {new}"))));
        if changes.len() > count_before {
            let world = renamed.get_or_insert_with(|| saved.clone());
            world[old].name_rows(new_names.into_iter().map(String::from).collect::<Vec<_>>().into());
        }
    }
    if changes.len() > LISTED_MAX {
        let rest = changes.len() - (LISTED_MAX - 1);
        changes.truncate(LISTED_MAX - 1);
        changes.push(format!("{rest} more prototypes have new names"));
    }
    Some((renamed?, changes))
}
