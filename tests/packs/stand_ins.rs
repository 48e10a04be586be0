//! `provides`: a renamed or forked mod in the place of the old one.

use std::fs;

use modstep::{MigrateOptions, Point, Service};
use modstep_mods::{Files, Package};

use super::{ask_for, assert_has, mods_of, publish, read, run, write_mod, write_pack};
use crate::support::{Scratch, loader, repository};

#[test]
fn a_stand_in_meets_dependencies_and_is_never_brought_in_unasked() {
    let scratch = Scratch::new();
    let setting = "[settings.rate]\ntype = 'int'\ndefault = 1";
    publish(&scratch, "old", "1.4.0", setting);
    publish(
        &scratch,
        "zeal",
        "0.1.0",
        &format!("provides = {{ old = '1.4.0' }}\n{setting}\n[conflicts]\nold = '*'"),
    );
    publish(&scratch, "addon", "1.0.0", "[dependencies]\nold = '1.2'");
    publish(&scratch, "fan", "1.0.0", "[dependencies]\nzeal = '0.1'");
    publish(&scratch, "picky", "1.0.0", "[dependencies]\nold = '2'");
    run(&scratch, "repo index repo").succeeds();
    ask_for(&scratch, "[mods]\naddon = '1'");
    assert_eq!(mods_of(&scratch, "."), "old 1.4.0, addon 1.0.0");
    ask_for(&scratch, "[mods]\naddon = '1'\nfan = '1'");
    assert_eq!(mods_of(&scratch, "."), "zeal 0.1.0, addon 1.0.0, fan 1.0.0");

    ask_for(&scratch, "order = ['old', 'addon']\n[mods]\nold = '1'\naddon = '1'\n[settings.old]\nrate = 7\n");
    run(&scratch, "pack lock").succeeds();
    run(&scratch, "pack add zeal").succeeds();
    assert_eq!(mods_of(&scratch, "."), "zeal 0.1.0, addon 1.0.0");
    assert_has(&read(&scratch, "pack.toml"), &["[settings.zeal]\nrate = 7", "order = [\"zeal\", 'addon']"]);
    run(&scratch, "pack add picky").refuses(&["`zeal` stands in for `old` 1.4.0"]);
    run(&scratch, "pack add old").refuses(&["`zeal` 0.1.0 stands in for `old`"]);
    run(&scratch, "pack export . -o p.modpack").succeeds();
    assert_eq!(mods_of(&scratch, "p.modpack"), "zeal 0.1.0, addon 1.0.0");
}

/// The released `everything` reads, writes and patches the tables of `ground`, and knows it by no other name.
#[test]
fn a_renamed_mod_keeps_its_dependents_and_its_saved_state() {
    let scratch = Scratch::new();
    let released = |name: &str| repository(&format!("tests/released/0.1.0/pack/repository/{name}-1.0.0.mod"));
    for name in ["ground", "everything"] {
        fs::copy(released(name), scratch.path(name)).unwrap();
    }
    let ground = Package::read(&released("ground")).unwrap();
    let mut files: Files =
        ground.files().into_iter().map(|(path, bytes)| (path.into(), bytes.into())).collect();
    files.insert(
        "mod.toml".into(),
        "[mod]\nname = 'soil'\nversion = '0.1.0'\nprovides = { ground = '1.0.0' }".into(),
    );
    Package::from_files(&scratch.path("soil"), files).unwrap().write(&scratch.path("soil")).unwrap();
    write_mod(&scratch, "words", "1.0.0", "[dependencies]\nground = '1'");
    scratch.write("words/locale/en.toml", "ground.crop.rye = 'Rye'");
    write_pack(&scratch, "old", &["ground", "everything"], "");
    write_pack(&scratch, "new", &["soil", "everything", "words"], "");

    let loader = loader().service(Service::new("height", |(at,): (Point,), _| Ok(at.x + at.y)));
    let [old, new] = ["old", "new"].map(|name| loader.load(scratch.path(name)).unwrap());
    let mut game = old.start(0).unwrap();
    for _ in 0..5 {
        game.step(&[]).unwrap();
    }
    let migration = new.migrate(&game.snapshot(), &MigrateOptions::new()).unwrap();
    assert_eq!(migration.changes, ["ground 1.0.0 is replaced by soil 0.1.0", "words 1.0.0 is added"]);
    assert_eq!(migration.systems, [""; 0]);
    game.snapshot().write(scratch.path("old.save")).unwrap();
    migration.snapshot.write(scratch.path("new.save")).unwrap();
    let table =
        |save: &str, name: &str| run(&scratch, &format!("inspect {save} --table {name}")).succeeds().stdout;
    assert_eq!(table("new.save", "soil.field"), table("old.save", "ground.field"));
    assert!(table("new.save", "soil.field").lines().count() > 2);
    let mut renamed = new.resume(&migration.snapshot).unwrap();
    for _ in 0..20 {
        assert_eq!(renamed.step(&[]).unwrap().faults.len(), game.step(&[]).unwrap().faults.len());
    }
    assert_eq!(new.locale("en").unwrap().text("soil.crop.rye"), "Rye");
}
