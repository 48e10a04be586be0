//! Calls between sandboxed mods: their instances, their depth, their fuel and their cuts.

use std::time::Duration;

use modstep::{Backend, Command, FaultKind, Game, Loader, NativeMod};
use modstep_sandbox::componentize;

use super::cuts::step_watched;
use super::guest::module;
use crate::support::{Scratch, loader};

/// A mod's name, its dependencies as TOML, its description, and the fields of its module.
type WatMod = (String, String, String, String);

fn start(loader: Loader, mods: &[WatMod], extra: &str) -> Game {
    let scratch = Scratch::new();
    let mut pack = "[pack]\nname = \"calls\"\n[mods]\n".to_owned();
    for (name, dependencies, description, fields) in mods {
        let manifest =
            format!("[mod]\nname = \"{name}\"\nversion = \"1.0.0\"\n[dependencies]\n{dependencies}");
        let description = format!("version = 1\nrequires = [\"functions\"]\n{description}");
        scratch.write(&format!("{name}/mod.toml"), manifest);
        scratch.write(
            &format!("{name}/mod.wasm"),
            componentize(&module(&description, fields)).unwrap().component,
        );
        pack += &format!("{name} = {{ path = \"{name}\" }}\n");
    }
    loader.load(scratch.write("pack.toml", pack + extra)).unwrap().start(0).unwrap()
}

fn import(id: usize, from: &str) -> String {
    format!("[[function]]\nid = {id}\nname = \"f\"\nfrom = \"{from}\"\ngives = [\"int\"]\noptional = true\n")
}

/// The result of the function with this id, or -1 if it is absent.
fn call(id: usize) -> String {
    format!(
        "(call $calls.call-function (i64.const {id}) (i32.const 0) (i32.const 0) (i32.const 8))
        (select (i64.load (i32.const 4104)) (i64.const -1) (i32.load (i32.const 12)))"
    )
}

/// A mod whose function `f` gives the value of `result`, and can call the same function of `dependency` by the id 1.
fn library(name: &str, dependency: Option<&str>, result: &str, fields: &str) -> WatMod {
    let offer = "[[system]]\nname = \"f\"\nrole = \"function\"\ngives = [\"int\"]\n";
    let run = format!(
        r#"{fields} (global $calls (mut i64) (i64.const 0))
        (func (export "run") (param i32)
          (call $first_row)
          (global.set $calls (i64.add (global.get $calls) (i64.const 1)))
          (i64.store (i32.const 64) (block (result i64) {result}))
          (call $rows.next-row (i32.const 64) (i32.const 1) (i32.const 8)))"#
    );
    let dependencies = dependency.map(|name| format!("{name} = \"1\"\n")).unwrap_or_default();
    (
        name.into(),
        dependencies,
        offer.to_owned() + &dependency.map(|name| import(1, name)).unwrap_or_default(),
        run,
    )
}

/// A mod whose parallel system stores the value of `result` in each of six rows, in units of three. The functions of
/// `dependencies` have the ids from 10 on.
fn user(dependencies: &[&str], result: &str) -> WatMod {
    let mut description = r#"
        table = [{ id = 1, name = "row", column = [{ id = 2, name = "value", type = "int" }] }]
        system = [{ name = "fill", role = "setup" },
                  { name = "ask", table = 1, unit = 3, parameters = [{ kind = "write", column = 2 }] }]
        "#
    .to_owned();
    description.extend((10..).zip(dependencies).map(|(id, name)| import(id, name)));
    let run = format!(
        r#"(func (export "run") (param $system i32) (local $rows i32) (local $row i32)
          (if (i32.eqz (local.get $system))
            (then (call $first_row) (call $spawn_many (i32.const 1) (i32.const 6)) (return)))
          (loop $tiles (if (local.tee $rows (call $rows.next-tile)) (then
            (local.set $row (i32.const 0))
            (loop $next
              (i64.store offset=128 (i32.shl (local.get $row) (i32.const 3)) (block (result i64) {result}))
              (br_if $next (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 1))) (local.get $rows))))
            (call $rows.write (i32.const 0) (i32.const 128) (local.get $rows))
            (br $tiles)))))"#
    );
    let dependencies =
        dependencies.iter().map(|name| format!("{name} = {{ version = \"1\", optional = true }}\n"));
    ("user".into(), dependencies.collect(), description, run)
}

