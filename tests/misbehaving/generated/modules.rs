//! Wasm for scripts: one interpreter that fetches them from a service, or a module that has them as its code.
//!
//! | Address | Holds |
//! |---|---|
//! | 8 | the address and the length of the last answer |
//! | 16, 24, 40, 48 | the current row, the last spawned entity, a target that was given as a number, the last roll |
//! | 1,024 | the script |
//! | 3,072 | text |
//! | 4,096 | cells for the host, which are zero between operations |
//! | 24,576 | what a serial system gives back |
//! | 32,768 and 40,960 | the tile's entities, and those that were found |
//! | 65,536 | answers |

use std::fmt::Write;

use modstep_sandbox::componentize;

use super::super::wat_text;
use super::operations::{OPERATIONS, Script};

const HELPERS: &str = r#"
(memory (export "memory") 2)
(data (i32.const 3072) "base\0a\1b[m\ff")
(global $rows (mut i32) (i32.const 0))
(global $found (mut i32) (i32.const 0))
(global $count (mut i32) (i32.const 0))
(global $step (mut i64) (i64.const 0))
(func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) i32.const 65536)
(func $first_row (call $rows.next-row (i32.const 0) (i32.const 0) (i32.const 8)))
(func $recurse (call $recurse))
(func $text (param i64) (result i32) (i32.add (i32.const 3072) (i32.wrap_i64 (local.get 0))))
(func $value (param $value i64) (result i64)
  (if (i64.eq (local.get $value) (i64.const 10)) (then (return (i64.load (i32.const 16)))))
  (if (i64.eq (local.get $value) (i64.const 11)) (then (return (i64.load (i32.const 24)))))
  (if (i64.eq (local.get $value) (i64.const 14)) (then (return (i64.load (i32.const 48)))))
  (local.get $value))
(func $cells (param $offset i64) (param $value i64) (result i32)
  (i64.store offset=4096 (i32.wrap_i64 (i64.shl (local.get $offset) (i64.const 3))) (call $value (local.get $value)))
  (i32.const 4096))
(func $targets (param $kind i64) (result i32)
  (if (i64.eq (local.get $kind) (i64.const 12)) (then (global.set $count (global.get $rows)) (return (i32.const 32768))))
  (if (i64.eq (local.get $kind) (i64.const 13)) (then (global.set $count (global.get $found)) (return (i32.const 40960))))
  (global.set $count (i32.const 1))
  (i64.store (i32.const 40) (call $value (local.get $kind)))
  (i32.const 40))
(func $keep_found
  (global.set $found (i32.load (i32.const 12)))
  (memory.copy (i32.const 40960) (i32.const 65536) (i32.shl (global.get $found) (i32.const 3))))
(func $emit (param $effect i64) (param $subject i64) (param $targets i64) (param $width i64) (param $offset i64) (param $value i64)
  (call $effects.emit (i32.wrap_i64 (local.get $effect)) (local.get $subject) (call $targets (local.get $targets)) (global.get $count)
    (call $cells (local.get $offset) (local.get $value)) (i32.mul (global.get $count) (i32.wrap_i64 (local.get $width))))
  (drop (call $cells (local.get $offset) (i64.const 0))))
(func $rewrite (param $parameter i32) (param $amount i64) (local $at i32)
  (call $rows.read (local.get $parameter) (i32.const 8))
  (local.set $at (i32.shl (i32.load (i32.const 12)) (i32.const 3)))
  (loop (if (local.get $at) (then
    (local.set $at (i32.sub (local.get $at) (i32.const 8)))
    (i64.store offset=65536 (local.get $at) (i64.add (i64.load offset=65536 (local.get $at)) (local.get $amount)))
    (br 1))))
  (call $rows.write (local.get $parameter) (i32.const 65536) (i32.load (i32.const 12))))
(func $is_due (param $period i64) (result i32)
  (i64.eqz (i64.rem_u (i64.add (global.get $step) (i64.load32_u (i32.const 16))) (local.get $period))))
(func $next (param $takes_rows i32) (param $returned i32) (result i32)
  (if (local.get $takes_rows)
    (then (call $rows.next-row (i32.const 24576) (select (local.get $returned) (i32.const 0) (global.get $rows)) (i32.const 8))
      (global.set $rows (i32.ne (i32.load (i32.const 12)) (i32.const 0))))
    (else (global.set $rows (call $rows.next-tile))
      (if (global.get $rows) (then (call $rows.read (i32.const 0) (i32.const 8))))))
  (memory.copy (i32.const 32768) (i32.const 65536) (i32.shl (global.get $rows) (i32.const 3)))
  (i64.store (i32.const 16) (i64.load (i32.const 32768)))
  (i64.store (i32.const 24) (i64.const 0))
  (global.set $found (i32.const 0))
  (global.get $rows))
