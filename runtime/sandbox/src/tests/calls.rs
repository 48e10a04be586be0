//! Imports, fuel, traps and `describe`.

use super::*;
use crate::prices;

#[test]
fn the_imports_for_other_mods_reach_the_host() {
    let guest = Everywhere::new(
        r#"(data (i32.const 64) "\05\00\00\00\00\00\00\00" "oats")
        (func (export "run") (param i32)
          (call $calls.call-function (i64.const 1) (i32.const 64) (i32.const 1) (i32.const 8))
          (call $calls.run-command (i64.const 2) (i32.load (i32.const 8)) (i32.load (i32.const 12)) (i32.const 8))
          (call $stats.modify (i64.const 3) (i64.const 4) (i32.const 2) (i64.const -5) (i64.const 6) (i32.const 72) (i32.const 4))
          (call $stats.breakdown (i64.const 7) (i64.const 8) (i32.const 8)))"#,
    );
    let expected = [
        "call_function(1, [5])",
        "run_command(2, [-1, 9223372036854775807, 3])",
        "modify(3, 4, 2, -5, 6, \"oats\")",
        "breakdown(7, 8)",
    ];
    assert_eq!(guest.run(0).host.calls, expected);
}

#[test]
fn every_import_reaches_the_host_and_its_answer_comes_back() {
    let guest = Everywhere::new(
        r#"(data (i32.const 64) "\05\00\00\00\00\00\00\00\06\00\00\00\00\00\00\00" "grüß")
        (func $echo (call $rows.write (i32.const 0) (i32.load (i32.const 8)) (i32.load (i32.const 12))))
        (func (export "run") (param i32)
          (call $rows.read (i32.const 2) (i32.const 8))
          (call $echo)
          (call $rows.next-row (i32.const 64) (i32.const 2) (i32.const 8))
          (call $tables.get (i64.const -1) (i32.const 72) (i32.const 1) (i32.const 8))
          (call $tables.scan (i64.const 1) (i32.const 2) (i32.const 3) (i32.const 8))
          (call $tables.find (i64.const 1) (i64.const -2) (i64.const 3) (i32.const 4) (i32.const 8))
          (call $tables.within (i64.const 1) (i64.const 2) (i64.const 3) (i64.const 4) (i64.const 5) (i32.const 8))
          (call $tables.sum (i64.const 1) (i32.const 0) (i64.const 0) (i32.const 8))
          (call $tables.sum (i64.const 1) (i32.const 1) (i64.const 2) (i32.const 8))
          (call $grids.read-area (i64.const 1) (i64.const -2) (i64.const 3) (i32.const 4) (i32.const 5) (i32.const 8))
          (call $grids.change-area (i32.const 1) (i64.const 2) (i64.const 3) (i64.const -4) (i32.const 5) (i32.const 6)
            (i32.const 72) (i32.const 1))
          (call $keys.find-by-key (i64.const 1) (i32.const 64) (i32.const 2) (i32.const 72) (i32.const 1) (i32.const 3) (i32.const 8))
          (call $effects.emit (i32.const 1) (i64.const 2) (i32.const 64) (i32.const 1) (i32.const 72) (i32.const 1))
          (call $effects.refuse (i32.const 80) (i32.const 6))
          (call $game.call (i64.const 9) (i32.const 0) (i32.const 0) (i32.const 8))
          (call $game.log (i32.const 3) (i32.const 80) (i32.const 2))
          (i64.store (i32.const 128) (i64.extend_i32_u (call $rows.next-tile)))
          (i64.store (i32.const 136) (call $tables.named (i64.const 1) (i32.const 80) (i32.const 1)))
          (i64.store (i32.const 144) (call $effects.spawn (i64.const 1) (i32.const 64) (i32.const 2)))
          (i64.store (i32.const 152) (call $game.step))
          (i64.store (i32.const 160) (call $game.dice-key))
          (i64.store (i32.const 168) (i64.extend_i32_u (call $game.has-mod (i32.const 80) (i32.const 0))))
          (call $rows.write (local.get 0) (i32.const 128) (i32.const 6)))"#,
    );
    let outcome = guest.run(42);
    assert_eq!(outcome.result, Ok(()));
    let expected = [
        "read(2,)",
        "write(0, [-1, 9223372036854775807, 3])",
        "next_row([5, 6],)",
        "get(18446744073709551615, [6])",
        "scan(1, 2, 3)",
        "find(1, -2, 3, 4)",
        "within(1, [2, 3, 4, 5])",
        "sum(1, None)",
        "sum(1, Some(2))",
        "read_area(1, [-2, 3], [4, 5])",
        "change_area(1, 2, [3, -4], [5, 6], [6])",
        "find_by_key(1, [5, 6], [6], 3)",
        "emit(1, 2, [5], [6])",
        "refuse(\"grüß\",)",
        "call(9, [])",
        "log(3, \"gr\")",
        "next_tile()",
        "named(1, \"g\")",
        "spawn(1, [5, 6])",
        "step()",
        "dice_key()",
        "has_mod(\"\",)",
        "write(42, [7, 11, -12, 13, 14, 1])",
    ];
    assert_eq!(outcome.host.calls, expected);
}

