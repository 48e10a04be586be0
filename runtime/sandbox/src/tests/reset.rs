//! Nothing survives from one instance to the next, although they share a memory and reuse wasmtime's instances.

use super::*;

/// Sandboxes with one slot, so that each instance follows the last one in the same place.
fn one_slot() -> [Sandbox; 4] {
    Target::ALL.map(|target| sandbox(target, 1))
}

/// System 0 reports the state. System 1 changes it, system 2 changes it and traps, and system 3 changes and reports it.
fn guest(fields: &str, plant: &str, probe: &str) -> Componentized {
    build(&format!(
        r#"{fields}
        (func $one (result i32) i32.const 1) (func $two (result i32) i32.const 2) (elem declare func $one $two)
        (func (export "run") (param $system i32)
          (if (local.get $system) (then {plant}))
          (if (i32.eq (local.get $system) (i32.const 1)) (then return))
          (if (i32.eq (local.get $system) (i32.const 2)) (then unreachable))
          (call $rows.write {probe} (i32.const 0) (i32.const 0)))"#
    ))
}

const GROW: &str = "(drop (memory.grow (i32.const 299)))";

/// Each kind of state: the fields that it needs, how to change it, and how to read it.
fn states() -> Vec<[String; 3]> {
    let byte_after_growth = |address: u32| {
        [
            String::new(),
            format!("{GROW} (i32.store8 (i32.const {address}) (i32.const 9))"),
            format!(
                "(if (i32.eq (memory.size) (i32.const 1)) (then {GROW})) (i32.load8_u (i32.const {address}))"
            ),
        ]
    };
    let table = "(table 2 funcref) (elem (i32.const 0) $one) (elem $spare func $two)";
    let first = "(call_indirect (result i32) (i32.const 0))";
    let second = "(ref.is_null (table.get (i32.const 1)))";
    let plain = [
        ["", "(i32.store8 (i32.const 65535) (i32.const 9))", "(i32.load8_u (i32.const 65535))"],
        [
            r#"(data (i32.const 64) "a")"#,
            "(i32.store8 (i32.const 64) (i32.const 9))",
            "(i32.load8_u (i32.const 64))",
        ],
        ["", GROW, "(memory.size)"],
        ["", "(drop (memory.grow (i32.const 1)))", "(i32.load8_u (i32.const 65536))"],
        ["", GROW, "(i32.load8_u (i32.const 19000000))"],
        ["(global $g (mut i32) (i32.const 5))", "(global.set $g (i32.const 6))", "(global.get $g)"],
        [
            "(global $g (mut v128) (v128.const i32x4 1 2 3 4))",
            "(global.set $g (v128.const i64x2 0 0))",
            "(i32x4.extract_lane 3 (global.get $g))",
        ],
        [
            "(global $g (mut funcref) (ref.null func))",
            "(global.set $g (ref.func $one))",
            "(ref.is_null (global.get $g))",
        ],
        [table, "(table.set (i32.const 0) (ref.func $two))", first],
        [table, "(table.fill (i32.const 1) (ref.func $two) (i32.const 1))", second],
        [table, "(table.copy (i32.const 1) (i32.const 0) (i32.const 1))", second],
        [table, "(table.init $spare (i32.const 0) (i32.const 0) (i32.const 1))", first],
        [table, "(drop (table.grow (ref.null func) (i32.const 1)))", "(table.size)"],
        [
            table,
            "(elem.drop $spare)",
            "(table.init $spare (i32.const 0) (i32.const 0) (i32.const 1)) (i32.const 0)",
        ],
        [
            r#"(data $d "a")"#,
            "(data.drop $d)",
            "(memory.init $d (i32.const 0) (i32.const 0) (i32.const 1)) (i32.const 0)",
        ],
    ];
    // These are in the part that is zeroed by hand, in the part that is given back, and past a small reservation.
    let grown = [100_000, 5_000_000, 19_000_000].map(byte_after_growth);
    plain.map(|parts| parts.map(String::from)).into_iter().chain(grown).collect()
}

#[test]
fn nothing_survives_within_one_mod_or_from_one_mod_to_another() {
    let sandboxes = one_slot();
    for [fields, plant, probe] in states() {
        let built = guest(&fields, &plant, &probe);
        let [first, second] = [(); 2].map(|()| Everywhere::on(&sandboxes, &built, 32 << 20));
        // The reference runtime makes a new instance each time, and each run is compared with it.
        let fresh = first.run(0);
        let changed = first.run(3);
        assert_ne!(
            (changed.result.is_ok(), &changed.host.calls),
            (fresh.result.is_ok(), &fresh.host.calls),
            "{plant}"
        );
        for (planter, system) in [(&first, 1), (&first, 2), (&second, 1), (&second, 2)] {
            planter.run(system);
            assert_eq!(first.run(0), fresh, "{plant}");
        }
    }
}

#[test]
fn a_mod_has_its_own_size_and_limits_after_another() {
    let sandboxes = one_slot();
    let growing = |memory: &str, quota| {
        let fields = format!(r#"(memory (export "memory") {memory})"#);
        let built = guest(&fields, "(drop (memory.grow (i32.const 2)))", "(memory.size)");
        Everywhere::on(&sandboxes, &built, quota)
    };
    let large = growing("300", 32 << 20);
    let capped = growing("1 2", MEMORY_BYTES);
    let poor = growing("2", 3 << 16);
    for _ in 0..2 {
        assert_eq!(large.run(3).host.calls, ["write(302, [])"]);
        assert_eq!(capped.run(3).host.calls, ["write(1, [])"]);
        assert_contains(poor.run(3).cause(), "quota is 196608");
    }
}

#[test]
fn a_trap_leaves_no_stack_in_use_and_no_import_forbidden() {
    let built = build(
        r#"(global $traps (mut i32) (i32.const 0))
        (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32)
          (if (global.get $traps) (then unreachable)) i32.const 4096)
        (func $descend (param i32)
          (if (local.get 0) (then (call $descend (i32.sub (local.get 0) (i32.const 1))))
            (else (call $rows.read (i32.const 0) (i32.const 8)))))
        (func (export "run") (param i32) (global.set $traps (local.get 0)) (call $descend (i32.const 6000)))"#,
    );
    let guest = Everywhere::on(&one_slot(), &built, MEMORY_BYTES);
    for _ in 0..2 {
        assert_contains(guest.run(1).cause(), "`unreachable`");
        assert_eq!(guest.run_with(&[0], &Mock::new(50_000)).cause(), "it ran out of fuel");
        assert_eq!(guest.run(0).result, Ok(()));
    }
}

#[test]
fn a_mod_that_cannot_be_reset_does_not_fill_its_slot_with_instances() {
    let pool = Pool::new(Target::Pulley.config().unwrap(), 1).unwrap();
    let sandbox = Sandbox::with(Target::Pulley, pool, None);
    let instances_after_runs = |body: &str| {
        let code =
            load(&sandbox, &build(&format!(r#"(data $d "a") (func (export "run") (param i32) {body})"#)));
        for _ in 0..100 {
            assert_eq!(run(&code, &[0], Mock::new(FUEL)).result, Ok(()));
        }
        code.instances_in_its_slot()
    };
    assert_eq!(instances_after_runs(""), 1);
    assert!((1..20).contains(&instances_after_runs("(data.drop $d)")));
}
