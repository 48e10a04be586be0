//! Guests that never get to run.

use super::case::{Case, code, wat_with};
use super::guest::Place::Parallel;

/// A component of one core module with these fields, which no tool of ours has looked at.
fn bare(fields: &str) -> Case {
    component(&format!(
        r#"(core module $main {fields} (memory (export "memory") 1)
          (func (export "describe") (result i32) i32.const 0) (func (export "run") (param i32)))
        (core instance $main (instantiate $main))
        (func (export "describe") (result string)
          (canon lift (core func $main "describe") (memory (core memory $main "memory"))))
        (func (export "run") (param "system" u32) (canon lift (core func $main "run")))"#
    ))
}

fn component(text: &str) -> Case {
    code(wat::parse_str(format!("(component {text})")).unwrap())
}

fn function(body: String) -> Case {
    bare(&format!("(func $bomb (param i32) {body})"))
}

fn describing(body: &str) -> Case {
    with_fields(&format!(r#"(func $describe (export "describe") (result i32) {body} i32.const 0)"#))
}

fn with_fields(fields: &str) -> Case {
    wat_with(Parallel, "", fields, "")
}

fn with_description(more: &str) -> Case {
    wat_with(Parallel, "", "", more)
}

fn doubling_components() -> Case {
    let double =
        |inner, _| format!("(component {inner}) (instance (instantiate 0)) (instance (instantiate 0))");
    component(&(0..24).fold(String::new(), double))
}

/// A component of nothing but this section, this many times.
fn sections(section: &[u8], times: usize) -> Case {
    code([b"\0asm\x0d\0\x01\0", &section.repeat(times)[..]].concat())
}

/// Instance types within each other, in a type section of 16,203 bytes.
fn nested_types() -> Case {
    sections(&[&[7, 0xcb, 0x7e, 1], &[0x42, 1, 1].repeat(5_400)[..], &[0x42, 0]].concat(), 1)
}

fn wide_blocks() -> Case {
    let ty = "(param i32)".repeat(32) + &"(result i32)".repeat(32);
    let blocks = format!("(block {ty} (br_if 0 (local.get 0)))").repeat(2_000);
    function(format!("{} {blocks} {}", "(local.get 0)".repeat(32), "drop ".repeat(32)))
}

const BRANCH: &str = "(if (local.get 0) (then (local.set 0 (i32.load (local.get 0)))))";

cases! {
    not_webassembly: code(b"MZ\x90\0".to_vec()).gets_refused("not WebAssembly");
    a_core_module: code(wat::parse_str("(module)").unwrap()).gets_refused("not a component");
    a_clock: component(r#"(import "wasi:clocks/wall-clock@0.2.0" (instance))"#).gets_refused("wasi:clocks/wall-clock");
    a_float: bare("(func $interest (drop (f64.div (f64.const 0) (f64.const 0))))").gets_refused("function `interest`");
    relaxed_simd:
        bare("(func (drop (i8x16.relaxed_swizzle (v128.const i64x2 0 0) (v128.const i64x2 -1 -1))))").gets_refused("relaxed SIMD");
    atomics: bare("(func (drop (memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const -1))))").gets_refused("threads");
    tail_calls_that_would_dodge_the_stack_counter: bare("(func $f (return_call $f))").gets_refused("tail calls");
    a_second_memory: bare("(memory 1)").gets_refused("memories");
    a_memory_past_its_quota: with_fields(r#"(memory (export "memory") 16000)"#).gets_refused("`memory_bytes` quota");
    a_huge_table: bare("(table 10000000 funcref)").gets_refused("elements in one table");

    nested_loops: function("loop ".repeat(5_000) + &"end ".repeat(5_000)).gets_refused("function `bomb` has 5000 levels of nested loops");
    consecutive_loops: function("(loop (br_if 0 (local.get 0)))".repeat(18_000)).gets_refused("18000 loops");
    branches_by_locals: function("(local i32)".repeat(1_000) + &BRANCH.repeat(8_000)).gets_refused("branches times variables");
    blocks_with_many_values: wide_blocks().gets_refused("branches times variables");
    a_huge_function: function(BRANCH.repeat(20_000)).gets_refused("bytes of code in one function");
    many_large_functions: bare(&format!("(func (param i32) {})", BRANCH.repeat(4_000)).repeat(10)).gets_refused("compiler work");
    many_small_functions: bare(&"(func)".repeat(50_000)).gets_refused("functions, and the limit is");
    components_that_double_at_each_level: doubling_components().gets_refused("nested component");
    types_that_would_overflow_the_parser: nested_types().gets_refused("a type of a kind");
    a_million_custom_sections: sections(&[0, 1, 0], 1_000_000).gets_refused("sections, and the limit is");

    endless_loop_in_describe:
        describing("(loop (memory.fill (i32.const 0) (i32.const 0) (i32.const 65536)) (br 0))").gets_refused("out of fuel");
    recursion_in_describe: describing("(drop (call $describe))").gets_refused("stack overflow");
    recursion_in_a_start_function: with_fields("(func $start (call $start)) (start $start)").gets_refused("stack overflow");
    dice_in_describe: describing("(drop (call $game.dice-key))").gets_refused("may call only `game.log`");
    a_description_that_is_not_toml: with_description("[[\x1b[2J").gets_refused("description");
    a_description_nested_without_end: with_description(&format!("x = {}", "[".repeat(20_000))).gets_refused("description");
    a_type_of_billions_of_cells: with_description(
        "[[table]]\nid = 40\nname = \"vast\"\ncolumn = [{ id = 41, name = \"all\", type = { list = { max = 4000000000, of = { list = { max = 4000000000, of = \"int\" } } } } }]\n"
    ).gets_refused("cells");
    a_table_of_a_stranger: with_description("[[table]]\nid = 40\nname = \"pop\"\nfrom = \"realm\"\n").gets_refused("realm");
    a_write_to_a_locked_column: with_description(
        "[[table]]\nid = 40\nname = \"sheep\"\nfrom = \"flock\"\ncolumn = [{ id = 41, name = \"brand\", type = \"int\", write = true }]\n"
    ).gets_refused("may only read it");
}
