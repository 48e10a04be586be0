//! The example games have any number of goods, and take in the saves of their first versions.

use modstep::{MigrateOptions, Snapshot};

use super::{run, start};
use crate::support::{Scratch, example_pack, loader, repository};

#[test]
fn the_realm_plays_with_fourteen_more_goods() {
    let scratch = Scratch::new();
    let goods = (1..=14).map(|number| format!("[realm.good.spice_{number}]\nprice = {number}\nweight = 1\n"));
    scratch.write("spices/data/goods.toml", goods.collect::<String>());
    scratch
        .write("spices/mod.toml", "[mod]\nname = 'spices'\nversion = '1.0.0'\n[dependencies]\nrealm = '1'");
    let [realm, trade] = ["realm", "trade"].map(|name| repository("example-mods").join(name));
    let mods = format!("spices.path = 'spices'\nrealm.path = {realm:?}\ntrade.path = {trade:?}");
    let pack = scratch.write("pack.toml", format!("[pack]\nname = 'spicy'\n[mods]\n{mods}"));
    let mut game = start(&loader().setting("realm.pops", 1_000).load(pack).unwrap());
    run(&mut game, 100);
    let markets = game.world().table("realm.market").unwrap();
    assert_eq!(markets.len(), 12 * 19);
    let mut last_good = markets.rows().filter(|market| market.follow("good").unwrap().id() == "spice_14");
    assert!(last_good.any(|market| market.fx("price") != Some(14.into())), "its market has cleared");
}

/// These saves were made with versions 1.0.0 of `realm` and `factory`, and never change.
#[test]
fn saves_of_the_first_versions_migrate_with_no_loss() {
    let realm =
        loader().setting("realm.pops", 300).setting("realm.locations", 60).setting("realm.countries", 4);
    for (name, loader) in [("realm", realm), ("factory", loader().setting("factory.machines", 1))] {
        let pack = loader.load(example_pack(name)).unwrap();
        let save = Snapshot::read(repository(&format!("tests/saves/examples-1.0.0/{name}.save"))).unwrap();
        let migration = pack.migrate(&save, &MigrateOptions::new()).unwrap();
        assert_eq!(migration.losses, []);
        let mut game = pack.resume(&migration.snapshot).unwrap();
        let state =
            save.world().unwrap().tables().filter(|table| matches!(table.kind(), "entity" | "singleton"));
        for old in state {
            let new = game.world().table(old.name()).unwrap();
            assert_eq!(new.len(), old.len(), "{}", old.name());
            for column in old.columns() {
                let is_kept =
                    old.rows().zip(new.rows()).all(|(old, new)| old.get(&column) == new.get(&column));
                assert!(is_kept, "{}.{column}", old.name());
            }
        }
        run(&mut game, 100);
    }
}
