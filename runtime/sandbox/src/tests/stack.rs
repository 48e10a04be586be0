//! Recursion ends at one depth on every target, and long before the native stack does.

use super::*;
use crate::limits::STACK_SLOTS;

const OVERFLOW: &str = "stack overflow: its calls are nested too deeply";

/// `$f` recurses as deep as the system's number says, by way of `recurse`.
fn countdown(recurse: &str, more: &str) -> Everywhere {
    Everywhere::new(&format!(
        r#"(type $step (func (param i32))) (table funcref (elem $f)) {more}
        (func $f (export "run") (type $step)
          (if (local.get 0) (then (i32.sub (local.get 0) (i32.const 1)) {recurse})))"#
    ))
}

/// Searches for the deepest recursion that succeeds. Every probe is compared across targets.
fn depth_max(guest: &Everywhere) -> u32 {
    let (mut fits, mut overflows) = (0, STACK_SLOTS);
    while overflows - fits > 1 {
        let depth = fits.midpoint(overflows);
        let outcome = guest.run(depth);
        if outcome.result.is_ok() {
            fits = depth;
        } else {
            assert_eq!(outcome.cause(), OVERFLOW);
            overflows = depth;
        }
    }
    fits
}

#[test]
fn direct_mutual_and_indirect_recursion_end_at_a_pinned_depth() {
    let other = "(func $g (type $step) (call $f (local.get 0)))";
    assert_eq!(depth_max(&countdown("(call $f)", "")), STACK_SLOTS / 13);
    assert_eq!(depth_max(&countdown("(call $g)", other)), STACK_SLOTS / (13 + 10));
    assert_eq!(depth_max(&countdown("(call_indirect (type $step) (i32.const 0))", "")), STACK_SLOTS / 13);
}

#[test]
fn the_backtrace_names_the_recursion_and_not_the_counter() {
    assert_eq!(countdown("(call $f)", "").run(u32::MAX).fault(), format!("{OVERFLOW}\n  in f (repeatedly)"));
}

#[test]
fn a_guest_cannot_pass_its_own_trap_off_as_an_overflow() {
    let guest = Everywhere::new(r#"(func (@name "stack overflow") (export "run") (param i32) unreachable)"#);
    assert_contains(guest.run(0).cause(), "`unreachable`");
}

#[test]
fn returning_gives_every_slot_back() {
    let deepest = STACK_SLOTS / 13;
    assert_eq!(countdown("(call $f)", "").run_with(&[deepest; 4], &Mock::new(FUEL)).result, Ok(()));
}

/// Bodies of `$f` whose native frames are as large as their weight allows.
fn heavy_bodies() -> Vec<String> {
    let each = |count: u32, part: &dyn Fn(u32) -> String| (0..count).map(part).collect::<String>();
    let load = |i| format!("(v128.load offset={} (local.get 0))", 16 * i);
    // A chain of values that is computed before the call and again after it. The optimiser keeps them
    // all, though no local or operand holds them.
    let chain = each(2_000, &|_| "(local.tee 1 (i32x4.mul (local.get 1) (local.get 1)))".into());
    vec![
        format!(
            "{} {} (call $f (local.get 0)) {}",
            "(local v128)".repeat(1_000),
            each(1_000, &|i| format!("(local.set {} {})", i + 1, load(i))),
            each(1_000, &|i| format!("(v128.store offset={} (local.get 0) (local.get {}))", 16 * i, i + 1)),
        ),
        format!(
            "(local.get 0) {} (call $f (local.get 0)) {} v128.store",
            each(1_000, &load),
            "i64x2.mul ".repeat(999)
        ),
        format!(
            "(local v128 v128) (local.set 2 {first}) {} (call $f (local.get 0)) {}",
            format!("(local.set 1 (local.get 2)) {} ", chain.replace(")))", "))) drop"))
                + "(v128.store (local.get 0) (local.get 1))",
            format!("(local.set 1 (local.get 2)) {}", chain.replace(")))", "))) global.set $sink")),
            first = load(0),
        ),
    ]
}

#[test]
fn the_largest_frames_overflow_the_logical_stack_first() {
    for body in heavy_bodies() {
        let fields = format!(
            r#"(global $sink (mut v128) (v128.const i64x2 0 0)) (func $f (export "run") (param i32) {body})"#
        );
        assert_eq!(Everywhere::new(&fields).run(0).cause(), OVERFLOW);
    }
}

/// Each of the four modules calls the next through a shared table, and has a counter of its own.
fn assert_overflows_across_modules(fields: &str, before_call: &str, after_call: &str) {
    let function = |slot: u32| {
        format!(
            r#"(elem (i32.const {slot}) $f) (func $f (export "run") (param i32) {before_call}
              (call_indirect (param i32) (local.get 0) (i32.const {})) {after_call}) {fields}"#,
            (slot + 1) % 4
        )
    };
    let others = (1..4).map(|slot| {
        format!(
            r#"(core module $m{slot} (import "" "table" (table 4 funcref)) (import "" "memory" (memory 1)) {})
            (core instance (instantiate $m{slot} (with "" (instance $first))))"#,
            function(slot)
        )
    });
    let component = assemble(&format!(
        r#"(component
          (core module $m0 (table (export "table") 4 funcref) (memory (export "memory") 1) {}
            (func (export "describe") (result i32) i32.const 0))
          (core instance $first (instantiate $m0)) {}
          (func (export "describe") (result string)
            (canon lift (core func $first "describe") (memory (core memory $first "memory"))))
          (func (export "run") (param "system" u32) (canon lift (core func $first "run"))))"#,
        function(0),
        others.collect::<String>()
    ));
    let guest = Everywhere::of(&Componentized { component, names: Vec::new() }, MEMORY_BYTES);
    assert_eq!(guest.run(0).fault(), format!("{OVERFLOW}{}", "\n  in f".repeat(16)));
}

#[test]
fn recursion_across_modules_is_counted() {
    let locals = "(local v128)".repeat(200);
    let fill: String =
        (1..=200).map(|i| format!("(local.set {i} (v128.load offset={i} (local.get 0)))")).collect();
    let spill: String =
        (1..=200).map(|i| format!("(v128.store offset={i} (local.get 0) (local.get {i}))")).collect();
    assert_overflows_across_modules("", &format!("{locals} {fill}"), &spill);
}

/// The compiler would like to combine the vectors only after the call, and so keep them all in the frame.
#[test]
fn values_that_are_used_late_fit_the_slots_of_their_function() {
    let (types, vectors) = ("v128 ".repeat(64), "(v128.const i64x2 1 2)".repeat(64));
    let globals: String = (0..48).map(|_| "(global (mut v128) (v128.const i64x2 1 2))").collect();
    let fields = format!(
        "(func $many (result {types}) {vectors}) (func $one (result v128) (v128.const i64x2 1 2)) (func $none) {globals}"
    );
    let combine = "v128.bitselect ".repeat(32);
    let read_globals: String =
        (0..24).map(|i| format!("global.get {} global.get {} v128.bitselect ", 2 * i, 2 * i + 1)).collect();
    let load = |i| format!("(v128.load offset={i} (local.get 0))");
    for parts in [
        format!("call $many {combine}").repeat(20),
        "call $one call $one v128.bitselect ".repeat(200),
        format!("call $none {read_globals}").repeat(10),
        (0..300).map(|i| format!("{} {} v128.bitselect ", load(2 * i + 1), load(2 * i + 2))).collect(),
    ] {
        assert_overflows_across_modules(&fields, &format!("local.get 0 {} {parts}", load(0)), "v128.store");
    }
}
