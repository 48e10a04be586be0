//! Calls of the multiplication routine are replaced by code that has the same effect, whatever surrounds them.

use super::*;
use crate::lower_multiplications;

const IMPORT: &str = r#"(import "env" "__wrap___multi3" (func $multiply (param i32 i64 i64 i64 i64)))"#;
const A: i64 = -0x1234_5678_9abc_def1;
const B: i64 = 0x7edc_ba98_7654_3211;

/// Runs `body` with `$a`, `$b` and the address `$at` set, and gives the two cells that it leaves on the stack.
#[track_caller]
fn assert_gives(body: &str, expected: i128) {
    let module = assemble(&wat::module(&format!(
        r#"{IMPORT} (func $opaque (param i64) (result i64) local.get 0)
        (func $named (export "run") (param $zero i32) (local $at i32) (local $a i64) (local $b i64) (local $t i64)
          (local.set $at (i32.add (local.get $zero) (i32.const 256)))
          (local.set $at (i32.or (local.get $at) (local.get $zero)))
          (local.set $a (call $opaque (i64.const {A}))) (local.set $b (call $opaque (i64.const {B})))
          {body} (local.set $b) (local.set $a)
          (i64.store (i32.const 0) (local.get $a)) (i64.store (i32.const 8) (local.get $b))
          (call $rows.write (i32.const 0) (i32.const 0) (i32.const 2)))"#
    )));
    let built = componentize(&lower_multiplications(&module).unwrap()).unwrap();
    assert_contains(str::from_utf8(&built.names).unwrap(), "0 2 named");
    let calls = run(&load(&SANDBOXES[2], &built), &[0], Mock::new(FUEL)).host.calls;
    assert_eq!(calls, [format!("write(0, {:?})", [expected as i64, (expected >> 64) as i64])], "{body}");
}

const LOAD: &str = "(i64.load (local.get $at)) (i64.load offset=8 (local.get $at))";

fn signed(local: &str) -> String {
    format!("(local.get {local}) (i64.shr_s (local.get {local}) (i64.const 63))")
}

fn wide(low: i64, high: i64) -> i128 {
    i128::from(high) << 64 | i128::from(low.cast_unsigned())
}

#[test]
fn every_pair_of_factors_gives_its_product() {
    let factors = [
        (signed("$a"), i128::from(A)),
        (signed("$b"), i128::from(B)),
        ("(local.get $a) (local.tee $t (i64.shr_s (local.get $a) (i64.const 63)))".into(), i128::from(A)),
        ("(local.get $a) (i64.const 0)".into(), wide(A, 0)),
        ("(local.get $a) (local.get $b)".into(), wide(A, B)),
        ("(local.get $b) (i64.shr_s (local.get $a) (i64.const 63))".into(), wide(B, -1)),
        ("(local.get $a) (i64.shr_s (local.get $a) (i64.const 60))".into(), wide(A, A >> 60)),
        ("(i64.const -3) (i64.const -1)".into(), -3),
        ("(i64.const -3) (i64.const 0)".into(), wide(-3, 0)),
    ];
    for (left_code, left) in &factors {
        for (right_code, right) in &factors {
            let body = format!("(call $multiply (local.get $at) {left_code} {right_code}) {LOAD}");
            assert_gives(&body, left.wrapping_mul(*right));
        }
    }
}

#[test]
fn a_sign_is_forgotten_when_its_source_may_have_changed() {
    let sign = "(local.set $t (i64.shr_s (local.get $b) (i64.const 63)))";
    let change = "(local.set $b (local.get $a))";
    let call = format!("(call $multiply (local.get $at) (local.get $b) (local.get $t) {})", signed("$a"));
    let stale = wide(A, 0).wrapping_mul(A.into());
    let twice =
        "(br_if 0 (i32.eq (local.tee $zero (i32.add (local.get $zero) (i32.const 1))) (i32.const 1)))";
    for body in [
        format!("{sign} {change} {call}"),
        format!("{sign} (if (i32.eqz (local.get $zero)) (then {change})) {call}"),
        format!("{sign} (loop {call} {change} {twice})"),
        format!("{change} (block (br_if 0 (i32.eqz (local.get $zero))) {sign}) {call}"),
        format!("{change} (if (local.get $zero) (then {sign}) (else {call}))"),
    ] {
        assert_gives(&format!("{body} {LOAD}"), stale);
    }
}

