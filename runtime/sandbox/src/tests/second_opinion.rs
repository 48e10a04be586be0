//! Unusual components behave as wasmtime's own component runtime has them behave. Every [`Everywhere`] compares.

use super::*;
use crate::abi::HOST_FUNCTIONS;
use crate::world::WORLD;

fn component(text: &str) -> Everywhere {
    Everywhere::of(&Componentized { component: assemble(text), names: Vec::new() }, MEMORY_BYTES)
}

#[test]
fn the_host_functions_are_those_of_the_wit() {
    let mut expected = Vec::new();
    for (_, interface) in &WORLD.resolve.interfaces {
        expected.extend(
            interface.functions.keys().map(|name| (interface.name.as_deref().unwrap(), name.as_str())),
        );
    }
    let mut found = HOST_FUNCTIONS.each_ref().map(|import| (import.interface, import.name)).to_vec();
    expected.sort_unstable();
    found.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
fn answers_of_every_length_arrive_whole_and_touch_nothing_else() {
    let guest = Everywhere::new(
        r#"(func (export "run") (param i32)
          (memory.fill (i32.const 4088) (i32.const 255) (i32.const 80))
          (call $rows.read (i32.const 0) (i32.const 8))
          (call $rows.write (i32.load (i32.const 12)) (i32.sub (i32.load (i32.const 8)) (i32.const 8)) (i32.const 10)))"#,
    );
    for length in 0..=8 {
        let answer: Vec<i64> = (1..=length).collect();
        let mut expected = [-1; 10];
        expected[1..=answer.len()].copy_from_slice(&answer);
        let outcome = guest.run_with(&[0], &Mock { answer, ..Mock::new(FUEL) });
        assert_eq!(outcome.host.calls[1], format!("write({length}, {expected:?})"));
    }
}

#[test]
fn an_answer_fits_up_to_the_last_byte_of_memory_and_no_further() {
    // The system's number is the address that `cabi_realloc` gives.
    let guest = Everywhere::new(
        r#"(global $address (mut i32) (i32.const 0))
        (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) global.get $address)
        (func (export "run") (param i32) (global.set $address (local.get 0)) (call $rows.read (i32.const 0) (i32.const 8)))"#,
    );
    for length in [0, 1, 4, 5] {
        let host = Mock { answer: vec![7; length as usize], ..Mock::new(FUEL) };
        let last = 65_536 - 8 * length;
        for (address, fits) in
            [(0, true), (last, true), (last + 8, false), (last - 4, false), (u32::MAX - 7, false)]
        {
            assert_eq!(guest.run_with(&[address], &host).result.is_ok(), fits, "{length} cells at {address}");
        }
    }
}

/// A component of one module that logs the text at `address`, with the system's number as its length.
fn logging(encoding: &str, address: u32, bytes: &str) -> Everywhere {
    component(&format!(
        r#"(component
          (import "modstep:sim/game@1.0.0" (instance $game (export "log" (func (param "level" u8) (param "text" string)))))
          (core module $memory (memory (export "memory") 1))
          (core instance $memory (instantiate $memory))
          (alias core export $memory "memory" (core memory $bytes))
          (core func $log (canon lower (func $game "log") (memory $bytes) string-encoding={encoding}))
          (core module $main (import "" "log" (func $log (param i32 i32 i32))) (import "" "memory" (memory 1))
            (data (i32.const {address}) "{bytes}") (data (i32.const 0) "\{address:02x}\00\00\00\02")
            (func (export "describe") (result i32) i32.const 0)
            (func (export "run") (param i32) (call $log (i32.const 257) (i32.const {address}) (local.get 0))))
          (core instance $main (instantiate $main (with "" (instance (export "log" (func $log)) (export "memory" (memory $bytes))))))
          (func (export "describe") (result string) (canon lift (core func $main "describe") (memory $bytes) string-encoding={encoding}))
          (func (export "run") (param "system" u32) (canon lift (core func $main "run"))))"#
    ))
}

