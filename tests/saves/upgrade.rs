//! `modstep migrate`, on the two versions of `herds`.

use serde_json::json;

use super::modstep;
use crate::support::{Scratch, repository};

#[test]
fn a_save_of_version_one_is_refused_then_migrated_and_played() {
    let scratch = Scratch::new();
    modstep(&scratch, "run @herds-1 --steps 1 --set herds.growth=5 --save old.save").succeeds();
    let original = std::fs::read(scratch.path("old.save")).unwrap();
    modstep(&scratch, "run @herds-2 --steps 1 --load old.save").refuses(&["2.0.0 here and 1.0.0 there"]);
    modstep(&scratch, "migrate old.save @herds-2 -o ./old.save").refuses(&["over the original"]);
    let dry = modstep(&scratch, "migrate old.save @herds-2 -o new.save --dry-run --json").succeeds().json();
    assert!(!scratch.path("new.save").exists());
    let real = modstep(&scratch, "migrate old.save @herds-2 -o new.save --json").succeeds().json();
    assert_eq!((&real["fingerprint"], &real["systems"]), (&dry["fingerprint"], &json!(["herds.weigh"])));
    assert_eq!(std::fs::read(scratch.path("old.save")).unwrap(), original);

    let herd = modstep(&scratch, "inspect new.save --table herds.herd --entity 1 --json").succeeds().json();
    assert_eq!(herd["values"], json!({ "breed": "sheep", "mass": 25 * 70, "mood": "calm", "health": 1 }));
    // The game keeps its own runtime settings, whatever the pack says of new ones.
    modstep(&scratch, "run @herds-2 --steps 7 --load new.save --save later.save").succeeds();
    let herd = modstep(&scratch, "inspect later.save --table herds.herd --entity 1 --json").succeeds().json();
    assert_eq!(herd["values"]["mass"], 30 * 70);
}

#[test]
fn losses_need_the_flag_and_a_failed_migration_writes_nothing() {
    let scratch = Scratch::new();
    modstep(&scratch, "run @herds-1 --steps 1 --set herds.growth=80 --save old.save").succeeds();
    let refused = modstep(&scratch, "migrate old.save @herds-2 -o new.save").refuses(&["--accept-losses"]);
    assert!(
        refused.stdout.contains("herds.growth`: the setting is outside its new range"),
        "{}",
        refused.stdout
    );
    let herds = repository("example-mods/herds-2");
    scratch.write(
        "pack.toml",
        format!(
            "[pack]\nname = \"p\"\n[mods]\nherds = {{ path = {herds:?} }}\n[quotas.herds]\nsetup_fuel = 50\n"
        ),
    );
    modstep(&scratch, "migrate old.save . -o new.save --accept-losses")
        .refuses(&["`herds.weigh` faults", "setup_fuel"]);
    assert!(!scratch.path("new.save").exists());
    modstep(&scratch, "migrate old.save @herds-2 -o new.save --accept-losses").succeeds();
    let settings = modstep(&scratch, "inspect new.save --table modstep.settings --json").succeeds().json();
    assert_eq!(settings["rows"][0]["values"]["herds.growth"], 50);
}

#[test]
fn a_pack_is_synced_to_a_save() {
    let scratch = Scratch::new();
    modstep(&scratch, "run @realm --steps 0 --set plague.spread=0.5 --save a.save").succeeds();
    let mods = ["realm", "trade", "plague", "folklore"]
        .map(|name| format!("{name} = {{ path = {:?} }}\n", repository("example-mods").join(name)));
    scratch.write("pack.toml", format!("[pack]\nname = \"p\"\n[mods]\n{}", mods.concat()));
    modstep(&scratch, "run . --steps 1 --load a.save")
        .refuses(&["`plague.spread` is 0.05 here and 0.5 there"]);
    modstep(&scratch, "pack sync a.save").succeeds();
    modstep(&scratch, "run . --steps 1 --load a.save").succeeds();
}