fn values(game: &Game) -> Vec<i64> {
    game.world().table("user.row").unwrap().rows().map(|row| row.int("value").unwrap()).collect()
}

const COUNT: &str = "(global.get $calls)";

#[test]
fn a_callee_is_fresh_in_each_work_unit_on_every_machine() {
    let mods = [library("counter", None, COUNT, ""), user(&["counter"], &call(10))];
    let loaders = [loader().threads(1), loader().threads(4), loader().threads(2).backend(Backend::Pulley)];
    let fuel = loaders.map(|loader| {
        let mut game = start(loader, &mods, "");
        for _ in 0..2 {
            assert_eq!(game.step(&[]).unwrap().faults, []);
            assert_eq!(values(&game), [1, 2, 3, 1, 2, 3]);
        }
        game.costs().iter().map(|cost| cost.fuel).sum::<u64>()
    });
    assert_eq!(fuel, [fuel[0]; 3]);

    let mut alone = start(loader(), &mods[1..], "");
    assert_eq!((alone.step(&[]).unwrap().faults, values(&alone)), (vec![], vec![-1; 6]));
}

#[test]
fn a_unit_keeps_eight_callees_and_starts_the_least_recent_afresh() {
    for (count, expected) in [(8, [1, 2, 3, 1, 2, 3]), (9, [1; 6])] {
        let names: Vec<String> = (0..count).map(|number| format!("counter{number}")).collect();
        let mut mods: Vec<_> = names.iter().map(|name| library(name, None, COUNT, "")).collect();
        let calls: Vec<String> = (10..10 + count).map(call).collect();
        mods.push(user(&Vec::from_iter(names.iter().map(String::as_str)), &calls.join(" drop ")));
        let mut game = start(loader().threads(1), &mods, "");
        assert_eq!((game.step(&[]).unwrap().faults, values(&game)), (vec![], expected.into()));
    }
}

/// Each library recurses nearly as deep as it may, with a thousand vectors alive in each frame, and calls the next from
/// there.
fn chain(length: usize) -> Vec<WatMod> {
    let each = |part: &dyn Fn(u32) -> String| (2..1_002).map(part).collect::<String>();
    let libraries = (0..length).map(|level| {
        let dependency = level.checked_sub(1).map(|below| format!("level{below}"));
        let innermost = if level == 0 { "(i64.const 0)".into() } else { call(1) };
        let dive = format!(
            "(func $dive (param $depth i32) (result i64) (local $result i64) {}
              (if (i32.eqz (local.get $depth)) (then (return (i64.add (block (result i64) {innermost}) (i64.const 1)))))
              {} (local.set $result (call $dive (i32.sub (local.get $depth) (i32.const 1)))) {} (local.get $result))",
            "(local v128)".repeat(1_000),
            each(&|local| format!("(local.set {local} (v128.load offset={} (i32.const 32768)))", 16 * local)),
            each(&|local| format!("(v128.store offset={} (i32.const 32768) (local.get {local}))", 16 * local)),
        );
        library(&format!("level{level}"), dependency.as_deref(), "(call $dive (i32.const 48))", &dive)
    });
    libraries.chain([user(&[&format!("level{}", length - 1)], &call(10))]).collect()
}

#[test]
fn calls_nest_four_deep_with_full_stacks_and_no_deeper() {
    let mut game = start(loader().threads(2), &chain(4), "");
    assert_eq!((game.step(&[]).unwrap().faults, values(&game)), (vec![], vec![4; 6]));

    let faults = start(loader().threads(2), &chain(5), "").step(&[]).unwrap().faults;
    assert_eq!((faults[0].system.as_str(), faults[0].kind), ("level1.f", FaultKind::InvalidCall));
    assert!(faults[0].reason.contains("nest more than 4 deep"), "{faults:?}");
}

fn strikes(game: &Game) -> Vec<i64> {
    game.world().table("modstep.mod").unwrap().rows().map(|row| row.int("strikes").unwrap()).collect()
}

