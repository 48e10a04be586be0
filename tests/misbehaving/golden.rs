//! The golden vectors hold as wasm32 under wasmtime, as they do natively.

#[path = "../guests/golden/src/fingerprints.rs"]
mod fingerprints;

use modstep::Script;

use super::machines;
use super::trace::Trace;
use crate::support::{Scratch, repository};

#[test]
fn numbers_and_fingerprints_are_the_same_in_a_guest() {
    let (scratch, source) = (Scratch::new(), repository("tests/guests/golden"));
    scratch.modstep(["build", source.to_str().unwrap(), "-o", "golden.mod"]).succeeds();
    let path =
        scratch.write("pack.toml", "[pack]\nname = \"test\"\n[mods]\ngolden = { path = \"golden.mod\" }\n");
    let (trace, pack) = Trace::everywhere(&path, &Script::new(), 1);
    assert_eq!(trace.faults, []);
    assert_eq!(trace.figures[0]["golden.passed.numbers"], modstep_core::golden::check().unwrap() as i64);
    assert_eq!(trace.figures[0]["golden.passed.fingerprints"], fingerprints::check() as i64);
    machines::replay(&scratch, (&path, &pack), &scratch.write("commands", ""), &trace);
}

#[test]
fn fingerprints_are_as_pinned() {
    assert!(fingerprints::check() > 0);
}
