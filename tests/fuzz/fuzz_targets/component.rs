//! A component is refused, or else flattens into a valid module.
//!
//! The sandbox's modules that need no wasmtime are compiled here, which spares the fuzzer Cranelift.

#![no_main]
#![allow(dead_code)]

#[path = "../../../runtime/sandbox/src/abi.rs"]
mod abi;
#[path = "../../../runtime/sandbox/src/flatten/mod.rs"]
mod flatten;
#[path = "../../../runtime/sandbox/src/function.rs"]
mod function;
#[path = "../../../runtime/sandbox/src/instruction.rs"]
mod instruction;
#[path = "../../../runtime/sandbox/src/limits.rs"]
mod limits;
#[path = "../../../runtime/sandbox/src/names.rs"]
mod names;
#[path = "../../../runtime/sandbox/src/outline.rs"]
mod outline;
#[path = "../../../runtime/sandbox/src/pins.rs"]
mod pins;
#[path = "../../../runtime/sandbox/src/prices.rs"]
mod prices;
#[path = "../../../runtime/sandbox/src/refusal.rs"]
mod refusal;
#[path = "../../../runtime/sandbox/src/validate.rs"]
mod validate;
#[path = "../../../runtime/sandbox/src/world.rs"]
mod world;

use wasmparser::Validator;

libfuzzer_sys::fuzz_target!(|component: &[u8]| {
    if let Ok(survey) = validate::survey(component, &names::Names::new(component, &[])) {
        let flattened = flatten::flatten(component, &survey).unwrap();
        Validator::new_with_features(flatten::FEATURES).validate_all(&flattened.module).map(drop).unwrap();
    }
});
