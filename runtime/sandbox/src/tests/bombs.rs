//! What would stall the compiler is refused before it starts.

use super::shapes::{SHAPES, fields};
use super::*;
use crate::{limits, validate};

#[test]
fn every_hard_shape_passes_when_small_and_is_refused_when_large() {
    for (name, shape) in SHAPES {
        build(&fields(&shape(2), 1));
        let size = if *name == "many nested loops" || name.starts_with("wide") { 9_000 } else { 45_000 };
        assert_contains(&refusal(&fields(&shape(size), 1)).message, "and the limit is");
    }
}

#[test]
fn each_limit_is_named_when_it_is_passed() {
    let past = |limit: limits::Limit, part: &str| part.repeat(limit.max as usize + 1);
    let function = |body: String| format!("(func $f {body})");
    let branch = "(br_if 0 (i32.const 0))";
    for (limit, fields) in [
        (limits::MEMORIES, "(memory 1)".to_owned()),
        (limits::MEMORY_BYTES, r#"(memory (export "memory") 16385)"#.to_owned()),
        (limits::TABLES, past(limits::TABLES, "(table 1 funcref)")),
        (limits::TABLE_ELEMENTS, format!("(table {} funcref)", limits::TABLE_ELEMENTS.max + 1)),
        (limits::SEGMENTS, past(limits::SEGMENTS, r#"(data "")"#)),
        (limits::SEGMENT_ELEMENTS, format!("(elem func {})", past(limits::SEGMENT_ELEMENTS, "0 "))),
        (limits::DATA_BYTES, format!(r#"(data "{}")"#, past(limits::DATA_BYTES, "x"))),
        (limits::GLOBALS, past(limits::GLOBALS, "(global i32 (i32.const 0))")),
        (limits::LINKS, (0..limits::LINKS.max).map(|i| format!(r#"(export "e{i}" (func 0))"#)).collect()),
        (limits::TYPES, past(limits::TYPES, "(type (func))")),
        (limits::TYPE_VALUES, format!("(type (func {}))", past(limits::TYPE_VALUES, "(param i32)"))),
        (limits::FUNCTIONS, past(limits::FUNCTIONS, "(func)")),
        (
            limits::CODE_BYTES,
            function("(drop (v128.const i64x2 0 0))".repeat(6_000)).replace("$f", "").repeat(19),
        ),
        (limits::WORK, format!("(func {})", branch.repeat(1_000)).repeat(200)),
        (limits::BODY_BYTES, function(past(limits::BODY_BYTES, "nop "))),
        (limits::LOCALS, function(past(limits::LOCALS, "(local i32)"))),
        (limits::OPERANDS, function(past(limits::OPERANDS, "(i32.const 0)") + "unreachable")),
        (limits::LOOPS, function(past(limits::LOOPS, "(loop)"))),
        (limits::LOOP_DEPTH, function(past(limits::LOOP_DEPTH, "loop ") + &past(limits::LOOP_DEPTH, "end "))),
        (
            limits::BLOCK_DEPTH,
            function(past(limits::BLOCK_DEPTH, "block ") + &past(limits::BLOCK_DEPTH, "end ")),
        ),
        (limits::BRANCHES, function(past(limits::BRANCHES, branch))),
        (limits::BRANCHES_BY_VARIABLES, function("(local i32)".repeat(1_000) + &branch.repeat(1_001))),
    ] {
        assert_contains(
            &refusal(&fields).message,
            &format!("{}, and the limit is {}", limit.what, limit.max),
        );
    }
    let lifts = r#"(core module (func (export "f"))) (core instance (instantiate 0))
        (alias core export 0 "f" (core func)) (type (func))"#;
    for (limit, component) in [
        (limits::SECTIONS, past(limits::SECTIONS, r#"(@custom "note" "")"#)),
        (limits::MODULES, past(limits::MODULES, "(core module)")),
        (limits::WRAPPER_BYTES, past(limits::WRAPPER_BYTES, "(type u8)")),
        (
            limits::CANONICAL_FUNCTIONS,
            lifts.to_owned()
                + &past(limits::CANONICAL_FUNCTIONS, "(canon lift (core func 0) (func (type 0)))"),
        ),
    ] {
        assert_contains(
            &validate(&assemble(&format!("(component {component})")), &[]).unwrap_err()[0].message,
            limit.what,
        );
    }
    assert_contains(
        &componentize(&vec![0; limits::FILE_BYTES.max as usize + 1]).unwrap_err().message,
        "the limit is",
    );
}

#[test]
fn components_that_double_at_each_level_are_refused() {
    let nested = (0..40).fold(String::new(), |inner, _| {
        format!("(component {inner}) (instance (instantiate 0)) (instance (instantiate 0))")
    });
    let types: String = (0..40).map(|i| format!("(type (tuple {i} {i}))")).collect();
    for text in [nested, format!("(type u8) {types}")] {
        assert_contains(
            &validate(&assemble(&format!("(component {text})")), &[]).unwrap_err()[0].message,
            "mods may not",
        );
    }
}

/// Wasmparser would need megabytes of stack to read these.
#[test]
fn types_nested_without_end_are_refused_unread() {
    for kind in [0x41, 0x42] {
        let types = [vec![1], [kind, 1, 1].repeat(5_400), vec![kind, 0]].concat();
        let mut component = wasm_encoder::Component::new();
        component.section(&wasm_encoder::RawSection { id: 7, data: &types });
        let small_stack = std::thread::Builder::new().stack_size(256 << 10);
        let refusals =
            small_stack.spawn(move || validate(component.as_slice(), &[])).unwrap().join().unwrap();
        assert_contains(&refusals.unwrap_err()[0].message, "a type of a kind");
    }
}

#[test]
fn the_docs_list_every_limit() {
    let page = include_str!("../../../../docs/security.md").replace(',', "");
    for limits::Limit { what, max, .. } in limits::ALL {
        assert!(page.contains(&format!("| {what} | {max} |")), "docs/security.md lacks {max} {what}");
    }
}
