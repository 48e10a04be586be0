//! The rules by which a world moves to another mod set.

use modstep::{Command, Game, MigrateOptions, Migration, Pack, Snapshot, Standing};
use modstep_game::internal::GameInternals;

use super::farm::{self, BEES, CROPS, NARROW, ONE, THREE, TWO, pack};
use super::{assert_mentions, column, rename, small_game};

/// The migrated game, after it has been through a save.
fn migrate(game: &Game, pack: &Pack) -> (Game, Migration) {
    let migration = pack.migrate(&game.snapshot(), &MigrateOptions::new().accept_losses(true)).unwrap();
    let saved = Snapshot::from_bytes(&migration.snapshot.to_bytes().unwrap()).unwrap();
    (pack.resume(&saved).unwrap(), migration)
}

fn losses(migration: &Migration) -> Vec<String> {
    migration.losses.iter().map(ToString::to_string).collect()
}

#[test]
fn a_migration_to_the_same_pack_changes_nothing() {
    let pack = pack(&[ONE, BEES], CROPS);
    let mut game = small_game(&pack);
    // The bees load first, so the first field is theirs.
    assert_eq!(game.step(&[rename(1, "cursed")]).unwrap().faults.len(), 1);
    let mut snapshot = game.snapshot();
    snapshot.attach("mine", "kept");
    let migration = pack.migrate(&snapshot, &MigrateOptions::new()).unwrap();
    assert_eq!(migration.snapshot.to_bytes().unwrap(), snapshot.to_bytes().unwrap());
    assert!(migration.changes.is_empty() && migration.systems.is_empty());
}

#[test]
fn names_carry_values_across_and_a_migration_reads_what_is_old() {
    let old = small_game(&farm::first());
    let (new, migration) = migrate(&old, &pack(&[TWO], &["barley", "rye", "oats"]));
    assert_eq!((losses(&migration), migration.systems), (vec![], vec!["farm.survey".to_owned()]));
    for name in ["crop", "soil", "name", "rotation"] {
        assert_eq!(column(&new, "farm.field", name), column(&old, "farm.field", name));
    }
    assert_eq!(column(&new, "farm.harvest", "crop"), ["oats", "rye"]);
    assert_eq!(column(&new, "farm.field", "acres"), ["1.5", "3", "7.5"]);
    assert_eq!(column(&old, "farm.barn", "sacks"), ["11"]);
    assert_eq!(column(&new, "farm.field", "sacks"), ["20"; 3]);
    assert!(new.world().table("farm.barn").is_none());
    assert_eq!((new.world().step(), new.world().table("farm.field").unwrap().awake()), (3, 0));
}

#[test]
fn migrations_run_once_and_in_order_across_skipped_versions() {
    let (one, three) = (small_game(&farm::first()), pack(&[THREE], CROPS));
    let (direct, migration) = migrate(&one, &three);
    assert_eq!(migration.systems, ["farm.survey", "farm.go_metric"]);
    let (stepwise, migration) = migrate(&migrate(&one, &pack(&[TWO], CROPS)).0, &three);
    assert_eq!(migration.systems, ["farm.go_metric"]);
    let (again, migration) = migrate(&direct, &three);
    assert!(migration.systems.is_empty());
    for game in [direct, stepwise, again] {
        assert_eq!(column(&game, "farm.field", "hectares"), ["0.75", "1.5", "3.75"]);
    }
}

