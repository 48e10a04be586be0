//! `inspect --rust` and `diff` for such values.

use modstep_sandbox::componentize;

use super::{command, depot, reloaded, start};
use crate::misbehaving::guest;
use crate::support::Scratch;

#[test]
fn inspect_declares_them_in_rust() {
    let scratch = Scratch::new();
    let component = guest::module(&depot::MOD.describe(), r#"(func (export "run") (param i32))"#);
    scratch.write("depot/mod.toml", "[mod]\nname = 'depot'\nversion = '1.0.0'");
    scratch.write("depot/mod.wasm", componentize(&component).unwrap().component);
    let rust = scratch.modstep(["inspect", "depot", "--rust"]).succeeds().stdout;
    let expected = [
        "pub log: Vec<i64>,",
        "pub signs: [String; 2],",
        "pub towed_with: Vec<Option<Ref<Trailer>>>,",
        "#[derive(Clone, Debug, PartialEq, Value)]\npub enum Order {\n    Wait,\n    Rest(i64),\n    Follow(Ref<Truck>, Fx),",
        "Deliver { parcels: Vec<ParcelsEntry>, by: Option<i64> },",
        "#[derive(Clone, Copy, Debug, PartialEq, Value)]\npub enum BrakesEntry {",
    ];
    for text in expected {
        assert!(rust.contains(text), "no {text:?} in:\n{rust}");
    }
}

#[test]
fn diff_shows_the_values_that_differ() {
    let scratch = Scratch::new();
    let game = start(&depot::pack());
    for name in ["Bess", "Bessie the Second"] {
        let mut game = reloaded(&game);
        game.step(&[command("depot.give", r#"{"truck": 1500, "order": "wait"}"#).with("name", name)])
            .unwrap();
        game.snapshot().write(scratch.path(&format!("{}.save", name.len()))).unwrap();
    }
    let report = scratch.modstep(["diff", "4.save", "17.save"]).stdout;
    let line = report.lines().find(|line| line.contains(" name ")).unwrap_or_else(|| panic!("{report}"));
    assert!(
        ["1500:1", "\"Bess\"", "\"Bessie the Second\""].iter().all(|text| line.contains(text)),
        "{report}"
    );
}