(func $begin (global.set $rows (i32.const 0)) (global.set $step (call $game.step))
  (memory.fill (i32.const 24576) (i32.const 0) (i32.const 256)))
"#;

/// The cells of a script, as the interpreter gets them from its service.
pub fn encode(script: &Script) -> Vec<i64> {
    let mut cells = vec![0, script.takes_rows.into(), script.returned_cells];
    for action in &script.actions {
        cells.extend(
            [action.operation as i64, action.period, action.repeats].into_iter().chain(action.operands),
        );
    }
    cells[0] = cells.len() as i64 - 1;
    cells.resize(256, 0);
    cells
}

fn text(code: &str) -> String {
    let mut fields = format!("{HELPERS} {code}");
    let operands = ["a", "b", "c", "d", "e", "f"].map(|name| format!("(param ${name} i64)")).concat();
    for (number, operation) in OPERATIONS.iter().enumerate() {
        _ = write!(fields, "(func $operation{number} {operands} {})", operation.code);
    }
    wat_text::module(&fields)
}

fn component(text: &str) -> Vec<u8> {
    componentize(&wat::parse_str(text).unwrap()).unwrap().component
}

pub fn interpreter_text() -> String {
    let functions: String = (0..OPERATIONS.len()).map(|number| format!(" $operation{number}")).collect();
    let operands: String =
        (3..9).map(|cell| format!("(i64.load offset={} (local.get $at))", 8 * cell)).collect();
    text(&format!(
        r#"(table funcref (elem {functions}))
        (func $perform (param $at i32) (local $left i64)
          (if (call $is_due (i64.load offset=8 (local.get $at))) (then
            (local.set $left (i64.load offset=16 (local.get $at)))
            (loop (call_indirect (param i64 i64 i64 i64 i64 i64) {operands} (i32.load (local.get $at)))
              (br_if 0 (i64.gt_s (local.tee $left (i64.sub (local.get $left) (i64.const 1))) (i64.const 0)))))))
        (func (export "run") (param $system i32) (local $at i32) (local $end i32)
          (call $begin)
          (i64.store (i32.const 40) (i64.extend_i32_u (local.get $system)))
          (call $game.call (i64.const 9000) (i32.const 40) (i32.const 1) (i32.const 8))
          (memory.copy (i32.const 1024) (i32.const 65536) (i32.const 2048))
          (local.set $end (i32.add (i32.const 1032) (i32.shl (i32.load (i32.const 1024)) (i32.const 3))))
          (loop $rows (if (call $next (i32.load (i32.const 1032)) (i32.load (i32.const 1040))) (then
            (local.set $at (i32.const 1048))
            (loop $actions (br_if $rows (i32.ge_u (local.get $at) (local.get $end)))
              (call $perform (local.get $at))
              (local.set $at (i32.add (local.get $at) (i32.const 72)))
              (br $actions))))))"#
    ))
}

pub fn interpreter() -> Vec<u8> {
    component(&interpreter_text())
}

/// A whole mod, which describes itself and needs no service for its scripts.
pub fn compile(description: &str, scripts: &[Script]) -> Vec<u8> {
    let mut systems = String::new();
    for (number, Script { takes_rows, returned_cells, actions }) in scripts.iter().enumerate() {
        let mut body = String::new();
        for action in actions {
            let operands = action.operands.map(|operand| format!("(i64.const {operand})")).concat();
            _ = write!(
                body,
                "(if (call $is_due (i64.const {})) (then (local.set $left (i32.const {}))
                  (loop (call $operation{} {operands}) (br_if 0 (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))))",
                action.period, action.repeats, action.operation
            );
        }
        _ = write!(
            systems,
            "(if (i32.eq (local.get $system) (i32.const {number})) (then
              (loop (if (call $next (i32.const {}) (i32.const {returned_cells})) (then {body} (br 1))))))",
            u8::from(*takes_rows)
        );
    }
    let data: String = description.bytes().map(|byte| format!("\\{byte:02x}")).collect();
    component(&text(&format!(
        r#"(data (i32.const 65536) "{data}")
        (func (export "describe") (result i32)
          (i32.store (i32.const 0) (i32.const 65536)) (i32.store (i32.const 4) (i32.const {})) i32.const 0)
        (func (export "run") (param $system i32) (local $left i32) (call $begin) {systems})"#,
        description.len()
    )))
}