const ENDLESS: &str = "(loop (br 0)) (i64.const 0)";

#[test]
fn fuel_that_runs_out_is_put_down_to_the_side_that_spent_it() {
    let quotas = "[quotas.user]\nunit_fuel = 1_000_000\n";
    let mut game = start(loader(), &[library("slow", None, ENDLESS, ""), user(&["slow"], &call(10))], quotas);
    let fault = game.step(&[]).unwrap().faults.remove(0);
    assert_eq!(
        (fault.system.as_str(), fault.kind, strikes(&game)),
        ("slow.f", FaultKind::OutOfFuel, vec![0, 0])
    );

    let for_ever = format!("(loop {} drop (br 0)) (i64.const 0)", call(10));
    let mut game = start(loader(), &[library("quick", None, COUNT, ""), user(&["quick"], &for_ever)], quotas);
    let fault = game.step(&[]).unwrap().faults.remove(0);
    assert_eq!(
        (fault.system.as_str(), fault.kind, strikes(&game)),
        ("user.ask", FaultKind::OutOfFuel, vec![0, 1])
    );
}

#[test]
fn a_function_that_breaks_the_rules_is_named() {
    let write = "(call $effects.emit (i32.const 4) (i64.const 1) (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0))";
    for (vice, words) in [("(return)", "without giving its results"), (write, "a read-only function may not")]
    {
        let mods = [library("bad", None, &format!("{vice} (i64.const 0)"), ""), user(&["bad"], &call(10))];
        let fault = start(loader(), &mods, "").step(&[]).unwrap().faults.remove(0);
        assert!(fault.system == "bad.f" && fault.reason.contains(words), "{fault:?}");
    }
}

#[test]
fn a_cut_reaches_a_callee_that_stalls_in_a_later_call() {
    let stall = format!("(if (i64.eq {COUNT} (i64.const 3)) (then (loop (br 0)))) (i64.const 0)");
    let mods = [library("slow", None, &stall, ""), user(&["slow"], &call(10))];
    let quotas = "[quotas.user]\nunit_fuel = 500_000_000_000\nstep_fuel = 1_000_000_000_000\n";
    let [mut host, mut peer] = [2, 1].map(|threads| start(loader().threads(threads), &mods, quotas));
    let report =
        step_watched(&mut host, &[], |monitor| _ = monitor.cut_after(Duration::from_millis(50))).unwrap();
    assert_eq!((report.faults[0].system.as_str(), report.faults[0].kind), ("user.ask", FaultKind::Cut));
    assert_eq!(peer.step(&report.cuts).unwrap().faults, report.faults);
    assert_eq!(peer.fingerprint(), host.fingerprint());
}

mod base {
    use modstep_sdk::prelude::*;

    #[function]
    fn f(cx: &Cx) -> i64 {
        cx.step() + 7
    }

    #[command(run)]
    struct Inner {}

    #[system(Inner)]
    fn inner() {}

    #[command]
    struct Outer {}

    #[system(Outer)]
    fn outer(cx: &mut Cx) -> Result<(), String> {
        cx.run_command(Inner {})
    }

    export!(f, inner, outer);
}

#[test]
fn native_and_sandboxed_code_call_each_other_and_the_sandbox_keeps_its_fuel() {
    let veto = r#"table = [{ id = 1, name = "inner", from = "base", kind = "command" }]
        system = [{ name = "dither", role = "veto", table = 1 }]"#;
    let run = r#"(func (export "run") (param i32) (loop (br 0)))"#;
    let mods =
        [user(&["base"], &call(10)), ("vetoer".into(), "base = \"1\"\n".into(), veto.into(), run.into())];
    let loader = loader().native(NativeMod::new("base", "1.0.0", base::MOD));
    let mut game = start(loader, &mods, "[quotas.vetoer]\nunit_fuel = 1_000_000\n");
    let report = game.step(&[Command::new(0, "base.outer")]).unwrap();
    assert_eq!(values(&game), [7; 6]);
    assert_eq!(
        (report.faults[0].system.as_str(), report.faults[0].kind),
        ("vetoer.dither", FaultKind::OutOfFuel)
    );
}
