//! What is refused before compiling, and with which words.

use super::*;
use crate::validate;

/// A valid component, with room for more at its start and its end.
fn component(imports: &str, fields: &str, more: &str) -> Vec<u8> {
    assemble(&format!(
        r#"(component {imports}
          (core module $main {})
          (core instance $main (instantiate $main))
          (func $describe (export "describe") (result string)
            (canon lift (core func $main "describe") (memory (core memory $main "memory"))))
          {more})"#,
        wat::module(fields).strip_prefix("(module").and_then(|text| text.strip_suffix(')')).unwrap()
    ))
}

const RUN: &str = r#"(func $run (export "run") (param "system" u32) (canon lift (core func $main "run")))"#;

fn messages(component: &[u8]) -> Vec<String> {
    validate(component, &[]).unwrap_err().into_iter().map(|refusal| refusal.message).collect()
}

#[test]
fn what_is_not_a_component() {
    for bytes in [&b""[..], b"\0asm", b"(module)", b"\x7fELF\x02\x01\x01\0\0"] {
        assert_contains(&messages(bytes)[0], "not WebAssembly");
        assert_contains(&componentize(bytes).unwrap_err().message, "not WebAssembly");
    }
    assert_contains(&messages(&assemble(&wat::module("")))[0], "a core WebAssembly module, not a component");
}

