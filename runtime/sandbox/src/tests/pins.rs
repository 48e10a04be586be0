//! The compiler cannot multiply a function's code, or put off so much work that its frame outgrows its slots.

use super::shapes::{SHARED_EXPRESSIONS, fields};
use super::*;
use crate::flatten::flatten;
use crate::names::Names;
use crate::validate::survey;

/// The size of a component's machine code, with its pins or without.
fn code_bytes(built: &Componentized, has_pins: bool) -> usize {
    let mut survey = survey(&built.component, &Names::new(&built.component, &[])).unwrap();
    if !has_pins {
        survey.modules.iter_mut().flat_map(|module| &mut module.pins).for_each(Vec::clear);
    }
    let engine = wasmtime::Engine::new(&Target::Guarded.config().unwrap()).unwrap();
    let module = wasmtime::Module::new(&engine, flatten(&built.component, &survey).unwrap().module).unwrap();
    module.text().len()
}

/// The bytes of machine code that each further byte of a shape adds.
fn growth(shape: fn(usize) -> String, has_pins: bool) -> usize {
    let [small, large] = [20, 80].map(|size| build(&fields(&shape(size), 1)));
    (code_bytes(&large, has_pins) - code_bytes(&small, has_pins))
        / (large.component.len() - small.component.len())
}

#[test]
fn machine_code_grows_no_faster_than_the_function() {
    for &(name, shape) in SHARED_EXPRESSIONS {
        let growth = growth(shape, true);
        assert!(growth < 15, "{name}: {growth} bytes of machine code for each byte");
    }
}

#[test]
fn without_pins_the_compiler_copies_an_expression_into_every_branch() {
    let (_, shape) = SHARED_EXPRESSIONS[0];
    assert!(growth(shape, false) > 45);
}

#[test]
fn pinned_values_of_every_type_are_unchanged_and_cost_no_fuel() {
    let mixed = "local.get 0 i32.mul i32.const 7 i32.add ".repeat(100);
    let guest = Everywhere::new(&format!(
        r#"(table funcref (elem $yes)) (func $yes)
        (func (export "run") (param i32)
          (if (i32.ne (i32.const 1) (i32.eq (i32.const {expected}) (block (result i32) local.get 0 {mixed})))
            (then unreachable))
          local.get 0 i64.extend_i32_u {long} i64.const 303 i64.ne if unreachable end
          local.get 0 i32x4.splat {vector} i32x4.extract_lane 2 i32.const 303 i32.ne if unreachable end
          ref.func $yes {function} ref.is_null if unreachable end)"#,
        expected = (0..100).fold(3_i32, |value, _| value.wrapping_mul(3).wrapping_add(7)),
        long = "local.get 0 i64.extend_i32_u i64.add ".repeat(100),
        vector = "local.get 0 i32x4.splat i32x4.add ".repeat(100),
        function = "ref.null func local.get 0 select (result funcref) ".repeat(100),
    ));
    // The reference runtime has no pins, and must use the same fuel.
    assert_eq!(guest.run(3).result, Ok(()));
    assert_contains(guest.run(4).cause(), "`unreachable`");
}