#[test]
fn a_load_sees_whatever_was_stored_last() {
    let call = |at: &str, left| format!("(call $multiply {at} {} {})", signed(left), signed("$b"));
    let moved = |offset: i32| format!("(i32.add (local.get $at) (i32.const {offset}))");
    let first = call("(local.get $at)", "$a");
    let product = i128::from(A) * i128::from(B);
    let square = i128::from(B) * i128::from(B);
    let many: String = (1..12).map(|slot| call(&moved(16 * slot), "$b")).collect();
    for (body, expected) in [
        (format!("{first} (i64.store (i32.const 264) (i64.const 7))"), wide(product as i64, 7)),
        (format!("{first} {}", call("(i32.const 256)", "$b")), square),
        (format!("{first} {}", call(&moved(8), "$b")), wide(product as i64, square as i64)),
        (format!("{first} {}", call(&moved(-8), "$b")), wide((square >> 64) as i64, (product >> 64) as i64)),
        (format!("{first} {many}"), product),
        (format!("{first} (local.set $at (i32.const 512))"), 0),
        (format!("(block (br_if 0 (i32.eqz (local.get $zero))) {first})"), 0),
        (
            format!("(if (local.get $zero) (then {first}) (else (local.set $t (i64.load (local.get $at)))))"),
            0,
        ),
        (
            format!("{first} (if (i32.eqz (local.get $zero)) (then {}))", call("(local.get $at)", "$b")),
            square,
        ),
        (format!("{first} (if (local.get $zero) (then {}))", call("(local.get $at)", "$b")), product),
        (format!("{first} (block (br 0) (call $multiply))"), product),
    ] {
        assert_gives(&format!("{body} {LOAD}"), expected);
    }
}

/// A function with a stack frame of 64 bytes at `$at`, which leaves two cells on the stack.
fn with_frame(body: &str) -> Vec<u8> {
    assemble(&wat::module(&format!(
        r#"{IMPORT} (global $stack (mut i32) (i32.const 1024))
        (func $peek (param i32) (result i64) (i64.load (local.get 0)))
        (func (export "run") (param $zero i32) (local $at i32) (local $other i32) (local $a i64) (local $b i64)
          (global.set $stack (local.tee $at (i32.sub (global.get $stack) (i32.const 64))))
          (local.set $a (i64.or (i64.const {A}) (i64.extend_i32_u (local.get $zero))))
          (local.set $b (i64.or (i64.const {B}) (i64.extend_i32_u (local.get $zero))))
          {body} (local.set $b) (local.set $a)
          (i64.store (i32.const 0) (local.get $a)) (i64.store (i32.const 8) (local.get $b))
          (call $rows.write (i32.const 0) (i32.const 0) (i32.const 2)))"#
    )))
}

fn count_stores(module: &[u8]) -> usize {
    let bodies = wasmparser::Parser::new(0).parse_all(module).filter_map(|payload| match payload.unwrap() {
        wasmparser::Payload::CodeSectionEntry(body) => Some(body.get_operators_reader().unwrap()),
        _ => None,
    });
    bodies.flatten().filter(|operator| matches!(operator, Ok(wasmparser::Operator::I64Store { .. }))).count()
}

#[test]
fn a_product_is_stored_in_the_frame_only_if_something_may_read_it_there() {
    let place = |offset: i32| format!("(i32.add (local.get $at) (i32.const {offset}))");
    let call = format!("(call $multiply {} {} {})", place(16), signed("$a"), signed("$b"));
    let low = "(i64.load offset=16 (local.get $at))";
    let high = "(i64.load offset=24 (local.get $at))";
    let through_other = "(i64.load offset=24 (local.get $other))";
    let cases = [
        (format!("{call} {low} {high}"), false),
        (format!("{call} {low} {high} (drop (call $peek {}))", place(32)), false),
        (format!("{call} {low} {high} (drop (i64.load offset=8 (local.get $at)))"), false),
        (format!("{call} {low} (block) {high}"), false),
        (format!("{call} {low} (loop) {high}"), true),
        (format!("{call} {low} (i64x2.extract_lane 1 (v128.load offset=16 (local.get $at)))"), true),
        (format!("{call} {low} (call $peek {})", place(24)), true),
        (format!("{call} {low} (i64.load offset=24 (i32.add (local.get $at) (local.get $zero)))"), true),
        (format!("{call} {low} (i64.load (i32.add {} (i32.const -8)))", place(32)), false),
        (format!("{call} {low} (i64.load offset=32 {})", place(-8)), true),
        (format!("{call} {low} (i64.load offset=24 (block (result i32) (local.get $at)))"), true),
        (format!("(block (local.set $other (local.get $at))) {call} {low} {through_other}"), true),
        (
            format!(
                "(local.set $other (local.get $at)) (if (local.get $zero) (then (local.set $other (i32.const 0))))
                {call} {low} {through_other}"
            ),
            true,
        ),
        (
            format!("(i32.store (i32.const 64) (local.get $at)) {call} {low} (i64.load offset=24 (i32.load (i32.const 64)))"),
            true,
        ),
    ];
    let product = i128::from(A) * i128::from(B);
    for (body, is_stored) in cases {
        let module = with_frame(&body);
        let lowered = lower_multiplications(&module).unwrap();
        let calls =
            run(&load(&SANDBOXES[2], &componentize(&lowered).unwrap()), &[0], Mock::new(FUEL)).host.calls;
        assert_eq!(calls, [format!("write(0, {:?})", [product as i64, (product >> 64) as i64])], "{body}");
        assert_eq!(count_stores(&lowered) > count_stores(&module), is_stored, "{body}");
    }
}

#[test]
fn any_other_use_of_the_import_is_refused() {
    for (fields, cause) in [
        (format!("{IMPORT} (table funcref (elem $multiply))"), "other than in a call"),
        (IMPORT.replace("i32 ", ""), "another type"),
    ] {
        assert_contains(&lower_multiplications(&assemble(&wat::module(&fields))).unwrap_err().message, cause);
    }
}