#[test]
fn whatever_has_no_place_is_a_loss_that_must_be_accepted() {
    let (old, narrow) = (small_game(&farm::first()), pack(&[NARROW], &["oats"]));
    assert_mentions(narrow.migrate(&old.snapshot(), &MigrateOptions::new()), &["would lose `farm.barn`"]);
    let (new, migration) = migrate(&old, &narrow);
    let expected = [
        "`farm.barn`: the table is gone (1 case)",
        "`farm.harvest`: the table is gone (2 cases)",
        "`farm.field.crop`: the prototype `farm.crop.rye` is gone, and becomes none (2 cases)",
        "`farm.field.acres`: its type changes from i64 to Fx (3 cases)",
        "`farm.field.soil`: the variant `sand` is gone, and becomes the default (2 cases)",
        "`farm.field.name`: a text no longer fits, and is cut short (1 case)",
        "`farm.field.rotation`: a list no longer fits, and is cut short (3 cases)",
        "`farm.field.rotation`: the prototype `farm.crop.rye` is gone, and becomes none (3 cases)",
    ];
    assert_eq!(losses(&migration), expected);
    assert_eq!(column(&new, "farm.field", "crop"), ["oats", "none", "none"]);
    assert_eq!(column(&new, "farm.field", "soil"), ["clay", "loam", "loam"]);
    assert_eq!(column(&new, "farm.field", "name"), ["low", "gro", "top"]);
    assert_eq!(new.world().table("farm.field").unwrap().awake(), 3);

    let (_, migration) = migrate(&new, &farm::first());
    assert!(losses(&migration)[0].contains("goes back from 2.0.0 to 1.0.0"));
}

#[test]
fn an_added_mod_is_set_up_and_a_removed_one_leaves_its_entities() {
    let (mut with_bees, migration) = migrate(&small_game(&farm::first()), &pack(&[ONE, BEES], CROPS));
    assert_eq!((losses(&migration), migration.systems), (vec![], vec!["bees.settle".to_owned()]));
    assert_eq!(column(&with_bees, "bees.hive", "fields"), ["3"]);
    assert_eq!(column(&with_bees, "farm.field", "bees.flowers"), ["4", "4", "4", "50"]);
    with_bees.step(&[]).unwrap();

    let (mut without, migration) = migrate(&with_bees, &farm::first());
    let expected = [
        "`bees`: the mod is removed",
        "`bees.hive`: the table is gone (1 case)",
        "`farm.field.bees.flowers`: the column is gone (1 case)",
    ];
    assert_eq!(losses(&migration), expected);
    assert_eq!(column(&without, "farm.field", "acres"), ["1", "2", "5", "100"]);
    assert_eq!(without.step(&[]).unwrap().faults, []);
}

#[test]
fn rows_and_standings_follow_their_mods_to_new_places_in_the_order() {
    let ants = ("ants", BEES.1, BEES.2);
    let mut old = small_game(&pack(&[ONE, BEES], CROPS));
    old.step(&[Command::from_host("modstep.suspend").with("mod", "bees")]).unwrap();
    let (new, _) = migrate(&old, &pack(&[ONE, ants, BEES], CROPS));
    assert_eq!(
        ["ants", "bees"].map(|name| new.standing(name).unwrap()),
        [Standing::Running, Standing::Suspended]
    );
    let creator = |name| 1 + new.pack().mods().iter().position(|one| one.name == name).unwrap();
    let expected = ["bees", "farm", "farm", "farm", "ants"].map(creator);
    let world = new.simulation().world();
    let fields = &world[world.find("farm.field").unwrap()];
    assert_eq!([0, 1, 2, 3, 4].map(|slot| fields.creator(slot)), expected);
    assert_eq!(expected.map(|creator| fields.holding(creator).peak), [1, 3, 3, 3, 1]);
}

#[test]
fn a_suspended_mod_that_is_upgraded_is_migrated_and_gets_a_clean_slate() {
    let mut old = small_game(&farm::first());
    old.step(&[rename(0, "cursed")]).unwrap();
    old.step(&[Command::from_host("modstep.suspend").with("mod", "farm")]).unwrap();
    assert_eq!(column(&old, "modstep.quarantine", "system"), ["farm.ripen"]);
    let (new, _) = migrate(&old, &pack(&[TWO], CROPS));
    assert_eq!(column(&new, "farm.field", "acres"), ["1.5", "3", "7.5"]);
    assert_eq!(new.standing("farm"), Some(Standing::Running));
    assert!(new.world().table("modstep.quarantine").unwrap().is_empty());
}

#[test]
fn a_migration_that_faults_gives_no_world() {
    let old = small_game(&pack(&[ONE, BEES], CROPS));
    let result = pack(&[THREE], CROPS).migrate(&old.snapshot(), &MigrateOptions::new().accept_losses(true));
    assert_mentions(result, &["`farm.go_metric` faults", "no field is so large"]);
}