#[test]
fn the_imports_of_panels_reach_the_host() {
    let guest = Everywhere::new(
        r#"(func $echo (call $ui.output (i32.load (i32.const 8)) (i32.load (i32.const 12))))
        (func (export "run") (param i32)
          (call $ui.local (call $ui.viewer) (i32.const 8))
          (call $ui.input (i32.const 8))
          (call $echo))"#,
    );
    let expected = ["viewer()", "local(15,)", "input()", "output([-1, 9223372036854775807, 3],)"];
    assert_eq!(guest.run(0).host.calls, expected);
}

#[test]
fn the_imports_for_prototypes_reach_the_host() {
    let guest = Everywhere::new(
        r#"(data (i32.const 64) "\05\00\00\00\00\00\00\00" "gear")
        (func (export "run") (param i32)
          (call $prototypes.name (i64.const 1) (call $prototypes.add
            (i64.const 2) (i64.const 3) (i32.const 64) (i32.const 1) (i32.const 72) (i32.const 4)) (i32.const 8)))"#,
    );
    assert_eq!(guest.run(0).host.calls, ["add_prototype(2, 3, [5], \"gear\")", "prototype_name(1, 15)"]);
}

const THREE_CALLS: &str = r#"(func (export "run") (param i32)
    (drop (call $game.step)) (call $rows.read (i32.const 0) (i32.const 8)) (drop (call $game.step)))"#;

#[test]
fn the_host_and_the_guest_draw_on_one_budget() {
    let guest = Everywhere::new(THREE_CALLS);
    let free = guest.run(0);
    let priced = guest.run_with(&[0], &Mock { price: 1_000, ..Mock::new(FUEL) });
    assert_eq!(priced.cost(), free.cost() + 3_000);
    assert!(free.host.fuel_seen.is_sorted_by(|before, after| before > after));
    assert_eq!(free.host.fuel_seen[2] - priced.host.fuel_seen[2], 2_000);
}

#[test]
fn a_run_needs_one_unit_more_than_it_burns() {
    let guest = Everywhere::new(THREE_CALLS);
    let host = |fuel| Mock { price: 1_000, ..Mock::new(fuel) };
    let cost = guest.run_with(&[0], &host(FUEL)).cost();
    assert_eq!(guest.run_with(&[0], &host(cost + 1)).result, Ok(()));
    for fuel in [cost, cost - 1, cost - 1_500, prices::INSTANCE + 1, 1, 0] {
        let outcome = guest.run_with(&[0], &host(fuel));
        assert_eq!((outcome.cause(), outcome.host.fuel), ("it ran out of fuel", 0));
    }
}