#[test]
fn texts_arrive_in_every_encoding() {
    const UTF16: u32 = 1 << 31;
    for (encoding, address, bytes, length, expected) in [
        ("utf8", 17, r"\c3\a9", 2, Some("é")),
        ("utf16", 16, r"\e9\00\ac\20", 2, Some("é€")),
        ("utf16", 17, r"\e9\00", 1, None),
        ("utf16", 16, r"\00\d8", 1, None),
        ("utf16", 16, "", 32_761, None),
        ("latin1+utf16", 16, r"\e9a", 2, Some("éa")),
        ("latin1+utf16", 17, r"\e9a", 2, None),
        ("latin1+utf16", 16, r"\ac\20", UTF16 | 1, Some("€")),
    ] {
        let calls = logging(encoding, address, bytes).run(length).host.calls;
        assert_eq!(calls, Vec::from_iter(expected.map(|text| format!("log(1, {text:?})"))), "{encoding}");
    }
    assert_eq!(logging("utf16", 16, r"\e9\00\ac\20").describe(), Ok("é€".into()));
}

#[test]
fn modules_share_globals_and_tables_and_start_in_order() {
    let guest = component(
        r#"(component
          (import "modstep:sim/game@1.0.0" (instance $game (export "step" (func (result u64)))))
          (core func $step (canon lower (func $game "step")))
          (core module $unused (func unreachable) (start 0))
          (core module $second
            (import "" "table" (table 3 funcref)) (import "" "memory" (memory 1))
            (import "" "offset" (global $offset i32)) (import "" "count" (global $count (mut i32)))
            (global $copy i32 (global.get $offset)) (global funcref (ref.func $seven))
            (elem (global.get $offset) funcref (ref.func $seven) (ref.null func))
            (data (global.get $offset) "\05")
            (func $seven (result i64) i64.const 7)
            (func $start (global.set $count (i32.mul (global.get $count) (i32.const 10)))) (start $start)
            (func (export "describe") (result i32) i32.const 8)
            (func (export "run") (param i32)
              (if (i32.ne (global.get $count) (i32.const 20)) (then unreachable))
              (if (i32.ne (i32.load8_u (global.get $copy)) (i32.const 5)) (then unreachable))
              (drop (call_indirect (result i64) (local.get 0))))
            (func (export "after") (global.set $count (i32.const 0))))
          (core module $first (import "" "step" (func $step (result i64)))
            (table (export "table") 3 funcref) (memory (export "memory") 1) (elem (i32.const 0) $step $step $step)
            (global (export "offset") i32 (i32.const 1)) (global $count (export "count") (mut i32) (i32.const 1))
            (func $start (drop (call_indirect (result i64) (i32.const 2)))
              (global.set $count (i32.add (global.get $count) (i32.const 1))))
            (start $start))
          (core instance $first (instantiate $first (with "" (instance (export "step" (func $step))))))
          (core instance $second (instantiate $second (with "" (instance $first))))
          (func (export "describe") (result string)
            (canon lift (core func $second "describe") (memory (core memory $first "memory"))))
          (func (export "run") (param "system" u32)
            (canon lift (core func $second "run") (post-return (core func $second "after")))))"#,
    );
    for _ in 0..2 {
        let outcome = guest.run(0);
        assert_eq!((outcome.result, outcome.host.calls.len()), (Ok(()), 2));
        let outcome = guest.run(1);
        assert_eq!((outcome.result, outcome.host.calls.len()), (Ok(()), 1));
        assert_contains(guest.run(2).cause(), "null function pointer");
        assert_contains(guest.run_with(&[1, 1], &Mock::new(FUEL)).cause(), "`unreachable`");
    }
}

#[test]
fn every_kind_of_segment_costs_the_reference_fuel() {
    let expressions =
        |count| format!("(elem (i32.const 0) funcref (ref.null func) {})", "(ref.func $f)".repeat(count));
    let parts = [
        "(global funcref (ref.func $f))".to_owned(),
        "(elem func $f) (elem funcref (ref.null func))".to_owned(),
        "(elem (i32.const 0) func $f $f)".to_owned(),
        expressions(127),
        expressions(128),
        r#"(data (i32.const 0) "")"#.to_owned(),
        "(start $f)".to_owned(),
    ];
    for (position, first) in parts.iter().enumerate() {
        for second in parts[..position].iter().map(String::as_str).chain([""]) {
            let guest = Everywhere::new(&format!("(table 200 funcref) (func $f) {first} {second}"));
            assert_eq!(guest.run(0).result, Ok(()));
        }
    }
}

#[test]
fn a_post_return_function_cannot_call_an_import() {
    let guest = Everywhere::new(r#"(func (export "cabi_post_run") (drop (call $game.step)))"#);
    assert_contains(guest.run(0).cause(), "post-return");
}
