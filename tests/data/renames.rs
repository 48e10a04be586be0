//! `[[rename]]` carries saves across.

use modstep::{MigrateOptions, Migration, NativeMod, Problems, Snapshot};

use super::{Mods, base, manifest};
use crate::support::loader;

fn items(names: &str) -> String {
    names.split(' ').map(|name| format!("[base.item.{name}]\n")).collect()
}

fn rename(from: &str, to: &str, rest: &str) -> String {
    format!("[[rename]]\nfrom = 'base.item.{from}'\nto = 'base.item.{to}'\n{rest}\n")
}

/// A save with a chest for each of these items.
fn save(version: &str, names: &str) -> Snapshot {
    Mods::with_base(version, &items(names)).load().unwrap().start(0).unwrap().snapshot()
}

fn migrate(save: &Snapshot, mods: &Mods) -> Result<Migration, Problems> {
    mods.load().unwrap().migrate(save, &MigrateOptions::new())
}

/// What the chests hold afterwards.
#[track_caller]
fn chests(save: &Snapshot, mods: &Mods) -> String {
    let migrated = migrate(save, mods).unwrap().snapshot;
    let migrated = Snapshot::from_bytes(&migrated.to_bytes().unwrap()).unwrap();
    let game = mods.load().unwrap().resume(&migrated).unwrap();
    let names = game.world().table("base.chest").unwrap().rows().map(|row| {
        let name = row.follow("item").unwrap().id();
        assert_eq!(row.get("history").unwrap().to_string(), format!("[{name:?}]"));
        name
    });
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn references_follow_chains_and_merges_from_any_version() {
    let renames = rename("block", "slab", "")
        + &rename("brick", "block", "")
        + "[[rename]]\nfrom = ['tin', 'lead']\nto = 'base.item.metal'";
    let mods = Mods::with_base("3.0.0", &(items("metal wood slab") + &renames));
    let oldest = save("1.0.0", "brick tin lead wood");
    assert_eq!(chests(&oldest, &mods), "slab metal metal wood");
    assert_eq!(chests(&save("2.0.0", "wood block"), &mods), "wood slab");
    assert_eq!(mods.warnings(), [""; 0]);
    assert!(
        migrate(&oldest, &mods)
            .unwrap()
            .changes
            .contains(&"the prototype base.item.brick becomes slab".into())
    );

    let without = Mods::with_base("3.0.0", &items("metal wood slab"));
    assert!(migrate(&oldest, &without).unwrap_err().to_string().contains("`base.item.brick` is gone"));
}

#[test]
fn a_version_lets_a_name_be_used_again_or_swapped() {
    let renames = [
        rename("old", "a", ""),
        rename("a", "b", "version = '2.0.0'"),
        rename("b", "a", "version = '2.0.0'"),
        rename("b", "c", "version = '3.0.0'"),
    ];
    let mods = Mods::with_base("3.0.0", &(items("a b c") + &renames.concat()));
    assert_eq!(chests(&save("0.5.0", "old"), &mods), "c");
    assert_eq!(chests(&save("1.0.0", "a b"), &mods), "c a");
    assert_eq!(chests(&save("2.0.0-rc.1", "a b"), &mods), "a c");
    assert_eq!(chests(&save("3.0.0", "a b c"), &mods), "a b c");
}

#[test]
fn a_mod_that_joins_a_game_can_rename_what_it_deletes() {
    let text = items("block")
        + &rename("brick", "block", "")
        + "[[patch]]\ntarget = 'base.item.brick'\ndelete = true";
    let mods = Mods::with_base("1.0.0", &items("brick wood")).data("masonry", &text);
    let mut game = Mods::with_base("1.0.0", &items("brick wood")).load().unwrap().start(0).unwrap();
    assert_eq!(chests(&game.snapshot(), &mods), "block wood");
    assert_eq!(game.reload(&mods.load().unwrap()).unwrap().losses, []);
}

#[test]
fn a_mod_that_stands_in_for_the_owner_can_rename_and_be_patched_under_the_old_name() {
    let data = items("block").replace("base", "fork")
        + &rename("brick", "block", "").replace("to = 'base", "to = 'fork");
    let fork = NativeMod::from_manifest(manifest("fork", "2.0.0", "provides = ['base']"), base::MOD);
    let mut mods = Mods::new().data("more", "[[patch]]\ntarget = 'base.item.b*'\nmultiply.weight = 3");
    mods.loader = loader().native(fork.file("data/fork.toml", data));
    let migration = migrate(&save("1.0.0", "brick"), &mods).unwrap();
    let chests = migration.snapshot.world().unwrap().table("fork.chest").unwrap();
    let item = chests.row("0").unwrap().follow("item").unwrap();
    assert_eq!((item.id(), item.get("weight")), ("block".into(), Some(3.into())));
}

#[test]
fn thousands_of_renames_in_one_chain_all_arrive() {
    let names: Vec<_> = (0..=2_365).map(|number| format!("n{number}")).collect();
    let renames: String = names.windows(2).map(|pair| rename(&pair[0], &pair[1], "")).collect();
    let mods = Mods::with_base("2.0.0", &(items("n2365") + &renames));
    let migration = migrate(&save("1.0.0", &names.join(" ")), &mods).unwrap();
    let chests = migration.snapshot.world().unwrap().table("base.chest").unwrap();
    assert_eq!(chests.rows().filter(|row| row.follow("item").is_some()).count(), 2_366);
    assert_eq!(migration.changes.last().unwrap(), "2346 more prototypes have new names");
}

#[test]
fn a_rename_that_cannot_work_is_reported() {
    let with = |text: String| Mods::with_base("1.0.0", &(items("block wood") + &text));
    let warning = |text| {
        let mods = with(text);
        mods.load().unwrap();
        mods.warnings().concat()
    };
    assert!(warning(rename("brick", "blokc", "")).contains("did you mean `block`"));
    assert!(warning(rename("wood", "block", "")).contains("still exists"));
    let circle = rename("a", "b", "") + &rename("b", "a", "");
    assert!(warning(circle.clone()).contains("has no effect"));
    migrate(&save("1.0.0", "a"), &with(circle)).unwrap_err();

    with(rename("a", "block", "") + &rename("a", "wood", "")).refuses("is already renamed to `block`");
    with(rename("a", "block", "version = '2.0.0'")).refuses("is only at version 1.0.0");
    with("[[rename]]\nfrom = 'base.recipe.a'\nto = 'base.item.block'".into()).refuses("in different tables");
    let outdated =
        with(rename("brick", "block", "")).data("more", "[base.recipe.wall]\nproduct = 'brick'\nsteps = 1");
    outdated.refuses("more.toml:2|which `base` renamed to `block`|in `more`, write `block`");
}
