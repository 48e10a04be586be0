//! A component is refused, or else is still valid once it is instrumented.
//!
//! The sandbox's modules that need no wasmtime are compiled here, which spares the fuzzer Cranelift.

#![no_main]
#![allow(dead_code)]

#[path = "../../../runtime/sandbox/src/function.rs"]
mod function;
#[path = "../../../runtime/sandbox/src/instrument.rs"]
mod instrument;
#[path = "../../../runtime/sandbox/src/limits.rs"]
mod limits;
#[path = "../../../runtime/sandbox/src/names.rs"]
mod names;
#[path = "../../../runtime/sandbox/src/outline.rs"]
mod outline;
#[path = "../../../runtime/sandbox/src/refusal.rs"]
mod refusal;
#[path = "../../../runtime/sandbox/src/validate.rs"]
mod validate;
#[path = "../../../runtime/sandbox/src/world.rs"]
mod world;

use refusal::Refusal;
use wasmparser::Validator;

libfuzzer_sys::fuzz_target!(|component: &[u8]| {
    if let Ok(survey) = validate::survey(component, &names::Names::new(component, &[]))
        && let Ok(instrumented) = instrument::instrument(component, &survey.modules)
    {
        Validator::new_with_features(limits::FEATURES).validate_all(&instrumented).map(drop).unwrap();
    }
});
