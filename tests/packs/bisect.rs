//! Finding the mods that make something fail.

use modstep::Loader;
use modstep::manager::Manager;

use super::{assert_has, run, write_mod, write_pack};
use crate::support::Scratch;

#[test]
fn one_mod_or_a_pair_is_found_and_every_trial_is_a_whole_pack() {
    let scratch = Scratch::new();
    let names: Vec<_> = (0..32).map(|number| format!("m{number}")).collect();
    for (number, name) in names.iter().enumerate() {
        let needs = match number {
            0 => "m31 = { ordered = false }".into(),
            8..16 => format!("m{} = '1'", number - 1),
            _ => String::new(),
        };
        write_mod(
            &scratch,
            name,
            "1.0.0",
            &format!("[dependencies]\n{needs}\n[settings.n]\ntype = 'int'\ndefault = 0"),
        );
    }
    write_pack(
        &scratch,
        "pack",
        &names.iter().map(String::as_str).collect::<Vec<_>>(),
        "[settings.m20]\nn = 1",
    );
    let manager = Manager::new(Loader::new());
    let bisect = |guilty: &[&str]| {
        manager.bisect(scratch.path("pack"), |pack, listed| {
            let loaded: Vec<_> = manager.summary(pack)?.mods.into_iter().map(|one| one.name).collect();
            assert_eq!(loaded, listed);
            Ok(guilty.iter().all(|name| listed.contains(name)))
        })
    };
    for (guilty, dependencies) in [(&["m31"][..], &[][..]), (&["m9"], &["m7", "m8"]), (&["m3", "m20"], &[])] {
        let found = bisect(guilty).unwrap();
        assert_eq!(found.culprits, guilty);
        assert_eq!(found.dependencies, dependencies);
        assert!(found.trials <= 2 + 6 * guilty.len(), "{found}");
    }
    assert_has(&bisect(&[]).unwrap_err().to_string(), &["even without"]);
    assert_has(&bisect(&["absent"]).unwrap_err().to_string(), &["nothing fails"]);
}

#[test]
fn the_command_finds_two_mods_that_define_one_prototype() {
    let scratch = Scratch::new();
    let released = crate::support::repository("tests/released/0.1.0/pack/repository/ground-1.0.0.mod");
    std::fs::copy(released, scratch.path("ground")).unwrap();
    for (name, crop) in [("a", "oats"), ("b", "corn"), ("c", "oats"), ("d", "flax")] {
        write_mod(&scratch, name, "1.0.0", "[dependencies]\nground = '1'");
        scratch.write(&format!("{name}/data/crops.toml"), format!("[ground.crop.{crop}]\nharvest = 1"));
    }
    write_pack(&scratch, "pack", &["ground", "a", "b", "c", "d"], "");
    let bisect =
        |command: &[&str]| scratch.modstep([&["pack", "bisect", "-p", "pack", "--"], command].concat());
    let found = bisect(&[env!("CARGO_BIN_EXE_modstep"), "check", "{}"]).succeeds();
    assert_has(&found.stdout, &["`a` and `c` together", "`ground`"]);
    assert_has(&found.stderr, &["already defined"]);
    bisect(&["no such program", "{}"]).refuses(&["cannot run"]);
    run(&scratch, "pack bisect -p pack -- modstep check pack").refuses(&["has no {}"]);
}
