//! LLVM's early reads of a wide instruction's upper half are corrected, and nothing else is touched.

use super::*;
use crate::mend_llvm_output;

/// A module that writes the cell that `expression` gives. Its local 1 is 3, and its local 2 is 2⁶³.
fn writing(expression: &str) -> Vec<u8> {
    assemble(&wat::module(&format!(
        r#"(func $named (export "run") (param i32) (local i64 i64)
          (local.set 1 (i64.const 3)) (local.set 2 (i64.const 0x8000000000000000))
          i32.const 0 {expression} i64.store
          (call $rows.write (i32.const 0) (i32.const 0) (i32.const 1)))"#
    )))
}

fn result(module: &[u8]) -> String {
    let built = componentize(module).unwrap();
    assert_contains(str::from_utf8(&built.names).unwrap(), "named");
    run(&load(&SANDBOXES[0], &built), &[0], Mock::new(FUEL)).host.calls.concat()
}

#[test]
fn an_early_read_gets_the_upper_half() {
    // 3 × 2⁶³ has the upper half 1, and the lower half 2⁶³.
    let product = "local.get 1 local.get 2 i64.mul_wide_u local.set 1";
    let sum = "local.get 2 i64.const 7 local.get 2 i64.const 0 i64.add128 local.set 1";
    for (expression, before, after) in [
        (format!("local.get 1 {product} i64.const 63 i64.shr_u i64.add"), 4, 2),
        (format!("local.get 1 i64.const -5 {sum} i64.eqz select"), 3, 8),
        (
            format!(
                "local.get 1 i32.const 1 local.get 1 {sum} i64.add i64.const 8 i64.eq i32.and i64.extend_i32_u i64.mul"
            ),
            0,
            8,
        ),
        // LLVM may use the local for something else in between, and for the upper half of another instruction.
        (
            format!(
                "local.get 1 i64.const 3 local.tee 1 local.get 2 i64.mul_wide_u local.set 1 drop {sum} i64.add"
            ),
            3,
            8,
        ),
    ] {
        let module = writing(&expression);
        assert_eq!(result(&module), format!("write(0, [{before}])"));
        assert_eq!(result(&mend_llvm_output(&module).unwrap()), format!("write(0, [{after}])"));
    }
}

#[test]
fn correct_code_is_left_alone() {
    for expression in [
        "local.get 1 local.get 2 i64.mul_wide_u local.set 1 local.get 1 i64.add",
        "local.get 2 local.get 1 local.get 1 i64.mul_wide_u local.set 1 i64.add",
        "local.get 1 i64.const 1 i64.add local.get 2 local.get 2 i64.mul_wide_s local.set 1 i64.add",
        "local.get 1 i64.const 5 local.set 1",
    ] {
        let module = writing(expression);
        assert!(*mend_llvm_output(&module).unwrap() == module, "{expression}");
    }
}
