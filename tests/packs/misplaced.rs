//! Files, keys and flags that nearly are right, and so would have no effect.

use super::{assert_has, run, write_mod, write_pack};
use crate::support::Scratch;

#[test]
fn a_misplaced_file_is_named_by_check_build_and_run() {
    let scratch = Scratch::new();
    write_mod(&scratch, "mead", "1.0.0", "");
    write_pack(&scratch, "pack", &["mead"], "");
    let harmless =
        ["README.md", "notes.txt", "docs/a.toml", "locale/README.txt", "locale/en.toml~", "locale/.hidden"];
    for path in harmless {
        scratch.write(&format!("mead/{path}"), "");
    }
    assert_has(&run(&scratch, "check mead").succeeds().stdout, &["no problems"]);

    let misplaced = [
        ("Data/goods.toml", "`Data/` is ignored; rename it to `data/`"),
        ("locales/en.toml", "`locales/` is ignored; rename it to `locale/`"),
        ("asset/icon.png", "`asset/` is ignored; rename it to `assets/`"),
        ("locale/de.toml.txt", "rename it to `locale/de.toml`"),
        ("locale/fr.tmol", "rename it to `locale/fr.toml`"),
        ("locale/it.json", "write it as TOML"),
        ("data.toml", "move it into the folder `data/`"),
        ("mead.wasm", "rename it to `mod.wasm`"),
    ];
    for (path, _) in misplaced {
        scratch.write(&format!("mead/{path}"), "");
    }
    for line in ["check mead", "check pack", "build mead", "run pack --steps 1"] {
        assert_has(&run(&scratch, line).succeeds().stderr, &misplaced.map(|(_, warning)| warning));
    }
    assert_has(&run(&scratch, "check mead").stdout, &["no errors, 8 warnings"]);
    assert_eq!(run(&scratch, "check mead --json").json()["warnings"].as_array().unwrap().len(), 8);
}

#[test]
fn a_misnamed_manifest_or_pack_file_is_named() {
    let scratch = Scratch::new();
    scratch.write("mead/mod.toml.txt", "");
    scratch.write("pack/pack.toml.txt", "");
    run(&scratch, "check mead").refuses(&["rename `mod.toml.txt` to `mod.toml`"]);
    run(&scratch, "check pack").refuses(&["rename `pack.toml.txt` to `pack.toml`"]);
}

#[test]
fn translations_and_flags_without_effect_are_named() {
    let scratch = Scratch::new();
    write_mod(&scratch, "mead", "1.0.0", "[settings.jugs]\ntype = 'int'\ndefault = 1");
    scratch.write("mead/locale/en.toml", "mead.brewed = 'Brewed'\nmead.drunk = 'Drunk'");
    scratch.write("mead/locale/de.toml", "mead.brewd = 'Gebraut'\ndrunk = 'Getrunken'");
    scratch.write("mead/locale/french.toml", "");
    scratch.write("commands.jsonl", r#"{"step": 1, "command": "modstep.attend"}"#);
    write_pack(&scratch, "pack", &["mead"], "");
    let said = run(&scratch, "check pack").succeeds().stderr;
    assert_has(
        &said,
        &["did you mean `mead.brewed`", "did you mean `mead.drunk`", "`french` is not a language's code"],
    );
    let line =
        "run pack --steps 1 --language german --set mead.jugs=2 --set mead.jugs=3 --commands commands.jsonl";
    let said = run(&scratch, line).succeeds().stderr;
    assert_has(&said, &["no mod has texts in `german`", "both 2 and 3", "none of the commands is played"]);
}

#[test]
fn near_misses_around_a_pack_are_named() {
    let scratch = Scratch::new();
    write_mod(&scratch, "big-trade", "1.0.0", "");
    write_mod(&scratch, "addon", "1.0.0", "[dependencies]\nbig_trade = { optional = true }");
    write_pack(&scratch, "pack", &["big-trade", "addon"], "");
    scratch.write("pack/pack.lock.txt", "");
    scratch.write("pack/scenario/first.toml", "");
    let said = run(&scratch, "test pack --steps 1").succeeds().stderr;
    assert_has(
        &said,
        &["did it mean `big-trade`", "`pack.lock.txt` is ignored", "`scenario/` are never played"],
    );
    scratch.write("pack/scenarios/first.toml.txt", "");
    assert_has(
        &run(&scratch, "check pack").succeeds().stderr,
        &["`scenarios/first.toml.txt` is never played"],
    );
}

#[test]
fn a_condition_that_nearly_names_a_mod_is_named() {
    let scratch = Scratch::new();
    write_mod(&scratch, "electronics", "1.0.0", "");
    write_mod(&scratch, "addon", "1.0.0", "");
    write_pack(&scratch, "pack", &["electronics", "addon"], "");
    let check = |key: &str, name: &str| {
        let patch = format!("[[patch]]\ntarget = 'addon.item.gear'\n{key} = '{name}'\ndelete = true");
        scratch.write("addon/data/a.toml", patch);
        run(&scratch, "check pack")
    };
    check("iff", "plague").refuses(&["did you mean `if`"]);
    assert_has(&check("if", "plague").succeeds().stdout, &["no problems"]);
    assert_has(&check("if", "electronic").succeeds().stderr, &["a.toml:3", "did you mean `electronics`"]);
    write_mod(&scratch, "addon", "1.0.0", "[dependencies]\nelectronic = { optional = true }");
    assert_has(&check("if", "electronic").succeeds().stdout, &["no problems"]);
}