#[test]
fn no_truncation_or_changed_byte_makes_loading_panic() {
    let intact =
        build(r#"(func (export "run") (param i32) (call $rows.read (i32.const 0) (i32.const 8)))"#).component;
    let mut survivors = 0;
    for position in 0..intact.len() {
        assert!(validate(&intact[..position], &[]).is_err());
        for change in [1, 0x80, 0xff] {
            let mut damaged = intact.clone();
            damaged[position] ^= change;
            if validate(&damaged, &[]).is_ok() {
                // What validates must also compile and link, or peers could disagree about it.
                SANDBOXES[2].load(&damaged, &[], 1 << 30).unwrap();
                survivors += 1;
            }
        }
    }
    assert!(survivors > 0);
}

#[test]
fn unknown_imports_are_named() {
    let wasi = refusal(r#"(import "wasi_snapshot_preview1" "clock_time_get" (func))"#);
    assert_eq!(
        wasi.message,
        "the code imports `clock_time_get` from `wasi_snapshot_preview1`, but mods get no WASI"
    );
    assert_contains(&refusal(r#"(import "env" "a\1bb" (func))"#).message, "`a\\u{1b}b` from `env`");
    assert_contains(&refusal(r#"(import "modstep:sim/game@1.0.0" "clock" (func))"#).message, "clock");
    assert_contains(&refusal(r#"(import "modstep:sim/game@1.0.0" "step" (func))"#).message, "step");

    let imports = r#"(import "wasi:io/streams@0.2.0" (instance (export "stream" (type (sub resource)))))
        (import "modstep:sim/game@2.0.0" (instance)) (import "now" (func))"#;
    let messages = messages(&component(imports, "", RUN));
    assert_eq!(messages.len(), 3);
    for (message, name) in
        messages.iter().zip(["`wasi:io/streams@0.2.0`", "`modstep:sim/game@2.0.0`", "`now`"])
    {
        assert_contains(message, name);
    }
}

#[test]
fn any_compatible_version_loads_if_its_functions_are_offered() {
    let importing = |function| {
        component(&format!(r#"(import "modstep:sim/game@1.7.2" (instance (export {function})))"#), "", RUN)
    };
    SANDBOXES[2].load(&importing(r#""step" (func (result u64))"#), &[], MEMORY_BYTES).unwrap();
    assert_contains(
        &messages(&importing(r#""weather" (func)"#))[0],
        "this version of modstep does not offer",
    );
    assert_eq!(
        messages(&importing(r#""step" (func (result (list u8)))"#)),
        [
            "the import `step` of `modstep:sim/game@1.7.2` is `func() -> list<u8>`, but must be `func() -> u64`"
        ]
    );
}

#[test]
fn exports_must_be_there_and_of_the_right_type() {
    assert_contains(
        &componentize(&assemble("(module)")).unwrap_err().message,
        "does not export the function `describe`",
    );
    assert_contains(&refusal(r#"(func (export "run") (param i64))"#).message, "run");
    assert_eq!(messages(&component("", "", "")), ["the code does not export the function `run`"]);
    assert_eq!(
        messages(&component("", "", &RUN.replace("u32", "s32"))),
        ["the export `run` is `func(s32)`, but must be `func(u32)`"]
    );
    let later =
        format!(r#"{RUN} (func (export "later") (param "x" u32) (canon lift (core func $main "run")))"#);
    assert!(validate(&component("", "", &later), &[]).is_ok());
}

#[test]
fn floats_are_traced_to_their_functions() {
    let fields = "(func $_ZN6plague6spread17h0123456789abcdefE (drop (f64.sqrt (f64.const 2))))
        (func $fine) (func $lanes (drop (f32x4.abs (v128.const i64x2 0 0)))) (func (param f32))";
    let floats = refusal(fields);
    assert_eq!(
        floats.message,
        "the code uses floats in function `plague::spread` (F64Const), function `lanes` (F32x4Abs), function 3 (a variable)"
    );
    assert_contains(&floats.fix, "`Fx`");
    assert_contains(&refusal("(global f32 (f32.const 1))").message, "float");
    assert_contains(&refusal("(type (func (result f64)))").message, "float");
    assert_contains(&refusal(&"(func (local f32))".repeat(20)).message, "and 12 more");
}

#[test]
fn every_problem_is_reported_at_once() {
    let all = messages(&component(r#"(import "other:game/api" (instance))"#, "(func $half (local f32))", ""));
    assert_eq!(all.len(), 3, "{all:?}");
    assert_contains(&all[1], "function `half`");
}

#[test]
fn features_outside_the_list_are_refused() {
    for fields in [
        "(func $f (return_call $f))",
        "(func (drop (i32.atomic.load (i32.const 0))))",
        "(func (drop (i8x16.relaxed_swizzle (v128.const i64x2 0 0) (v128.const i64x2 0 0))))",
        "(func (local externref))",
        "(func (block (try_table)))",
        "(type (struct))",
        "(type $t (func)) (func (param (ref $t)))",
        "(global i32 (i32.add (i32.const 1) (i32.const 2)))",
        r#"(memory (export "memory") 1 1 shared)"#,
        r#"(memory (export "memory") 1 (pagesize 1))"#,
        "(table i64 1 funcref)",
    ] {
        assert_contains(
            &messages(&component("", fields, RUN))[0],
            "a WebAssembly feature that mods may not use",
        );
    }
    assert_contains(&refusal("(func $f (return_call $f))").message, "function `f` uses");
}

#[test]
fn features_on_the_list_run_alike_everywhere() {
    let guest = Everywhere::new(
        r#"(data $bytes "\ff") (table 1 funcref) (elem declare func $pair)
        (func $pair (result i64 i64) (i64.mul_wide_s (i64.const -3) (i64.const 0x4000000000000000)))
        (func (export "run") (param i32) (local i64 i64)
          (table.set (i32.const 0) (ref.func $pair))
          (call_indirect (result i64 i64) (i32.const 0)) (local.set 2) (local.set 1)
          (i64.store (i32.const 0) (local.get 1)) (i64.store (i32.const 8) (local.get 2))
          (v128.store (i32.const 16) (i64x2.add (v128.load (i32.const 0)) (v128.const i64x2 1 1)))
          (memory.init $bytes (i32.const 32) (i32.const 0) (i32.const 1))
          (i64.store (i32.const 32) (i64.extend8_s (i64.load (i32.const 32))))
          (call $rows.write (i32.const 0) (i32.const 16) (i32.const 3)))"#,
    );
    assert_eq!(guest.run(0).host.calls, ["write(0, [4611686018427387905, 0, -1])"]);
}

#[test]
fn only_a_plain_wrapper_is_allowed() {
    for (more, what) in [
        ("(component)", "a nested component"),
        ("(core instance (instantiate $main))", "two instances of one core module"),
        ("(core func (canon lower (func $run)))", "a call of one of its own exports"),
        ("(type (tuple u8 u8))", "a type of a kind"),
        ("(type (resource (rep i32)))", "a type of a kind"),
        ("(core func (canon backpressure.inc))", "a built-in function"),
        ("(instance)", "a kind of section"),
        (r#"(export "code" (core module $main))"#, "an export that is not a function"),
    ] {
        assert_contains(&messages(&component("", "", &format!("{RUN} {more}")))[0], what);
    }
}

#[test]
fn much_static_data_earns_a_warning() {
    let facts = |bytes| {
        let fields = format!(r#"(memory (export "memory") 2) (data (i32.const 0) "{}")"#, "x".repeat(bytes));
        validate(&build(&fields).component, &[]).unwrap()
    };
    assert_eq!(facts(65_536).warnings, []);
    let facts = facts(65_537);
    assert_eq!((facts.data_bytes, facts.memory_bytes), (65_537, 131_072));
    assert_contains(&facts.warnings[0].message, "65 KiB of static data");
}

#[test]
fn names_and_custom_sections_stay_out_of_the_component() {
    let here = build(r#"(func $_ZN1a1f17h0123456789abcdefE) (@custom ".debug_str" "/home/a/mod")"#);
    let there = build(r#"(func $_ZN1a1f17hfedcba9876543210E) (@custom ".debug_str" "/srv/mod")"#);
    assert_eq!(here, there);
    assert_eq!(here.names, b"0 0 a::f\n");
    assert_eq!(build("(func $other)").component, here.component);
    assert_eq!(componentize(&here.component).unwrap().component, here.component);
}

#[test]
fn names_that_make_no_sense_change_nothing_but_the_backtrace() {
    let built = build(r#"(func (export "run") (param i32) unreachable)"#);
    let fault = |names: &[u8]| {
        let code = SANDBOXES[2].load(&built.component, names, MEMORY_BYTES).unwrap();
        run(&code, &[0], Mock::new(FUEL)).fault().lines().nth(1).unwrap().to_owned()
    };
    assert_eq!(fault(b"\xff\n0\n0 x y\n99999999999 0 z"), "  in function 0");
    assert_eq!(fault(b"junk\r\n0 0 a\x1bb\r\n"), "  in a\\u{1b}b");
}
