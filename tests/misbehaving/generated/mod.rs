//! Packs of generated mods that use the WIT in legal and illegal ways, between two mods that behave.
//!
//! The host must never panic, every way of running a pack must agree, and the mods that behave must get no strike.
//! `MODSTEP_GENERATED_MODS` says how many mods to make, and `MODSTEP_GENERATED_SEED` gives the first pack's seed. A new
//! import of the WIT needs only a row in `operations.rs`.

mod behaving;
mod description;
mod machines;
mod modules;
mod operations;
mod pack;
mod random;
mod tables;

use std::collections::BTreeMap;

use machines::{Machines, Sabotage};
use pack::GeneratedPack;

/// How often each kind of thing has happened, which shows that the generator reaches what it is meant to.
type Tally = BTreeMap<String, u64>;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

#[test]
fn no_generated_mod_crashes_the_host_desyncs_the_game_or_gets_another_mod_a_strike() {
    let wanted = setting("MODSTEP_GENERATED_MODS", 400);
    let machines = Machines::new();
    let mut tally = Tally::new();
    let mut seed = setting("MODSTEP_GENERATED_SEED", 0);
    while tally.get("mods that ran").is_none_or(|mods| *mods < wanted) {
        let pack = GeneratedPack::new(seed);
        if let Err(finding) = machines.check(&pack, Sabotage::None, &mut tally) {
            panic!("{pack}\nWith MODSTEP_GENERATED_SEED={seed}, {finding}");
        }
        seed += 1;
    }
    println!("{tally:#?}");
    let expected = [
        "mods that were refused",
        "mods that were compiled",
        "mods that never faulted",
        "mods that were stopped",
        "commands that were carried out",
        "commands that were refused",
        "shapes",
        "squares of grids",
        "rows in keys",
        "heap columns that hold values",
        "modifiers",
        "functions and handlers that other mods called",
        "faults: OutOfFuel",
        "faults: QuotaExceeded",
        "faults: Crash",
        "faults: InvalidCall",
        "faults: ServiceError",
        "shortages of mods that behave: rows",
        "shortages of mods that behave: state_bytes",
        "shortages of mods that behave: effects",
        "shortages of mods that behave: step_fuel",
        "shortages of mods that behave: unit_fuel",
        "shortages of mods that behave: timers",
        "shortages of mods that behave: query_cells",
    ];
    for name in expected.into_iter().filter(|_| wanted >= 400) {
        assert!(tally.contains_key(name), "there were no {name}");
    }
}

#[test]
fn each_check_finds_a_planted_fault() {
    let machines = Machines::new();
    let planted = [
        (Sabotage::PanicInAService, "the host panicked"),
        (Sabotage::ChangeACell("8 threads"), "8 threads"),
        (Sabotage::ChangeACell("Pulley"), "Pulley"),
        (Sabotage::ChangeACell("reloads"), "reloads"),
        (Sabotage::FirstMeteringRules, "a mod that behaves"),
    ];
    for (sabotage, mention) in planted {
        let check = |seed| machines.check(&GeneratedPack::new(seed), sabotage, &mut Tally::new()).err();
        let finding = (1..40).find_map(check).unwrap_or_else(|| panic!("{sabotage:?} went unnoticed"));
        assert!(finding.contains(mention), "{sabotage:?}: {finding}");
    }
}

#[test]
fn the_generated_mods_can_call_every_import() {
    let wit = std::fs::read_to_string(crate::support::repository("wit/modstep.wit")).unwrap();
    let imports = wit.lines().filter_map(|line| Some(line.trim().split_once(": func(")?.0));
    let interpreter = modules::interpreter_text();
    let missing: Vec<_> = imports
        .filter(|name| !name.starts_with("export ") && !interpreter.contains(&format!("\"{name}\"")))
        .collect();
    assert_eq!(missing, [""; 0], "add these to operations.rs");
}