/// Fuel is a metering rule, so whatever changes these numbers needs a new `METERING_VERSION`.
#[test]
fn prices_are_pinned() {
    let cost = |fields: &str, body: &str| {
        let guest = Everywhere::new(&format!(r#"{fields} (func (export "run") (param i32) {body})"#));
        let first = guest.run(1).cost();
        (first, guest.run_with(&[1, 1], &Mock::new(FUEL)).cost() - first)
    };
    let (start, empty) = cost("", "");
    assert_eq!((start - empty, empty), (prices::INSTANCE + prices::PAGE, 1));
    let data = format!(r#"(data (i32.const 0) "{}")"#, "x".repeat(1_000));
    assert_eq!(cost(&data, "").0 - start, 1_002);
    let each = |fields, body| cost(fields, body).1 - empty;
    assert_eq!(each("", "(drop (i32.add (i32.const 1) (local.get 0)))"), 3);
    assert_eq!(each("", "(drop (i32.div_u (i32.const 1) (local.get 0)))"), 10);
    assert_eq!(each("", "(memory.fill (i32.const 0) (i32.const 0) (i32.const 1000))"), 1_019);
    assert_eq!(each("", "(drop (memory.grow (i32.const 2)))"), 256 + 2 * prices::PAGE);
    assert_eq!(each("", "(call $game.log (i32.const 0) (i32.const 0) (i32.const 100))"), 34);
    assert_eq!(each("(func $leaf)", "(call $leaf)"), 2);
    assert_eq!(each("(func $leaf) (func $inner (call $leaf))", "(call $inner)"), 2 + 2 + 12);
}

#[test]
fn a_start_function_is_metered_and_its_faults_are_the_mods() {
    let start = |body| Everywhere::new(&format!(r#"(func (export "_initialize") {body})"#)).run(0);
    assert_eq!(start("(loop (br 0))").cause(), "it ran out of fuel");
    assert_contains(
        start("(call $game.log (i32.const 0) (i32.const -1) (i32.const 9))").cause(),
        "out of bounds",
    );
    assert_eq!(start("(drop (call $game.step))").host.calls, ["step()"]);
    let endless = Everywhere::new("(func $start (loop (br 0))) (start $start)");
    assert_eq!(endless.run(0).cause(), "it ran out of fuel");
    let misplaced = Everywhere::new(r#"(data (i32.const 65535) "ab")"#);
    assert_eq!(misplaced.run(0).cause(), "it reached outside its memory");
}

#[test]
fn a_hosts_error_comes_back_as_it_is_and_ends_the_run() {
    let guest = Everywhere::new(THREE_CALLS);
    for error in [Failure::invalid_call("no such column"), Failure::Trouble("out of memory".into())] {
        let outcome = guest.run_with(&[0], &Mock { error: Some(error.clone()), ..Mock::new(FUEL) });
        assert_eq!((outcome.result, outcome.host.calls.len()), (Err(error), 1));
    }
}

#[test]
fn traps_and_bad_values_are_faults() {
    for (body, cause) in [
        ("(loop (br 0))", "it ran out of fuel"),
        ("(memory.fill (i32.const 0) (i32.const 0) (i32.const -1))", "it ran out of fuel"),
        ("(drop (i32.load (i32.const 65533)))", "outside its memory"),
        ("(drop (i64.load offset=4294967295 (i32.const -1)))", "outside its memory"),
        ("(drop (i32.div_u (i32.const 1) (local.get 0)))", "divided by zero"),
        ("(drop (i32.div_s (i32.const 0x80000000) (i32.const -1)))", "overflowed"),
        ("(call_indirect (i32.const 0))", "null function pointer"),
        ("(call_indirect (i32.const 1))", "outside its function table"),
        ("(call $rows.write (i32.const 0) (i32.const 0) (i32.const -1))", "out of bounds"),
        ("(call $rows.write (i32.const 0) (i32.const 4) (i32.const 1))", "not aligned"),
        ("(call $rows.read (i32.const 0) (i32.const 65532))", "outside its memory"),
        ("(call $tables.sum (i64.const 0) (i32.const 2) (i64.const 0) (i32.const 8))", "discriminant"),
        ("(call $game.log (i32.const 0) (i32.const 16) (i32.const 1))", "utf-8"),
    ] {
        let fields = format!(
            r#"(table 1 funcref) (data (i32.const 16) "\ff") (func (export "run") (param i32) {body})"#
        );
        let outcome = Everywhere::new(&fields).run(0);
        assert_contains(outcome.cause(), cause);
        assert_eq!(outcome.host.fuel, 0);
    }
}

#[test]
fn realloc_cannot_reach_the_host_or_place_an_answer_outside_memory() {
    for (realloc, cause) in [
        ("(drop (call $game.step)) i32.const 4096", "called an import from `cabi_realloc`"),
        (
            "(call $rows.read (i32.const 1) (i32.const 8)) i32.const 4096",
            "called an import from `cabi_realloc`",
        ),
        ("i32.const 65528", "outside its memory"),
        ("i32.const 4", "not aligned"),
        ("(loop (br 0)) i32.const 0", "it ran out of fuel"),
    ] {
        let outcome = Everywhere::new(&format!(
            r#"(func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) {realloc})
            (func (export "run") (param i32) (call $rows.read (i32.const 0) (i32.const 8)))"#
        ))
        .run(0);
        assert_contains(outcome.cause(), cause);
        assert_eq!(outcome.host.calls, ["read(0,)"]);
    }
}

#[test]
fn a_trap_has_a_demangled_backtrace_that_is_safe_to_print() {
    let guest = Everywhere::new(
        r#"(func $_ZN6plague6spread17h0123456789abcdefE unreachable)
        (func $evil (@name "a\1b[2J\nb") (call $_ZN6plague6spread17h0123456789abcdefE))
        (func (export "run") (param i32) (call $evil))"#,
    );
    let expected =
        "it reached an `unreachable` instruction\n  in plague::spread\n  in a\\u{1b}[2J\\nb\n  in function 2";
    assert_eq!(guest.run(0).fault(), expected);
}

#[test]
fn an_instance_remembers_and_a_fresh_one_does_not() {
    let guest = Everywhere::new(
        r#"(global $runs (mut i32) (i32.const 0))
        (func (export "run") (param i32)
          (drop (memory.grow (i32.const 24)))
          (call $rows.write (global.get $runs) (i32.const 64) (i32.const 1))
          (call $rows.write (memory.size) (i32.const 1600000) (i32.const 1))
          (memory.fill (i32.const 0) (i32.const 1) (i32.const 1600001))
          (global.set $runs (i32.const 1)))"#,
    );
    for _ in 0..3 {
        let calls = guest.run_with(&[0, 0], &Mock::new(FUEL)).host.calls;
        assert_eq!(
            calls,
            ["write(0, [0])", "write(25, [0])", "write(1, [72340172838076673])", "write(49, [1])"]
        );
    }
}

fn describing(bytes: u32, body: &str) -> Result<String, Failure> {
    let fields = format!(
        r#"(memory (export "memory") 17) (data (i32.const 16) "hello")
        (func (export "describe") (result i32)
          {body} (i32.store (i32.const 0) (i32.const 16)) (i32.store (i32.const 4) (i32.const {bytes})) i32.const 0)
        (func (export "cabi_post_describe") (param i32) (memory.fill (i32.const 16) (i32.const 63) (i32.const 5)))"#
    );
    Everywhere::new(&fields).describe()
}

#[test]
fn a_description_is_read_before_the_guest_frees_it() {
    assert_eq!(
        describing(5, "(call $game.log (i32.const 1) (i32.const 16) (i32.const 2))"),
        Ok("hello".into())
    );
    assert_eq!(describing(1 << 20, "").unwrap().len(), 1 << 20);
}

#[test]
fn describe_is_bounded_and_may_only_log() {
    for (bytes, body, cause) in [
        ((1 << 20) + 1, "", "more than 1048576 bytes"),
        (u32::MAX, "", "out of bounds"),
        (
            5,
            "(loop (memory.fill (i32.const 0) (i32.const 0) (i32.const 65536)) (br 0))",
            "it ran out of fuel",
        ),
        (5, "(drop (call $game.step))", "it called `game.step`"),
        (5, "(call $game.log (i32.const 4) (i32.const 16) (i32.const 5)) unreachable", "hello: it reached"),
    ] {
        let Err(Failure::Fault(_, reason)) = describing(bytes, body) else { panic!("{body} passed") };
        assert_contains(&reason, cause);
    }
    let recursive = Everywhere::new(r#"(func $describe (export "describe") (result i32) (call $describe))"#);
    assert!(
        matches!(recursive.describe(), Err(Failure::Fault(_, reason)) if reason.starts_with("stack overflow"))
    );
}

/// The backtrace shows that the leaf's own check ends the run, and not the trap that follows the calls.
#[test]
fn calls_of_a_small_leaf_are_checked_for_fuel() {
    let guest = Everywhere::new(&format!(
        r#"(func $leaf (memory.fill (i32.const 0) (i32.const 0) (i32.const 128)))
        (func (export "run") (param i32) {} (drop (i32.load (i32.const 70000))))"#,
        "(call $leaf)".repeat(1000),
    ));
    assert!(!guest.run(0).fault().contains("leaf"));
    let outcome = guest.run_with(&[0], &Mock::new(50_000));
    assert_eq!(outcome.cause(), "it ran out of fuel");
    assert!(outcome.fault().contains("leaf"), "{outcome:?}");
}
